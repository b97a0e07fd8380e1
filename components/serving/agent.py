"""`Serving` of a metadata agent: each of its nodes has a ready pod. While two pods overlap, either will do."""

from components.agent.daemon_set import daemon_sets
from components.plan.outcome import WORKLOAD_WAIT
from components.plan.ownership import Owner
from components.plan.result import Plan
from components.plan.view import Namespace
from components.serving.verdict import NOT_INSTALLED, PODS_STARTING, Verdict, look_again
from components.workloads.pod_states import failure
from components.workloads.status import count
from kube.kinds import POD, Json
from kube.objects import dig, entries, is_true, seconds, text_at

_NOT_SERVED = "NodesNotServed"
_SERVING = Verdict(True, "Serving", "Every node has a ready pod")
_STARTING_SECONDS = 60
_MOST_NAMES = 10


def agent_verdict(planned: Plan, owner: Owner, home: Namespace) -> Verdict:
    status, live = planned.status, home.get(*daemon_sets(owner.key.name)[0])
    installed = status.get("installedImage") or dig(status, "revisions", "rolledOut")
    reason = _NOT_SERVED if installed else NOT_INSTALLED
    if live is None or owner.objection(live) or not count(live, "observedGeneration"):
        return Verdict(False, reason, "No node has a ready pod")
    desired, ready = count(live, "desiredNumberScheduled"), count(live, "numberReady")
    if not desired and status.get("hadNodes"):
        return Verdict(False, reason, "It had nodes, and now matches none")
    if ready >= desired:
        return _SERVING if desired else Verdict(True, "Serving", "It matches no node")

    # The DaemonSet counts a node by its oldest pod, and no watch tells of the others.
    look_again(planned, WORKLOAD_WAIT)
    pods = home.listed(POD, {key: [value] for key, value in live["spec"]["selector"]["matchLabels"].items()})
    if pods is None:
        lacking = f"{desired - ready} of {desired} nodes, which the operator cannot name without the right to list pods"
        return Verdict(False, reason, f"No ready pod on {lacking}")
    served = {_node_of(pod) for pod in pods if is_true(pod)}
    waiting = [pod for pod in pods if _node_of(pod) not in served]
    nodes = sorted({_node_of(pod) for pod in waiting})
    empty = max(0, desired - len(served) - len(nodes))
    if not (nodes or empty):
        return _SERVING
    if installed and not empty and all(_is_starting(pod, home.view.now) for pod in waiting):
        reason = PODS_STARTING
    return Verdict(False, reason, f"No ready pod on {_listed(nodes, empty)}")


def _node_of(pod: Json) -> str:
    """Until a pod is scheduled, only its affinity names its node."""
    path = ("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
    fields = (field for term in entries(pod, *path) for field in entries(term, "matchFields"))
    return text_at(pod, "spec", "nodeName") or next((name for field in fields for name in field.get("values", ())), "")


def _is_starting(pod: Json, now: float) -> bool:
    """Or making way for one that will."""
    since = text_at(pod, "metadata", "deletionTimestamp") or text_at(pod, "metadata", "creationTimestamp")
    return now - seconds(since) < _STARTING_SECONDS and not failure(pod)


def _listed(nodes: list[str], empty: int) -> str:
    more = f" and {len(nodes) - _MOST_NAMES} more" if len(nodes) > _MOST_NAMES else ""
    unnamed = f"{empty} {'node that has' if empty == 1 else 'nodes that have'} no pod at all" if empty else ""
    return ", nor on ".join(filter(None, (", ".join(nodes[:_MOST_NAMES]) + more, unnamed)))
