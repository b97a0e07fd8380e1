"""Server-side apply's record of who set which field.

Whoever changes a field takes it from us, so "we still own every field we declared" means "nobody changed one". That
test ignores the server's defaults, which a comparison of values is not.
"""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from kube.kinds import Json
from kube.objects import LAST_APPLIED, dig, merged

FIELD_MANAGER = "cobaltcore-operator"


def our_fields(live: Json) -> Json | None:
    for entry in dig(live, "metadata", "managedFields") or ():
        if entry["manager"] == FIELD_MANAGER and entry["operation"] == "Apply" and not entry.get("subresource"):
            fields: Json = entry["fieldsV1"]
            return fields
    return None


@lru_cache(maxsize=1024)
def _selector(key: str) -> Any:
    return json.loads(key[2:])


def _selects(key: str, item: Any) -> bool:
    """Whether a `k:` or `v:` key names a list item. The key also holds defaults that the item may leave out."""
    if key.startswith("k:") and isinstance(item, dict):
        for name, value in _selector(key).items():  # noqa: SIM110 - a generator would double the cost
            if item.get(name, value) != value:
                return False
        return True
    return key.startswith("v:") and bool(_selector(key) == item)


def fields_of(item: Any, fields: Json) -> Json | None:
    for key in fields:
        if _selects(key, item):
            below: Json = fields[key]
            return below
    return None


def covers(declared: Any, fields: Json | None, live: Any) -> bool:
    if fields is None:
        # The server may drop an empty value, and our ownership of it.
        if isinstance(declared, dict):
            return all(covers(value, None, dig(live, key)) for key, value in declared.items())
        return not declared and not live
    if not fields:
        return True
    if isinstance(declared, dict):
        below = live if isinstance(live, dict) else {}
        for key, value in declared.items():
            # Most fields are leaves that we own, and a steady pass spends much of its time here.
            if (owned := fields.get("f:" + key)) != {} and not covers(value, owned, below.get(key)):
                return False
        return True
    if isinstance(declared, list):
        return all((found := fields_of(item, fields)) is not None and covers(item, found, None) for item in declared)
    return True


def covered(manifest: Json, live: Json) -> bool:
    """Whether our manager still owns every field of the manifest."""
    fields = our_fields(live)
    return bool(fields) and covers(declared_part(manifest), fields, live)


def declared_part(manifest: Json) -> Json:
    """Without what names the object, which nobody owns."""
    body = {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind")}
    body["metadata"] = {key: value for key, value in manifest["metadata"].items() if key not in ("name", "namespace")}
    return body


def _restricted_to(live: Any, fields: Json) -> Any:
    if not fields:
        return live
    if isinstance(live, dict):
        return {key: _restricted_to(value, fields[f"f:{key}"]) for key, value in live.items() if f"f:{key}" in fields}
    if isinstance(live, list):
        return [_restricted_to(item, found) for item in live if (found := fields_of(item, fields)) is not None]
    return live


def owned_part(live: Json) -> Json:
    """The manifest whose apply would change nothing. For an object that we never applied, that is all of it."""
    metadata = live["metadata"]
    if fields := our_fields(live):
        part: Json = _restricted_to(live, fields)
    else:
        part = {key: value for key, value in live.items() if key != "status"}
        part["metadata"] = {k: v for k, v in metadata.items() if k in ("labels", "annotations", "ownerReferences")}
    # That annotation of kubectl's is a copy of the whole object: of a Secret too.
    if LAST_APPLIED in (notes := dig(part, "metadata", "annotations") or {}):
        part["metadata"] = part["metadata"] | {"annotations": {k: v for k, v in notes.items() if k != LAST_APPLIED}}
    identity = {"name": metadata["name"], "namespace": metadata["namespace"]}
    return {
        **part,
        "apiVersion": live["apiVersion"],
        "kind": live["kind"],
        "metadata": part.get("metadata", {}) | identity,
    }


# What the control plane, kubectl and the operators beside us keep on any object.
_ROUTINE_MANAGERS = ("kube-controller-manager",)
_ROUTINE_FIELDS = ("metadata.finalizers", 'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]')


class Field(NamedTuple):
    path: str
    managers: tuple[str, ...] = ()
    """Empty if it was removed, since that leaves no record."""


def taken(manifest: Json, live: Json) -> list[Field]:
    """The declared fields that our manager no longer owns."""
    return list(_taken("", declared_part(manifest), live, our_fields(live), _others(live)))


def added(live: Json) -> list[Field]:
    """The fields that others own and we do not."""
    found: dict[str, tuple[str, ...]] = {}
    for manager, fields in _others(live).items():
        for path in _added("", fields, our_fields(live)) if manager not in _ROUTINE_MANAGERS else ():
            found[path] = (*found.get(path, ()), manager)
    return [Field(*each) for each in sorted(found.items()) if not each[0].startswith(_ROUTINE_FIELDS)]


def adds_to(manifest: Json, live: Json, prefixes: tuple[str, ...]) -> bool:
    """Whether a manager whose name starts with one of these owns a field that the manifest lacks."""
    theirs = (fields for manager, fields in _others(live).items() if manager.startswith(prefixes))
    return not all(_declares(manifest, fields) for fields in theirs)


def _declares(declared: Any, fields: Json) -> bool:
    for key in fields.keys() - {"."}:
        if key.startswith("f:"):
            below = dig(declared, key[2:])
        else:
            below = next((item for item in declared or () if _selects(key, item)), None)
        if below is None or not _declares(below, fields[key]):
            return False
    return True


def _others(live: Json) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for entry in dig(live, "metadata", "managedFields") or ():
        if (name := entry.get("manager", "")) != FIELD_MANAGER and entry.get("subresource") != "status":
            found[name] = merged(found.get(name, {}), entry.get("fieldsV1") or {})
    return found


def _taken(path: str, declared: Any, live: Any, ours: Json | None, others: Mapping[str, Json]) -> Iterator[Field]:
    if covers(declared, ours, live):
        return
    if not (ours or any(others.values())) or not isinstance(declared, dict | list):
        yield Field(path, tuple(others))
    elif isinstance(declared, dict):
        for name, value in declared.items():
            key = f"f:{name}"
            theirs = {manager: fields[key] for manager, fields in others.items() if key in fields}
            yield from _taken(_below(path, key), value, dig(live, name), dig(ours, key), theirs)
    else:
        for position, item in enumerate(declared):
            theirs = {m: found for m, fields in others.items() if (found := fields_of(item, fields)) is not None}
            yield from _taken(
                f"{path}[{dig(item, 'name') or position}]", item, None, fields_of(item, ours or {}), theirs
            )


def _added(path: str, theirs: Json, ours: Json | None) -> Iterator[str]:
    for key, below in theirs.items():
        mine = dig(ours, key)
        if key == "." or (not path and key == "f:status"):
            continue
        if mine is None and not (key.startswith("f:") and below.keys() - {"."}):
            yield _below(path, key)
        else:
            yield from _added(_below(path, key), below, mine)


def _below(path: str, key: str) -> str:
    """`key` names a field (`f:`), or an item of a list by its keys (`k:`) or by its value (`v:`)."""
    name = key[2:]
    if key.startswith("k:"):
        return f"{path}[{','.join(map(str, json.loads(name).values()))}]"
    if not key.startswith("f:"):
        return f"{path}[]"
    return field_path(path, name)


def field_path(path: str, name: str) -> str:
    """The path of a field of the map at `path`, as text."""
    return f'{path}["{name}"]' if "." in name or "/" in name else f"{path}.{name}".removeprefix(".")
