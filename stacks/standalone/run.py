"""One resource's part of `pulumi preview` or `pulumi up`."""

import asyncio
import time
from collections.abc import Callable

import pulumi

from components.forecast import Forecast
from components.inputs.rotations import certificate_warnings
from components.neutron.database.backup.state import unfinished_request
from components.plan.outcome import NEXT_PASS
from components.plan.ownership import commitments
from components.plan.result import Plan, PlanStop
from components.plan.view import View
from components.planner import plan
from components.serving.verdict import verdict_in
from components.workloads.rendering import pending_lines
from components.workloads.rolled_out import NODES_BEHIND
from crds.annotations import ACCEPT
from kube.kinds import Json
from kube.objects import condition
from neutron_base.errors import UserError
from stacks.live_view import LiveView
from stacks.preview import holding, risks
from stacks.standalone import guards
from stacks.standalone.hand_over import hand_over
from stacks.standalone.resource import StackResource
from stacks.standalone.writer import Writer

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 3.0


async def run(
    resource: StackResource, writer: Writer, expected: Forecast | None, view: View, outputs: Callable[[], Json] = dict
) -> None:
    """Without a forecast, the resource is handed over. `outputs` gives further ones for the root, at the end."""
    if expected is None:
        await hand_over(resource, writer, view)
        writer.tree.register_outputs({guards.HANDED_OVER: True} | outputs())
        return
    if expected.stop:
        pulumi.log.warn(f"the update stops at {resource.explain(expected.stop)}", writer.tree)
    stack = resource.owner.stack
    for finding in risks.judged(resource.document, expected, view, stack).findings:
        (pulumi.log.warn if finding.risk == "data-loss" else pulumi.log.info)(finding.text, writer.tree)
    if pulumi.runtime.is_dry_run() and (coming := holding.next_revisions(resource.document, view, stack)):
        for refusal in (event for event in coming.events if event.type == "Warning"):
            pulumi.log.warn(refusal.message, writer.tree)
    for warning in certificate_warnings(expected.plan.status) if pulumi.runtime.is_dry_run() else ():
        pulumi.log.warn(warning, writer.tree)
    for line in pending_lines(expected.plan.status):
        pulumi.log.info(f"pending until its next restart: {line}", writer.tree)
    record = resource.record.child
    try:
        await (writer.write([record]) if record.pending else writer.hold([record]))
        await (_preview(resource, writer, expected, view) if pulumi.runtime.is_dry_run() else _update(resource, writer))
    finally:
        writer.tree.register_outputs({"status": commitments(resource.document["status"])} | outputs())
    revisions = resource.document["status"].get("revisions") or {}
    if (requested := revisions.get("requested")) != revisions.get("accepted"):
        advice = f'set the annotation {ACCEPT} to "{requested}" in {resource.config.advice.source}'
        held = f"ChangeHeld: Revision {requested} is held, and {revisions.get('accepted')} is accepted"
        pulumi.log.warn(f"{held}; {advice}", writer.tree)


async def _preview(resource: StackResource, writer: Writer, expected: Forecast, view: View) -> None:
    """A child that several stages write is shown as the last one leaves it, against the object that exists now."""
    remaining = expected.plan.children
    net = [child for child in expected.net_writes if child.id in remaining]
    last = {child.id: stage for stage in expected.stages for child in stage.children}
    for stage in expected.stages:
        await writer.write(child for child in net if last[child.id] is stage)
    await writer.hold(remaining.values())
    resource.document = expected.resource


async def _update(resource: StackResource, writer: Writer) -> None:
    """Plans from the live cluster, writes and waits, until the resource is Ready and rolled out.

    Raises `UserError` at a failure, a missing approval or a timeout. The next update goes on from there.
    """
    since, shown = time.monotonic(), None
    while True:
        planned = _plan(resource, writer)
        advanced = resource.record.store(resource.document)  # a phase is stored before anything acts on it
        resource.record.keep(planned.records)
        if planned.pending or advanced or planned.after == NEXT_PASS:
            await writer.write(planned.pending)
            since = time.monotonic()
            continue
        asked = unfinished_request(planned.status)
        if asked and asked.kind == "failed" and not resource.suspended:
            raise UserError(str(asked))
        stop = planned.stop or asked or _rollout(planned)
        if stop is None or resource.suspended:
            if (serving := verdict_in(planned.status)) and serving.status is False:
                pulumi.log.warn(f"it does not serve: {serving.reason}: {serving.message}", writer.tree)
            return await writer.hold(planned.children.values())
        if planned.errors or stop.kind == "approval":
            raise UserError(resource.explain(stop))
        waited = time.monotonic() - since
        if waited > resource.config.timeout_seconds:
            advice = f"`pulumi up` goes on from here; {resource.config.advice.timeout} sets the limit"
            raise UserError(f"gave up after {resource.config.timeout_seconds:g} s at {stop} ({advice})")
        if stop != shown:
            pulumi.log.info(str(shown := stop), writer.tree, ephemeral=True)
        await asyncio.sleep(min(_SHORTEST_PAUSE + waited / 5, _LONGEST_PAUSE))


def _plan(resource: StackResource, writer: Writer) -> Plan:
    # This call fails once the CLI is gone, so a program that outlives it writes nothing more.
    pulumi.log.debug(f"planning {resource.owner.key}")
    planned = plan(resource.document, LiveView(resource.clusters.client), resource.settings, rerun=resource.reruns)
    resource.document = resource.document | {"status": planned.status}
    for event in planned.events:
        if event.type == "Warning":
            pulumi.log.warn(event.message, writer.tree)
        elif event.reason != "AwaitingApproval":
            pulumi.log.info(event.message, writer.tree)
    return planned


def _rollout(planned: Plan) -> PlanStop | None:
    entry, revisions = condition({"status": planned.status}, "RolledOut"), planned.status.get("revisions") or {}
    held = revisions.get("requested") != revisions.get("accepted") == revisions.get("rolledOut")
    return (
        PlanStop("waiting", "RolledOut", entry["reason"], entry["message"])
        if entry and entry["status"] != "True" and not held and entry["reason"] != NODES_BEHIND
        else None
    )
