"""The rules of a `NeutronMetadataAgent`."""

from crds.agent import ON_DELETE_ALONE
from crds.faults import Findings, Node
from crds.rules import addresses, both_kinds, inputs, labels, mounts, pods, scaling
from crds.rules.options import extra_config
from kube.kinds import AGENT

_FILE = "neutron_ovn_metadata_agent.ini"


def findings(root: Node, old: Node, priority_class: pods.PriorityClasses | None = None) -> Findings:
    spec = root["spec"]
    if not old:
        why = (
            "it is the app.kubernetes.io/instance label value on every child "
            f"and Kubernetes caps label values at {labels.LONGEST} characters"
        )
        yield from both_kinds.name_length(root["metadata"], labels.LONGEST, why)
    yield from both_kinds.findings(spec, old, _FILE)
    yield from _chassis(spec, old)
    yield from _nova_metadata(spec["novaMetadata"])
    yield from pods.vertical_autoscaling(spec["verticalAutoscaling"])
    yield from pods.priority_class(spec["priorityClassName"], priority_class)
    yield from _update_strategy(spec["updateStrategy"])
    yield from mounts.findings(AGENT.name, spec["extraMounts"], secret_options=bool(spec["extraConfigFrom"].items()))
    yield from extra_config.findings(AGENT.name, spec, old, keep_stored=False)
    yield from inputs.findings(root, old)


def _chassis(spec: Node, old: Node) -> Findings:
    ref, stored = spec["chassisRef"], old["chassisRef"]
    yield from both_kinds.reference_or(spec, "chassisRef", "chassis")
    yield from both_kinds.one_line(_FILE, ref["name"])
    if old and bool(ref) != bool(stored):
        yield ref.invalid("chassisRef is immutable")
    elif old and ref["name"].text != stored["name"].text:
        yield ref["name"].invalid("chassisRef is immutable")
    yield from addresses.ovn_remotes(spec["chassis"]["southbound"])
    yield from addresses.client_secret(spec["chassis"], "southbound")
    yield from pods.placement(spec["chassis"])


def _update_strategy(strategy: Node) -> Findings:
    rolling = strategy["rollingUpdate"]
    if rolling and strategy["type"].text == "OnDelete":
        yield rolling.invalid(ON_DELETE_ALONE)
        return
    amounts = []
    for name, unset in (("maxUnavailable", 1), ("maxSurge", 0)):
        amounts.append(scaling.count_of(rolling[name], 100) if rolling[name] else unset)
        if amounts[-1] is None:
            yield rolling[name].invalid(f"{name} {scaling.COUNT_OR_PERCENTAGE}")
    unavailable, surge = amounts
    if unavailable == surge == 0:
        yield rolling["maxUnavailable"].invalid("maxUnavailable cannot be 0 when maxSurge is 0")
    elif unavailable and surge:
        yield rolling["maxSurge"].invalid("maxSurge may not be set unless maxUnavailable is 0")
    elif surge:
        yield rolling["maxSurge"].caution(
            f"{rolling.path}.maxSurge runs two agents on a node for a while, and both manage the same network "
            "namespaces. Prefer maxUnavailable."
        )


def _nova_metadata(nova: Node) -> Findings:
    yield from both_kinds.one_line(_FILE, nova["host"])
    yield from addresses.host(nova["host"])
    if nova["caBundleSecretRef"] and nova["protocol"].text != "https":
        yield nova["caBundleSecretRef"].invalid(
            "caBundleSecretRef requires protocol https: "
            "the agent verifies the Nova metadata API's certificate only over TLS"
        )
