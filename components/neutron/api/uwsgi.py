"""The API's command."""

from components.neutron.context import API_PORT
from components.neutron.pods import python_command, uwsgi_of
from components.workloads.volumes import CONFIG_FOLDER
from crds import releases
from crds.neutron import NeutronSpec

_LOG_FORMAT = "%(method) %(uri) => generated %(rsize) bytes in %(msecs) msecs (%(proto) %(status))"
_ROUTER_SECONDS = 60
_ROUTER_SECONDS_WITHOUT_HARAKIRI = 600
_HAS_IPV6 = "/proc/net/if_inet6"

ON_IPV4 = ["--http", f":{API_PORT}"]
# An IPv6 socket takes IPv4 too, but a kernel without IPv6 gives none.
ON_BOTH_FAMILIES = ["--if-exists", _HAS_IPV6, "--http", f"[::]:{API_PORT}", "--endif"]
ON_BOTH_FAMILIES += ["--if-not-exists", _HAS_IPV6, *ON_IPV4, "--endif"]


def command(spec: NeutronSpec) -> list[str]:
    uwsgi = uwsgi_of(spec)
    argv = ["uwsgi", *ON_BOTH_FAMILIES, *keep_alive(spec), "--log-master", "--log-format", _LOG_FORMAT]
    argv += ["--eval", python_command("api")[-1], "--master", "--lazy-apps", "--need-app"]
    argv += ["--processes", str(uwsgi.processes), "--threads", str(uwsgi.threads)]
    argv += ["--ini", f"{CONFIG_FOLDER}/uwsgi.ini"]
    if keeps_files_in_tmp(spec):
        argv += ["--hook-asap", "exec:rm -f /tmp/neutron_start_time* /tmp/neutron_first_worker*"]
    if uwsgi.harakiri:
        argv += ["--harakiri", str(uwsgi.harakiri)]
    argv += ["--hook-master-start", "unix_signal:15 gracefully_kill_them_all"]
    # By default the URL and the headers must fit in 4096 bytes, and Nova filters by up to 150 IDs.
    return [*argv, "--buffer-size", "65535", "--http-timeout", str(router_seconds(spec))]


def keep_alive(spec: NeutronSpec) -> list[str]:
    """The idle seconds are the value of `--http-keepalive`, where 1 only means "on"."""
    uwsgi = uwsgi_of(spec)
    if not uwsgi.http_keep_alive:
        return []
    seconds = uwsgi.http_keep_alive_timeout
    return [f"--http-keepalive={max(seconds, 2)}" if seconds else "--http-keepalive"]


def router_seconds(spec: NeutronSpec) -> int:
    """The router has a timeout of its own, after which it drops the answer of a worker that is still busy."""
    harakiri = uwsgi_of(spec).harakiri
    return min(max(harakiri + 10, _ROUTER_SECONDS), 2**31 - 1) if harakiri else _ROUTER_SECONDS_WITHOUT_HARAKIRI


def keeps_files_in_tmp(spec: NeutronSpec) -> bool:
    return releases.facts(spec.open_stack_release).keeps_files_in_tmp
