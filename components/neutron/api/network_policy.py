"""The NetworkPolicy step. Derived egress rules name ports alone: the peers may be anywhere."""

import re
from collections.abc import Iterable

from components.neutron.check.job import COMPONENT as CHECK
from components.neutron.config import MEMCACHED_PORT, cache_servers
from components.neutron.connection import db_connection_secret
from components.neutron.context import API_PORT, NeutronContext
from components.neutron.ovn import ovn_endpoints
from components.neutron.secrets import transport_url_secret
from components.plan.children import manifest
from components.plan.outcome import Done, Outcome
from components.workloads.containers import labels, selector
from components.workloads.rendering import rendering_of
from crds.neutron import NetworkPolicy
from kube.kinds import DEPLOYMENT, NETWORK_POLICY, Json


def network_policy(ctx: NeutronContext) -> Outcome:
    block = ctx.spec.network_policy
    if block is None:
        ctx.children.drop(NETWORK_POLICY, ctx.name)
        return Done("NetworkPolicyNotRequired", "Network isolation is not configured")
    if not block.ingress:
        ctx.children.refuse(NETWORK_POLICY, ctx.name, "spec.networkPolicy.ingress is empty, which would admit everyone")
        return Done()
    spec: Json = {
        "podSelector": {"matchLabels": selector(ctx)},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{**_tcp([API_PORT]), "from": _callers(ctx, block)}],
        "egress": [*_egress(ctx), *(block.additional_egress or ())],
    }
    # It waits for rendering 3, so that a new operator changes no policy.
    if ctx.spec.check_schedule or rendering_of(ctx.children.live(DEPLOYMENT, ctx.name)) >= 3:
        checks, api = ([{"podSelector": {"matchLabels": selector(ctx, each)}}] for each in (CHECK, "api"))
        spec["ingress"].append({**_tcp([API_PORT]), "from": checks})
        spec["egress"].append({**_tcp([API_PORT]), "to": api})
    ctx.children.declare(manifest(NETWORK_POLICY, ctx.name, labels(ctx), spec=spec))
    return Done("NetworkPolicyReady", "NetworkPolicy is configured")


def _callers(ctx: NeutronContext, block: NetworkPolicy) -> list[Json]:
    gateway = ctx.spec.gateway
    namespaces = [(gateway.parent_ref.namespace or ctx.namespace) if gateway else "", ctx.settings.operator_namespace]
    return [
        *(source.model_dump(by_alias=True, exclude_none=True) for source in block.ingress),
        *({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}} for name in namespaces if name),
    ]


def _egress(ctx: NeutronContext) -> list[Json]:
    found = ctx.result(ovn_endpoints)
    members = [member.strip() for member in f"{found.northbound},{found.southbound}".split(",")]
    ovn = {_port(member.partition(":")[2]) for member in members if member.startswith(("ssl:", "tcp:"))}
    rules = (
        [ctx.result(db_connection_secret).port],
        [_url_port(ctx.spec.keystone_endpoint)],
        list(dict.fromkeys(_port(server) or MEMCACHED_PORT for server in cache_servers(ctx.spec.cache))),
        sorted(ovn - {0}),
        [ctx.result(transport_url_secret)],
    )
    dns = {"ports": [{"protocol": protocol, "port": 53} for protocol in ("UDP", "TCP")]}
    return [dns, *(_tcp(ports) for ports in rules if ports)]


def _tcp(ports: Iterable[int]) -> Json:
    return {"ports": [{"protocol": "TCP", "port": port} for port in ports]}


def _port(address: str) -> int:
    """The port of `host:port`, or 0. The end of an IPv6 address without brackets is none."""
    match = re.fullmatch(r"(?:[^:]*|.*\]):([0-9]{1,5})", address)
    return int(match[1]) if match and int(match[1]) < 65536 else 0


def _url_port(url: str) -> int:
    scheme, _, rest = url.partition("://")
    return _port(re.split("[/?#]", rest)[0].rpartition("@")[2]) or (80 if scheme == "http" else 443)
