"""`pulumi up` for one resource: plan from the live cluster, write, wait, until it is Ready and rolled out."""

import asyncio
import time

import pulumi

from components.neutron.database.backup.state import unfinished_request
from components.plan.outcome import NEXT_PASS
from components.plan.result import Plan, PlanStop
from components.planner import plan
from components.workloads.rolled_out import NODES_BEHIND
from kube.objects import condition
from neutron_base.errors import UserError
from stacks.live_view import LiveView
from stacks.standalone.resource import StackResource
from stacks.standalone.writer import Writer

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 3.0


async def update(member: StackResource, writer: Writer) -> None:
    """Raises `UserError` at a failure, a missing approval or a timeout. The next update goes on from there."""
    record = member.record.child
    await (writer.write([record]) if record.pending else writer.hold([record]))
    since, shown = time.monotonic(), None
    while True:
        planned = _plan(member, writer)
        advanced = member.record.store(member.resource)  # a phase is stored before anything acts on it
        member.record.keep(planned.records)
        if planned.pending or advanced or planned.after == NEXT_PASS:
            await writer.write(planned.pending)
            since = time.monotonic()
            continue
        asked = unfinished_request(planned.status)
        if asked and asked.kind == "failed" and not member.suspended:
            raise UserError(str(asked))
        gate = planned.stop or asked or _rollout(planned)
        if gate is None or member.suspended:
            return await writer.hold(planned.children.values())
        if planned.errors or gate.kind == "approval":
            raise UserError(member.explain(gate))
        waited = time.monotonic() - since
        if waited > member.config.timeout_seconds:
            advice = f"`pulumi up` goes on from here; {member.config.advice.timeout} sets the limit"
            raise UserError(f"gave up after {member.config.timeout_seconds:g} s at {gate} ({advice})")
        if gate != shown:
            pulumi.log.info(str(shown := gate), writer.tree, ephemeral=True)
        await asyncio.sleep(min(_SHORTEST_PAUSE + waited / 5, _LONGEST_PAUSE))


def _plan(member: StackResource, writer: Writer) -> Plan:
    # This call fails once the CLI is gone, so a program that outlives it writes nothing more.
    pulumi.log.debug(f"planning {member.owner.key}")
    planned = plan(member.resource, LiveView(member.clusters.client), member.settings, rerun=member.reruns.uids)
    member.resource = member.resource | {"status": planned.status}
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
