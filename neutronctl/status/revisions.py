"""What became of the change that a resource asks for: its failure, its rollout and its commit."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from components.rollouts import health, rollout_status
from components.rollouts.rollout_status import Entry, TargetState
from crds.annotations import COMMIT
from kube.kinds import Json
from kube.objects import annotation, condition, text_at

_LONG_HASH = re.compile("([0-9a-f]{12})[0-9a-f]{28,}")


class Turn(NamedTuple):
    """A resource's place in a rollout."""

    rollout: Json
    entry: Entry


def turns_by_uid(rollouts: Iterable[Json]) -> dict[str, list[Turn]]:
    """Those of the newest rollout first."""
    found: dict[str, list[Turn]] = {}
    for rollout in sorted(rollouts, key=lambda each: text_at(each, "metadata", "creationTimestamp"), reverse=True):
        with contextlib.suppress(ValueError):  # a newer operator may have states of its own
            for entry in rollout_status.entries_of(rollout):
                found.setdefault(entry.uid, []).append(Turn(rollout, entry))
    return found


class Change(NamedTuple):
    revision: str
    """Empty for a patch that has left the spec again."""
    failure: str
    taken_back: bool
    rollout: Json | None
    commit: str

    @property
    def setback(self) -> str:
        fates = (self.failure and f"failed at {self.failure}", "was taken back" if self.taken_back else "")
        said = " and ".join(filter(None, fates))
        return said and f"{f'revision {self.revision}' if self.revision else 'a patch'} {said}"

    @property
    def origin(self) -> str:
        """Such as `rollout cluster/fleet: RolledBack, commit 4f2a9c1`."""
        parts = []
        if self.rollout:
            parts.append(f"rollout {rollout_status.name_of(self.rollout)}: {rollout_status.phase_of(self.rollout)}")
        if self.commit:
            parts.append("commit " + _LONG_HASH.sub(r"\1", self.commit)[:64])
        return ", ".join(parts)


def change_of(resource: Json, turns: Sequence[Turn]) -> Change:
    requested, failure = health.revision(resource, "requested"), health.revision(resource, "failed")
    change = Change(requested, failure, bool(failure), None, annotation(resource, COMMIT))
    turn = next((each for each in turns if _is_about_this_spec(resource, each.entry)), None)
    if turn is None:
        return change
    rollout, entry = turn
    held = requested != health.revision(resource, "accepted")
    if entry.state is TargetState.PASSED and not held:
        return change
    stop = condition(rollout, rollout_status.STOPPED) or {}
    if text_at(stop, "message").startswith(f"{entry.title}: ") or entry.state is TargetState.FAILED:
        failure = failure or text_at(stop, "reason")
    if not entry.revision:
        return Change("" if entry.reverted else requested, failure, entry.reverted, rollout, change.commit)
    if entry.state is TargetState.RESTORED and not held:
        return change  # someone has accepted it since
    had_it = bool(failure) or entry.reverted or entry.tried == requested
    return Change(requested, failure, held and had_it, rollout, change.commit)


def _is_about_this_spec(resource: Json, entry: Entry) -> bool:
    if entry.revision:
        return entry.revision == health.revision(resource, "requested")
    last = entry.from_generation + 1 if entry.reverted else entry.generation
    return bool(resource["metadata"]["generation"] == last)
