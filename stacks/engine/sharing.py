"""Several resources that have one slot, and write in one run.

The run has a scratch stack with only their pending children, so their own stacks are rebuilt at their next run.
"""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from components.plan.child import Child, Verdict
from kube import managed_fields
from kube.kinds import CONFIG_MAP
from stacks.engine.protocol import Retry, RunResult, SharedUp, Up

Run = Callable[[list[Up]], Coroutine[Any, Any, list[RunResult]]]

# The provider's update, unlike its create, takes over the fields of managers with these names, and so removes them.
_ADOPTED = ("kubectl", "before-first-apply", "pulumi-kubernetes", "pulumi-resource-kubernetes")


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


def shared_up(requests: list[Up]) -> SharedUp:
    """The pending children, for an empty state if that will do for them all."""
    changes = [replace(each, children=[child for child in each.children if child.pending]) for each in requests]
    if not all(_needs_no_state(child) for each in changes for child in each.children):
        return SharedUp(changes, seeded=True)
    return SharedUp([replace(each, children=[*map(_as_new, each.children)]) for each in changes], seeded=False)


def without_pruning(request: Up) -> Up:
    """An old ConfigMap may as well go in the next run, so that an edit does not wait for the state that it takes."""
    kept = [child for child in request.children if (child.id.kind, child.verdict) != (CONFIG_MAP, Verdict.DROP)]
    return replace(request, children=kept) if any(child.pending for child in kept) else request


def _needs_no_state(child: Child) -> bool:
    """Whether the provider's create does to it what its update would."""
    if child.verdict is not Verdict.DECLARE or not (child.live and child.manifest):
        return child.verdict is Verdict.DECLARE
    return not managed_fields.adds_to(child.manifest, child.live, _ADOPTED)


def _as_new(child: Child) -> Child:
    """A create heeds no `ignore_changes`, so the number of pods is left out once an autoscaler has taken it."""
    if (
        not (child.scaled and child.live and child.manifest)
        or "replicas" in managed_fields.owned_part(child.live)["spec"]
    ):
        return child
    spec = {key: value for key, value in child.manifest["spec"].items() if key != "replicas"}
    return replace(child, manifest=child.manifest | {"spec": spec})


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
