"""The record: the part of a status that must outlive it, kept in a ConfigMap beside the children.

It is no child. The driver writes it after the status and before any child, so that nothing acts on what it lacks.
"""

from collections.abc import Mapping
from functools import lru_cache

import orjson
from pydantic import Field, ValidationError

from components.plan.child import ChildId
from components.plan.children import manifest
from components.plan.ownership import COMMITMENTS, Owner, commitments
from components.plan.view import Namespace, OwnerKey, ReadError, View
from crds.annotations import RECORD_LABEL
from crds.model import Model
from crds.names import Derived
from crds.neutron import NeutronStatus
from kube.kinds import CONFIG_MAP, SECRET, Json
from kube.objects import dig, is_terminating, merged, text_at

VERSION = "recordVersion"
_MIRRORED = (
    *COMMITMENTS,
    "schema",
    "backup",
    "restore",
    "revisions",
    "pendingRestarts",
    "hadNodes",
    "inputs",
    "registered",
    VERSION,
)


class _HistoryEntry(Model):
    revision: str
    time: str
    result: str
    previous: str | None = None
    """The revision that was accepted until then."""


class _Content(NeutronStatus):
    history: list[_HistoryEntry] = Field(default_factory=list)
    had_nodes: bool | None = None


def record_id(key: OwnerKey) -> ChildId:
    return ChildId(CONFIG_MAP, Derived.RECORD.of(key.kind, key.name))


def revisions_id(key: OwnerKey) -> ChildId:
    """A Secret, because `extraConfig` may hold a password and more people may read a ConfigMap than a resource."""
    return ChildId(SECRET, Derived.REVISIONS.of(key.kind, key.name))


def content_of(record: Json | None) -> Json:
    """Nothing for a record that is missing or damaged."""
    text = text_at(record, "data", "record")
    return orjson.loads(text) if _is_valid(text) else {}


@lru_cache(maxsize=2048)
def _is_valid(text: str) -> bool:
    try:
        _Content.model_validate_json(text)
    except ValidationError:
        return False
    return True


def _mirrored(status: Json) -> Json:
    return {name: status[name] for name in _MIRRORED if status.get(name)}


class Records:
    """Both objects as one pass finds them. One that belongs to someone else is neither read nor written."""

    def __init__(self, owner: Owner, home: Namespace) -> None:
        self._owner = owner
        found = {each: home.get(*each) for each in (record_id(owner.key), revisions_id(owner.key))}
        self._live = {each: live for each, live in found.items() if not owner.objection(live)}
        self._content = content_of(self._live.get(record_id(owner.key)))
        self.history: list[Json] = self._content.get("history", [])
        self.requested = text_at(self._content, "revisions", "requested")
        self.specs: dict[str, str] = dig(self._live.get(revisions_id(owner.key)), "data") or {}

    @classmethod
    def read(cls, resource: Json, view: View, stack: str = "") -> "Records | None":
        """None if they cannot be read."""
        owner = Owner.of(resource, stack)
        if view.unavailable(owner.cluster):
            return None
        try:
            return cls(owner, Namespace(view, owner.cluster, owner.key.namespace))
        except ReadError:
            return None

    def restore(self, status: Json) -> Json:
        """The newer of the two wins. At the same version, a release that differs was corrected by hand."""
        mine, theirs = self._content.get(VERSION, 0), status.get(VERSION, 0)
        if not self._content or (theirs > mine and status.get("revisions")):
            return status
        rest = {name: value for name, value in status.items() if name not in _MIRRORED}
        recorded = _mirrored(self._content)
        if theirs == mine and status.get("installedRelease"):
            recorded = {name: recorded[name] for name in recorded if name not in COMMITMENTS} | commitments(status)
        return rest | recorded

    def writes(self, status: Json, history: list[Json], specs: Mapping[str, str]) -> tuple[int, list[Json]]:
        """The version that the status is to have, and the objects to apply, in order."""
        version = self._content.get(VERSION, 0)
        content = _mirrored(status | {VERSION: version}) | {"history": history}
        if content != self._content:
            version = max(version + 1, status.get(VERSION, 0))
        content[VERSION] = version
        text = orjson.dumps(content, option=orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2).decode()
        wanted = {revisions_id(self._owner.key): dict(specs), record_id(self._owner.key): {"record": text}}
        changed = {each: data for each, data in wanted.items() if data and self._differs(each, data)}
        return version, [self._manifest(each, data) for each, data in changed.items()]

    def _differs(self, each: ChildId, data: Json) -> bool:
        live = self._live.get(each)
        if each not in self._live or is_terminating(live):
            return False
        return live is None or not self._owner.owns(live) or not data.items() <= (live.get("data") or {}).items()

    def _manifest(self, each: ChildId, data: Json) -> Json:
        document = manifest(each.kind, each.name, {RECORD_LABEL: self._owner.key.kind}, data=data)
        return merged(document, {"metadata": {"namespace": self._owner.key.namespace, **self._owner.marks()}})
