"""What a rollout does to one target, and how it takes that back: patch its spec, or accept its held edit."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from components.plan.ownership import Owner
from components.plan.view import ObjectRef
from components.revisions.accept import ROLLBACK, is_held
from components.revisions.record import revisions_id
from components.revisions.revision import requested_revision, unpacked
from components.rollouts import fields, health, preconditions, rollout_status
from components.rollouts.rollout_status import Entry
from crds.annotations import ACCEPT, PATCHED_BY
from kube.kinds import Json
from kube.objects import annotation, text_at

Reader = Callable[[ObjectRef], Json | str | None]
"""Gives the object, None if there is none, or why that is not known."""


class TargetChange(Protocol):
    def obstacles(self, target: Json) -> Iterable[str]: ...

    def is_needed(self, entry: Entry, target: Json) -> bool: ...

    def prepare(self, entry: Entry, target: Json) -> None:
        """Notes in the entry what must be stored before the change is made."""

    def forward(self, entry: Entry) -> Json:
        """The merge patch that makes it."""

    def reasons(self, entry: Entry, target: Json) -> list[str]:
        """What the judge says of the change, before it is made."""

    def is_made(self, entry: Entry, target: Json) -> bool: ...

    def note_made(self, entry: Entry) -> tuple[str, str]:
        """Sets the entry's generation, and gives the reason and the message of the event."""

    def taken_up(self, entry: Entry, target: Json) -> bool:
        """Whether conditions of the current generation reflect the change, or its rollback."""

    def shortfall(self, entry: Entry, target: Json) -> str:
        """Why the target is not healthy with the change, or without it once it is reverted."""

    def interference(self, entry: Entry, target: Json) -> str:
        """What someone else has done against it."""

    def objection(self, entry: Entry, target: Json) -> str:
        """Why it may not be taken back. That patch is guarded by this version, so no contract can start in between."""

    def backward(self, entry: Entry, target: Json) -> Json:
        """The merge patch that takes it back."""

    def is_undone(self, entry: Entry, target: Json) -> bool: ...

    def was_redone(self, entry: Entry, target: Json) -> bool:
        """Whether it was taken back, and someone has changed the target again before that was noted."""

    def undone_news(self, entry: Entry, target: Json) -> str: ...


class SpecPatch:
    def __init__(self, patches: Mapping[str, Json], signature: str, read: Reader) -> None:
        self._patches, self._signature, self._read = patches, signature, read

    def obstacles(self, target: Json) -> Iterable[str]:
        return preconditions.before_patch(target, self._patches[target["kind"]])

    def is_needed(self, entry: Entry, target: Json) -> bool:
        return bool(fields.changes(target, self.forward(entry)))

    def prepare(self, entry: Entry, target: Json) -> None:
        whole = fields.undo_of(target, self.forward(entry))
        entry.undo = fields.without_credentials(whole)
        entry.undo_from = requested_revision(target) if entry.undo != whole else ""

    def _undo(self, entry: Entry, target: Json) -> str | None:
        """None if a part of it is in a revision that cannot be read."""
        if not entry.undo_from:
            return entry.undo
        earlier = _version(target, entry.undo_from, self._read)
        return fields.completed(entry.undo, earlier, self.forward(entry)) if isinstance(earlier, dict) else None

    def forward(self, entry: Entry) -> Json:
        return self._patches[entry.kind]

    def reasons(self, entry: Entry, target: Json) -> list[str]:
        return preconditions.judged(target, fields.merge(target, self.forward(entry))).reasons

    def is_made(self, entry: Entry, target: Json) -> bool:
        return annotation(target, PATCHED_BY) == self._signature

    def note_made(self, entry: Entry) -> tuple[str, str]:
        entry.generation = entry.from_generation + 1
        return "TargetPatched", f"is at generation {entry.generation}"

    def taken_up(self, entry: Entry, target: Json) -> bool:
        return True

    def shortfall(self, entry: Entry, target: Json) -> str:
        return health.shortfall(target)

    def interference(self, entry: Entry, target: Json) -> str:
        if entry.patched and health.is_undone(target) and not health.has_open_request(target):
            return f"someone else has put revision {health.revision(target, 'accepted')} in force"
        if target["metadata"]["generation"] <= (entry.generation or entry.from_generation):
            return ""
        patch = self.forward(entry)
        if entry.generation:
            edited = fields.changes(target, patch)
        else:
            edited = fields.strayed(target, patch, self._undo(entry, target) or entry.undo)
        return f"someone else changed {fields.dotted(edited)}" if edited else ""

    def objection(self, entry: Entry, target: Json) -> str:
        if (signature := annotation(target, PATCHED_BY)) not in ("", self._signature):
            return f"the rollout {signature.partition('/')[0]} has patched it since"
        if edited := fields.changes(target, self.forward(entry)):
            return f"someone else changed {fields.dotted(edited)}"
        if health.is_undone(target) or is_held(target):
            return "someone else has undone its last edit, or has begun to hold its edits"
        if self._undo(entry, target) is None:
            return f"its earlier values are in revision {entry.undo_from}, which cannot be read"
        restored = fields.merge(target, self.backward(entry, target))
        return preconditions.inadmissible(restored, target) or preconditions.against_rollback(restored)

    def backward(self, entry: Entry, target: Json) -> Json:
        return fields.restoring(target, self.forward(entry), self._undo(entry, target) or entry.undo)

    def is_undone(self, entry: Entry, target: Json) -> bool:
        return self._undo(entry, target) is not None and not fields.changes(target, self.backward(entry, target))

    def was_redone(self, entry: Entry, target: Json) -> bool:
        return target["metadata"]["generation"] > entry.from_generation and not annotation(target, PATCHED_BY)

    def undone_news(self, entry: Entry, target: Json) -> str:
        return f"has its earlier values at generation {target['metadata']['generation']}"


class Acceptance:
    """It writes only annotations. Each value names the rollout and the round, so it is written and acted on once."""

    def __init__(self, rollout: Json, read: Reader) -> None:
        self._read = read
        self._mark = f"{rollout['metadata']['uid'][:8]}-{rollout_status.round_of(rollout)}"

    def _request(self, entry: Entry, *, back: bool) -> str:
        return f"{entry.previous}#{ROLLBACK}-{self._mark}" if back else f"{entry.revision}#rollout-{self._mark}"

    def obstacles(self, target: Json) -> Iterable[str]:
        return preconditions.before_accept(target)

    def is_needed(self, entry: Entry, target: Json) -> bool:
        return health.revision(target, "accepted") != entry.revision

    def prepare(self, entry: Entry, target: Json) -> None:
        entry.unverified = True

    def forward(self, entry: Entry) -> Json:
        return {"metadata": {"annotations": {ACCEPT: self._request(entry, back=False)}}}

    def reasons(self, entry: Entry, target: Json) -> list[str]:
        judgement = preconditions.judged(None, target)
        return judgement.reasons[:1] if judgement.needs_yes else []

    def is_made(self, entry: Entry, target: Json) -> bool:
        return annotation(target, ACCEPT) == self._request(entry, back=False)

    def note_made(self, entry: Entry) -> tuple[str, str]:
        entry.generation = entry.from_generation
        return "TargetAccepted", f"is given revision {entry.revision}"

    def taken_up(self, entry: Entry, target: Json) -> bool:
        return health.revision(target, "accepted") == _wanted(entry)

    def shortfall(self, entry: Entry, target: Json) -> str:
        return health.shortfall_at(target, _wanted(entry))

    def interference(self, entry: Entry, target: Json) -> str:
        accepted = health.revision(target, "accepted")
        under_way = self.is_made(entry, target) and health.revision(target, "request") != annotation(target, ACCEPT)
        if not entry.generation or under_way or accepted == entry.revision:
            return ""
        return f"someone else has put revision {accepted} in the place of {entry.revision}"

    def objection(self, entry: Entry, target: Json) -> str:
        if not entry.previous:
            return "no earlier revision has run"
        accepted = health.revision(target, "accepted")
        if accepted not in (entry.revision, entry.previous) and not self.is_made(entry, target):
            return f"someone else has accepted revision {accepted}"
        if isinstance(earlier := _version(target, entry.previous, self._read), str):
            return ""  # its cluster is down; its operator asks the judge once that is back
        if earlier is None:
            return f"revision {entry.previous} is no longer stored"
        return preconditions.against_rollback(earlier)

    def backward(self, entry: Entry, target: Json) -> Json:
        return {"metadata": {"annotations": {ACCEPT: self._request(entry, back=True)}}}

    def is_undone(self, entry: Entry, target: Json) -> bool:
        return annotation(target, ACCEPT) == self._request(entry, back=True)

    def was_redone(self, entry: Entry, target: Json) -> bool:
        return False

    def undone_news(self, entry: Entry, target: Json) -> str:
        return f"is given revision {entry.previous} again"


def _version(target: Json, revision: str, read: Reader) -> Json | str | None:
    """The target with the spec of a stored revision, None if there is none, or why that is not known."""
    owner = Owner.of(target)
    kind, name = revisions_id(owner.key)
    if isinstance(stored := read(ObjectRef(owner.cluster, kind, owner.key.namespace, name)), str):
        return stored
    earlier = target | {"spec": unpacked(text_at(stored, "data", revision))}
    return earlier if earlier["spec"] and requested_revision(earlier) else None


def _wanted(entry: Entry) -> str:
    return entry.previous if entry.reverted else entry.revision
