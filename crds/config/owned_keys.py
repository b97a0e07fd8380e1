"""The options that the operator sets itself. Some may be overridden in `extraConfig`, which is reported; some not."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crds.config import catalog
from crds.config.catalog import section_as_read
from kube.kinds import AGENT, NEUTRON


class OwnedKey(NamedTuple):
    section: str
    key: str
    owner: str
    impact: str
    refused: bool
    keeps: str | None = None
    """If set, a value that has each of these items is no override: clouds differ here, and the spec has no field."""

    def allows(self, lines: Iterable[str]) -> bool:
        wanted = set(filter(None, (self.keeps or "").split(",")))
        items = [{item.strip() for item in line.strip().strip("\"'").split(",")} for line in lines]
        return self.keeps is not None and all(wanted <= each for each in items)


def _keys(
    section: str, keys: str, impact: str = "", owner: str = "operator-computed", refused: bool = False
) -> list[OwnedKey]:
    return [OwnedKey(section, key, owner, impact, refused) for key in keys.split()]


def _open(section: str, key: str, impact: str = "", *, keeps: str = "") -> OwnedKey:
    return OwnedKey(section, key, "operator-computed", impact, False, keeps)


def _refused(section: str, keys: str, impact: str, owner: str = "operator-computed") -> list[OwnedKey]:
    return _keys(section, keys, impact, owner, refused=True)


_WRITABLE = (
    "the operator mounts a writable volume at this path; another path names a directory the container cannot write"
)
_LEAK = "the environment overrides it, so the value would only leak a credential into the ConfigMap"
_MOUNTED = "the operator mounts this file; the pods have none at another path"
_NO_BUNDLE = "no CA bundle is mounted at any other path"
_RABBIT = "oslo_messaging_rabbit"

_BOTH = [
    *_keys("DEFAULT", "state_path", _WRITABLE),
    *_keys("DEFAULT", "debug", owner="spec.logging.debug"),
    *_keys("oslo_concurrency", "lock_path", _WRITABLE),
    *_keys(_RABBIT, "rabbit_quorum_queue rabbit_transient_quorum_queue", "it must match the queues already declared"),
    *_keys(_RABBIT, "use_queue_manager"),
    *_keys(_RABBIT, "ssl", "it must match whether the broker uses TLS", "spec.messaging.tls"),
    *_keys(_RABBIT, "ssl_ca_file", _NO_BUNDLE, "spec.messaging.tls.caBundleSecretRef"),
    *_refused("ovn", "ovn_sb_private_key ovn_sb_certificate ovn_sb_ca_cert", _MOUNTED),
]

_NEUTRON = [
    *_refused("DEFAULT", "auth_strategy api_paste_config", "it can switch token checks off"),
    *_refused("DEFAULT", "transport_url", _LEAK, "spec.messaging"),
    *_refused("database", "connection", _LEAK, "spec.database"),
    *_refused("keystone_authtoken", "password", _LEAK, "spec.serviceUser.secretRef"),
    *_refused("nova", "password", _LEAK, "spec.nova.serviceUser.secretRef"),
    *_refused("securitygroup", "enable_security_group", "security groups would no longer be enforced"),
    *_refused(
        "ovn",
        "ovn_nb_connection ovn_sb_connection",
        "another address points the mechanism driver at a logical model it does not own",
        "spec.ovn.centralRef",
    ),
    *_refused("ovn", "ovn_nb_private_key ovn_nb_certificate ovn_nb_ca_cert", _MOUNTED),
    *_keys("DEFAULT", "core_plugin", "the OVN driver runs only under ML2"),
    _open(
        "DEFAULT", "service_plugins", "without ovn-router, routers and floating IPs stop working", keeps="ovn-router"
    ),
    *_keys("DEFAULT", "rpc_workers rpc_state_report_workers", "no agent sends RPC for these workers to serve"),
    *_keys("DEFAULT", "dhcp_agent_notification", "OVN serves DHCP, so no agent reads the notifications"),
    _open("DEFAULT", "dns_domain", "it changes the DNS names of ports"),
    *_keys("DEFAULT", "use_stderr default_log_levels log_config_append"),
    *_keys(
        "DEFAULT",
        "notify_nova_on_port_status_changes notify_nova_on_port_data_changes",
        "Nova waits for these notifications, and sending them needs the credentials of spec.nova",
        "spec.nova",
    ),
    *_keys("keystone_authtoken", "auth_type auth_url www_authenticate_uri region_name memcached_servers"),
    *_keys("keystone_authtoken", "username project_name project_domain_name user_domain_name"),
    *_keys("nova", "auth_type"),
    *_keys("nova", "endpoint_type", "another endpoint may not be reachable from the pods"),
    *_keys("nova", "auth_url", owner="spec.keystoneEndpoint"),
    *_keys("nova", "username project_name user_domain_name project_domain_name", owner="spec.nova.serviceUser"),
    *_keys("nova", "region_name", owner="spec.nova.region"),
    _open("oslo_messaging_notifications", "driver", "notifications pile up in the broker unless something reads them"),
    _open("ml2", "mechanism_drivers", "without ovn, no port is bound", keeps="ovn"),
    _open("ml2", "type_drivers", "networks of a type that is left out stop working", keeps="geneve,flat"),
    _open("ml2", "tenant_network_types", "each type needs its driver and a segment range", keeps="geneve"),
    _open("ml2", "extension_drivers", keeps="port_security,dns_domain_ports,tag_ports_during_bulk_creation"),
    _open("ml2_type_geneve", "vni_ranges"),
    *_keys("ml2_type_geneve", "max_header_size", "OVN needs at least 38, and it sets the MTU of networks"),
    _open("ml2_type_flat", "flat_networks"),
    _open("ovn", "ovn_l3_scheduler"),
    *_keys("ovn", "ovn_metadata_enabled", "when it is off, instances get no metadata"),
]

_AGENT = [
    *_refused("DEFAULT", "metadata_proxy_shared_secret", _LEAK, "spec.novaMetadata.sharedSecretRef"),
    *_refused("ovs", "ovsdb_connection", "the agent must read the database of its own node", "spec.chassisRef"),
    *_refused(
        "ovn",
        "ovn_sb_connection",
        "another address points the agent at a logical model it does not serve",
        "spec.chassisRef",
    ),
    *_keys("DEFAULT", "nova_metadata_host", owner="spec.novaMetadata.host"),
    *_keys("DEFAULT", "nova_metadata_port", owner="spec.novaMetadata.port"),
    *_keys("DEFAULT", "nova_metadata_protocol", owner="spec.novaMetadata.protocol"),
    *_keys("DEFAULT", "auth_ca_cert", _NO_BUNDLE, "spec.novaMetadata.caBundleSecretRef"),
    *_keys("DEFAULT", "metadata_workers", owner="spec.metadataWorkers"),
    *_keys("agent", "root_helper", "under sudo, privsep-helper is not on the PATH"),
    _open("oslo_messaging_notifications", "driver"),
]

REGISTRY = {
    kind.name: {(owned.section, owned.key): owned for owned in sorted(_BOTH + own)}
    for kind, own in ((NEUTRON, _NEUTRON), (AGENT, _AGENT))
}


def as_read(section: str, key: str) -> tuple[str, str]:
    """The option that oslo.config sees: only `DEFAULT` keeps its case, and a key ends at the first `:` or `=`."""
    return section_as_read(section), re.split("[:=]", key, maxsplit=1)[0].strip()


def find(kind_name: str, section: str, key: str) -> OwnedKey | None:
    return REGISTRY[kind_name].get(as_read(section, key))


def overridden(kind_name: str, extra_config: Mapping[str, Iterable[str]] | None) -> list[str]:
    """The entries of the `ExtraConfigHealthy` message, sorted by section and key."""
    names = [(section, key) for section, options in (extra_config or {}).items() for key in options]
    present = (catalog.find(catalog.load(release), *name) for name in names for release in catalog.releases())
    found = {find(kind_name, *name) for name in (*names, *((each.section, each.name) for each in present if each))}
    return [
        f"[{owned.section}] {owned.key}" + (f" ({owned.impact})" if owned.impact else "")
        for owned in sorted(filter(None, found))
    ]
