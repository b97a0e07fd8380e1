"""One resource's turn in a preview or an update."""

from collections.abc import Callable

import pulumi

from components.forecast import Forecast
from components.plan.ownership import commitments
from components.plan.view import View
from components.workloads.rendering import pending_lines
from crds.annotations import ACCEPT
from kube.kinds import Json
from stacks.preview import holding, risks
from stacks.standalone import guards
from stacks.standalone.hand_over import hand_over
from stacks.standalone.preview import preview
from stacks.standalone.resource import StackResource
from stacks.standalone.update import update
from stacks.standalone.writer import Writer


async def run(
    member: StackResource, writer: Writer, expected: Forecast | None, view: View, outputs: Callable[[], Json] = dict
) -> None:
    """Without a forecast, the resource is handed over. `outputs` gives further ones for the root, at the end."""
    if expected is None:
        await hand_over(member, writer, view)
        writer.tree.register_outputs({guards.HANDED_OVER: True} | outputs())
        return
    if expected.gate:
        pulumi.log.warn(f"the update stops at {member.explain(expected.plan.stop or expected.gate)}", writer.tree)
    for finding in risks.judged(member.resource, expected, view).findings:
        (pulumi.log.warn if finding.risk == "data-loss" else pulumi.log.info)(finding.text, writer.tree)
    if pulumi.runtime.is_dry_run() and (coming := holding.next_revisions(member.resource, view)):
        for refusal in (event for event in coming.events if event.type == "Warning"):
            pulumi.log.warn(refusal.message, writer.tree)
    for line in pending_lines(expected.plan.status):
        pulumi.log.info(f"pending until its next restart: {line}", writer.tree)
    try:
        await (preview(member, writer, expected, view) if pulumi.runtime.is_dry_run() else update(member, writer))
    finally:
        writer.tree.register_outputs({"status": commitments(member.resource["status"])} | outputs())
    revisions = member.resource["status"].get("revisions") or {}
    if (requested := revisions.get("requested")) != revisions.get("accepted"):
        advice = f'set the annotation {ACCEPT} to "{requested}" in {member.config.advice.source}'
        held = f"ChangeHeld: Revision {requested} is held, and {revisions.get('accepted')} is accepted"
        pulumi.log.warn(f"{held}; {advice}", writer.tree)
