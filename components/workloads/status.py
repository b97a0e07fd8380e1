"""How far a Deployment or DaemonSet has rolled out, by its status."""

from components.plan.child import pod_spec
from crds.annotations import PREVIOUS_GRACE
from kube.kinds import DAEMON_SET, Json
from kube.objects import annotation, condition, dig, is_true, seconds, text_at


def grace(live: Json) -> int:
    return int(pod_spec(live).get("terminationGracePeriodSeconds", 30))


def longest_grace(live: Json) -> int:
    previous = annotation(live, PREVIOUS_GRACE)
    return max(grace(live), int(previous) if previous.isdecimal() else 0)


def count(live: Json | None, name: str) -> int:
    return int(dig(live, "status", name) or 0)


def _observed(live: Json) -> bool:
    return count(live, "observedGeneration") >= int(live["metadata"].get("generation", 1))


def available(live: Json | None) -> bool:
    """Enough pods of a Deployment are ready, of whichever template."""
    if live is None:
        return False
    return _observed(live) and count(live, "readyReplicas") >= live["spec"]["replicas"] and is_true(live, "Available")


def updated(live: Json) -> bool:
    """Every pod is of the current template, ready or not."""
    if live["kind"] == DAEMON_SET.name:
        return _observed(live) and count(live, "updatedNumberScheduled") == count(live, "desiredNumberScheduled")
    return _observed(live) and count(live, "updatedReplicas") == count(live, "replicas")


def rolled_out(live: Json | None) -> bool:
    """Every pod is ready and of the current template."""
    if live is None or not _observed(live):
        return False
    if live["kind"] == DAEMON_SET.name:
        return updated(live) and _steady(live, "numberReady", "numberAvailable") == count(
            live, "desiredNumberScheduled"
        )
    steady = _steady(live, "readyReplicas", "availableReplicas")
    return updated(live) and steady == count(live, "replicas") == live["spec"]["replicas"]


def on_delete(daemon_set: Json | None) -> bool:
    return text_at(daemon_set, "spec", "updateStrategy", "type") == "OnDelete"


def overlaps(strategy: Json | None) -> bool:
    """Whether, under a DaemonSet's `updateStrategy`, a ready pod stays until its successor is ready."""
    return bool(str(dig(strategy, "rollingUpdate", "maxSurge") or "").strip("0%"))


def awaits_deletion(live: Json | None) -> bool:
    """Whether it has pods of an earlier template, or may have, that stay until someone deletes them."""
    return live is not None and on_delete(live) and not updated(live)


def at_rest(daemon_set: Json | None) -> bool:
    """Every node runs a ready pod, and its controller will replace none."""
    if daemon_set is None or not on_delete(daemon_set):
        return rolled_out(daemon_set)
    steady = _steady(daemon_set, "numberReady", "numberAvailable")
    return _observed(daemon_set) and steady == count(daemon_set, "desiredNumberScheduled")


def nodes_behind(daemon_set: Json) -> str:
    desired = count(daemon_set, "desiredNumberScheduled")
    behind = desired - count(daemon_set, "updatedNumberScheduled")
    return f"{behind} of {desired} nodes {'is' if behind == 1 else 'are'} behind"


def _steady(live: Json, ready: str, available: str) -> int:
    """The pods that have stayed ready for `minReadySeconds`."""
    return count(live, available if dig(live, "spec", "minReadySeconds") else ready)


def past_deadline(live: Json) -> bool:
    return _observed(live) and text_at(condition(live, "Progressing"), "reason") == "ProgressDeadlineExceeded"


def seconds_until_drained(live: Json, now: float) -> float:
    """How long the old pods of a Deployment that has rolled out may still live; 0 once they are gone."""
    terminating = dig(live, "status", "terminatingReplicas")
    if terminating is not None:
        return longest_grace(live) if terminating else 0
    finished = seconds(text_at(condition(live, "Progressing"), "lastUpdateTime"))
    return max(0.0, finished + 1 + longest_grace(live) - now)
