"""How each rendering differs from the one before it. `components.workloads.rendering` applies this table.

The steps build today's pods. Whatever would change a running cloud's pod template needs a row, under a rendering that
no release has had, which takes the change out again for earlier ones. New options and digests are in their row alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from components.agent.chassis import chassis
from components.agent.context import COMPONENT as AGENT
from components.agent.context import AgentContext
from components.agent.daemon_set import running_script
from components.inputs.references import IDENTITY, SecretKeys, bundle, files_digest, set_by_old_name, user_options
from components.neutron import logins, maintenance
from components.neutron.api import uwsgi
from components.neutron.api.health import probe_key
from components.neutron.api.uwsgi import keeps_files_in_tmp
from components.neutron.context import MAINTENANCE_WORKER, RPC_SERVER, WORKERS, NeutronContext
from components.neutron.pods import database_files, uwsgi_of
from components.plan.child import pod_spec, pod_template
from components.plan.context import AnyContext
from components.workloads.containers import RESTRICTED, main_container
from components.workloads.rendering import RenderingChange
from components.workloads.volumes import STATE_FOLDER, writable
from crds.annotations import CREDENTIALS_HASH
from crds.neutron import NeutronSpec
from kube.kinds import Json

_API = ("api",)
_WORKERS = (*WORKERS, RPC_SERVER)
_SERVERS = (*_API, *_WORKERS)
_OVN_DB_SYNC = "ovn-db-sync"
_WITH_PLUGINS = (*_SERVERS, _OVN_DB_SYNC)

Undo = Callable[[Any, Json], None]


def _replace_arguments(workload: Json, old: list[str], new: list[str]) -> None:
    command = main_container(workload)["command"]
    at = command.index(old[0])
    command[at : at + len(old)] = new


def _without_flag(flag: str) -> Undo:
    return lambda ctx, api: _replace_arguments(api, [flag, "VALUE"], [])


def _without_variables(variables: Callable[[NeutronContext], list[Json]]) -> Undo:
    def undo(ctx: NeutronContext, workload: Json) -> None:
        for entry in variables(ctx):
            main_container(workload)["env"].remove(entry)

    return undo


def _without_tmp(ctx: NeutronContext, workload: Json) -> None:
    volume, mount = writable("tmp", "/tmp")
    pod_spec(workload)["volumes"].remove(volume)
    main_container(workload)["volumeMounts"].remove(mount)


def _idle_seconds(ctx: NeutronContext) -> int | None:
    server = uwsgi_of(ctx.spec)
    return server.http_keep_alive_timeout if server.http_keep_alive else None


def _with_unknown_flag(ctx: NeutronContext, api: Json) -> None:
    flags = ["--http-keepalive", "--http-keepalive-timeout", str(_idle_seconds(ctx))]
    _replace_arguments(api, uwsgi.keep_alive(ctx.spec), flags)


def _has_one_family(ctx: NeutronContext) -> bool:
    """No stored spec has a dual-stack Service, and that must not lead to pods that refuse its second family."""
    return not ctx.spec.service or ctx.spec.service.ip_family_policy in (None, "SingleStack")


def _probe_root(ctx: NeutronContext, api: Json) -> None:
    main = main_container(api)
    del main["startupProbe"]["exec"]
    main["startupProbe"]["httpGet"] = main["livenessProbe"]["httpGet"]


def _plain_application(ctx: NeutronContext, api: Json) -> None:
    _replace_arguments(api, ["--eval", "CODE"], ["--module", "neutron.wsgi.api"])
    _without_variables(probe_key)(ctx, api)


def _ready_at_once(ctx: AnyContext, workload: Json) -> None:
    main_container(workload).pop("startupProbe", None)
    del workload["spec"]["minReadySeconds"]


def _roll_on_first_address(ctx: NeutronContext, server: Json) -> None:
    pod_template(server)["metadata"]["annotations"][CREDENTIALS_HASH] = ctx.digests[CREDENTIALS_HASH]


def _first_gate(ctx: AgentContext, agent: Json) -> None:
    """The Go operator's script is not known, so the DaemonSet keeps whichever it was made with."""
    (gate,) = pod_spec(agent)["initContainers"]
    gate["command"][2], gate["securityContext"] = running_script(ctx), RESTRICTED
    del gate["terminationMessagePolicy"]


def _probe_socket(ctx: AgentContext, agent: Json) -> None:
    probe = {"exec": {"command": ["test", "-S", f"{STATE_FOLDER}/metadata_proxy"]}, "timeoutSeconds": 5}
    main_container(agent)["readinessProbe"] |= probe


def _without_overlap(ctx: AgentContext, agent: Json) -> None:
    main = main_container(agent)
    del main["command"][:3], main["lifecycle"]
    if not ctx.spec.update_strategy:
        agent["spec"]["updateStrategy"] = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 1}}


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


_row = RenderingChange[Any]
_fault, _leak = partial(_row, mends="faults"), partial(_row, mends="leaks")


def _option(section: str, key: str, value: Callable[[NeutronSpec], object]) -> dict[str, Any]:
    """A row's fields for an option of a Neutron. It changes nothing where its value is empty, or the user sets it."""

    def applies(ctx: AnyContext) -> object:
        return isinstance(ctx.spec, NeutronSpec) and value(ctx.spec) and (section, key) not in user_options(ctx.spec)

    return {"options": lambda ctx: {section: {key: str(value(ctx.spec))}}, "when": applies}


# Releases from 2026.2 on ignore it, and so an upgrade needs no other config.
_API_WORKERS = _option("DEFAULT", "api_workers", lambda spec: uwsgi_of(spec).processes)
_SERVICE_TYPE = _option("keystone_authtoken", "service_type", lambda spec: "network")
_PROXY_HEADERS = _option("oslo_middleware", "enable_proxy_headers_parsing", lambda spec: spec.gateway and "true")
# To Neutron, a family's unspecified address means no resolver. Without one it takes those of its own pod.
_NO_RESOLVER = _option("ovn", "dns_servers", lambda spec: "0.0.0.0,::")

CHANGES: tuple[RenderingChange[Any], ...] = (
    _fault(2, _API, "requests in flight finish when a pod stops", _without_flag("--hook-master-start")),
    _fault(2, _API, "a request's URL and headers may take 64 KiB", _without_flag("--buffer-size")),
    _fault(2, _API, "a call that takes over a minute keeps its answer", _without_flag("--http-timeout")),
    _fault(2, _API, "uWSGI starts with httpKeepAliveTimeout", _with_unknown_flag, _idle_seconds),
    _row(2, _API, "the OVN hash ring is cached", **_API_WORKERS),
    _row(2, _API, "credentials with access rules work", **_SERVICE_TYPE),
    _row(2, _API, "links keep the gateway's scheme and prefix", **_PROXY_HEADERS),
    _fault(2, _WORKERS, "a pod that crashes at its start replaces no healthy one", _ready_at_once),
    _fault(
        2,
        _SERVERS,
        "writes go to MariaDB's primary Service and port",
        _roll_on_first_address,
        lambda ctx: ctx.connection_digest != ctx.digests.get(CREDENTIALS_HASH, ""),
    ),
    _rolls_on(2, _SERVERS, "db-tls", "database certificates", lambda ctx: database_files(ctx.spec.database)),
    _rolls_on(2, (*_SERVERS, AGENT), "broker-ca", "broker CA", _broker_ca),
    _rolls_on(2, (AGENT,), "ovn-client", "OVN client certificate", _ovn_identity),
    _rolls_on(2, (AGENT,), "nova-ca", "Nova metadata CA", _nova_ca),
    _fault(
        2, (AGENT,), "wait-for-chassis works with any Open vSwitch and system-id, and says why it waits", _first_gate
    ),
    _row(
        2,
        (AGENT,),
        "the agent ends as soon as its pod is deleted",
        lambda ctx, agent: pod_spec(agent).pop("shareProcessNamespace"),
    ),
    _fault(2, (AGENT,), "a pod that crashes at its start halts the rollout", _ready_at_once),
    _fault(3, _API, "a request's body may exceed 10 KiB", _without_tmp, lambda ctx: not keeps_files_in_tmp(ctx.spec)),
    _row(3, (*WORKERS, _OVN_DB_SYNC), "pods can write to /tmp", _without_tmp),
    _row(
        3,
        (MAINTENANCE_WORKER,),
        "the maintenance worker notes its first pass in OVN",
        lambda ctx, worker: _replace_arguments(worker, maintenance.launcher(ctx.spec.open_stack_release), []),
    ),
    _fault(3, _API, "a pod that cannot log in to Keystone replaces none that can", _probe_root),
    _leak(
        3,
        _API,
        "tokens in memcached are encrypted",
        _without_variables(logins.token_cache_key),
        options=lambda ctx: {"keystone_authtoken": {"memcache_security_strategy": "ENCRYPT"}},
        when=logins.encrypts_token_cache,
    ),
    _fault(3, (AGENT,), "a pod is ready only when it serves every network of its node", _probe_socket),
    _row(3, (AGENT,), "a pod can serve beside its successor, and finishes its requests", _without_overlap),
    _row(
        3,
        _API,
        "the API listens on IPv6 too",
        lambda ctx, api: _replace_arguments(api, uwsgi.ON_BOTH_FAMILIES, uwsgi.ON_IPV4),
        when=_has_one_family,
    ),
    _row(
        3,
        _SERVERS,
        "a condition quotes the error of a pod that cannot start",
        lambda ctx, server: main_container(server).pop("terminationMessagePolicy"),
    ),
    _row(3, _API, "Serving shows whether the API reaches the database", _plain_application),
    # This is the work of the Database step.
    _fault(
        3,
        _API,
        "a managed user gets no password that the pods do not",
        when=lambda ctx: ctx.spec.database.cluster_ref and ctx.spec.database.credentials_mode != "Dynamic",
    ),
    # This is the work of the NetworkPolicy step.
    _row(3, _API, "a check reaches the API", when=lambda ctx: ctx.spec.network_policy and not ctx.spec.check_schedule),
    # This is the work of the HTTPRoute step.
    _row(
        3,
        _API,
        "the route waits as long as uWSGI, where the Gateway API can say so",
        when=lambda ctx: ctx.spec.gateway and ctx.spec.gateway.request_timeout_seconds is None,
    ),
    _fault(3, _WITH_PLUGINS, "instances are not given the cluster's resolver", **_NO_RESOLVER),
    _fault(
        3,
        (*_WORKERS, _OVN_DB_SYNC),
        "auth_section gets the service user's login",
        _without_variables(logins.shared_login),
        when=logins.shares_service_user,
    ),
    _fault(
        3,
        _WITH_PLUGINS,
        "the Nova login in extraConfig turns notifications on",
        options=logins.notify_nova,
        when=logins.has_own_nova_login,
    ),
    _fault(
        3,
        (*_WITH_PLUGINS, AGENT),
        "an option's old name overrides the operator's value",
        options=set_by_old_name,
        when=set_by_old_name,
    ),
    # These three are the work of `rendering.PRIVATE`.
    _fault(
        3, (*_WITH_PLUGINS, AGENT), "a bad certificate does not reach the pods", when=lambda ctx: ctx.readings.copies
    ),
    _leak(3, (*_SERVERS, AGENT), "pods show no plain hash of a password", when=lambda ctx: ctx.digests),
    _leak(
        3,
        (*_WITH_PLUGINS, AGENT),
        "passwords in the config move from a ConfigMap to a Secret",
        when=lambda ctx: ctx.has_inline_secrets,
    ),
)
