"""Several resources that have one slot, and write in one run.

The run has a scratch stack with only their pending children, so their own stacks are rebuilt at their next run.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from stacks.engine.protocol import Retry, RunResult, Up

Run = Callable[[list[Up]], Coroutine[Any, Any, list[RunResult]]]


class Group:
    """The run starts once every member has handed in its request, or has left."""

    def __init__(self) -> None:
        self._members: dict[Member, Up | None] = {}
        self._complete = asyncio.Event()
        self._run: asyncio.Task[dict[Member, RunResult]] | None = None

    def join(self) -> "Member":
        member = Member(self)
        self._members[member] = None
        return member

    def leave(self, member: "Member") -> bool:
        """Whether that was the last."""
        self._members.pop(member, None)
        self._check()
        return not self._members

    async def write(self, member: "Member", request: Up, run: Run) -> RunResult:
        """A member that is cancelled must write no more, so that ends the run for all."""
        self._members[member] = request
        self._check()
        try:
            await self._complete.wait()
            self._run = self._run or asyncio.create_task(self._results(run))
            await asyncio.wait([self._run])
        except asyncio.CancelledError:
            self._members[member] = None
            if self._run:
                self._run.cancel()
                await asyncio.wait([self._run])
            raise
        return RunResult(retry=Retry.SHARED) if self._run.cancelled() else self._run.result()[member]

    def _check(self) -> None:
        if all(self._members.values()):
            self._complete.set()

    async def _results(self, run: Run) -> "dict[Member, RunResult]":
        requests = {member: request for member, request in self._members.items() if request}
        return dict(zip(requests, await run(list(requests.values())), strict=True))


class Member:
    def __init__(self, group: Group) -> None:
        self._group = group

    async def write(self, request: Up, run: Run) -> RunResult:
        """`run` does the writes of all members. That of any one of them is used."""
        return await self._group.write(self, request, run)

    def leave(self) -> bool:
        return self._group.leave(self)


def results_of(requests: list[Up], shared: RunResult) -> list[RunResult]:
    """What a shared run means for each of its requests. Nobody is blamed for a failure that may be another's."""
    if not shared.error:
        return [RunResult() for _ in requests]
    retry = Retry.SHARED if shared.refused_by_stack else Retry.ALONE
    return [
        RunResult(next(iter(refused.values())), refused)
        if (refused := shared.refused_by_stack.get(request.stack))
        else RunResult(retry=retry)
        for request in requests
    ]
