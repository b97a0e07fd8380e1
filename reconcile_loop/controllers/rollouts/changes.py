"""What a rollout does to one target, and how it takes that back: patch its spec, or accept its held edit."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from components.plan.annotations import ACCEPT
from kube.kinds import NEUTRON, Json
from kube.objects import annotation, text_at
from reconcile_loop.controllers.rollouts import fields, health, preconditions, record
from reconcile_loop.controllers.rollouts.record import Entry


class Change(Protocol):
    def obstacles(self, target: Json) -> Iterable[str]: ...

    def is_needed(self, entry: Entry, target: Json) -> bool: ...

    def prepare(self, entry: Entry, target: Json) -> None:
        """Notes in the entry what must be stored before the change is made."""

    def forward(self, entry: Entry) -> Json:
        """The merge patch that makes it."""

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
    def __init__(self, patches: Mapping[str, Json], signature: str) -> None:
        self._patches, self._signature = patches, signature

    def obstacles(self, target: Json) -> Iterable[str]:
        return preconditions.before_patch(target, self._patches[target["kind"]])

    def is_needed(self, entry: Entry, target: Json) -> bool:
        return bool(fields.changes(target, self.forward(entry)))

    def prepare(self, entry: Entry, target: Json) -> None:
        entry.undo = fields.undo_of(target, self.forward(entry))

    def forward(self, entry: Entry) -> Json:
        return self._patches[entry.kind]

    def is_made(self, entry: Entry, target: Json) -> bool:
        return annotation(target, record.SIGNATURE) == self._signature

    def note_made(self, entry: Entry) -> tuple[str, str]:
        entry.generation = entry.from_generation + 1
        return "TargetPatched", f"is at generation {entry.generation}"

    def taken_up(self, entry: Entry, target: Json) -> bool:
        return True

    def shortfall(self, entry: Entry, target: Json) -> str:
        return health.shortfall(target)

    def interference(self, entry: Entry, target: Json) -> str:
        if target["metadata"]["generation"] <= (entry.generation or entry.from_generation):
            return ""
        patch = self.forward(entry)
        edited = fields.changes(target, patch) if entry.generation else fields.strayed(target, patch, entry.undo)
        return f"someone else changed {fields.dotted(edited)}" if edited else ""

    def objection(self, entry: Entry, target: Json) -> str:
        if (signature := annotation(target, record.SIGNATURE)) not in ("", self._signature):
            return f"the rollout {signature.partition('/')[0]} has patched it since"
        if edited := fields.changes(target, self.forward(entry)):
            return f"someone else changed {fields.dotted(edited)}"
        restored = fields.merge(target, self.backward(entry, target))
        old, new = (text_at(version, "spec", "openStackRelease") for version in (restored, target))
        return (_why_irreversible(target, old, new) if old != new else "") or preconditions.inadmissible(
            restored, target
        )

    def backward(self, entry: Entry, target: Json) -> Json:
        return fields.restoring(target, self.forward(entry), entry.undo)

    def is_undone(self, entry: Entry, target: Json) -> bool:
        return not fields.changes(target, self.backward(entry, target))

    def was_redone(self, entry: Entry, target: Json) -> bool:
        return target["metadata"]["generation"] > entry.from_generation and not annotation(target, record.SIGNATURE)

    def undone_news(self, entry: Entry, target: Json) -> str:
        return f"has its earlier values at generation {target['metadata']['generation']}"


class Acceptance:
    """It writes only annotations. Each value names the rollout and the round, so it is written and acted on once."""

    def __init__(self, rollout: Json) -> None:
        self._mark = f"{rollout['metadata']['uid'][:8]}-{record.round_of(rollout)}"

    def _request(self, entry: Entry, *, back: bool) -> str:
        return f"{entry.previous}#rollback-{self._mark}" if back else f"{entry.revision}#rollout-{self._mark}"

    def obstacles(self, target: Json) -> Iterable[str]:
        return preconditions.before_accept(target)

    def is_needed(self, entry: Entry, target: Json) -> bool:
        return health.revision(target, "accepted") != entry.revision

    def prepare(self, entry: Entry, target: Json) -> None:
        entry.unverified = True

    def forward(self, entry: Entry) -> Json:
        return {"metadata": {"annotations": {ACCEPT: self._request(entry, back=False)}}}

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
        newer = text_at(target, "status", "targetRelease") or text_at(target, "status", "installedRelease")
        return _why_irreversible(target, entry.previous_release, newer)

    def backward(self, entry: Entry, target: Json) -> Json:
        return {"metadata": {"annotations": {ACCEPT: self._request(entry, back=True)}}}

    def is_undone(self, entry: Entry, target: Json) -> bool:
        return annotation(target, ACCEPT) == self._request(entry, back=True)

    def was_redone(self, entry: Entry, target: Json) -> bool:
        return False

    def undone_news(self, entry: Entry, target: Json) -> str:
        return f"is given revision {entry.previous} again"


def _wanted(entry: Entry) -> str:
    return entry.previous if entry.reverted else entry.revision


def _why_irreversible(target: Json, old: str, new: str) -> str:
    """Why a Neutron cannot go back from the release `new` to `old`."""
    if target["kind"] != NEUTRON.name:
        return ""
    if text_at(target, "status", "upgradePhase") == "Contracting":
        return f"its upgrade to {new} is contracting the schema, and cannot be taken back"
    if text_at(target, "status", "installedRelease") != old:
        return f"its upgrade to {new} has finished, and cannot be taken back"
    return ""
