"""Why a DaemonSet's rollout stays at a node: there is no room for a second pod, or a pod runs and is not ready."""

from components.plan.context import AnyContext
from components.workloads import refusals
from components.workloads.pod_states import failure, pods_of
from components.workloads.status import overlaps
from kube.kinds import DAEMON_SET, EVENT, Json
from kube.objects import condition, dig, is_terminating, is_true, seconds, text_at

_STARTING_SECONDS = 30
_LONGEST_QUOTE = 1200
_PROBE_FAILED = "Readiness probe failed:"
_OR_A_GAP = "Or accept a gap in metadata: delete the old pod, or set spec.updateStrategy.rollingUpdate.maxUnavailable"


def held_up(ctx: AnyContext, workload: Json | None) -> str:
    """What to add to a message that has the failures of its pods already. Empty for any other kind."""
    if workload is None or workload["kind"] != DAEMON_SET.name:
        return ""
    pods = sorted((pod for pod in pods_of(ctx, workload) if not is_terminating(pod)), key=_name)
    serving = {_node_of(pod): _name(pod) for pod in pods if is_true(pod)}
    failing = next(filter(failure, pods), None)
    late = [pod for pod in pods if 0 < _unready_since(pod) < ctx.view.now - _STARTING_SECONDS]
    if not (pod := failing or next(iter(late), None)):
        surges = serving and overlaps(dig(workload, "spec", "updateStrategy"))
        over_quota = surges and "exceeded quota" in refusals.of_pods(ctx, workload, pods)
        return f"; the old pods serve on. Raise the quota by one pod. {_OR_A_GAP}" if over_quota else ""
    node = _node_of(pod)
    serves_on = f"; {serving[node]} serves on" if node in serving else ""
    if not failing:
        more = f" (and {len(late) - 1} more)" if len(late) > 1 else ""
        cause = _probe_says(ctx, pod) or "`kubectl describe pod` shows why"
        return f"; pod {_name(pod)} on {node}{more} is not ready: {cause}{serves_on}"
    if serves_on and text_at(condition(pod, "PodScheduled"), "reason") == "Unschedulable":
        return f"{serves_on}, since {node} has no room for both pods. Make room, or lower spec.resources. {_OR_A_GAP}"
    return serves_on


def _name(pod: Json) -> str:
    return text_at(pod, "metadata", "name")


def _node_of(pod: Json) -> str:
    """Until a DaemonSet's pod is scheduled, only its affinity names its node."""
    required = dig(pod, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    terms = dig(required, "nodeSelectorTerms") or ()
    named = (name for term in terms for field in term.get("matchFields") or () for name in field.get("values") or ())
    return text_at(pod, "spec", "nodeName") or next(named, "")


def _unready_since(pod: Json) -> float:
    """0 unless it runs and is not ready."""
    started = (text_at(each, "state", "running", "startedAt") for each in dig(pod, "status", "containerStatuses") or ())
    since = 0.0 if is_true(pod) else max(map(seconds, started), default=0.0)
    return since and max(since, seconds(text_at(condition(pod, "Ready"), "lastTransitionTime")))


def _probe_says(ctx: AnyContext, pod: Json) -> str:
    """Only an event has a probe's output."""
    fields = {"involvedObject.uid": [text_at(pod, "metadata", "uid")], "reason": ["Unhealthy"]}
    events = [
        (text_at(each, "lastTimestamp"), text_at(each, "message")) for each in ctx.home.listed(EVENT, fields) or ()
    ]
    return max(events, default=("", ""))[1].partition(_PROBE_FAILED)[2].strip()[:_LONGEST_QUOTE]
