"""The warning for an agent whose release is ahead of the Neutron on the same OVN."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crds.faults import Node
from crds.values import release
from kube.kinds import OVN_CENTRAL, OVN_CHASSIS, Json, Kind

Lookup = Callable[[Kind, str, str], Json | None]
"""An object by its kind, namespace and name, if it is known."""
_MOST_NAMED = 3


@dataclass(frozen=True)
class _Ovn:
    central: tuple[str, str] | None
    addresses: frozenset[str]


def on_same_ovn(agent: Json, neutrons: Iterable[Json], lookup: Lookup) -> list[Json]:
    """Two clusters may use one private address, so a Neutron on the agent's own cluster rules out those elsewhere."""
    spec, namespace = Node(agent)["spec"], _namespace(agent)
    chassis = Node(lookup(OVN_CHASSIS, namespace, name) if (name := spec["chassisRef"]["name"].text) else None)
    ours = _ovn(namespace, chassis["spec"]["centralRef"], spec["chassis"])

    def shares(neutron: Json) -> bool:
        block = Node(neutron)["spec"]["ovn"]
        theirs = _ovn(_namespace(neutron), block["centralRef"], block["external"])
        if ours.central and theirs.central:
            return ours.central == theirs.central
        return not _addresses(ours, lookup).isdisjoint(_addresses(theirs, lookup))

    found = list(filter(shares, neutrons))
    return [each for each in found if _cluster(each) == _cluster(agent)] or found


def warning(agent: Json, neutrons: Iterable[Json]) -> str:
    """Empty unless it is ahead of one of these."""
    wanted = Node(agent)["spec"]["openStackRelease"].text
    behind = sorted(f"{_title(each)} ({_release(each)})" for each in neutrons if _is_older(_release(each), wanted))
    if not behind:
        return ""
    more = f" and {len(behind) - _MOST_NAMED} more" if len(behind) > _MOST_NAMED else ""
    return (
        f"agent {_title(agent)} ({wanted}) is ahead of Neutron {', '.join(behind[:_MOST_NAMED])}{more} on the same "
        "OVN, and may not understand what that writes there; upgrade the Neutron first"
    )


def _ovn(namespace: str, ref: Node, given: Node) -> _Ovn:
    name = ref["name"].text
    return _Ovn((ref["namespace"].text or namespace, name) if name else None, _members(given["southbound"].text))


def _addresses(ovn: _Ovn, lookup: Lookup) -> frozenset[str]:
    published = Node(lookup(OVN_CENTRAL, *ovn.central) if ovn.central else None)["status"]["southbound"]
    return ovn.addresses | _members(published["internalDbAddress"].text) | _members(published["dbAddress"].text)


def _members(remotes: str) -> frozenset[str]:
    """With TLS or without."""
    return frozenset(remote.partition(":")[2].strip().lower() for remote in remotes.split(",")) - {""}


def _release(neutron: Json) -> str:
    root = Node(neutron)
    return root["status"]["installedRelease"].text or root["spec"]["openStackRelease"].text


def _is_older(one: str, other: str) -> bool:
    try:
        return release.parse(one) < release.parse(other)
    except ValueError:
        return False


def _namespace(resource: Json) -> str:
    return Node(resource)["metadata"]["namespace"].text


def _cluster(resource: Json) -> str:
    return Node(resource)["spec"]["targetClusterRef"]["name"].text


def _title(resource: Json) -> str:
    return f"{_namespace(resource)}/{Node(resource)['metadata']['name'].text}".removeprefix("/")
