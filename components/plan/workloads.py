"""Deployments and DaemonSets: declaring one without disturbing it, and judging its rollout."""

from collections.abc import Iterator

from components.plan.child import Child, mounted, pod_spec
from components.plan.children import Children
from components.plan.fields import owned_part
from components.plan.objects import annotation, condition, dig, is_true, merged, seconds, text_at
from crds.kinds import BY_NAME, CONFIG_MAP, CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, Json

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
# What the pods of the last complete rollout use. The template no longer says, and they may still run.
_PREVIOUS_CONFIG = "neutron.c5c3.io/previous-config"
_PREVIOUS_GRACE = "neutron.c5c3.io/previous-grace-seconds"


def declare_workload(children: Children, document: Json, *, scaled: bool = False) -> Child:
    live = children.live(BY_NAME[document["kind"]], document["metadata"]["name"])
    carry: Json = {"spec": {"replicas": live["spec"]["replicas"] if live else 1}} if scaled else {}
    if live is None:
        return children.declare(document, carry=carry, scaled=scaled)
    carry = merged(carry, {"metadata": {"annotations": _previous(live)}})
    if restarted := annotation(live["spec"]["template"], _RESTARTED_AT):
        carry = merged(carry, {"spec": {"template": {"metadata": {"annotations": {_RESTARTED_AT: restarted}}}}})
    replace = live["spec"]["selector"] != document["spec"]["selector"]
    return children.declare(document, carry=carry, replace=replace, scaled=scaled, trim=_to_recreate(document, live))


def _previous(live: Json) -> dict[str, str]:
    complete = rolled_out(live)
    config = next((v["configMap"]["name"] for v in pod_spec(live).get("volumes", ()) if "configMap" in v), "")
    return {
        _PREVIOUS_CONFIG: config if complete else annotation(live, _PREVIOUS_CONFIG) or config,
        _PREVIOUS_GRACE: str(_grace(live) if complete else _longest_grace(live)),
    }


def _to_recreate(document: Json, live: Json) -> Json | None:
    """The server refuses `Recreate` beside the rolling-update defaults that it filled in itself."""
    rolling = dig(live, "spec", "strategy", "rollingUpdate")
    if not rolling or dig(document, "spec", "strategy", "type") != "Recreate":
        return None
    ours = dig(owned_part(live), "spec", "strategy", "rollingUpdate")
    return None if ours == rolling else {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}


def _grace(live: Json) -> int:
    return int(pod_spec(live).get("terminationGracePeriodSeconds", 30))


def _longest_grace(live: Json) -> int:
    previous = annotation(live, _PREVIOUS_GRACE)
    return max(_grace(live), int(previous) if previous.isdecimal() else 0)


def count(live: Json | None, name: str) -> int:
    return int(dig(live, "status", name) or 0)


def _observed(live: Json) -> bool:
    return count(live, "observedGeneration") >= int(live["metadata"].get("generation", 1))


def available(live: Json | None) -> bool:
    """Enough pods of a Deployment are ready, of whichever template."""
    if live is None:
        return False
    return _observed(live) and count(live, "readyReplicas") >= live["spec"]["replicas"] and is_true(live, "Available")


def rolled_out(live: Json | None) -> bool:
    """Every pod is ready and of the current template."""
    if live is None or not _observed(live):
        return False
    if live["kind"] == DAEMON_SET.name:
        return (
            len({count(live, name) for name in ("numberReady", "updatedNumberScheduled", "desiredNumberScheduled")})
            == 1
        )
    return all(
        count(live, name) == live["spec"]["replicas"] for name in ("updatedReplicas", "readyReplicas", "replicas")
    )


def seconds_until_drained(live: Json, now: float) -> float:
    """How long the old pods of a Deployment that has rolled out may still live; 0 once they are gone."""
    terminating = dig(live, "status", "terminatingReplicas")
    if terminating is not None:
        return _longest_grace(live) if terminating else 0
    finished = seconds(text_at(condition(live, "Progressing"), "lastUpdateTime"))
    return max(0.0, finished + 1 + _longest_grace(live) - now)


def _pod_owners(children: Children) -> Iterator[Json]:
    for kind in (DEPLOYMENT, DAEMON_SET, CRON_JOB, JOB):
        if kind in children.kinds:
            yield from children.owned(kind)


def config_maps_in_use(children: Children) -> set[str]:
    """Those that a live template names, and those of a workload's last complete rollout until the next completes."""
    names = set()
    for live in _pod_owners(children):
        if live["kind"] == JOB.name and (is_true(live, "Complete") or is_true(live, "Failed")):
            continue
        names |= {child.name for child in mounted(live) if child.kind == CONFIG_MAP}
        if (previous := annotation(live, _PREVIOUS_CONFIG)) and not rolled_out(live):
            names.add(previous)
    return names


def secret_in_use(children: Children, name: str) -> bool:
    """Whether a live template names it, or pods of an earlier template, which might, are still there."""
    return any(
        any(child.name == name for child in mounted(live))
        or (live["kind"] in (DEPLOYMENT.name, DAEMON_SET.name) and not rolled_out(live))
        for live in _pod_owners(children)
    )
