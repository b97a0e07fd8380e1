"""The rules of a `NeutronMetadataAgent`."""

from crds import releases
from crds.agent import AGENT_PROGRAMS, EXTENSIONS, ON_DELETE_ALONE, OVN_AGENT
from crds.config.settings import Merged
from crds.faults import FORBIDDEN, Findings, Node, shown
from crds.rules import addresses, both_kinds, inputs, labels, mounts, pods, scaling
from crds.rules.options import extra_config
from kube.kinds import AGENT

_FILE = "neutron_ovn_metadata_agent.ini"
_READ_NORTHBOUND = ("ovn-bgp", "qos_hwol")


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
    yield from _program(spec)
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


def _program(spec: Node) -> Findings:
    version, chosen = spec["openStackRelease"].text, spec["program"]
    fit = releases.facts(version).agent_programs
    if chosen.text in AGENT_PROGRAMS and chosen.text not in fit:
        yield chosen.invalid(f"release {shown(version)} serves metadata only with {', '.join(fit)}")
    options = Merged(spec)
    if not (extensions := options.given.get(EXTENSIONS)):
        return
    if (chosen.text or fit[0]) != OVN_AGENT:
        yield extensions.caution(f"has no effect, since only {OVN_AGENT} has extensions; set spec.program")
    elif not extensions.inline:
        yield extensions.node.fault(FORBIDDEN, "set extensions in extraConfig, where the operator adds metadata to it")
    elif ("ovn", "ovn_nb_connection") not in options.given:
        for name in (name for name in _READ_NORTHBOUND if options.has(EXTENSIONS, name)):
            yield extensions.caution(f"{name} reads the Northbound database; set [ovn] ovn_nb_connection too")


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


def _nova_metadata(nova: Node) -> Findings:
    yield from both_kinds.one_line(_FILE, nova["host"])
    yield from addresses.host(nova["host"])
    if nova["caBundleSecretRef"] and nova["protocol"].text != "https":
        yield nova["caBundleSecretRef"].invalid(
            "caBundleSecretRef requires protocol https: "
            "the agent verifies the Nova metadata API's certificate only over TLS"
        )
