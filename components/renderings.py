"""How each rendering differs from the one before it.

The steps render the contract, which is rendering 1. Whatever would change a running cloud's pod template or config
file goes into this table, under a rendering that no release has had. `components.workloads.rendering` applies it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from components.agent.chassis import chassis
from components.agent.context import COMPONENT as AGENT
from components.agent.context import AgentContext
from components.agent.daemon_set import gate_script
from components.agent.readiness import wait_for_every_network
from components.inputs.references import IDENTITY, SecretKeys, bundle, files_digest, set_by_old_name, user_options
from components.neutron import logins
from components.neutron.api import keystone, uwsgi
from components.neutron.api.deployment import needs_tmp
from components.neutron.connection import DIGEST, db_connection_secret
from components.neutron.context import RPC_SERVER, WORKERS, NeutronContext
from components.neutron.pods import database_files
from components.plan.child import pod_spec, pod_template
from components.plan.context import AnyContext
from components.workloads.containers import add_temporary_folder, main_container
from components.workloads.rendering import RenderingChange
from crds.annotations import digest_annotation
from crds.neutron import NeutronSpec
from kube.kinds import Json

_API = ("api",)
_WORKERS = (*WORKERS, RPC_SERVER)
_SERVERS = (*_API, *_WORKERS)
_OVN_DB_SYNC = "ovn-db-sync"
_WITH_PLUGINS = (*_SERVERS, _OVN_DB_SYNC)
# A process with a bad configuration takes several seconds to import Neutron and exit.
_SETTLE_SECONDS = 10


def _add_startup_probe(ctx: NeutronContext, worker: Json) -> None:
    """A worker serves nothing to probe. The probe can only run in a container that has outlived the delay."""
    alive = {"exec": {"command": ["/bin/sh", "-c", "kill -0 1"]}, "periodSeconds": 2, "timeoutSeconds": 5}
    main_container(worker)["startupProbe"] = {**alive, "initialDelaySeconds": _SETTLE_SECONDS, "failureThreshold": 30}
    worker["spec"]["minReadySeconds"] = _SETTLE_SECONDS


def _primary_address_differs(ctx: NeutronContext) -> bool:
    found = ctx.results.get(db_connection_secret)
    return bool(found and found.digest != found.first_digest)


def _roll_on_primary_address(ctx: NeutronContext, server: Json) -> None:
    pod_template(server)["metadata"]["annotations"][digest_annotation(DIGEST)] = ctx.result(db_connection_secret).digest


def _run_gate_as_root(ctx: AgentContext, agent: Json) -> None:
    """Open vSwitch's socket belongs to root or to its own user, and others may not open it."""
    (gate,) = pod_spec(agent)["initContainers"]
    gate["command"][2] = gate_script(identity=bool(ctx.result(chassis).client_secret))
    gate["terminationMessagePolicy"] = "FallbackToLogsOnError"
    capabilities = {"drop": ["ALL"], "add": ["DAC_OVERRIDE"]}
    gate["securityContext"] |= {"runAsNonRoot": False, "runAsUser": 0, "runAsGroup": 0, "capabilities": capabilities}


def _stop_on_signal(ctx: AgentContext, agent: Json) -> None:
    """Linux withholds a signal from a PID 1 that has no handler for it. With this, the pod's sandbox is PID 1."""
    pod_spec(agent)["shareProcessNamespace"] = True


def _set_min_ready_seconds(ctx: AgentContext, agent: Json) -> None:
    """The socket that the readiness probe looks for outlives a crash."""
    agent["spec"]["minReadySeconds"] = _SETTLE_SECONDS


def _broker_ca(ctx: AnyContext) -> list[SecretKeys]:
    tls = ctx.spec.messaging.tls if ctx.spec.messaging else None
    return bundle(tls.ca_bundle_secret_ref if tls else None)


def _nova_ca(ctx: AgentContext) -> list[SecretKeys]:
    return bundle(ctx.spec.nova_metadata.ca_bundle_secret_ref if ctx.spec.nova_metadata else None)


def _ovn_identity(ctx: AgentContext) -> list[SecretKeys]:
    nodes = ctx.results.get(chassis)
    return [(nodes.client_secret, IDENTITY)] if nodes and nodes.client_secret else []


def _rolls_on(
    since: int, components: tuple[str, ...], what: str, noun: str, files: Callable[[Any], list[SecretKeys]]
) -> RenderingChange[Any]:
    digests = {what: lambda ctx: files_digest(ctx, files(ctx))}
    return RenderingChange(since, components, f"pods note which {noun} they run with", when=files, digests=digests)


def _option(
    since: int, summary: str, section: str, key: str, value: Callable[[NeutronSpec], object]
) -> RenderingChange[Any]:
    """An option of the API. It changes nothing where its value is empty, or where the user sets it."""

    def applies(ctx: AnyContext) -> object:
        ours = isinstance(ctx.spec, NeutronSpec) and value(ctx.spec)
        return ours and (section, key) not in user_options(ctx.spec)

    return RenderingChange(
        since, _API, summary, options=lambda ctx: {section: {key: str(value(ctx.spec))}}, when=applies
    )


CHANGES: tuple[RenderingChange[Any], ...] = (
    # No stored spec has this field, and a Service must not lead to pods that refuse its second family.
    RenderingChange(
        1, _API, "the API listens on IPv6 too", uwsgi.listen_on_both_families, when=uwsgi.has_dual_stack_service
    ),
    RenderingChange(2, _API, "requests in flight finish when a pod stops", uwsgi.drain, mends="faults"),
    RenderingChange(2, _API, "a request's URL and headers may take 64 KiB", uwsgi.take_long_requests, mends="faults"),
    RenderingChange(
        2, _API, "a call that takes over a minute keeps its answer", uwsgi.wait_for_slow_calls, mends="faults"
    ),
    RenderingChange(
        2,
        _API,
        "uWSGI starts with httpKeepAliveTimeout",
        uwsgi.close_idle_connections,
        when=uwsgi.idle_seconds,
        mends="faults",
    ),
    _option(2, "the OVN hash ring is cached", "DEFAULT", "api_workers", uwsgi.api_workers),
    _option(2, "credentials with access rules work", "keystone_authtoken", "service_type", lambda spec: "network"),
    _option(
        2,
        "links keep the gateway's scheme and prefix",
        "oslo_middleware",
        "enable_proxy_headers_parsing",
        lambda spec: spec.gateway and "true",
    ),
    RenderingChange(
        2, _WORKERS, "a pod that crashes at its start replaces no healthy one", _add_startup_probe, mends="faults"
    ),
    RenderingChange(
        2,
        _SERVERS,
        "writes go to MariaDB's primary Service and port",
        _roll_on_primary_address,
        when=_primary_address_differs,
        mends="faults",
    ),
    _rolls_on(2, _SERVERS, "db-tls", "database certificates", lambda ctx: database_files(ctx.spec.database)),
    _rolls_on(2, (*_SERVERS, AGENT), "broker-ca", "broker CA", _broker_ca),
    _rolls_on(2, (AGENT,), "ovn-client", "OVN client certificate", _ovn_identity),
    _rolls_on(2, (AGENT,), "nova-ca", "Nova metadata CA", _nova_ca),
    RenderingChange(
        2,
        (AGENT,),
        "wait-for-chassis works with any Open vSwitch and system-id, and says why it waits",
        _run_gate_as_root,
        mends="faults",
    ),
    RenderingChange(2, (AGENT,), "the agent ends as soon as its pod is deleted", _stop_on_signal),
    RenderingChange(
        2, (AGENT,), "a pod that crashes at its start halts the rollout", _set_min_ready_seconds, mends="faults"
    ),
    RenderingChange(
        3,
        _API,
        "a request's body may exceed 10 KiB",
        add_temporary_folder,
        when=lambda ctx: not needs_tmp(ctx.spec),
        mends="faults",
    ),
    RenderingChange(3, (*_WORKERS, _OVN_DB_SYNC), "pods can write to /tmp", add_temporary_folder),
    RenderingChange(
        3,
        _API,
        "a pod that cannot log in to Keystone replaces none that can",
        keystone.probe_with_token,
        mends="faults",
    ),
    RenderingChange(
        3,
        _API,
        "tokens in memcached are encrypted",
        keystone.give_token_cache_key,
        keystone.token_cache_options,
        keystone.leaves_token_cache_to_us,
        mends="leaks",
    ),
    RenderingChange(
        3,
        (AGENT,),
        "a pod is ready only when it serves every network of its node",
        wait_for_every_network,
        mends="faults",
    ),
    RenderingChange(
        3,
        _API,
        "the API listens on IPv6 too",
        uwsgi.listen_on_both_families,
        when=lambda ctx: not uwsgi.has_dual_stack_service(ctx),
    ),
    # This is the work of the HTTPRoute step.
    RenderingChange(
        3,
        _API,
        "the route waits as long as uWSGI, where the Gateway API can say so",
        when=lambda ctx: ctx.spec.gateway and ctx.spec.gateway.request_timeout_seconds is None,
    ),
    # To Neutron, a family's unspecified address means no resolver. Without one it takes those of its own pod.
    replace(
        _option(3, "instances are not given the cluster's resolver", "ovn", "dns_servers", lambda spec: "0.0.0.0,::"),
        components=_WITH_PLUGINS,
        mends="faults",
    ),
    RenderingChange(
        3,
        (*_WORKERS, _OVN_DB_SYNC),
        "auth_section gets the service user's login",
        logins.give_service_login,
        when=logins.shares_service_user,
        mends="faults",
    ),
    RenderingChange(
        3,
        _WITH_PLUGINS,
        "the Nova login in extraConfig turns notifications on",
        options=logins.notify_nova,
        when=logins.has_own_nova_login,
        mends="faults",
    ),
    RenderingChange(
        3,
        (*_WITH_PLUGINS, AGENT),
        "an option's old name overrides the operator's value",
        options=set_by_old_name,
        when=set_by_old_name,
        mends="faults",
    ),
    # These two are the work of `rendering.PRIVATE`.
    RenderingChange(
        3, (*_SERVERS, AGENT), "pods show no plain hash of a password", when=lambda ctx: ctx.digests, mends="leaks"
    ),
    RenderingChange(
        3,
        (*_WITH_PLUGINS, AGENT),
        "passwords in the config move from a ConfigMap to a Secret",
        when=lambda ctx: ctx.has_inline_secrets,
        mends="leaks",
    ),
)
