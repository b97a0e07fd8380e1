"""What a change can cost a cloud: its database, its OVN, or the plugins and drivers that its networks rely on."""

from collections.abc import Iterator

from components.judge.judgement import Finding
from crds.agent import AgentSpec
from crds.blocks.backends import Database
from crds.blocks.backup import Dump
from crds.config.settings import Merged, Name, items_of
from crds.faults import Node
from crds.neutron import NeutronSpec, Ovn

_LOADED: tuple[Name, ...] = (
    ("DEFAULT", "core_plugin"),
    ("DEFAULT", "service_plugins"),
    ("ml2", "mechanism_drivers"),
    ("ml2", "type_drivers"),
    ("ml2", "extension_drivers"),
    ("service_providers", "service_provider"),
)
"""The options that name plugins and drivers."""
_MOST_NAMED = 5


def database_identity(database: Database) -> str:
    """As the record names a database."""
    if database.cluster_ref:
        return f"MariaDB {database.cluster_ref.name}/{database.database}"
    return f"{(database.host or '').lower()}:{database.port or 3306}/{database.database}"


def move(installed_in: str, after: NeutronSpec) -> Finding:
    return _loss(
        f"The database moves from {installed_in} to {database_identity(after.database)}. No data is copied: "
        "Neutron has only the networks that are there already."
    )


def restore(dump: Dump, installed_in: str, after: NeutronSpec) -> Finding:
    into = database_identity(after.database)
    which = "the whole database" if installed_in in ("", into) else f"all of {into}, which the pods then move to"
    return _loss(
        f"The restore of {dump.name} stops the API and replaces {which}. "
        "Whatever was made or changed since that dump is lost, in OVN too."
    )


def of_neutron(before: NeutronSpec | None, after: NeutronSpec, *, moves: bool) -> Iterator[Finding]:
    other_ovn = list(_other_ovn(before.ovn, after.ovn)) if before else []
    yield from other_ovn
    if before and (before.extra_config, before.extra_config_from) != (after.extra_config, after.extra_config_from):
        yield from _unloaded(options_of(before), options_of(after))
    if _repairs(after) and (moves or other_ovn or not (before and _repairs(before))):
        yield _loss("The OVN sync runs in repair mode, which deletes from OVN whatever Neutron's database lacks.")


def of_agent(before: AgentSpec, after: AgentSpec) -> Iterator[Finding]:
    if before.chassis and after.chassis and _unrelated(before.chassis.southbound, after.chassis.southbound):
        yield _ovn_changes(before.chassis.southbound, after.chassis.southbound)


def _loss(text: str) -> Finding:
    return Finding("data-loss", text)


def _repairs(spec: NeutronSpec) -> bool:
    return bool(spec.ovn_db_sync and spec.ovn_db_sync.sync_mode == "repair" and not spec.ovn_db_sync.suspend)


def _other_ovn(before: Ovn, after: Ovn) -> Iterator[Finding]:
    if (old := before.external) and (new := after.external):
        pairs = ((old.northbound, new.northbound), (old.southbound, new.southbound))
        yield from [_ovn_changes(*pair) for pair in pairs if _unrelated(*pair)][:1]
    elif before.central_ref != after.central_ref:
        yield _ovn_changes(_title(before), _title(after))


def _unrelated(before: str, after: str) -> bool:
    """A cluster that keeps one member is the same cluster, with TLS or without."""
    old, new = ({remote.partition(":")[2].lower() for remote in each.split(",")} for each in (before, after))
    return old.isdisjoint(new)


def _title(ovn: Ovn) -> str:
    if ovn.central_ref:
        return f"OVNCentral {ovn.central_ref.namespace}/{ovn.central_ref.name}"
    return ovn.external.northbound if ovn.external else ""


def _ovn_changes(before: str, after: str) -> Finding:
    return _loss(
        f"OVN changes from {before} to {after}. Unless that is the same OVN under another address, "
        "it has none of this cloud's networks and ports."
    )


def options_of(spec: NeutronSpec) -> Merged:
    fields = {"open_stack_release", "extra_config", "extra_config_from"}
    return Merged(Node(spec.model_dump(mode="json", by_alias=True, include=fields)))


def _unloaded(before: Merged, after: Merged) -> Iterator[Finding]:
    for name in _LOADED:
        old, new, option = _entries(before, name), _entries(after, name), f"[{name[0]}] {name[1]}"
        if old is None or new is None:
            if old != [] and _written(before, name) != _written(after, name):
                yield _loss(f"{option} changes, and may lose an entry: a Secret or another option holds its value.")
        elif lost := sorted(set(old) - set(new)):
            more = f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
            yield _loss(
                f"{option} loses {', '.join(lost[:_MOST_NAMED])}{more}. What relies on that stops working, "
                "and Neutron no longer keeps its data in step."
            )


def _entries(options: Merged, name: Name) -> list[str] | None:
    """None if the spec does not tell. `service_provider` is the one option here that has a line for each entry."""
    if (value := options.value(name)) is None:
        return None
    given = options.given.get(name)
    if name[1] == "service_provider" and given:
        return [line.removesuffix(":default") for line in given.values if line]
    return items_of(value)


def _written(options: Merged, name: Name) -> object:
    return given.node.value if (given := options.given.get(name)) else None
