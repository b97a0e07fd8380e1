"""What a write does to running pods: which restart, start or stop, how many, and why."""

from collections.abc import Iterator

from components.masking import digest_of
from components.plan.child import Child, ChildId, Verdict
from components.plan.result import Plan
from components.workloads.status import awaits_deletion, count, on_delete, overlaps
from crds.annotations import RESTART
from kube.kinds import DAEMON_SET, DEPLOYMENT, HPA
from kube.objects import dig
from stacks.preview.fields import Difference, Item, spelled
from stacks.preview.report import PodChange

_TEMPLATE = ("spec", "template")
_CONFIG_VOLUME = (*_TEMPLATE, "spec", "volumes", Item("config"), "configMap", "name")
_OPTIONS_VOLUME = (*_TEMPLATE, "spec", "volumes", Item("secret-options"))
CONFIG_FIELD = spelled(_CONFIG_VOLUME)

_DIGESTS = {
    "db-connection": "the database credentials or address",
    "transport-url": "the broker credentials or address",
    "authtoken": "the service user's password",
    "nova-notifier": "the Nova notifier's password",
    "ovn-client": "the OVN client certificate",
    "db-tls": "the database certificates",
    "broker-ca": "the broker's CA",
    "nova-ca": "the CA of Nova's metadata API",
    "secret-options": "the values of spec.extraConfigFrom",
    "extra-mounts": "the files of spec.extraMounts",
}
_PLACEMENT = ("nodeSelector", "tolerations", "affinity")


def pod_changes(child: Child, found: list[Difference], plan: Plan) -> Iterator[PodChange]:
    kind, name = child.id.kind.name, child.id.name
    if child.id.kind == HPA:
        yield from _bounded(child, plan)
    if child.id.kind == DEPLOYMENT and child.verdict is Verdict.DROP and child.live:
        yield PodChange("stop", kind, name, child.live["spec"]["replicas"], ["it is deleted"])
    if child.id.kind not in (DEPLOYMENT, DAEMON_SET) or not child.manifest:
        return
    wanted = dig(child.manifest, "spec", "replicas")
    if child.live is None:
        yield PodChange("start", kind, name, wanted, ["it is new"])
        return
    running = count(child.live, "desiredNumberScheduled") if wanted is None else child.live["spec"]["replicas"]
    reasons = list(dict.fromkeys(_reason(each) for each in found if each.path[:2] == _TEMPLATE))
    if replaced := child.verdict is Verdict.REPLACE:
        reasons.insert(0, "its selector changes, so it is deleted and created again")
    kept = running if wanted is None else min(running, wanted)
    if on_delete(child.manifest) and not replaced:
        if reasons and kept:
            yield PodChange("wait", kind, name, kept, [f"until deleted, under OnDelete, for {'; '.join(reasons)}"])
    elif awaits_deletion(child.live) and not reasons:
        behind = running - count(child.live, "updatedNumberScheduled")
        yield from _restarts_on_nodes(child, behind, ["the changes that OnDelete held back"])
    elif reasons and kept and child.id.kind == DAEMON_SET and not replaced:
        yield from _restarts_on_nodes(child, kept, reasons)
    elif reasons and kept:
        at_once = replaced or dig(child.manifest, "spec", "strategy", "type") == "Recreate"
        yield PodChange("restart", kind, name, kept, reasons, at_once)
    if wanted is None and any(each.path[3:4] and each.path[3] in _PLACEMENT for each in found):
        yield PodChange("start", kind, name, None, ["its choice of nodes changes; pods on other nodes stop"])
    if wanted is not None:
        yield from _scaled(child.id, running, wanted, "replicas")


def _restarts_on_nodes(child: Child, nodes: int, reasons: list[str]) -> Iterator[PodChange]:
    """Kubernetes keeps no pod for its successor unless it is ready."""
    unready = count(child.live, "desiredNumberScheduled") - count(child.live, "numberReady")
    with_gap = min(unready, nodes) if overlaps(dig(child.manifest, "spec", "updateStrategy")) else nodes
    for pods, overlap in ((nodes - with_gap, True), (with_gap, False)):
        if pods > 0:
            yield PodChange("restart", child.id.kind.name, child.id.name, pods, reasons, overlap=overlap)


def _scaled(workload: ChildId, running: int, wanted: int, by: str) -> Iterator[PodChange]:
    if wanted != running:
        reasons = [f"{by}: {running} → {wanted}"]
        count_, kind = abs(wanted - running), workload.kind.name
        yield PodChange("start" if wanted > running else "stop", kind, workload.name, count_, reasons)


def _bounded(autoscaler: Child, plan: Plan) -> Iterator[PodChange]:
    """An autoscaler first brings the count within its bounds, whatever the load."""
    target = plan.children.get(ChildId(DEPLOYMENT, autoscaler.id.name))
    if autoscaler.manifest and target and target.live:
        running, spec = target.live["spec"]["replicas"], autoscaler.manifest["spec"]
        wanted = min(max(running, spec["minReplicas"]), spec["maxReplicas"]) if running else 0
        yield from _scaled(target.id, running, wanted, "the autoscaler's bounds")


def _reason(difference: Difference) -> str:
    path = difference.path
    if path == _CONFIG_VOLUME:
        return "a change of the config files"
    if path[:5] == _OPTIONS_VOLUME:
        return "a change of the secret options"
    if path[-1] == RESTART:
        return "the request to restart"
    if what := digest_of(str(path[-1])):
        return f"a change of {_DIGESTS.get(what, 'the ' + what.replace('-', ' '))}"
    if path[2:3] == ("metadata",) and len(path) > 3:
        return f"a change of the pods' {path[3]}"
    if path[-1] == "image":
        return f"the image {difference.after}"
    in_container = path[3:4] in (("containers",), ("initContainers",)) and len(path) > 5
    return f"a change of {spelled(path[5:6] if in_container else path[3:4] or path)}"
