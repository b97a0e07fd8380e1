"""The `RolledOut` condition."""

from collections.abc import Mapping, Sequence

from components.plan.child import Child, ChildId, pod_spec
from components.plan.context import AnyContext
from components.plan.result import Event
from components.workloads.node_pods import held_up
from components.workloads.pod_states import with_trouble
from components.workloads.status import at_rest, awaits_deletion, count, nodes_behind, past_deadline, rolled_out
from kube.kinds import DAEMON_SET, Json
from kube.objects import condition, text_at

NODES_BEHIND = "NodesBehind"
"""The reason when only a person can take the rollout further."""


def judge_rollout(
    ctx: AnyContext, workloads: Sequence[ChildId], children: Mapping[ChildId, Child], *, in_force: bool = True
) -> None:
    """A workload whose step was not reached counts only if it had rolled out at this generation before."""
    behind, rolling = [], []
    for workload in workloads:
        child = children.get(workload)
        current = child is not None and (child.in_sync if child.manifest else ctx.conditions.is_true("RolledOut"))
        complete = child is not None and rolled_out(child.live)
        behind += [] if current and complete and in_force else [workload.name]
        rolling += [child.live] if child and child.live and not (complete or child.pending) else []
    for workload in workloads:
        if workload.kind == DAEMON_SET and (emptied := _without_nodes(ctx, children.get(workload))):
            _warn(ctx, "NoNodes", _no_nodes(emptied))
            return
    if not behind:
        ctx.conditions.set("RolledOut", True, "RolloutComplete", "Every workload runs only its current template")
        return
    message = f"Not yet running only the current template: {', '.join(behind)}"
    if stalled := [live for live in rolling if past_deadline(live)]:
        names = ", ".join(live["metadata"]["name"] for live in stalled)
        message = with_trouble(ctx, f"No progress within the deadline: {names}", *stalled)
        _warn(ctx, "ProgressDeadlineExceeded", message)
    elif waiting := next((live for live in rolling if awaits_deletion(live) and at_rest(live)), None):
        advice = f"under OnDelete, run `neutronctl restart --behind --kind agent -n {ctx.namespace} {ctx.name}`"
        ctx.conditions.set("RolledOut", False, NODES_BEHIND, f"{nodes_behind(waiting)}; {advice}")
    else:
        message += "".join(f" ({nodes_behind(live)})" for live in rolling if awaits_deletion(live))
        message = with_trouble(ctx, message, *rolling) + "".join(held_up(ctx, live) for live in rolling)
        ctx.conditions.set("RolledOut", False, "RolloutInProgress", message)


def _warn(ctx: AnyContext, reason: str, message: str) -> None:
    if text_at(condition(ctx.resource, "RolledOut"), "reason") != reason:
        ctx.events.append(Event("Warning", reason, message))
    ctx.conditions.set("RolledOut", False, reason, message)


def _without_nodes(ctx: AnyContext, daemon_set: Child | None) -> Json | None:
    """The live DaemonSet, if it has had nodes and has none. Kubernetes counts that as a complete rollout."""
    live = daemon_set.live if daemon_set else None
    nodes = count(live, "desiredNumberScheduled")
    if nodes or count(ctx.resource, "desiredNumberScheduled"):
        ctx.set_status("hadNodes", True)
    settled = daemon_set is not None and not daemon_set.pending and rolled_out(live)
    return live if settled and not nodes and ctx.status.get("hadNodes") else None


def _no_nodes(daemon_set: Json) -> str:
    selector = ",".join(f"{key}={value}" for key, value in sorted(pod_spec(daemon_set).get("nodeSelector", {}).items()))
    return (
        f"{daemon_set['metadata']['name']} had nodes and now has none, so it serves no metadata; check its "
        f"nodeSelector ({selector or 'none'}) and its tolerations against the nodes' labels and taints"
    )
