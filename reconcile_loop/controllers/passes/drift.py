"""Changes that others made to a resource's children: naming them, and slowing down a fight over them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from components.actions import MOST_WRITES
from components.plan.child import Child, ChildId, Refusal, Verdict
from components.plan.result import Plan
from crds.annotations import MANIFEST_HASH, REPAIR_NONCE
from kube import managed_fields
from kube.kinds import JOB, SECRET
from kube.managed_fields import Field
from kube.objects import annotation

_FIRST_BACKOFF = 2.0
_LONGEST_BACKOFF = 300.0
_FORGOTTEN_AFTER = 2 * _LONGEST_BACKOFF
_NAMED_FIELDS = 8


class Drift(NamedTuple):
    child: ChildId
    fingerprint: str
    fields: tuple[Field, ...]
    """Empty if the child was deleted."""

    @property
    def attributed(self) -> bool:
        return any(each.managers for each in self.fields)

    def __str__(self) -> str:
        if not self.fields:
            return "it was deleted"
        named = (
            f"{path} was changed by {' and '.join(who) or 'a manager that left no record'}"
            for path, who in self.fields[:_NAMED_FIELDS]
        )
        more = len(self.fields) - _NAMED_FIELDS
        return "; ".join(named) + (f"; and {more} more" if more > 0 else "")


class _Repairs(NamedTuple):
    times: int
    last: float

    @property
    def next(self) -> float:
        excess = min(self.times - MOST_WRITES, 20)
        return self.last + (min(_FIRST_BACKOFF * 2.0**excess, _LONGEST_BACKOFF) if excess >= 0 else 0)


class DriftTracker:
    """One resource's. Losing it costs the event for a child that was deleted meanwhile, and the backoff."""

    def __init__(self) -> None:
        self._settled: dict[ChildId, str] = {}
        self._repairs: dict[Drift, _Repairs] = {}
        self._hidden: dict[ChildId, Drift] = {}

    def reveal(self, drift: Drift) -> None:
        """For drift that a refresh found in a child that the planner takes for in sync."""
        self._hidden[drift.child] = drift

    def marked(self, planned: Plan) -> Plan:
        """The plan, with such children pending."""
        for child_id, drift in list(self._hidden.items()):
            child = planned.children.get(child_id)
            if child and child.in_sync and child.fingerprint == drift.fingerprint:
                planned.children[child_id] = replace(child, in_sync=False)
            else:
                del self._hidden[child_id]
        return planned

    def remember(self, planned: Plan) -> None:
        """A child that is refused, or behind a closed gate, may be missing from a plan without having been dropped."""
        self._settled = self._settled if planned.stop or planned.pending else {}
        for child in planned.children.values():
            if child.in_sync or child.verdict is Verdict.DROP:
                self._settled[child.id] = child.fingerprint

    def among(self, pending: Iterable[Child]) -> list[Drift]:
        return [drift for child in pending if (drift := self._hidden.get(child.id) or self._of(child))]

    def _of(self, child: Child) -> Drift | None:
        """None if the write is one that we want. A Job that is gone runs again, which is no repair."""
        live, manifest = child.live, child.manifest
        unchanged = child.fingerprint in (annotation(live, MANIFEST_HASH), self._settled.get(child.id))
        if not (manifest and unchanged and child.verdict is Verdict.DECLARE) or child.id.kind == JOB:
            return None
        if live is None:
            return Drift(child.id, child.fingerprint, ())
        fields = [each for each in managed_fields.taken(manifest, live) if not _is_routine(child, each)]
        if child.id.kind == SECRET:
            fields += [
                each for each in managed_fields.added(live) if each.path.startswith("data") and each not in fields
            ]
        return Drift(child.id, child.fingerprint, tuple(fields)) if fields else None

    def writing(self, planned: Plan) -> list[Drift]:
        """The drift that this plan's run is to repair."""
        drifts = self.among(planned.pending)
        self.remember(planned)
        self._hidden = {child: drift for child, drift in self._hidden.items() if drift not in drifts}
        return drifts

    def repaired(self, drifts: Iterable[Drift], now: float) -> None:
        self._repairs = {each: past for each, past in self._repairs.items() if now - past.last < _FORGOTTEN_AFTER}
        for drift in drifts:
            self._repairs[drift] = _Repairs(self._repairs.get(drift, _Repairs(0, now)).times + 1, now)

    def contested(self, pending: Iterable[Child], now: float) -> dict[ChildId, Refusal]:
        """The repairs that have been undone so often that the next one has to wait."""
        advice = "Each repair now waits longer. Stop that controller, or make the spec agree with it"
        return {
            drift.child: Refusal(drift.fingerprint, f"{drift.child} keeps being changed back ({drift}). {advice}")
            for drift in (self.among(pending) if self._repairs else ())
            if drift in self._repairs and now < self._repairs[drift].next
        }


def _is_routine(child: Child, field: Field) -> bool:
    """What goes along with a write and never causes one."""
    carried = field.path.endswith((f'"{REPAIR_NONCE}"]', '/restartedAt"]'))
    return carried or (child.scaled and field.path == "spec.replicas")
