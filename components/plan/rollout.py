"""The `RolledOut` condition."""

from collections.abc import Mapping, Sequence

from components.plan.child import Child, ChildId
from components.plan.context import AnyContext
from components.plan.pod_states import explained, pods_of
from components.plan.result import Event
from components.plan.workload_status import at_rest, awaits_deletion, nodes_behind, past_deadline, rolled_out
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
        current = child is not None and (child.in_sync if child.manifest else ctx.conditions.holds("RolledOut"))
        complete = child is not None and rolled_out(child.live)
        behind += [] if current and complete and in_force else [workload.name]
        rolling += [child.live] if child and child.live and not (complete or child.pending) else []
    if not behind:
        ctx.conditions.set("RolledOut", True, "RolloutComplete", "Every workload runs only its current template")
        return
    message = f"Not yet running only the current template: {', '.join(behind)}"
    if stalled := [live for live in rolling if past_deadline(live)]:
        names = ", ".join(live["metadata"]["name"] for live in stalled)
        message = explained(f"No progress within the deadline: {names}", pods_of(ctx, *stalled))
        if text_at(condition(ctx.resource, "RolledOut"), "reason") != "ProgressDeadlineExceeded":
            ctx.events.append(Event("Warning", "ProgressDeadlineExceeded", message))
        ctx.conditions.set("RolledOut", False, "ProgressDeadlineExceeded", message)
    elif waiting := next((live for live in rolling if awaits_deletion(live) and at_rest(live)), None):
        advice = f"under OnDelete, run `neutronctl restart --behind --kind agent -n {ctx.namespace} {ctx.name}`"
        ctx.conditions.set("RolledOut", False, NODES_BEHIND, f"{nodes_behind(waiting)}; {advice}")
    else:
        message += "".join(f" ({nodes_behind(live)})" for live in rolling if awaits_deletion(live))
        ctx.conditions.set("RolledOut", False, "RolloutInProgress", explained(message, pods_of(ctx, *rolling)))
