"""The `ReleaseInOrder` condition. It is there only while it is False, and holds nothing up."""

from functools import partial

from components.agent.context import AgentContext
from components.plan.result import Event
from components.plan.view import MANAGEMENT, ReadError
from crds.rules.release_order import on_same_ovn, warning
from kube.kinds import NEUTRON

RELEASE_IN_ORDER = "ReleaseInOrder"
_REASON = "AheadOfNeutron"


def report_release_order(ctx: AgentContext) -> None:
    if ctx.owner.stack:
        return  # it has no cache, and compares its files
    fields = {"open_stack_release", "chassis", "chassis_ref", "target_cluster_ref"}
    agent = ctx.resource | {"spec": ctx.spec.model_dump(mode="json", by_alias=True, include=fields)}
    try:
        neutrons = on_same_ovn(agent, ctx.view.on_ovn, partial(ctx.view.get, MANAGEMENT))
        # A read wakes the agent at each change, so only those that are behind are read.
        behind = (each["metadata"] for each in neutrons if warning(agent, [each]))
        read = [ctx.view.get(MANAGEMENT, NEUTRON, each["namespace"], each["name"]) for each in behind]
    except ReadError:
        return
    if not (message := warning(agent, filter(None, read))):
        ctx.conditions.remove(RELEASE_IN_ORDER)
    elif ctx.conditions.set(RELEASE_IN_ORDER, False, _REASON, message):
        ctx.events.append(Event("Warning", _REASON, message))
