"""Reading Kubernetes objects that may lack any field."""

import base64
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, cast

import orjson

from kube.kinds import Json

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def dig(obj: Any, *path: str) -> Any:
    """The value at a path, or None."""
    for key in path:
        if not isinstance(obj, dict):
            return None
        obj = obj.get(key)
    return obj


def text_at(obj: Any, *path: str) -> str:
    value = dig(obj, *path)
    return value if isinstance(value, str) else ""


def annotation(obj: Json | None, key: str) -> str:
    return text_at(obj, "metadata", "annotations", key)


def label(obj: Json | None, key: str) -> str:
    return text_at(obj, "metadata", "labels", key)


def entries(obj: Any, *path: str) -> list[Json]:
    """The maps in the list at a path."""
    found = dig(obj, *path)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


def condition(obj: Json | None, type_: str) -> Json | None:
    return next((entry for entry in entries(obj, "status", "conditions") if entry.get("type") == type_), None)


def is_true(obj: Json | None, type_: str = "Ready") -> bool:
    return text_at(condition(obj, type_), "status") == "True"


def is_terminating(obj: Json | None) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def secret_data(secret: Json | None) -> dict[str, bytes]:
    return {key: base64.b64decode(value or "") for key, value in (dig(secret, "data") or {}).items()}


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0.0


def timestamp(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def present(**fields: Any) -> Json:
    """The fields that hold something, as Go's `omitempty` would leave them."""
    return {key: value for key, value in fields.items() if value}


def copied(obj: Json) -> Json:
    return cast(Json, orjson.loads(orjson.dumps(obj)))


def merged(base: Json, overlay: Json) -> Json:
    """Two nested maps as one. Neither is changed."""
    result = dict(base)
    for key, value in overlay.items():
        below = result.get(key)
        result[key] = merged(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return result


def differing(
    before: Any, after: Any, path: tuple[str, ...] = (), *, split_added: bool = False, split_removed: bool = False
) -> Iterator[tuple[str, ...]]:
    """The paths at which two values differ, sorted. A map that only one has is one path, unless it is to be split."""
    was_map, is_map = isinstance(before, dict), isinstance(after, dict)
    added, removed = is_map and after and not before, was_map and before and not after
    if (was_map and is_map) or (split_added and added) or (split_removed and removed):
        for key in sorted({*(before or ()), *(after or ())}):
            below = dig(before, key), dig(after, key), (*path, key)
            yield from differing(*below, split_added=split_added, split_removed=split_removed)
    elif before != after:
        yield path


def current_condition(resource: Json, type_: str) -> Json:
    """The condition, unless it speaks of an earlier generation."""
    found = condition(resource, type_) or {}
    return found if found.get("observedGeneration") == resource["metadata"].get("generation") else {}
