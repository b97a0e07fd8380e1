"""JSON merge patches of a resource's spec: what one changes, and what undoes it.

Specs are compared with their defaults filled in, so a default that the server writes back is nobody's edit.
"""

from typing import Any

import orjson

from components.masking import masked_config, masked_value
from crds.admission import default
from crds.config.options import as_lines
from kube.kinds import Json
from kube.objects import differing, dig

Path = tuple[str, ...]


def merge(base: Any, patch: Any) -> Any:
    """RFC 7386. Neither argument is changed."""
    if not isinstance(patch, dict):
        return patch
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merge(result.get(key), value)
    return result


def dotted(paths: list[Path]) -> str:
    return ", ".join(map(".".join, paths))


def changes(resource: Json, patch: Json) -> list[Path]:
    """The fields that the patch would change. None, once it has been applied and for as long as it stands."""
    return list(differing(_spec(resource), _spec(merge(resource, patch)), split_added=True))


def undo_of(resource: Json, patch: Json) -> str:
    """The patch that takes the patched resource back to this one, as JSON."""
    before = {"spec": resource["spec"]}
    return orjson.dumps(_difference(merge(before, patch), before), option=orjson.OPT_SORT_KEYS).decode()


def without_credentials(undo: str) -> str:
    """Without the fields of the spec that hold a credential."""
    spec = orjson.loads(undo).get("spec") or {}
    kept = {name: value for name, value in spec.items() if not _holds_credential(name, value)}
    return undo if kept == spec else orjson.dumps({"spec": kept}, option=orjson.OPT_SORT_KEYS).decode()


def _holds_credential(name: str, value: Any) -> bool:
    if name != "extraConfig":
        return bool(masked_value(value) != value)
    options = ((section, *option) for section, keys in (value or {}).items() for option in (keys or {}).items())
    lines = ((section, f"{key} = {line}") for section, key, given in options for line in as_lines(given))
    return any(masked_config(line, section) != line for section, line in lines)


def completed(undo: str, earlier: Json, patch: Json) -> str:
    """With the fields that `without_credentials` took out, from the stored revision that the patch was made on."""
    whole = orjson.loads(undo_of(earlier, patch)).get("spec") or {}
    taken_out = {name: value for name, value in whole.items() if _holds_credential(name, value)}
    return orjson.dumps({"spec": orjson.loads(undo)["spec"] | taken_out}).decode()


def strayed(resource: Json, patch: Json, undo: str) -> list[Path]:
    """The fields of a patch yet to be applied that hold neither its value nor the one they had when `undo` was made."""
    now, then = _spec(resource), _spec(merge(merge(resource, patch), orjson.loads(undo)))
    return [path for path in changes(resource, patch) if dig(now, *path) != dig(then, *path)]


def restoring(resource: Json, patch: Json, undo: str) -> Json:
    """`undo`, narrowed so that what others have since put into a block that the patch created stays."""
    whole = orjson.loads(undo)
    return _narrowed(whole, _spec(merge(merge(resource, whole), patch)), _spec(resource))


def _narrowed(undo: Json, ours: Json, current: Json) -> Json:
    result = dict(undo)
    for key, old in undo.items():
        mine, now = ours.get(key), current.get(key)
        if not (isinstance(mine, dict) and isinstance(now, dict)):
            continue
        if isinstance(old, dict):
            result[key] = _narrowed(old, mine, now)
        elif old is None and mine != now:
            result[key] = _narrowed(dict.fromkeys(mine), mine, now)
    return result


def _spec(resource: Json) -> Json:
    metadata = {"namespace": resource["metadata"].get("namespace")}
    return {"spec": default({"kind": resource["kind"], "metadata": metadata, "spec": resource["spec"]})["spec"]}


def _difference(source: Json, goal: Json) -> Json:
    patch: Json = dict.fromkeys(source.keys() - goal.keys())
    for key, value in goal.items():
        old = source.get(key)
        if old != value:
            patch[key] = _difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return patch
