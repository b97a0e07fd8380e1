"""The record's history, and the specs that are stored for it.

It only grows, up to its limits. The one entry that changes is an `Accepted`, which gives way to its first result.
"""

from collections.abc import Collection

from components.plan.result import Event
from components.revisions.accept import Revisions
from components.revisions.record import Records
from kube.kinds import Json
from kube.objects import present

HELD, ACCEPTED, ROLLED_OUT = "Held", "Accepted", "RolledOut"
"""Results in the history. Any other is the reason at which the revision stopped."""

KEPT_REVISIONS = 10
KEPT_ENTRIES = 50
STORED_KIB = 1000
"""Of compressed specs. A Secret holds 1 MiB."""


def _last_accepted(history: list[Json]) -> str:
    return next((entry["revision"] for entry in reversed(history) if entry["result"] != HELD), "")


def _attempt(history: list[Json], revision: str) -> list[int]:
    """The places of the entries since that revision was accepted, if it was the last to be."""
    places: list[int] = []
    for place, entry in enumerate(history):
        if entry["result"] != HELD:
            places = [*places, place] if entry["revision"] == revision else []
    return places


def accepted_since(revisions: Revisions) -> str:
    history = revisions.records.history
    return next((history[place]["time"] for place in _attempt(history, revisions.accepted)), revisions.now)


def extended(revisions: Revisions, result: str) -> list[Json]:
    """Oldest first. `result` is that of the accepted revision now; once it has rolled out, nothing is added for it."""
    history, accepted, requested = list(revisions.records.history), revisions.accepted, revisions.requested
    listed = {entry["revision"] for entry in history}

    def add(revision: str, outcome: str) -> None:
        previous = present(previous=_last_accepted(history))
        history.append({"revision": revision, "time": revisions.now, "result": outcome, **previous})

    if revisions.in_force not in {"", accepted, *listed}:
        history.insert(0, {"revision": revisions.in_force, "time": revisions.now, "result": ROLLED_OUT})
    places = _attempt(history, accepted)
    results = [history[place]["result"] for place in places]
    if results == [ACCEPTED]:
        history[places[0]] = history[places[0]] | {"result": result}
    elif not results or not (ROLLED_OUT in results or result in (ACCEPTED, *results)):
        add(accepted, result)
    if requested != accepted and (requested not in listed or requested != revisions.records.requested):
        add(requested, HELD)
    return _within_limits(history, revisions.in_use)


def _within_limits(history: list[Json], in_use: Collection[str]) -> list[Json]:
    """Revisions that were never accepted go first, so that a run of held edits leaves something to go back to."""
    last = {entry["revision"]: place for place, entry in enumerate(history)}
    taken = {entry["revision"] for entry in history if entry["result"] != HELD}
    spare = sorted((each for each in last if each not in in_use), key=lambda each: (each in taken, last[each]))
    gone = spare[: max(0, len(last) - KEPT_REVISIONS)]
    good = {entry["revision"]: place for place, entry in enumerate(history) if entry["result"] == ROLLED_OUT}
    places = [place for place, entry in enumerate(history) if entry["revision"] not in gone]
    needed = {*last.values(), *good.values()}
    surplus = [place for place in places if place not in needed][: max(0, len(places) - KEPT_ENTRIES)]
    return [history[place] for place in places if place not in surplus]


def specs(revisions: Revisions, history: list[Json]) -> dict[str, str]:
    """What the Secret is to hold: the revisions in use, and then the newest that still fit."""
    kept: dict[str, str] = {}
    for revision in dict.fromkeys((*revisions.in_use, *(entry["revision"] for entry in reversed(history)))):
        packed = revisions.packed(revision)
        if packed and (sum(map(len, kept.values())) + len(packed)) * 3 // 4 <= STORED_KIB * 1024:
            kept[revision] = packed
    return kept


def left_out(records: Records, history: list[Json], kept: Collection[str]) -> list[Event]:
    """The warning for revisions that lose their place in the Secret now, or never get one."""
    known = {entry["revision"] for entry in records.history}
    lacking = dict.fromkeys(entry["revision"] for entry in history if entry["revision"] not in kept)
    names = ", ".join(each for each in lacking if each in records.specs or each not in known)
    message = (
        f"No undo or rollback can go back to revision {names}: the stored revisions may take {STORED_KIB} KiB in all, "
        "compressed. Move large values to extraConfigFrom or extraMounts"
    )
    return [Event("Warning", "RevisionNotKept", message)] if names else []
