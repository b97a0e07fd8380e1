"""The options that a spec sets, and the values that Neutron reads once the operator's own are under them."""

from typing import NamedTuple

from crds.config import catalog, options
from crds.config.catalog import Catalog, Option
from crds.config.owned_keys import as_read
from crds.faults import Caution, Node
from crds.values import release

Name = tuple[str, str]
"""A section and an option, as oslo.config reads them today."""

# What the planner renders for every Neutron, as far as a rule depends on it.
RENDERED: dict[Name, str] = {
    ("DEFAULT", "core_plugin"): "ml2",
    ("DEFAULT", "service_plugins"): "ovn-router",
    ("ml2", "extension_drivers"): "port_security,dns_domain_ports,tag_ports_during_bulk_creation",
    ("ml2", "mechanism_drivers"): "ovn",
    ("ml2", "project_network_types"): "geneve",
    ("ml2", "type_drivers"): "geneve,flat",
    ("ml2_type_geneve", "max_header_size"): "38",
    ("ml2_type_geneve", "vni_ranges"): "1:65536",
    ("oslo_messaging_rabbit", "rabbit_quorum_queue"): "true",
}
NOTIFY_NOVA = tuple(("DEFAULT", f"notify_nova_on_port_{what}_changes") for what in ("status", "data"))
NOVA_LOGINS = frozenset({("nova", "auth_type"), ("nova", "auth_section")})
"""Either gives Neutron a login to Nova without `spec.nova`."""
VERIFY_BROKER = ("oslo_messaging_rabbit", "ssl_enforce_hostname_verification")
_TRUE = ("true", "1", "on", "yes")


class Setting(NamedTuple):
    """One option of `extraConfig` or `extraConfigFrom`."""

    section: str
    key: str
    node: Node
    inline: bool

    @property
    def lines(self) -> list[str]:
        return options.as_lines(self.node.value) if self.inline else []

    @property
    def values(self) -> list[str]:
        return [unquoted(line) for line in self.lines]

    @property
    def field(self) -> str:
        return "extraConfig" if self.inline else "extraConfigFrom"

    def caution(self, text: str) -> Caution:
        return self.node.caution(f"spec.{self.field} [{self.section}] {self.key}: {text}")


def unquoted(line: str) -> str:
    """The value that oslo.config's parser makes of the text after `=`."""
    line = line.strip()
    return line[1:-1] if line and line[0] == line[-1] and line[0] in "\"'" else line


def is_on(value: str | None) -> bool:
    return (value or "").lower() in _TRUE


def items_of(value: str | None) -> list[str]:
    return [item for item in map(str.strip, (value or "").split(",")) if item]


def settings(spec: Node) -> list[Setting]:
    sections = spec["extraConfig"].entries()
    found = [Setting(section, key, value, True) for section, keys in sections for key, value in keys.entries()]
    for item in spec["extraConfigFrom"].items():
        if item["section"].text and item["option"].text:
            found.append(Setting(item["section"].text, item["option"].text, item, False))
    return found


def catalog_of(spec: Node) -> Catalog | None:
    try:
        return catalog.load(release.parse(spec["openStackRelease"].text))
    except ValueError:
        return None


def name_of(known: Catalog | None, section: str, key: str) -> Name:
    option = catalog.find(known, section, key)
    return (option.section, option.name) if option else as_read(section, key)


class Merged:
    """A spec's options over the operator's own, and those over Neutron's defaults."""

    def __init__(self, spec: Node) -> None:
        self.spec = spec
        self._known = catalog_of(spec) or catalog.load(catalog.releases()[-1])
        # An option's present name wins over an old one.
        ordered = sorted(settings(spec), key=lambda each: name_of(self._known, *each[:2]) == as_read(*each[:2]))
        self.given = {name_of(self._known, *setting[:2]): setting for setting in ordered}

    def as_known(self, name: Name) -> Name:
        """Rules name an option as the newest release does. An older one may know only an old name of it."""
        if catalog.find(self._known, *name):
            return name
        newest = catalog.load(catalog.releases()[-1]) or {}
        renamed = newest[name[0]].deprecated if name[0] in newest else {}
        olds = ((name[0], old) for old, new in renamed.items() if new == "[{}] {}".format(*name))
        return next((old for old in olds if catalog.find(self._known, *old)), name)

    def option(self, name: Name) -> Option | None:
        return catalog.find(self._known, *self.as_known(name))

    def value(self, name: Name) -> str | None:
        """None when admission cannot tell: the value is in a Secret, or refers to another option."""
        if setting := self.given.get(self.as_known(name)):
            return setting.values[-1] if setting.values and "$" not in setting.values[-1] else None
        option = self.option(name)
        return RENDERED.get(name, option.default[-1] if option and option.default else "")

    def lacks(self, name: Name, item: str) -> bool:
        return (value := self.value(name)) is not None and item not in items_of(value)

    def has(self, name: Name, item: str) -> bool:
        return item in items_of(self.value(name))
