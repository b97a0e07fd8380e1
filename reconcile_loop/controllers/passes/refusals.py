"""Writes that failed or did not take, and when each may be tried again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from components.actions import MOST_WRITES
from components.plan.child import Child, ChildId, Refusal
from reconcile_loop.controllers.passes.drift import Drift
from reconcile_loop.runtime.queue import LONGEST_BACKOFF
from stacks.engine.protocol import Retry, RunResult

_FIRST_BACKOFF = 0.5
_LONGEST_STANDOFF = 300.0


class _Failed(NamedTuple):
    refusal: Refusal
    repeats: int
    until: float


class Refusals:
    """One resource's. While a write is refused the planner holds that child, so the others go through."""

    def __init__(self) -> None:
        self._failed: dict[ChildId, _Failed] = {}
        self._written: dict[tuple[ChildId, str], int] = {}
        self._alone = False

    def __bool__(self) -> bool:
        return bool(self._failed)

    @property
    def suspect(self) -> bool:
        """Whether the next run may well fail, and so must not be shared with other resources."""
        return self._alone or bool(self._failed)

    def in_force(self, now: float) -> dict[ChildId, Refusal]:
        return {child: failed.refusal for child, failed in self._failed.items() if now < failed.until}

    def record(self, pending: Iterable[Child], result: RunResult, now: float) -> None:
        """An error that no child is known to have caused counts against them all."""
        self._alone = result.retry is Retry.ALONE
        for child in () if result.retry else pending:
            if child.id in result.deferred:
                continue
            if not result.error:
                write = (child.id, child.fingerprint)
                self._written[write] = self._written.get(write, 0) + 1
                if self._written[write] <= MOST_WRITES:
                    self._failed.pop(child.id, None)
            elif child.id in result.refused or not result.refused:
                message = result.refused.get(child.id) or f"Pulumi could not write {child.id}: {result.error}"
                self._fail(child, message, LONGEST_BACKOFF, now)

    def check(self, pending: Iterable[Child], now: float, drifts: Collection[Drift] = ()) -> bool:
        """For the children that are pending just after a run. Whether one of them is refused now."""
        futile = [child for child in pending if self._written.get((child.id, child.fingerprint), 0) >= MOST_WRITES]
        for child in futile:
            cause = "a mutating webhook or another controller changes it back"
            cause += "".join(f" ({drift})" for drift in drifts if drift.child == child.id)
            self._fail(child, f"{child.id} still differs after it was written; {cause}", _LONGEST_STANDOFF, now)
        return bool(futile)

    def reset(self) -> None:
        """For a pass with nothing to write and no error."""
        self._failed.clear()
        self._written.clear()

    def _fail(self, child: Child, message: str, longest: float, now: float) -> None:
        earlier = self._failed.get(child.id)
        count = earlier.repeats + 1 if earlier and earlier.refusal.fingerprint == child.fingerprint else 0
        until = now + min(_FIRST_BACKOFF * 2 ** min(count, 20), longest)
        self._failed[child.id] = _Failed(Refusal(child.fingerprint, message), count, until)
