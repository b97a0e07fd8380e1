"""Deployments and DaemonSets: declaring one without disturbing it."""

from components.plan.child import Child, pod_spec
from components.plan.children import Children
from components.workloads.status import grace, longest_grace, updated
from crds.annotations import PAUSED, PREVIOUS_CONFIG, PREVIOUS_GRACE
from kube.kinds import BY_NAME, Json
from kube.managed_fields import owned_part
from kube.objects import annotation, dig, merged

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def declare_workload(children: Children, document: Json, *, scaled: bool = False) -> Child:
    live = children.live(BY_NAME[document["kind"]], document["metadata"]["name"])
    extra: Json = {"spec": {"replicas": _scaled_replicas(live)}} if scaled else {}
    if live is None:
        return children.declare(document, extra_fields=extra, scaled=scaled)
    extra = merged(extra, {"metadata": {"annotations": _previous(live)}})
    if restarted := annotation(live["spec"]["template"], RESTARTED_AT):
        extra = merged(extra, {"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: restarted}}}}})
    replace = live["spec"]["selector"] != document["spec"]["selector"]
    pre_patch = merged(_to_recreate(document, live), _to_secret_variables(document, live))
    return children.declare(document, extra_fields=extra, replace=replace, scaled=scaled, pre_patch=pre_patch or None)


def _scaled_replicas(live: Json | None) -> int:
    """An autoscaler leaves 0 pods alone, so a Deployment that a restore has paused gets its first pod from us."""
    replicas: int = live["spec"]["replicas"] if live else 1
    return max(replicas, 1) if annotation(live, PAUSED) else replicas


def _previous(live: Json) -> dict[str, str]:
    """What the pods of the last complete rollout use. The template no longer says, and they may still run."""
    # Not `rolled_out`: one dead node would pin a config that no pod has any more, and expose the one that all have.
    complete = updated(live)
    config = next((v["configMap"]["name"] for v in pod_spec(live).get("volumes", ()) if "configMap" in v), "")
    return {
        PREVIOUS_CONFIG: config if complete else annotation(live, PREVIOUS_CONFIG) or config,
        PREVIOUS_GRACE: str(grace(live) if complete else longest_grace(live)),
    }


def _to_recreate(document: Json, live: Json) -> Json:
    """The server refuses `Recreate` beside the rolling-update defaults that it filled in itself."""
    rolling = dig(live, "spec", "strategy", "rollingUpdate")
    if not rolling or dig(document, "spec", "strategy", "type") != "Recreate":
        return {}
    ours = dig(owned_part(live), "spec", "strategy", "rollingUpdate")
    return {} if ours == rolling else {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}


def _to_secret_variables(document: Json, live: Json) -> Json:
    """`kubectl set env` swaps a variable's `valueFrom` for a `value`, and the server refuses the two together."""
    (main,) = pod_spec(document)["containers"]
    ours = {entry["name"]: entry for entry in main.get("env", ())}

    def clashes(entry: Json) -> bool:
        return entry["name"] in ours and not entry.keys() <= ours[entry["name"]].keys()

    def restored(container: Json) -> Json:
        if container["name"] != main["name"] or "env" not in container:
            return container
        return container | {"env": [ours[entry["name"]] if clashes(entry) else entry for entry in container["env"]]}

    before = pod_spec(live)["containers"]
    after = [restored(container) for container in before]
    return {} if after == before else {"spec": {"template": {"spec": {"containers": after}}}}
