"""Pulumi's refresh of each resource's stack: the independent check of the watch caches and of the in-sync test.

A refresh writes nothing to a child. It corrects the caches or names the drift, and the usual pass repairs.
"""

import asyncio
import contextlib
import logging
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from components import urns
from components.plan.child import Child
from components.plan.result import Event, Plan
from crds.annotations import REFRESH, REFRESHED
from kube.errors import ApiError, KubeError
from kube.kinds import JOB, SECRET
from kube.managed_fields import FIELD_MANAGER, Field
from kube.objects import annotation, text_at
from reconcile_loop.controllers.passes.drift import Drift, DriftTracker
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.cluster import WatchedCluster
from reconcile_loop.runtime.queue import Key
from stacks.connection import proxied_inputs
from stacks.engine.pool import Engine
from stacks.engine.protocol import Refresh
from stacks.preview.fields import differences, spelled

log = logging.getLogger(__name__)


_RETRY_SECONDS = 1.0
_PLAN_SECONDS = 2.0
# Each takes a few seconds of CPU, so with the default interval they take a thirtieth of a core at most.
_MOST_IN_AN_INTERVAL = 250


def next_due(stack: str, interval: float, now: float) -> float:
    """Each stack has a fixed moment in the interval, so they spread over it and a restart postpones none."""
    return now + interval - (now - zlib.crc32(stack.encode()) / 2**32 * interval) % interval


@dataclass
class _Tracked:
    """One resource's part in it."""

    wake: Callable[[], None]
    drift: DriftTracker
    due: bool = False
    timer: asyncio.TimerHandle | None = None
    handled: str = ""
    """The last value of the annotation that a refresh has answered."""
    answer: Event | None = None
    called: bool = False
    """Its turn has come, so its next plan is kept."""


@dataclass
class _Work:
    cluster: WatchedCluster
    planned: Plan
    request: str


class Refresher:
    """Refreshes run one at a time and outside any pass, on a slot that other work takes back when it needs it."""

    def __init__(self, engine: Engine, interval: float, clock: Callable[[], float]) -> None:
        self._engine, self._interval, self._clock = engine, interval, clock
        self._tracked: dict[str, _Tracked] = {}
        self._waiting: dict[str, bool] = {}
        """Whether each was asked for. No plan is kept, since thousands may wait for hours."""
        self._planned: dict[str, _Work] = {}
        self._offered = asyncio.Event()
        self._next_scheduled = 0.0
        """The time until which one that is only due has to wait."""

    def track(self, stack: str, drift: DriftTracker, wake: Callable[[], None]) -> None:
        self._tracked[stack] = _Tracked(wake, drift)
        self._schedule(stack)

    def forget(self, stack: str) -> None:
        self._waiting.pop(stack, None)
        self._planned.pop(stack, None)
        if (tracked := self._tracked.pop(stack, None)) and tracked.timer:
            tracked.timer.cancel()

    async def offer(self, stack: str, writer: ResourceWriter, cluster: WatchedCluster, planned: Plan) -> None:
        """For a pass that has nothing left to write. It also answers a request whose refresh has ended."""
        if not (tracked := self._tracked.get(stack)):
            return
        if answer := tracked.answer:
            with contextlib.suppress(KubeError):  # it only keeps the next process from refreshing again
                await writer.update_metadata(annotations={REFRESHED: tracked.handled})
            tracked.answer = None
            await writer.emit(answer)
        request = annotation(writer.resource, REFRESH)
        request = "" if request in (tracked.handled, annotation(writer.resource, REFRESHED)) else request
        if tracked.due or request:
            if tracked.called:
                self._planned[stack] = _Work(cluster, planned, request)
            else:
                self._waiting[stack] = bool(request)
            self._offered.set()

    async def run(self) -> None:
        """Never returns. What someone asked for goes before what is only due."""
        while True:
            await self._engine.slots.spare()
            if self._planned:
                await self._run_next()
            elif self._waiting and (self._clock() >= self._next_scheduled or any(self._waiting.values())):
                await self._call_next()
            else:
                self._offered.clear()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(self._next_scheduled - self._clock() if self._waiting else None):
                        await self._offered.wait()

    async def _call_next(self) -> None:
        """One whose pass is slow, or offers nothing, keeps its turn for later and holds up no other."""
        stack = max(self._waiting, key=self._waiting.__getitem__)
        del self._waiting[stack]
        self._tracked[stack].called = True
        self._tracked[stack].wake()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PLAN_SECONDS):
                while not self._planned:
                    self._offered.clear()
                    await self._offered.wait()

    async def _run_next(self) -> None:
        stack = min(self._planned, key=lambda each: not self._planned[each].request)
        work, tracked = self._planned.pop(stack), self._tracked[stack]
        try:
            answer = await work.cluster.guard(self._refresh(stack, tracked, work))
        except KubeError as error:
            answer = Event("Warning", "RefreshFailed", str(error))
        except Exception as error:
            log.exception("the refresh failed unexpectedly", extra={"stack": stack})
            answer = Event("Warning", "RefreshFailed", type(error).__name__)
        if answer is None:
            await asyncio.sleep(_RETRY_SECONDS)
            tracked.wake()
        elif self._tracked.get(stack) is tracked:
            self._finish(stack, work, answer)

    def _schedule(self, stack: str) -> None:
        tracked, now = self._tracked[stack], self._clock()

        def fall_due() -> None:
            tracked.due, tracked.timer = True, None
            tracked.wake()

        if self._interval and not tracked.timer:
            tracked.timer = asyncio.get_running_loop().call_later(next_due(stack, self._interval, now) - now, fall_due)

    def _finish(self, stack: str, work: _Work, answer: Event) -> None:
        tracked = self._tracked[stack]
        tracked.due = tracked.called = False
        self._planned.pop(stack, None)
        self._schedule(stack)
        if work.request:
            tracked.handled, tracked.answer = work.request, answer
        else:
            self._next_scheduled = self._clock() + self._interval / _MOST_IN_AN_INTERVAL
            if answer.type == "Warning":
                log.error("the refresh failed: %s", answer.message, extra={"stack": stack})
        tracked.wake()

    async def _refresh(self, stack: str, tracked: _Tracked, work: _Work) -> Event | None:
        """None if it had to give way."""
        cluster, owner = work.cluster, work.planned.owner.key
        children = [child for child in work.planned.children.values() if child.live]
        request = Refresh(stack, owner, proxied_inputs(cluster.name), children)
        result = await self._engine.refresh(request, cluster.client)
        if result is None or result.error:
            return Event("Warning", "RefreshFailed", result.error) if result else None
        found = []
        for child in children:
            if result.versions.get(child.id) != text_at(child.live, "metadata", "resourceVersion"):
                found += [child.id] if await _cache_was_behind(cluster, owner.namespace, child) else []
            elif drift := await _hidden_drift(cluster, child):
                tracked.drift.reveal(drift)
                found.append(child.id)
        news = f"changes to {', '.join(map(str, found))} that no pass had seen" if found else "nothing new"
        return Event("Normal", "Refreshed", f"Pulumi read {len(children)} children and found {news}")


async def _cache_was_behind(cluster: WatchedCluster, namespace: str, child: Child) -> bool:
    """Usually the watch has told of the change by now. If not, it may have missed others too."""
    store, key = cluster.store(child.id.kind, namespace), Key(namespace, child.id.name)
    live = await cluster.client.get(child.id.kind, *key)
    cached = store.entries.get(key)
    if text_at(live, "metadata", "resourceVersion") == (str(cached.version) if cached else ""):
        return False
    store.informer.relist()
    return True


async def _hidden_drift(cluster: WatchedCluster, child: Child) -> Drift | None:
    """Values that differ although we own their fields. A dry run tells them from what a mutating webhook rewrites."""
    if not (child.in_sync and child.id.kind not in (JOB, SECRET) and differences(child)):
        return None
    try:
        answered = await cluster.client.apply(urns.inputs_of(child), FIELD_MANAGER, dry_run=True)
    except ApiError:
        return None
    if text_at(answered, "metadata", "resourceVersion") != text_at(child.live, "metadata", "resourceVersion"):
        return None
    fields = tuple(Field(spelled(each.path)) for each in differences(child, answered))
    return Drift(child.id, child.fingerprint, fields) if fields else None
