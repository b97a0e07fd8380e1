"""Keystone URLs, host names and OVN database addresses."""

import ipaddress
import re
from urllib.parse import urlsplit

from crds.blocks.references import CLIENT_SECRET_NEEDED
from crds.faults import FORBIDDEN, INVALID, REQUIRED, Findings, NewValueFault, Node, shown
from crds.rules.labels import subdomain_problem

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_BAD_AUTHORITY = re.compile(r"[ \\^`{|}]")
_REMOTE = re.compile(r"(?:ssl|tcp):(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9.-]+)):([0-9]{1,5})")
_MEMCACHED = re.compile(r"unix:.+|(?:(?:inet:)?[\w.-]+|inet6:\[[^]\[]+\])(?::[0-9]{1,5})?")
_FORM = "ssl:IP:PORT or tcp:IP:PORT, with an IPv6 address in brackets, and commas without spaces between them"


def http_url(field: Node, stored: Node) -> Findings:
    """The URL is not quoted: it may hold a password."""
    if field.text and (problem := _url_problem(field.text)):
        yield field.fault(INVALID, problem)
    elif field.text != stored.text and "@" in urlsplit(field.text).netloc:
        yield NewValueFault(field.path, FORBIDDEN, "must hold no login; Neutron logs in with spec.serviceUser")


def _url_problem(text: str) -> str:
    if _CONTROL.search(text):
        return "must be a valid URL: it holds a newline or another control character"
    try:
        url = urlsplit(text)
        _ = url.port
    except ValueError:
        return "must be a valid URL: its host or port is malformed"
    if _BAD_AUTHORITY.search(url.netloc):
        return "must be a valid URL: its host holds a space or another character that no host has"
    if _BAD_ESCAPE.search(url.netloc + url.path + url.fragment):
        return "must be a valid URL: a % must be followed by two hexadecimal digits"
    if url.scheme not in ("http", "https"):
        return "scheme must be http or https"
    return "" if url.hostname else "URL must include a host"


def host(field: Node, *, underscores: bool = False) -> Findings:
    """Only a warning, since earlier releases admitted any text. It is not quoted: a URL may hold a password."""
    text = field.text.replace("_", "a") if underscores else field.text
    if text and not (_is_host_name(text) or _is_address(text, 4) or _is_address(text, 6)):
        yield field.caution(
            f"{field.path} is no host name or IP address, so the pods cannot connect: "
            "write it without a scheme, port, path or brackets"
        )


def cache_servers(field: Node) -> Findings:
    for item in field.items():
        if not all(_MEMCACHED.fullmatch(server.strip()) for server in item.text.split(",")):
            yield item.caution(
                f"{item.path} is no address that the API can use: write HOST:PORT, or inet6:[ADDRESS]:PORT for IPv6"
            )


def ovn_remotes(field: Node) -> Findings:
    if not field.text:
        return
    names = []
    for remote in field.text.split(","):
        match = _REMOTE.fullmatch(remote)
        if not match:
            yield field.fault(INVALID, f"{shown(remote)}: each address must be {_FORM}")
        elif not 1 <= int(match[3]) <= 65535:
            yield field.fault(INVALID, f"{shown(remote)}: port must be between 1 and 65535")
        elif match[2] and _is_host_name(match[2]):
            names.append(match[2])
        elif not _is_address(match[1] or match[2], version=6 if match[1] else 4):
            yield field.fault(INVALID, f"{shown(remote)}: the host is neither an IP address nor a host name")
    if names:
        yield field.caution(
            f"{field.path} uses the host name {shown(names[0])}: Neutron resolves an OVN host name only if its image "
            "has the Python module unbound, and otherwise never connects. Prefer IP addresses."
        )


def client_secret(block: Node, *fields: str) -> Findings:
    remotes = [remote for name in fields for remote in block[name].text.split(",")]
    if not block["clientSecretRef"] and any(remote.startswith("ssl:") for remote in remotes):
        yield block["clientSecretRef"].fault(REQUIRED, CLIENT_SECRET_NEEDED)


def _is_host_name(host: str) -> bool:
    name = host.lower().removesuffix(".")
    return not subdomain_problem(name) and not name.rpartition(".")[2].isdigit()


def _is_address(host: str, version: int) -> bool:
    try:
        return ipaddress.ip_address(host).version == version
    except ValueError:
        return False
