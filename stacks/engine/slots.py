"""Who may run Pulumi next, and who shares a run."""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from stacks.engine.sharing import Group, Member

# A shared run needs a state of its own, so for fewer it gains little. More would not fit a worker's memory.
SMALLEST_GROUP = 4
LARGEST_GROUP = 25


@dataclass(eq=False)
class _Waiter:
    rank: tuple[bool, int]
    cluster: str
    sharing: bool
    in_wave: bool
    admitted: asyncio.Future[None]
    member: Member | None = None


class Slots:
    """Urgent runs go first, and the rest in order of arrival. No target cluster gets every slot, in case it hangs.

    When many wait for one cluster, they get one slot together. Such groups leave a slot to single runs.
    """

    def __init__(self, size: int) -> None:
        self._size, self._most = size, max(1, size - 1)
        self._held: Counter[str] = Counter()
        self._groups: Counter[str] = Counter()
        self._waiting: list[_Waiter] = []
        self._arrivals = itertools.count()
        self._spare = asyncio.Event()
        self._spare.set()
        self.on_full: Callable[[], object] = lambda: None
        """Hears when the last slot is taken. Work that has only borrowed it must end then."""

    async def spare(self) -> None:
        """Returns when a slot is free that nobody waits for."""
        while not self._spare.is_set():
            await self._spare.wait()

    def free_for(self, cluster: str) -> bool:
        return self._held.total() < self._size and self._held[cluster] < (self._most if cluster else self._size)

    @asynccontextmanager
    async def hold(
        self, cluster: str, *, urgent: bool, sharing: bool = False, in_wave: bool = False
    ) -> AsyncIterator[Member | None]:
        """With `sharing`, it may yield a place in a group.

        With `in_wave` too, it takes no slot that groups leave to single runs: the rest of its wave is about to follow.
        """
        rank = (not urgent, next(self._arrivals))
        waiter = _Waiter(rank, cluster, sharing, sharing and in_wave, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        self._admit()
        try:
            await waiter.admitted
            yield waiter.member
        finally:
            self._release(waiter)
            self._admit()

    def _release(self, waiter: _Waiter) -> None:
        if waiter in self._waiting:
            self._waiting.remove(waiter)
        elif not waiter.member:
            self._held -= Counter([waiter.cluster])
        elif waiter.member.leave():
            self._held -= Counter([waiter.cluster])
            self._groups -= Counter([waiter.cluster])

    def _admit(self) -> None:
        if self._held.total() < self._size:
            for waiters in self._candidates():
                cluster, many = waiters[0].cluster, len(waiters) > 1 or waiters[0].in_wave
                if self.free_for(cluster) and not (many and self._groups[cluster] >= self._most):
                    self._give_slot(waiters)
        if self._held.total() < self._size:
            self._spare.set()
        else:
            self._spare.clear()
            self.on_full()

    def _candidates(self) -> list[list[_Waiter]]:
        """Those who would take a slot together, by the rank of the first."""
        alike: dict[object, list[_Waiter]] = {}
        for waiter in self._waiting:
            if not waiter.admitted.cancelled():
                alike.setdefault((waiter.cluster, waiter.rank[0]) if waiter.sharing else waiter, []).append(waiter)
        candidates = []
        for waiters in alike.values():
            while len(waiters) >= SMALLEST_GROUP:
                candidates.append(waiters[:LARGEST_GROUP])
                waiters = waiters[LARGEST_GROUP:]
            candidates += [[waiter] for waiter in waiters]
        return sorted(candidates, key=lambda waiters: waiters[0].rank)

    def _give_slot(self, waiters: list[_Waiter]) -> None:
        cluster, group = waiters[0].cluster, Group() if len(waiters) > 1 else None
        self._held[cluster] += 1
        self._groups[cluster] += group is not None
        for waiter in waiters:
            self._waiting.remove(waiter)
            waiter.member = group.join() if group else None
            waiter.admitted.set_result(None)
