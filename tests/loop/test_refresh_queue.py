"""Refreshes that wait their turn, as thousands may when they fall due faster than one worker runs them."""

import asyncio
import contextlib
import weakref
from types import SimpleNamespace

import pytest

from reconcile_loop.controllers.passes import refresh
from reconcile_loop.controllers.passes.drift import DriftTracker
from stacks.engine.protocol import RunResult
from stacks.engine.slots import Slots

pytestmark = pytest.mark.fast

CLUSTER = SimpleNamespace(name="", client=None, guard=lambda work: work)


class Plan:
    def __init__(self, version):
        self.owner, self.children = SimpleNamespace(key=version), {}


class Fleet:
    """Resources whose passes offer a plan at once, and an engine that notes which version of which it was given."""

    def __init__(self, *stacks):
        self.slots, self.refreshed, self.plans = Slots(1), asyncio.Queue(), weakref.WeakSet()
        self.version, self.blocked, self.requests, self.passes = 1, set(), {}, []
        self.refresher = refresh.Refresher(self, 3600, lambda: 0)
        for stack in stacks:
            self.refresher.track(stack, DriftTracker(), lambda stack=stack: self.wake(stack))
            self.refresher._tracked[stack].due = True

    async def refresh(self, request, client):
        self.refreshed.put_nowait((request.stack, request.owner))
        return RunResult()

    def wake(self, stack):
        if stack not in self.blocked:
            self.passes.append(asyncio.create_task(self.offer(stack)))

    async def offer(self, stack):
        async def write(*_, **__):
            pass

        resource = {"metadata": {"annotations": {refresh.REFRESH: self.requests.get(stack, "")}}}
        self.plans.add(planned := Plan(self.version))
        writer = SimpleNamespace(resource=resource, update_metadata=write, emit=write)
        await self.refresher.offer(stack, writer, CLUSTER, planned)

    async def next_refreshes(self, count):
        running = asyncio.create_task(self.refresher.run())
        try:
            return [await asyncio.wait_for(self.refreshed.get(), 30) for _ in range(count)]
        finally:
            running.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await running


async def waiting(*stacks):
    fleet = Fleet(*stacks)
    for stack in stacks:
        await fleet.offer(stack)
    return fleet


async def test_one_that_waits_keeps_no_plan_and_runs_on_the_newest():
    fleet = await waiting("a", "b", "c")
    assert not fleet.plans
    fleet.version = 2
    assert await fleet.next_refreshes(3) == [("a", 2), ("b", 2), ("c", 2)]


async def test_one_that_was_asked_for_goes_first():
    fleet = await waiting("a", "b", "c")
    fleet.requests["c"] = "now"
    await fleet.offer("c")
    assert [stack for stack, _ in await fleet.next_refreshes(3)] == ["c", "a", "b"]


async def test_one_whose_passes_are_slow_holds_up_no_other_and_keeps_its_turn(monkeypatch):
    monkeypatch.setattr(refresh, "_PLAN_SECONDS", 0.05)
    fleet = await waiting("a", "b")
    fleet.blocked.add("a")
    assert await fleet.next_refreshes(1) == [("b", 1)]
    await fleet.offer("a")
    assert await fleet.next_refreshes(1) == [("a", 1)]


async def test_nor_does_one_that_is_deleted_when_its_turn_has_come(monkeypatch):
    monkeypatch.setattr(refresh, "_PLAN_SECONDS", 0.05)
    fleet = await waiting("a", "b")
    fleet.refresher._tracked["a"].wake = lambda: fleet.refresher.forget("a")
    assert await fleet.next_refreshes(1) == [("b", 1)]
