"""The Config step: `neutron.conf`, `ml2_conf.ini` and `uwsgi.ini`."""

from components.inputs import ini
from components.inputs.config_maps import publish_renderings
from components.inputs.messaging import rabbit_options
from components.inputs.secret_lines import NO_CONNECTION
from components.neutron.context import NeutronContext
from components.neutron.ovn import ovn_endpoints
from components.neutron.pods import has_ovn_identity
from components.neutron.rpc import RPC_OPTIONS
from components.plan.outcome import Outcome
from crds.neutron import NeutronSpec
from crds.shared import Account, Cache
from kube.objects import merged, present

MEMCACHED_PORT = 11211

_PASTE_FILE = "/var/lib/openstack/etc/neutron/api-paste.ini"
_ML2_SECTIONS = frozenset(
    {"ml2", "ovn", "ovn_nb_global", "ovs", "ovs_driver", "securitygroup", "sriov_driver"}
    | {f"ml2_type_{name}" for name in ("flat", "geneve", "gre", "vlan", "vxlan")}
)


def config(ctx: NeutronContext) -> Outcome:
    tunable = [("DEFAULT", key) for key in RPC_OPTIONS] if ctx.spec.rpc else []
    return publish_renderings(ctx, _files, tunable=tunable)


def _files(ctx: NeutronContext, added: ini.Sections) -> dict[str, str]:
    ours = merged(merged(default_sections(ctx.spec), _ovn_addresses(ctx)), added)
    sections = ini.overlay(ours, ctx.spec.extra_config, ctx.spec.extra_config_from or ())
    return {
        "neutron.conf": ini.render({name: options for name, options in sections.items() if name not in _ML2_SECTIONS}),
        "ml2_conf.ini": ini.render({name: options for name, options in sections.items() if name in _ML2_SECTIONS}),
        "uwsgi.ini": "[uwsgi]\nstart-time = %t\n",
        **ini.logging_file(ctx.spec.logging),
    }


def default_sections(spec: NeutronSpec) -> ini.Sections:
    """Our options that follow from the spec alone."""
    return _neutron_sections(spec) | _ml2_sections()


def cache_servers(cache: Cache) -> list[str]:
    return cache.servers or ([f"{cache.cluster_ref.name}:{MEMCACHED_PORT}"] if cache.cluster_ref else [])


def _login(spec: NeutronSpec, account: Account, region: str | None) -> dict[str, str]:
    where = {"auth_url": spec.keystone_endpoint, **present(region_name=region)}
    if account.application_credential_secret_ref:
        # Keystone refuses such a login if it names a project.
        return where | {"auth_type": "v3applicationcredential"}
    return where | {
        "auth_type": "password",
        "username": account.username,
        "project_name": account.project_name,
        "user_domain_name": account.user_domain_name,
        "project_domain_name": account.project_domain_name,
    }


def _neutron_sections(spec: NeutronSpec) -> ini.Sections:
    nova = spec.nova
    sections = {
        "DEFAULT": {
            "api_paste_config": (spec.api_server and spec.api_server.paste_file) or _PASTE_FILE,
            "auth_strategy": "keystone",
            "core_plugin": "ml2",
            "service_plugins": "ovn-router",
            "dhcp_agent_notification": "false",
            "use_stderr": "true",
            "dns_domain": "cobaltcore.local.",
            "notify_nova_on_port_data_changes": ini.flag(nova),
            "notify_nova_on_port_status_changes": ini.flag(nova),
            "rpc_workers": "0",
            "rpc_state_report_workers": "0",
            **(RPC_OPTIONS if spec.rpc else {}),
        },
        "database": {"connection": NO_CONNECTION},
        "keystone_authtoken": {
            **_login(spec, spec.service_user, spec.region),
            "www_authenticate_uri": spec.keystone_public_endpoint or spec.keystone_endpoint,
            **present(memcached_servers=",".join(cache_servers(spec.cache))),
        },
        "nova": {**_login(spec, nova.service_user, nova.region), "endpoint_type": "internal"} if nova else {},
        "oslo_messaging_rabbit": rabbit_options(spec.messaging),
    }
    return merged(ini.common_sections(spec.logging), sections)


def _ovn_addresses(ctx: NeutronContext) -> ini.Sections:
    identity, found = has_ovn_identity(ctx.spec), ctx.result(ovn_endpoints)
    northbound = ini.ovn_options("nb", found.northbound, identity=identity)
    return {"ovn": northbound | ini.ovn_options("sb", found.southbound, identity=identity)}


def _ml2_sections() -> ini.Sections:
    return {
        "ml2": {
            "extension_drivers": "port_security,dns_domain_ports,tag_ports_during_bulk_creation",
            "mechanism_drivers": "ovn",
            "tenant_network_types": "geneve",
            "type_drivers": "geneve,flat",
        },
        "ml2_type_flat": {"flat_networks": "*"},
        "ml2_type_geneve": {"max_header_size": "38", "vni_ranges": "1:65536"},
        "ovn": {"ovn_l3_scheduler": "leastloaded", "ovn_metadata_enabled": "true"},
        "securitygroup": {"enable_security_group": "true"},
    }
