"""Revisions of a spec: which one is asked for, which is accepted, and which is in force.

An edit is accepted at once, unless `changePolicy` is `Held`. It is in force once the first workload has been written
from it. Until then, repairs and rotations go on from the revision before.
"""

import base64
import contextlib
import zlib
from functools import lru_cache
from typing import NamedTuple

import orjson

from components.plan.annotations import ACCEPT
from components.plan.digests import digest
from components.plan.records import Records
from crds import admission, limits
from crds.agent import AgentSpec
from crds.neutron import NeutronSpec
from kube.kinds import API_VERSION, NEUTRON, Json
from kube.objects import annotation, present, text_at, timestamp

KEPT = 10
NEVER_HELD = ("suspend", "changePolicy")
HELD, ACCEPTED, ROLLED_OUT = "Held", "Accepted", "RolledOut"
"""Results in the history. Any other is the reason at which the revision stopped."""

_SECRET_BYTES = 900 * 1024


class Revision(NamedTuple):
    id: str
    spec: NeutronSpec | AgentSpec
    packed: str
    """As the revisions' Secret holds it."""


def revision_of(resource: Json) -> Revision:
    """Raises `ValueError` for a spec that does not fit the model."""
    kind, metadata = resource["kind"], resource["metadata"]
    return _revision(kind, metadata.get("namespace", ""), orjson.dumps(resource.get("spec")))


def requested_revision(resource: Json) -> str:
    """Empty for a spec that does not fit the model."""
    try:
        return revision_of(resource).id
    except ValueError:
        return ""


def is_held(resource: Json) -> bool:
    return text_at(resource, "spec", "changePolicy") == "Held"


@lru_cache(maxsize=128)
def _revision(kind: str, namespace: str, text: bytes) -> Revision:
    written = {key: value for key, value in orjson.loads(text).items() if key not in NEVER_HELD}
    obj = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"namespace": namespace}, "spec": written}
    spec = admission.neutron_spec(obj) if kind == NEUTRON.name else admission.agent_spec(obj)
    # Without defaults, so that a field that a later operator adds makes no new revision.
    content = orjson.dumps(spec.model_dump(mode="json", exclude_defaults=True), option=orjson.OPT_SORT_KEYS)
    return Revision(digest(content)[:10], spec, base64.b64encode(zlib.compress(orjson.dumps(written))).decode())


def unpacked(packed: str) -> Json | None:
    """The spec, without the fields that are never held. None if it is damaged."""
    with contextlib.suppress(ValueError, zlib.error):
        spec = orjson.loads(zlib.decompressobj().decompress(base64.b64decode(packed), limits.REQUEST_BYTES))
        return spec if isinstance(spec, dict) and not limits.excess(spec) else None
    return None


class Revisions:
    """`requested` is None for a spec that was refused."""

    def __init__(self, resource: Json, requested: Revision | None, status: Json, records: Records, now: float) -> None:
        self._resource, self._records, self._now = resource, records, timestamp(now)
        self._known = {requested.id: requested} if requested else {}
        self._before: Json = status.get("revisions") or {}
        self.requested = requested.id if requested else self._before.get("requested", "")
        self.in_force: str = self._before.get("inForce", "")
        self._request: str = self._before.get("request", "")
        self._pinned = False
        self.accepted = self._accept()

    def _accept(self) -> str:
        """`REVISION#anything` names any stored revision, and counts once. A bare one waits to be the requested one.

        So a bare value that Git goes on applying never takes a resource back.
        """
        request = annotation(self._resource, ACCEPT)
        named, marked, _ = request.partition("#")
        held, earlier = is_held(self._resource), self._before.get("accepted", "")
        if request != self._request and (marked or named in ("", self.requested)):
            self._request = request
            if self.get(named):
                self._pinned = not held and named != self.requested
                return named
        edited = self.requested != self._before.get("requested")
        # Going back to what runs changes nothing, so it needs no accepting.
        if not (self.in_force and earlier) or (edited and self.requested == self.in_force):
            return self.requested
        self._pinned = bool(self._before.get("pinned") and not edited and not held)
        return str(earlier) if held or self._pinned else self.requested

    def get(self, revision: str) -> Revision | None:
        if revision not in self._known and (spec := unpacked(self._records.specs.get(revision, ""))):
            with contextlib.suppress(ValueError):
                self._known[revision] = revision_of(self._resource | {"spec": spec})._replace(id=revision)
        return self._known.get(revision)

    def adopt(self, revision: Revision) -> None:
        """For a cloud whose spec in force was never stored."""
        self._known[revision.id], self.in_force = revision, revision.id

    @property
    def held_since(self) -> str:
        """A suspended resource writes no record, so only its status may know."""
        noted = self._before.get("heldSince") or text_at(self._resource, "status", "revisions", "heldSince")
        return (noted or self._now) if self.requested != self.accepted else ""

    def status(self, rolled_out: bool) -> Json:
        last = self.accepted if rolled_out else self._before.get("rolledOut")
        if not rolled_out and last == self.accepted != self._before.get("accepted"):
            last = ""  # it has been accepted again, and has yet to roll out again
        pointers = present(
            inForce=self.in_force, rolledOut=last, heldSince=self.held_since, request=self._request, pinned=self._pinned
        )
        return {"requested": self.requested, "accepted": self.accepted, **pointers} if self.requested else {}

    def history(self, result: str) -> list[Json]:
        """Oldest first. `result` is that of the accepted revision; once it has rolled out, that stands."""
        entries = {entry["revision"]: entry for entry in self._records.history}
        for revision, first in ((self.in_force, ROLLED_OUT), (self.accepted, ACCEPTED), (self.requested, HELD)):
            again = revision == self.accepted != self._before.get("accepted")
            if revision and (again or revision not in entries):
                entries.pop(revision, None)
                entries[revision] = {"revision": revision, "time": self._now, "result": ACCEPTED if again else first}
        if (entry := entries.get(self.accepted)) and (entry["result"] != ROLLED_OUT or not self._records.history):
            entries[self.accepted] = entry | {"result": result}
        # Those that were never accepted go first, so that a run of held edits leaves something to go back to.
        spare = sorted(
            (each for each in entries if each not in self._in_use), key=lambda e: entries[e]["result"] != HELD
        )
        surplus = spare[: max(0, len(entries) - KEPT)]
        return [entry for revision, entry in entries.items() if revision not in surplus]

    @property
    def _in_use(self) -> tuple[str, ...]:
        return self.in_force, self.accepted, self.requested, self._before.get("rolledOut", "")

    def accepted_since(self) -> str:
        entries = self._records.history if self.accepted == self._before.get("accepted") else ()
        return next((entry["time"] for entry in entries if entry["revision"] == self.accepted), self._now)

    def specs(self, history: list[Json]) -> dict[str, str]:
        """What the Secret is to hold: the revisions in use, and then the newest that still fit."""
        specs: dict[str, str] = {}
        for revision in (*self._in_use, *(e["revision"] for e in reversed(history))):
            stored, known = self._records.specs.get(revision), self._known.get(revision)
            packed = known.packed if known and not (stored == known.packed or (stored and unpacked(stored))) else stored
            if packed and sum(map(len, specs.values())) + len(packed) < _SECRET_BYTES:
                specs[revision] = packed
        return specs
