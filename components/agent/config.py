"""The Config step of an agent."""

from components.agent.chassis import chassis
from components.agent.context import CONFIG_FILE, NOVA_CA_FOLDER, OVS_SOCKET, AgentContext
from components.agent.program import extra_config
from components.inputs import ini
from components.inputs.config_maps import publish_renderings
from components.inputs.messaging import rabbit_options
from components.plan.outcome import Outcome
from crds.agent import NovaMetadata
from kube.kinds import AGENT
from kube.objects import merged, present


def config(ctx: AgentContext) -> Outcome:
    return publish_renderings(ctx, _files, {"app.kubernetes.io/name": AGENT.name.lower()})


def _files(ctx: AgentContext, added: ini.Sections) -> dict[str, str]:
    spec, nodes = ctx.spec, ctx.result(chassis)
    workers = 4 if spec.metadata_workers is None else spec.metadata_workers
    sections = {
        "DEFAULT": {"metadata_workers": str(workers), **_nova_options(spec.nova_metadata)},
        # The default, sudo, would take privsep-helper off the PATH.
        "agent": {"root_helper": "env"},
        "ovn": ini.ovn_options("sb", nodes.southbound, identity=bool(nodes.client_secret)),
        "ovs": {"ovsdb_connection": OVS_SOCKET},
        **present(oslo_messaging_rabbit=spec.messaging and rabbit_options(spec.messaging)),
    }
    ours = merged(merged(ini.common_sections(spec.logging), sections), added)
    text = ini.render(ini.overlay(ours, extra_config(spec), spec.extra_config_from or ()))
    return {CONFIG_FILE: text, **ini.logging_file(spec.logging)}


def _nova_options(nova: NovaMetadata | None) -> dict[str, str]:
    if nova is None:
        return {}
    return present(
        nova_metadata_host=nova.host,
        nova_metadata_port=str(nova.port),
        nova_metadata_protocol="https" if nova.protocol == "https" else "",
        auth_ca_cert=f"{NOVA_CA_FOLDER}/ca.crt" if nova.ca_bundle_secret_ref else "",
    )
