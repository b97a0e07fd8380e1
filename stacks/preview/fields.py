"""The fields that one write changes. The server's defaults and other people's fields are not among them."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from components.masking import MASK, digest_of, is_bookkeeping, masked_name, masked_value
from components.plan.child import Child
from crds.annotations import ACCEPTS
from crds.values import quantity
from kube.kinds import SECRET, Json
from kube.managed_fields import field_path, our_fields, owned_part
from kube.objects import annotation
from stacks.preview.report import FieldChange

# An apply replaces these maps whole, whoever added to them.
_ATOMIC = ("nodeSelector", "selector", "matchLabels")
# What the server puts back when we leave it out. Inside an atomic list it counts as ours.
_DEFAULTS = (
    ("protocol", "TCP"),
    ("weight", 1),
    ("group", ""),
    ("group", "gateway.networking.k8s.io"),
    ("kind", "Gateway"),
)
_UNKNOWN = object()


class Item(NamedTuple):
    """A step into a list: by the item's name, or else by its position."""

    key: str | int


Path = tuple[str | Item, ...]

_GUARDS: set[str | Item] = {
    "initContainers",
    "podFailurePolicy",
    "podReplacementPolicy",
    "terminationGracePeriodSeconds",
    Item("tmp"),
}


class Difference(NamedTuple):
    path: Path
    before: Any
    after: Any


class _Sides(NamedTuple):
    live: Any
    owned: Any
    wanted: Any
    answered: Any

    def below(self, key: Any) -> "_Sides":
        return _Sides(
            *(side if side is _UNKNOWN else side.get(key) if isinstance(side, dict) else None for side in self)
        )


def differences(child: Child, answered: Json | None = None) -> list[Difference]:
    """`answered` is the server's dry run of this very write. Where it equals the live object, nothing changes."""
    if not (child.live and child.manifest):
        return []
    owned = owned_part(child.live) if our_fields(child.live) else {}
    if child.id.kind == SECRET:
        owned, answered = owned | {"data": child.live.get("data")}, None
    found = _compare((), _Sides(child.live, owned, child.manifest, answered or _UNKNOWN))
    guarded = annotation(child.manifest, ACCEPTS)
    return [each for each in found if not (_is_bookkeeping(each.path) or (guarded and _is_guard(each)))]


def shown(child: Child, difference: Difference) -> FieldChange:
    path, *values = difference
    hidden = (child.id.kind == SECRET and path[0] == "data") or digest_of(str(path[-1]))
    before, after = (MASK if hidden and value is not None else masked_value(_without_script(value)) for value in values)
    return FieldChange(masked_name(spelled(path)), before, after)


def _without_script(value: Any) -> Any:
    """A command that holds a program of many lines would bury the rest."""
    match value:
        case [program, "-c", str(script), *arguments] if "\n" in script:
            return [program, "-c", "[script]", *arguments]
        case list():
            return list(map(_without_script, value))
        case dict():
            return {key: _without_script(below) for key, below in value.items()}
    return value


def spelled(path: Path) -> str:
    text = ""
    for step in path:
        text = f"{text}[{step.key}]" if isinstance(step, Item) else field_path(text, step)
    return text


def _is_bookkeeping(path: Path) -> bool:
    return path[:2] == ("metadata", "annotations") and is_bookkeeping(str(path[-1]))


def _is_guard(difference: Difference) -> bool:
    """What every migration's Job gets, whatever the spec. The check of the schema repeats the main container."""
    path, before, after = difference
    wrapped = path[-1] == "command" and after[3:] == before
    return wrapped or not _GUARDS.isdisjoint(path)


def _compare(path: Path, sides: _Sides) -> Iterator[Difference]:
    live, owned, wanted, answered = sides
    if live == wanted or (live is not None and live == answered):
        return
    if path[-1:] == ("annotations",) or (isinstance(live, dict) and isinstance(wanted, dict)):
        ours = live if path and path[-1] in _ATOMIC else owned
        sides = sides._replace(owned=ours)
        for key in sorted({*(wanted or ()), *(ours or ())}):
            yield from _compare((*path, key), sides.below(key))
    elif isinstance(live, list) and isinstance(wanted, list | None) and _named(live) and _named(wanted or []):
        yield from _by_name(path, sides)
    elif isinstance(live, list) and _maps(live) and isinstance(wanted, list) and len(live) == len(wanted):
        whole = owned if isinstance(owned, list) and len(owned) == len(live) else live
        indexed = _Sides(*(_index(side) for side in sides._replace(owned=whole)))
        for position in range(len(live)):
            yield from _compare((*path, Item(position)), indexed.below(position))
    elif wanted is None:
        if not _comes_back(path, live):
            yield Difference(path, live if owned is None else owned, None)
    elif not _equivalent(path, live, wanted):
        yield Difference(path, live, wanted)


def _maps(items: list[Any]) -> bool:
    return all(isinstance(item, dict) for item in items)


def _named(items: list[Any]) -> bool:
    return _maps(items) and len({item["name"] for item in items if "name" in item}) == len(items)


def _index(side: Any) -> Any:
    return dict(enumerate(side)) if isinstance(side, list) else side


def _by_name(path: Path, sides: _Sides) -> Iterator[Difference]:
    named = _Sides(*({i.get("name"): i for i in side} if isinstance(side, list) else side for side in sides))
    wanted = named.wanted or {}
    for name in dict.fromkeys((*wanted, *(named.owned or ()))):
        yield from _compare((*path, Item(name)), named.below(name))
    before, after = [name for name in named.live if name in wanted], [name for name in wanted if name in named.live]
    if before != after:
        yield Difference(path, before, after)


def _comes_back(path: Path, live: Any) -> bool:
    return (path[-1], live) in _DEFAULTS


def _equivalent(path: Path, live: Any, wanted: Any) -> bool:
    if live is None:
        return not wanted and (wanted != {} or path[-1] != "emptyDir") and type(wanted) is not int
    if "resources" in path and isinstance(live, str | int) and isinstance(wanted, str | int):
        with contextlib.suppress(ValueError):
            return quantity.parse(live) == quantity.parse(wanted)
    return False
