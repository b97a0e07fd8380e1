"""What `kubectl apply` would make of a live object and a file, client-side or server-side."""

import base64
from typing import Any

import orjson

from crds.defaults import without_nulls
from kube.kinds import SECRET, Json
from kube.objects import LAST_APPLIED, annotation, dig


def as_stored(written: Json) -> Json:
    """With a Secret's `stringData` in its `data`."""
    result: Json = without_nulls(written)
    if result["kind"] == SECRET.name:
        plain = result.pop("stringData", {})
        encoded = {key: base64.b64encode(value.encode()).decode() for key, value in plain.items()}
        result["data"] = result.get("data", {}) | encoded
    return result


def applied(written: Json, live: Json | None, manager: str = "") -> Json:
    """A field that the file leaves out goes if the last apply set it, and stays if someone else did.

    The last apply is `manager`'s; else the one that kubectl noted in its annotation; else the server-side apply that
    has most in common with the file. A new object keeps the file's `status`, as a promise of what it will report.
    """
    metadata = {key: value for key, value in written["metadata"].items() if key in ("labels", "annotations")}
    if live is None:
        identity = {key: written["metadata"][key] for key in ("name", "namespace") if key in written["metadata"]}
        return as_stored(written | {"metadata": identity | metadata})
    body = {key: value for key, value in written.items() if key != "status"} | {"metadata": metadata}
    return as_stored(_merge(live, body, *_last_apply(body, live, manager)))


def _last_apply(body: Json, live: Json, manager: str) -> tuple[Json, list[Json]]:
    """The fields that it set, and those that others hold on to, as in `managedFields`."""
    entries = [entry for entry in dig(live, "metadata", "managedFields") or () if not entry.get("subresource")]
    if not manager and (noted := _noted(live)):
        return _fields(noted), []
    candidates = [e for e in entries if (e["manager"] == manager if manager else e["operation"] == "Apply")]
    last = max(candidates, key=lambda entry: _in_common(body, entry["fieldsV1"]), default=None)
    if last is None:
        return {}, []
    return last["fieldsV1"], [entry["fieldsV1"] for entry in entries if entry is not last]


def _noted(live: Json) -> Json | None:
    try:
        noted = orjson.loads(annotation(live, LAST_APPLIED))
    except ValueError:
        return None
    if not isinstance(noted, dict):
        return None
    metadata = {key: dig(noted, "metadata", key) or {} for key in ("labels", "annotations")}
    return {key: value for key, value in noted.items() if key != "status"} | {"metadata": metadata}


def _fields(value: Any) -> Json:
    return {f"f:{key}": _fields(below) for key, below in value.items()} if isinstance(value, dict) else {}


def _in_common(value: Any, fields: Json) -> int:
    keys = [key for key in value if f"f:{key}" in fields] if isinstance(value, dict) else []
    return sum(1 + _in_common(value[key], fields[f"f:{key}"]) for key in keys)


def _merge(live: Json, written: Json, last: Json, others: list[Json], *, shared: bool = False) -> Json:
    """Lists are replaced whole, as those of our resources are."""
    result = dict(live)
    for key in live.keys() | written.keys():
        mine, theirs = last.get(f"f:{key}"), [fields[f"f:{key}"] for fields in others if f"f:{key}" in fields]
        old, new = live.get(key), written.get(key)
        labelling = shared and key in ("labels", "annotations")
        if isinstance(old, dict) and (isinstance(new, dict) or (labelling and key not in written)):
            result[key] = _merge(old, new or {}, mine or {}, theirs, shared=key == "metadata")
        elif key in written:
            result[key] = new
        elif mine is not None and not shared:
            result[key] = _held(old, theirs)
    return result


def _held(value: Any, holders: list[Json]) -> Any:
    """What remains of a field that was given up: the parts that others hold."""
    if not (holders and isinstance(value, dict)):
        return value if holders else None
    return {
        key: _held(below, [each[f"f:{key}"] for each in holders if f"f:{key}" in each]) for key, below in value.items()
    }
