"""Warnings for an option whose value, taken alone, cannot work. None quotes the value."""

import posixpath
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from crds.config import catalog, owned_keys
from crds.config.catalog import Option
from crds.config.settings import Merged, Name, Setting, catalog_of, is_on, items_of
from crds.faults import Findings
from crds.rules import mounts
from crds.rules.spelling import near_miss
from kube.kinds import AGENT, NEUTRON, Json
from neutron_base.redact import redact

REFERENCE = re.compile(r"\$\$|\$([_a-z][._a-z0-9]*)|\$\{([_a-z][._a-z0-9]*)\}", re.IGNORECASE | re.ASCII)
_LONGEST_JUDGED = 4096
_EXPECTED = {
    "Boolean": "true or false",
    "Integer": "a whole number",
    "Port": "a port number",
    "Float": "a number",
    "Dict": "pairs such as a:1,b:2",
    "List": "a list with commas between its items",
    "URI": "a URL",
    "IPAddress": "an IP address",
    "HostAddress": "a host name or an IP address",
}
_UWSGI_OWNS = re.compile(
    "bind_host|bind_port|backlog|retry_until_window|use_ssl|client_socket_timeout|tcp_keepidle|max_header_line|wsgi_.*"
)
_AGENT_READS = re.compile("(nova_)?metadata_.*|nova_client_.*|auth_ca_cert")
_LOG_SOCKETS = (("DEFAULT", "use_syslog"), ("DEFAULT", "use_journal"))
_STATE = "/var/lib/neutron"
_WRITABLE = {NEUTRON.name: (_STATE,), AGENT.name: (_STATE, "/tmp", "/run/openvswitch")}
_LOG_FOLDERS = (("DEFAULT", "log_dir"), ("oslo_reports", "log_dir"))
_WRITTEN = {
    *(("DEFAULT", name) for name in ("state_path", "metadata_proxy_socket", "external_pids", "backdoor_socket")),
    ("oslo_concurrency", "lock_path"),
}
_READ = re.compile(r".*(cafile|certfile|keyfile|_file|_cert|_priv_key)|policy_dirs|log_config_append")
_ACCOUNTS = (("DEFAULT", "metadata_proxy_user"), ("DEFAULT", "metadata_proxy_group"))
_ACCOUNT_IN_IMAGE = re.compile(r"[0-9]*|root|openstack|nobody|nogroup|haproxy")
_CONFIG = "/etc/neutron"
_IN_IMAGES = ("/etc/ssl", "/etc/pki", "/usr", "/var/lib/openstack")


def findings(kind: str, merged: Merged) -> Findings:
    known = catalog_of(merged.spec)
    for name, setting in merged.given.items():
        refusing = [each for each in owned_keys.REGISTRY if (owned := owned_keys.find(each, *name)) and owned.refused]
        yield from _inline_broker(kind, name, setting)
        # An option that only the other kind refuses is one of that kind's connections, which this kind never reads.
        if known and not refusing:
            yield from map(
                setting.caution, islice(_problems(kind, merged, name, setting, catalog.find(known, *name)), 1)
            )


def _inline_broker(kind: str, name: Name, setting: Setting) -> Findings:
    if kind == AGENT.name and name == ("DEFAULT", "transport_url") and setting.inline:
        yield setting.node.caution(
            "spec.extraConfig [DEFAULT] transport_url is ignored while spec.messaging is set. Use spec.messaging."
        )


def has_login(value: str) -> bool:
    return "://" in value and redact(value) != value


def _problems(kind: str, merged: Merged, name: Name, setting: Setting, option: Option | None) -> Iterator[str]:
    if option and (why := why_unused(kind, option, setting.values)):
        yield f"has no effect, since {why}"
    for value in setting.values:
        if kind == AGENT.name and needs_sudo(name, value):
            yield "the image has no sudo or rootwrap config, so the agent cannot set up interfaces; it runs as root"
        if kind == AGENT.name and name in _ACCOUNTS and not _ACCOUNT_IN_IMAGE.fullmatch(value):
            yield "our image has no account of this name, and without it no haproxy starts; give a number, or openstack"
        references = [found[1] or found[2] for found in REFERENCE.finditer(value.replace("\\$", "$$"))]
        references = list(filter(None, references))
        # Switch drivers parse their `driver:device` sections themselves, and expand nothing.
        if ":" not in name[0] and not all(_resolves(merged, name, reference) for reference in references):
            yield "oslo.config takes the text after $ for the name of another option, and finds none; write $$ for a $"
        if option and not references and len(value) <= _LONGEST_JUDGED:
            yield from _wrong_type(option, value)
            yield from _wrong_driver(option, value)
            yield from _wrong_path(kind, merged, name, setting.key, value)


def needs_sudo(name: Name, value: str) -> bool:
    section, key = name
    helper = key in ("root_helper", "root_helper_daemon") or (section.startswith("privsep") and key == "helper_command")
    return helper and bool(re.search(r"\bsudo\b|/etc/neutron/rootwrap", value))


def why_unused(kind: str, option: Option, values: list[str]) -> str:
    """Why the option does nothing in the pods of this kind; empty if it does something."""
    if option.unread:
        return "neither Neutron's server nor its OVN metadata agent reads it"
    if (option.section, option.name) in _LOG_SOCKETS and any(map(is_on, values)):
        return "the pods have no syslog or journal, and log to standard error"
    if option.section == "ssl" or (option.section == "DEFAULT" and _UWSGI_OWNS.fullmatch(option.name)):
        return "uWSGI serves the API; see spec.apiServer and spec.gateway"
    if kind == NEUTRON.name and option.section == "DEFAULT" and _AGENT_READS.fullmatch(option.name):
        return "only the metadata agent reads it; set it on the NeutronMetadataAgent"
    return ""


def referred_to(within: Name, reference: str) -> list[Name]:
    """The options that oslo.config tries for `$reference`, in order."""
    section, dot, key = reference.partition(".")
    return [(section, key)] if dot else [(within[0], reference), ("DEFAULT", reference)]


def _resolves(merged: Merged, name: Name, reference: str) -> bool:
    candidates = referred_to(name, reference)
    found = next((each for each in candidates if merged.option(each) or each in merged.given), None)
    return found not in (None, name)


def converter(type: Json) -> Callable[[str], Any]:
    """oslo.config's own conversion. It is imported late, since most specs set no option."""
    arguments = {key: converter(value) if key == "item_type" else value for key, value in type.items() if key != "name"}
    convert: Callable[[str], Any] = getattr(import_module("oslo_config.types"), type["name"])(**arguments)
    return convert


def _wrong_type(option: Option, value: str) -> Iterator[str]:
    try:
        converter(option.type)(value)
    except (ValueError, TypeError):
        yield f"oslo.config raises an error when it reads this value; it must be {_expected(option.type)}"


def _expected(type: Json) -> str:
    if choices := type.get("choices") or type.get("item_type", {}).get("choices"):
        return f"one of {', '.join(map(str, choices))}"
    bounds = [f"{words} {type[key]}" for key, words in (("min", "at least"), ("max", "at most")) if key in type]
    return ", ".join([_EXPECTED.get(type["name"], "text of the form that the option's help gives"), *bounds])


def _wrong_driver(option: Option, value: str) -> Iterator[str]:
    """A name that is far from every known one may be that of a plugin in the image."""
    if option.drivers and option.multi and "," in value:
        yield "a multi-valued option is not split at commas; write a list, as in [a, b]"
    for item in items_of(value) if option.drivers else ():
        if item not in option.drivers and (near := near_miss(item, option.drivers)):
            yield f'it names a driver or plugin that Neutron does not have; did you mean "{near}"?'


def _wrong_path(kind: str, merged: Merged, name: Name, written_as: str, value: str) -> Iterator[str]:
    if not value:
        return
    if why := why_unwritable(
        kind, name, value, in_log_dir=("DEFAULT", "log_dir") in merged.given or written_as != name[1]
    ):
        yield why
    elif names_a_file(name) and (option := merged.option(name)) and option.type["name"].endswith("String"):
        # oslo.policy seeks a relative path beside the config files, and then in /etc. Anything else starts from /.
        folders = (_CONFIG, "/etc") if name[0] == "oslo_policy" else ("/",)
        paths = [PurePosixPath(posixpath.normpath(posixpath.join(folder, value))) for folder in folders]
        if any(_may_exist(kind, merged, path) for path in paths):
            return
        if paths[0].is_relative_to(_CONFIG):
            yield (
                f"this is a path in {_CONFIG}, where nothing can be mounted; mount the file in a folder of its own "
                "with spec.extraMounts, and give its whole path"
            )
        else:
            yield "no mount holds this file, so it must be in the image; mount it with spec.extraMounts"


def names_a_file(name: Name) -> bool:
    """One that Neutron reads."""
    return name != ("DEFAULT", "log_file") and bool(_READ.fullmatch(name[1]))


def why_unwritable(kind: str, name: Name, value: str, *, in_log_dir: bool = False) -> str:
    """Why the pods cannot write to the path that an option names; empty if they can, or if it names none."""
    path = PurePosixPath(value)
    if name == ("DEFAULT", "log_file") and not path.is_relative_to("/dev") and (path.is_absolute() or not in_log_dir):
        name, path = _LOG_FOLDERS[0], path.parent
    if name in _LOG_FOLDERS and str(path) not in _WRITABLE[kind]:
        return "the pods' root file system is read-only, and nothing creates this folder; they log to standard error"
    if name in _WRITTEN and not any(map(path.is_relative_to, _WRITABLE[kind])):
        return f"the pods' root file system is read-only; they can write under {_STATE}"
    return ""


def _may_exist(kind: str, merged: Merged, path: PurePosixPath) -> bool:
    if path.is_relative_to(_CONFIG):
        return path.name == "logging.conf" and merged.spec["logging"]["format"].text == "json"
    extra = [mount["mountPath"].text for mount in mounts.compared(merged.spec["extraMounts"])]
    return any(map(path.is_relative_to, (*mounts.OURS[kind], *extra, *_IN_IMAGES)))
