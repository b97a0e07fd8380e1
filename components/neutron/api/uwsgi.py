"""What later renderings change in the API's uWSGI command, and in the options that go with it."""

from components.neutron.context import API_PORT, NeutronContext
from components.neutron.pods import uwsgi_of
from components.workloads.containers import main_container
from crds.neutron import NeutronSpec
from kube.kinds import Json

_ROUTER_SECONDS = 60
_ROUTER_SECONDS_WITHOUT_HARAKIRI = 600
_HAS_IPV6 = "/proc/net/if_inet6"


def drain(ctx: NeutronContext, api: Json) -> None:
    main_container(api)["command"] += ["--hook-master-start", "unix_signal:15 gracefully_kill_them_all"]


def take_long_requests(ctx: NeutronContext, api: Json) -> None:
    """By default the URL and the headers must fit in 4096 bytes, and Nova filters by up to 150 IDs."""
    main_container(api)["command"] += ["--buffer-size", "65535"]


def wait_for_slow_calls(ctx: NeutronContext, api: Json) -> None:
    """The router has a timeout of its own, after which it drops the answer of a worker that is still busy."""
    main_container(api)["command"] += ["--http-timeout", str(router_seconds(ctx.spec))]


def router_seconds(spec: NeutronSpec) -> int:
    harakiri = uwsgi_of(spec).harakiri
    return min(max(harakiri + 10, _ROUTER_SECONDS), 2**31 - 1) if harakiri else _ROUTER_SECONDS_WITHOUT_HARAKIRI


def listen_on_both_families(ctx: NeutronContext, api: Json) -> None:
    """An IPv6 socket takes IPv4 too, but a kernel without IPv6 gives none."""
    command = main_container(api)["command"]
    at = command.index("--http")
    without = ["--if-not-exists", _HAS_IPV6, *command[at : at + 2], "--endif"]
    command[at : at + 2] = ["--if-exists", _HAS_IPV6, "--http", f"[::]:{API_PORT}", "--endif", *without]


def has_dual_stack_service(ctx: NeutronContext) -> bool:
    return bool(ctx.spec.service and ctx.spec.service.ip_family_policy not in (None, "SingleStack"))


def api_workers(spec: NeutronSpec) -> int:
    """The size of a pod's OVN hash ring. Releases from 2026.2 on ignore it, and so an upgrade needs no other config."""
    return uwsgi_of(spec).processes


def idle_seconds(ctx: NeutronContext) -> int | None:
    uwsgi = uwsgi_of(ctx.spec)
    return uwsgi.http_keep_alive_timeout if uwsgi.http_keep_alive else None


def close_idle_connections(ctx: NeutronContext, api: Json) -> None:
    """uWSGI has no `--http-keepalive-timeout`. The seconds are the value of `--http-keepalive`, where 1 means "on"."""
    command = main_container(api)["command"]
    at = command.index("--http-keepalive")
    command[at : at + 3] = [f"--http-keepalive={max(idle_seconds(ctx) or 0, 2)}"]
