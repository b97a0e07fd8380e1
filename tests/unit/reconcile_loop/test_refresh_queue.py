"""Refreshes that wait their turn, as thousands may when they fall due faster than one worker runs them."""

import asyncio
import contextlib
import weakref

import pytest

from components.plan.ownership import Owner
from components.plan.result import Plan
from crds.annotations import REFRESH
from kube.kinds import NEUTRON
from reconcile_loop.controllers.passes import refresh
from reconcile_loop.controllers.passes.drift import DriftTracker
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.events import Recorder
from stacks.engine.pool import Engine
from stacks.engine.protocol import RunResult
from tests.support import examples
from tests.targets.in_process import manager_with_server

INTERVAL = 3600


class RecordingEngine(Engine):
    """In place of running Pulumi, it notes the stack and the name of the owner."""

    def __init__(self):
        super().__init__(None, None, 1, None)
        self.refreshed = asyncio.Queue()

    async def refresh(self, request, client):
        self.refreshed.put_nowait((request.stack, request.owner.name))
        return RunResult()


def neutron(name, request=""):
    metadata = {"name": name, "uid": name, "resourceVersion": "1", "annotations": {REFRESH: request}}
    return examples.neutron(metadata={"namespace": "cloud", **metadata})


class Fleet:
    """Resources whose passes offer a plan at once. The name of a plan's owner tells the old plans from the new."""

    def __init__(self, manager):
        self.manager, self.engine, self.now = manager, RecordingEngine(), 0.0
        self.name, self.on_wake, self.requests, self.passes, self.plans = "old", {}, {}, [], []
        self.step = INTERVAL
        """How far the clock moves between two looks at it."""
        self.refresher = refresh.Refresher(self.engine, INTERVAL, self.clock)

    def clock(self):
        self.now += self.step
        return self.now - self.step

    async def add_due(self, stack):
        due = asyncio.Event()
        self.on_wake[stack], self.now = due.set, refresh.next_due(stack, INTERVAL, 0) - 0.001
        self.refresher.track(stack, DriftTracker(), lambda: self.wake(stack))
        await due.wait()
        del self.on_wake[stack]
        self.now = 0.0
        await self.offer(stack)

    def wake(self, stack):
        if stack in self.on_wake:
            self.on_wake[stack]()
        else:
            self.passes.append(asyncio.create_task(self.offer(stack)))

    async def offer(self, stack):
        resource, cluster = neutron(self.name, self.requests.get(stack, "")), self.manager.clusters.management
        recorder = Recorder(cluster.client, "tests")
        writer = ResourceWriter(resource, self.manager.resources(NEUTRON), cluster.client, recorder, "refresh")
        self.plans.append(weakref.ref(planned := Plan(Owner.of(resource), {})))
        await self.refresher.offer(stack, writer, cluster, planned)

    async def next_refreshes(self, count):
        running = asyncio.create_task(self.refresher.run())
        try:
            return [await asyncio.wait_for(self.engine.refreshed.get(), 30) for _ in range(count)]
        finally:
            running.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await running


@contextlib.asynccontextmanager
async def waiting(*stacks):
    async def answer(request):
        return neutron("old", "now") if request.method == "PATCH" else None

    async with manager_with_server(answer) as manager:
        fleet = Fleet(manager)
        for stack in stacks:
            await fleet.add_due(stack)
        yield fleet
        await asyncio.gather(*fleet.passes)


async def test_a_refresh_that_waits_keeps_no_plan_and_runs_on_the_newest():
    async with waiting("a", "b", "c") as fleet:
        assert not any(plan() for plan in fleet.plans)
        fleet.name = "new"
        assert await fleet.next_refreshes(3) == [("a", "new"), ("b", "new"), ("c", "new")]


async def test_a_refresh_that_was_asked_for_goes_first():
    async with waiting("a", "b", "c") as fleet:
        fleet.requests["c"] = "now"
        await fleet.offer("c")
        assert [stack for stack, _ in await fleet.next_refreshes(3)] == ["c", "a", "b"]


async def test_a_resource_whose_passes_are_slow_holds_up_no_other_refresh_and_keeps_its_turn(monkeypatch):
    monkeypatch.setattr(refresh, "_PLAN_SECONDS", 0.05)
    async with waiting("a", "b") as fleet:
        fleet.on_wake["a"] = lambda: None
        assert await fleet.next_refreshes(1) == [("b", "old")]
        await fleet.offer("a")
        assert await fleet.next_refreshes(1) == [("a", "old")]


async def test_a_resource_that_is_deleted_when_its_turn_has_come_holds_up_no_other_refresh(monkeypatch):
    monkeypatch.setattr(refresh, "_PLAN_SECONDS", 0.05)
    async with waiting("a", "b") as fleet:
        fleet.on_wake["a"] = lambda: fleet.refresher.forget("a")
        assert await fleet.next_refreshes(1) == [("b", "old")]


async def test_refreshes_that_are_only_due_keep_their_distance_and_one_that_is_asked_for_does_not():
    async with waiting("a", "b", "c") as fleet:
        fleet.step = 0
        assert await fleet.next_refreshes(1) == [("a", "old")]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(fleet.next_refreshes(1), 0.2)
        fleet.requests["c"] = "now"
        await fleet.offer("c")
        assert await fleet.next_refreshes(1) == [("c", "old")]
        fleet.now += INTERVAL / 250
        assert await fleet.next_refreshes(1) == [("b", "old")]
