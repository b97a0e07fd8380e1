"""The warning for an agent whose release is ahead of the Neutron on the same OVN."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, product

from crds.faults import Node
from crds.values import release
from kube.kinds import NEUTRON, OVN_CENTRAL, OVN_CHASSIS, Json, Kind

Lookup = Callable[[Kind, str, str], Json | None]
"""An object by its kind, namespace and name, if it is known."""
Search = Callable[[Kind, str, list[str]], Sequence[Json]]
"""The Neutrons or OVNCentrals that have one of these `ovn_names`, in one namespace or, with "", in all."""

_MOST_NAMED = 3
_MOST_ON_ONE_OVN = 20
"""An address that more have is a private one of many clouds, and says nothing."""


class OvnIndex:
    """Neutrons and OVNCentrals by their `ovn_names`, so that no agent has to look at all of them."""

    def __init__(self) -> None:
        self._names: dict[tuple[Kind, str, str], list[str]] = {}
        self._holders: dict[tuple[Kind, str, str], set[tuple[str, str]]] = {}

    def put(self, kind: Kind, namespace: str, name: str, obj: Json | None) -> None:
        """None takes it out."""
        before, now = self._names.pop((kind, namespace, name), []), ovn_names(kind, obj) if obj else []
        if now:
            self._names[kind, namespace, name] = now
        for place in product([kind], {namespace, ""}, {*before} - {*now}):
            self._holders[place].remove((namespace, name))
            if not self._holders[place]:
                del self._holders[place]
        for place in product([kind], {namespace, ""}, now):
            self._holders.setdefault(place, set()).add((namespace, name))

    def find(self, kind: Kind, namespace: str, names: Iterable[str]) -> list[tuple[str, str]]:
        """The namespace and name of each. Where too many have a name, it is only enough of them to show that."""
        some = (islice(self._holders.get((kind, namespace, name), ()), _MOST_ON_ONE_OVN + 1) for name in names)
        return sorted(set(chain.from_iterable(some)))


def named(objects: Iterable[Json], kind: Kind, namespace: str, names: Sequence[str]) -> list[Json]:
    """A `Search` among a few objects."""
    found = (obj for obj in objects if obj["kind"] == kind.name and namespace in (_namespace(obj), ""))
    return [obj for obj in found if {*names} & {*ovn_names(kind, obj)}]


def ovn_names(kind: Kind, obj: Json) -> list[str]:
    """How a Neutron or an OVNCentral knows its OVN. Each name is there twice: alone, and with the object's cluster."""
    block = Node(obj)["spec"]["ovn"]
    if kind == OVN_CENTRAL:
        names = _published(obj)
    elif central := block["centralRef"]["name"].text:
        names = [f"{block['centralRef']['namespace'].text or _namespace(obj)}/{central}"]
    else:
        names = _members(block["external"]["southbound"].text)
    return [name + where for where in _places(obj) for name in names]


def on_same_ovn(agent: Json, search: Search, lookup: Lookup) -> Sequence[Json]:
    """Clouds may use the same private address, so those in the agent's namespace and on its cluster rule out others."""
    spec, home = Node(agent)["spec"], _namespace(agent)
    chassis = Node(lookup(OVN_CHASSIS, home, name) if (name := spec["chassisRef"]["name"].text) else None)
    central = chassis["spec"]["centralRef"]["name"].text
    given = _members(spec["chassis"]["southbound"].text)
    own = [f"{home}/{central}", *_published(lookup(OVN_CENTRAL, home, central))] if central else given
    for namespace, where in product((home, "") if own else (), _places(agent)):
        names = [each + where for each in own]
        found = search(NEUTRON, namespace, names)
        if given and not found and (centrals := search(OVN_CENTRAL, namespace, names)):
            found = search(NEUTRON, namespace, [_key(each) + where for each in centrals[: _MOST_ON_ONE_OVN + 1]])
        if found:
            return found if len(found) <= _MOST_ON_ONE_OVN else ()
    return ()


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


def _places(obj: Json) -> tuple[str, str]:
    return f" on {Node(obj)['spec']['targetClusterRef']['name'].text}", ""


def _published(central: Json | None) -> list[str]:
    southbound = Node(central)["status"]["southbound"]
    return _members(f"{southbound['internalDbAddress'].text},{southbound['dbAddress'].text}")


def _members(remotes: str) -> list[str]:
    """With TLS or without."""
    return sorted({remote.partition(":")[2].strip().lower() for remote in remotes.split(",")} - {""})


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


def _key(resource: Json) -> str:
    return f"{_namespace(resource)}/{Node(resource)['metadata']['name'].text}"


def _title(resource: Json) -> str:
    return _key(resource).removeprefix("/")
