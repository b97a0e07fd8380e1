"""The `ReleaseInOrder` condition. It is there only while it is False, and holds nothing up."""

from functools import partial

from components.agent.context import AgentContext
from components.plan.result import Event
from components.plan.view import EVERY_NAMESPACE, MANAGEMENT, ReadError
from crds.rules.release_order import on_same_ovn, warning
from kube.kinds import NEUTRON, Json

RELEASE_IN_ORDER = "ReleaseInOrder"
_REASON = "AheadOfNeutron"


def report_release_order(ctx: AgentContext) -> None:
    fields = {"open_stack_release", "chassis", "chassis_ref", "target_cluster_ref"}
    agent = ctx.resource | {"spec": ctx.spec.model_dump(mode="json", by_alias=True, include=fields)}
    try:
        neutrons = _neutrons(ctx, agent, ctx.namespace) or _neutrons(ctx, agent, EVERY_NAMESPACE)
        # A read wakes the agent at each change, so only those that are behind are read.
        behind = (each["metadata"] for each in neutrons if warning(agent, [each]))
        read = [ctx.view.get(MANAGEMENT, NEUTRON, each["namespace"], each["name"]) for each in behind]
    except ReadError:
        return
    if not (message := warning(agent, filter(None, read))):
        ctx.conditions.remove(RELEASE_IN_ORDER)
    elif ctx.conditions.set(RELEASE_IN_ORDER, False, _REASON, message):
        ctx.events.append(Event("Warning", _REASON, message))


def _neutrons(ctx: AgentContext, agent: Json, namespace: str) -> list[Json]:
    listed = ctx.view.listed(MANAGEMENT, NEUTRON, namespace, {}) or ()
    return on_same_ovn(agent, listed, partial(ctx.view.get, MANAGEMENT))
