"""Print the options and the paste file of the Neutron that is installed beside this interpreter, as JSON.

`scripts.catalogs` runs this file with the Python of a Neutron virtualenv, so it imports nothing of this project.
"""

import inspect
import json
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

cfg: Any = import_module("oslo_config.cfg")
loading = import_module("keystoneauth1.loading")

Groups = Iterable[tuple[Any, Iterable[Any]]]

# Left out unless Neutron itself registers their options, as it does those of oslo.service.wsgi in some releases.
_FOREIGN_NAMESPACES = {"keystonemiddleware.audit", "os_vif", "oslo.config", "oslo.service.wsgi"}
# The options of agents that the operator does not run.
_OTHER_NAMESPACES = {
    *(f"neutron.{agent}.agent" for agent in ("az", "base", "dhcp", "l3", "metadata", "metering")),
    *(f"neutron.ml2.{agent}.agent" for agent in ("macvtap", "ovs", "sriov")),
}
_OTHER_MODULES = (
    *(f"neutron.conf.agent.{name}" for name in ("dhcp", "l2_ext", "l3")),
    *(f"neutron.conf.plugins.ml2.drivers.{name}" for name in ("agent", "macvtap", "mech_sriov.agent", "ovs_conf")),
    "neutron.conf.services.metering_agent",
)
# These hold the flags of command-line tools.
_TOOL_MODULES = ("agent.cmd", "agent.l3.keepalived", "db.migration_cli", "ovn_db_sync")
# Their `register` functions take any list, so each list of the module is in this section.
_LOOSE_LISTS = {"neutron.conf.quota": "quotas", "neutron.conf.service": "DEFAULT"}
_KEYSTONE_CLIENTS = ("nova", "placement", "ironic", "designate")
_ENTRY_POINTS = {
    ("DEFAULT", "service_plugins"): "neutron.service_plugins",
    ("DEFAULT", "external_dns_driver"): "neutron.services.external_dns_drivers",
    ("oslo_messaging_notifications", "driver"): "oslo.messaging.notify.drivers",
    **{("ml2", f"{kind}_drivers"): f"neutron.ml2.{kind}_drivers" for kind in ("extension", "mechanism", "type")},
}
# Their defaults are the addresses of whichever machine runs this.
_ADDRESSES = ("my_ip", "my_ipv6")
# Old names that are registered as options too: by keystonemiddleware, and by the plugins for Keystone's removed v2 API.
_ONLY_OLD_NAMES = ("auth_uri", "tenant_id", "tenant_name")
_TYPE_ARGUMENTS = ("min", "max", "ignore_case", "max_length", "schemes", "bounds")


def _namespaces(other: bool) -> Groups:
    for entry in sorted(entry_points(group="oslo.config.opts"), key=lambda entry: entry.name):
        if entry.name not in _FOREIGN_NAMESPACES and (entry.name in _OTHER_NAMESPACES) == other:
            yield from entry.load()()


def _registered(other: bool) -> Groups:
    """What the modules under neutron/conf register, which is more than the namespaces list."""
    for found in pkgutil.walk_packages(import_module("neutron.conf").__path__, "neutron.conf."):
        if found.name.endswith(_TOOL_MODULES) or found.name.startswith(_OTHER_MODULES) != other:
            continue
        for name, value in vars(import_module(found.name)).items():
            if found.name in _LOOSE_LISTS and isinstance(value, list):
                yield _LOOSE_LISTS[found.name], value
            elif name.startswith("register") and inspect.isfunction(value) and value.__module__ == found.name:
                yield from _registered_by(value)


def _registered_by(function: Any) -> Groups:
    parameters = inspect.signature(function).parameters
    if "opts" in parameters:
        return []
    conf = cfg.ConfigOpts()
    shared, cfg.CONF = cfg.CONF, conf
    try:
        function(*[conf][: len(parameters)])
    finally:
        cfg.CONF = shared
    return _options_of(conf)


def _options_of(conf: Any) -> Groups:
    """All but those that oslo.config registers for itself."""
    holders, own = {"DEFAULT": conf, **conf._groups}, cfg.ConfigOpts()._opts
    return [
        (section, [entry["opt"] for name, entry in holder._opts.items() if name not in own])
        for section, holder in holders.items()
    ]


def _auth_plugins() -> Groups:
    for _, plugin in sorted(loading.get_available_plugin_loaders().items()):
        for section in (*_KEYSTONE_CLIENTS, "keystone_authtoken"):
            yield section, loading.get_auth_plugin_conf_options(plugin)


def options() -> Iterator[tuple[str, Any, dict[str, bool]]]:
    """Each option with its section, and with facts on who reads it. Of two with one name, the first counts."""
    import_module("neutron.common.config").register_common_config_options()
    read = [*_options_of(cfg.CONF), *_namespaces(False), *_registered(False)]
    adapters = [(section, loading.get_adapter_conf_options()) for section in _KEYSTONE_CLIENTS]
    logins = list(_auth_plugins())
    of_a_login = {"auth_type", *(option.dest for _, listed in logins for option in listed)}
    for groups, unread in (([*read, *logins], False), ([*_namespaces(True), *_registered(True), *adapters], True)):
        for section, option in ((_section(group), option) for group, listed in groups for option in listed):
            logs_in = section in (*_KEYSTONE_CLIENTS, "keystone_authtoken")
            if not (logs_in and option.dest in _ONLY_OLD_NAMES):
                yield section, option, {"unread": unread, "login": logs_in and option.dest in of_a_login}


def _section(group: Any) -> str:
    name = str(getattr(group, "name", group) or "DEFAULT")
    return name if name == "DEFAULT" else name.lower()


def _type(kind: Any) -> dict[str, Any]:
    """The name of a class of `oslo_config.types`, and its arguments."""
    base = next((base for base in type(kind).__mro__ if base.__module__ == "oslo_config.types"), None)
    if base is None:
        return {"name": "Integer" if kind is int else "String"}
    found = {name: getattr(kind, name, None) for name in _TYPE_ARGUMENTS}
    found["max_length"] = found["max_length"] or None
    found["choices"] = [choice for choice in getattr(kind, "choices", None) or () if choice is not None] or None
    found["regex"] = getattr(getattr(kind, "regex", None), "pattern", None)
    found["item_type"] = _type(kind.item_type) if hasattr(kind, "item_type") else None
    return {"name": base.__name__, **{k: v for k, v in found.items() if v is not None and v is not False}}


def _is_computed(option: Any) -> bool:
    """A default with a sample in its place depends on the machine."""
    return option.sample_default is not None or option.dest in _ADDRESSES


def _default(option: Any) -> list[str] | None:
    """As lines of a file."""
    value = option.default
    if value is None or _is_computed(option):
        return None
    if isinstance(value, dict):
        return [",".join(f"{key}:{item}" for key, item in value.items())]
    if isinstance(value, list | tuple | set):
        items = sorted(map(str, value)) if isinstance(value, set) else list(map(str, value))
        return items if option.multi else [",".join(items)]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def paste_file() -> str:
    return Path(sys.prefix, "etc/neutron/api-paste.ini").read_text(encoding="utf-8")


def sections() -> dict[str, Any]:
    found: dict[str, Any] = {}
    renamed = []
    for section, option, readers in options():
        entry = found.setdefault(section, {"opts": {}, "deprecated": {}})["opts"].setdefault(option.dest, {})
        if not entry:
            facts = {"multi": option.multi, "default": _default(option), "computed": _is_computed(option), **readers}
            if group := _ENTRY_POINTS.get((section, option.dest)):
                facts["drivers"] = sorted(entry_points(group=group).names)
            entry |= {"type": _type(option.type), **{name: fact for name, fact in facts.items() if fact}}
        if option.secret:
            entry["secret"] = True
        for old in option.deprecated_opts:
            name = old.name or option.dest
            for spelling in (name, name.replace("-", "_")):
                renamed.append((_section(old.group or section), spelling, f"[{section}] {option.dest}"))
    for section, name, replacement in renamed:
        if section in found and name not in found[section]["opts"]:
            found[section]["deprecated"].setdefault(name, replacement)
    return found


if __name__ == "__main__":
    json.dump({"sections": sections(), "paste": paste_file()}, sys.stdout)
