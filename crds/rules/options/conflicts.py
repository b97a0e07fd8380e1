"""Warnings for options that cannot work together. The operator's own value may be one half of a conflict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crds.blocks.workloads import Uwsgi
from crds.config.settings import NOTIFY_NOVA, NOVA_LOGINS, VERIFY_BROKER, Merged, Name, is_on, items_of
from crds.faults import Findings
from kube.kinds import NEUTRON

_PLUGINS = ("DEFAULT", "service_plugins")
_MECHANISMS, _EXTENSIONS, _TYPES, _PROJECT_TYPES = (
    ("ml2", name) for name in ("mechanism_drivers", "extension_drivers", "type_drivers", "project_network_types")
)
_RANGES = {
    "geneve": (("ml2_type_geneve", "vni_ranges"), 2**24 - 1),
    "vxlan": (("ml2_type_vxlan", "vni_ranges"), 2**24 - 1),
    "gre": (("ml2_type_gre", "tunnel_id_ranges"), 2**32 - 1),
    "vlan": (("ml2_type_vlan", "network_vlan_ranges"), 4094),
}
_RANGE = re.compile(r"\s*([0-9]{1,10})\s*:\s*([0-9]{1,10})")
_SMALLEST_GENEVE_HEADER = 38
_MAC = re.compile(r"[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}")
_DNS_EXTENSIONS = ("dns", "dns_domain_ports", "dns_domain_keywords", "subnet_dns_publish_fixed_ip")
_OVN_ROUTER = ("ovn-router", "neutron.services.ovn_l3.plugin.OVNL3RouterPlugin")
_WITH_AGENTS = {
    _MECHANISMS: ("sriovnicswitch", "baremetal", "openvswitch", "macvtap", "linuxbridge", "l2population"),
    _PLUGINS: ("router", "metering", "local_ip"),
}
_RPC_WORKERS = (("DEFAULT", "rpc_workers"), ("DEFAULT", "rpc_state_report_workers"))
_SCOPES = ("project_name", "project_id", "domain_name", "domain_id", "system_scope", "trust_id")
_DHCP_AGENTS = ("DEFAULT", "dhcp_agent_notification")


class Conflict(NamedTuple):
    text: str
    among: tuple[Name, ...]
    """The warning goes to the first of these that the spec sets."""


def findings(kind: str, merged: Merged) -> Findings:
    server = (_network_types, _segment_ranges, _ovn, _extensions, _rpc, _api, _logins) if kind == NEUTRON.name else ()
    for rule in (*server, _broker):
        for conflict in rule(merged):
            if setting := next(filter(None, map(merged.given.get, map(merged.as_known, conflict.among))), None):
                yield setting.caution(conflict.text)


def _number(merged: Merged, name: Name) -> int | None:
    value = merged.value(name) or ""
    return int(value) if re.fullmatch(r"-?[0-9]{1,18}", value) else None


def _network_types(merged: Merged) -> Iterator[Conflict]:
    drivers = merged.value(_TYPES)
    for name, title in ((_PROJECT_TYPES, "tenant_network_types"), (("ml2", "external_network_type"), "")):
        if drivers is not None and not set(items_of(merged.value(name))) <= set(items_of(drivers)):
            text = f"Neutron exits at start: each type in [ml2] {title or name[1]} must be in [ml2] type_drivers"
            yield Conflict(text, (name, _TYPES))
    for type, (ranges, _) in _RANGES.items():
        value = merged.value(ranges)
        if ranges in merged.given and value and merged.lacks(_TYPES, type):
            yield Conflict(f"has no effect, since [ml2] type_drivers lacks {type}", (ranges,))
        offered = merged.has(_PROJECT_TYPES, type) and merged.has(_TYPES, type)
        if offered and value is not None and ":" not in value and merged.lacks(_PLUGINS, "network_segment_range"):
            text = f"projects cannot create {type} networks, since [{ranges[0]}] {ranges[1]} holds no range"
            yield Conflict(text, (ranges, _PROJECT_TYPES))


def _segment_ranges(merged: Merged) -> Iterator[Conflict]:
    for type, (name, largest) in _RANGES.items():
        ranges, form = items_of(merged.value(name)), "MIN:MAX"
        if type == "vlan":
            ranges, form = [each.partition(":")[2] for each in ranges if ":" in each], "PHYSNET or PHYSNET:MIN:MAX"
        parsed = map(_RANGE.fullmatch, ranges)
        if merged.has(_TYPES, type) and not all(
            each and 1 <= int(each[1]) <= int(each[2]) <= largest for each in parsed
        ):
            yield Conflict(f"Neutron exits at start: each item must be {form}, rising, from 1 to {largest}", (name,))


def _ovn(merged: Merged) -> Iterator[Conflict]:
    header, core = ("ml2_type_geneve", "max_header_size"), ("DEFAULT", "core_plugin")
    size = _number(merged, header)
    if size is not None and size < _SMALLEST_GENEVE_HEADER and merged.has(_TYPES, "geneve"):
        yield Conflict(f"Neutron exits at start: OVN needs at least {_SMALLEST_GENEVE_HEADER}", (header,))
    if merged.lacks(_MECHANISMS, "ovn"):
        yield Conflict("without ovn, no port is bound and the OVN maintenance worker cannot start", (_MECHANISMS,))
    if merged.lacks(core, "ml2") and merged.lacks(core, "neutron.plugins.ml2.plugin.Ml2Plugin"):
        yield Conflict("the OVN driver runs only under ml2", (core,))
    if all(merged.lacks(_PLUGINS, name) for name in _OVN_ROUTER):
        text = "this replaces the operator's list, and without ovn-router there are no routers or floating IPs"
        yield Conflict(text, (_PLUGINS,))
    elif merged.has(_PLUGINS, "router"):
        yield Conflict("router and ovn-router are plugins of one type, and only one of them takes effect", (_PLUGINS,))
    if merged.has(_PROJECT_TYPES, "gre") and items_of(merged.value(_MECHANISMS)) == ["ovn"]:
        yield Conflict("OVN has no gre networks", (_PROJECT_TYPES,))


def _extensions(merged: Merged) -> Iterator[Conflict]:
    if merged.has(_PLUGINS, "qos") and merged.lacks(_EXTENSIONS, "qos"):
        text = "Neutron exits at start: qos in [DEFAULT] service_plugins needs qos in [ml2] extension_drivers"
        yield Conflict(text, (_EXTENSIONS, _PLUGINS))
    qos = ("qos", "neutron.services.qos.qos_plugin.QoSPlugin")
    if merged.has(_EXTENSIONS, "qos") and all(merged.lacks(_PLUGINS, name) for name in qos):
        yield Conflict("the qos driver does nothing without qos in [DEFAULT] service_plugins", (_EXTENSIONS,))
    external = ("DEFAULT", "external_dns_driver")
    if merged.value(external) and all(merged.lacks(_EXTENSIONS, name) for name in _DNS_EXTENSIONS):
        yield Conflict("has no effect without a DNS driver in [ml2] extension_drivers", (external,))


def agent_settings(merged: Merged) -> Iterator[Name]:
    """The options that only make sense with agents, which call the RPC server."""
    yield from (name for name, items in _WITH_AGENTS.items() if any(merged.has(name, item) for item in items))
    yield from (name for name in _RPC_WORKERS if name in merged.given and (_number(merged, name) or 0) > 0)
    if _DHCP_AGENTS in merged.given and is_on(merged.value(_DHCP_AGENTS)):
        yield _DHCP_AGENTS


def _rpc(merged: Merged) -> Iterator[Conflict]:
    if not merged.spec["rpc"]:
        for name in agent_settings(merged):
            yield Conflict("this is for agents, and no process answers them until spec.rpc is set", (name,))
    elif _number(merged, _RPC_WORKERS[0]) == 0:
        yield Conflict("at 0, the pods of spec.rpc serve nothing and agents get no notifications", _RPC_WORKERS[:1])


def _api(merged: Merged) -> Iterator[Conflict]:
    workers, mac = ("DEFAULT", "api_workers"), ("DEFAULT", "base_mac")
    processes = merged.spec["apiServer"]["uwsgi"]["processes"].number_or(Uwsgi.model_fields["processes"].default)
    if merged.option(workers) and _number(merged, workers) not in (None, processes):
        text = "starts no process, and OVN's hash ring expects it to equal spec.apiServer.uwsgi.processes; set that"
        yield Conflict(text, (workers,))
    if (value := merged.value(mac)) is not None and not _MAC.fullmatch(value):
        yield Conflict("Neutron exits at start: it must be a MAC address such as fa:16:3e:00:00:00", (mac,))
    if not merged.spec["nova"] and not NOVA_LOGINS & merged.given.keys():
        for name in NOTIFY_NOVA:
            if is_on(merged.value(name)):
                yield Conflict("Neutron has no credentials for Nova until spec.nova is set", (name,))
    strategy, key = ("keystone_authtoken", "memcache_security_strategy"), ("keystone_authtoken", "memcache_secret_key")
    if (merged.value(strategy) or "none").lower() != "none" and merged.value(key) == "":
        yield Conflict("the API cannot start without [keystone_authtoken] memcache_secret_key", (strategy,))


def _logins(merged: Merged) -> Iterator[Conflict]:
    for section, block in (("keystone_authtoken", merged.spec), ("nova", merged.spec["nova"])):
        account, method = block["serviceUser"], (section, "auth_type")
        if account["applicationCredentialSecretRef"]:
            for key in _SCOPES:
                if (section, key) in merged.given and merged.value((section, key)) != "":
                    yield Conflict("Keystone refuses an application credential that names a scope", ((section, key),))
            for key in ("application_credential_id", "application_credential_secret"):
                yield Conflict(f"has no effect beside {account.path}.applicationCredentialSecretRef", ((section, key),))
        elif (
            account and merged.value(method) == "v3applicationcredential" and (section, _SCOPES[0]) not in merged.given
        ):
            cause = "the operator names a project, and Keystone refuses that for an application credential"
            yield Conflict(f"{cause}; use {account.path}.applicationCredentialSecretRef", (method,))


def _broker(merged: Merged) -> Iterator[Conflict]:
    if VERIFY_BROKER in merged.given and not is_on(merged.value(VERIFY_BROKER) or "true"):
        text = "has no effect: the broker's certificate must name the host in the transport URL"
        yield Conflict(text, (VERIFY_BROKER,))
    mirrored, quorum, streams, prefetch = (
        ("oslo_messaging_rabbit", f"rabbit_{name}")
        for name in ("ha_queues", "quorum_queue", "stream_fanout", "qos_prefetch_count")
    )
    if merged.spec["messaging"] and is_on(merged.value(mirrored)) and is_on(merged.value(quorum)):
        text = "oslo.messaging refuses rabbit_ha_queues together with rabbit_quorum_queue, which the operator turns on"
        yield Conflict(text, (mirrored,))
    if is_on(merged.value(streams)) and _number(merged, prefetch) == 0:
        yield Conflict("oslo.messaging refuses it unless rabbit_qos_prefetch_count is above 0", (streams,))
