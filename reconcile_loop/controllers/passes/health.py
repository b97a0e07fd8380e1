"""Asking one resource's API again and again, beside its passes. Only an answer that differs causes a pass."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from components.plan.view import ApiAddress, Probe
from kube.errors import KubeError
from reconcile_loop.runtime.cluster import WatchedCluster
from stacks import api_health

log = logging.getLogger(__name__)

_INTERVAL = 30.0
_FIRST_RETRY = 0.5
# Longer than the heartbeat takes to find that it is the cluster that refuses.
_DOUBT_SECONDS = 7.0
_MOST_THROUGH_A_PROXY = 32


class ApiCaller:
    """What all resources share to reach their APIs."""

    def __init__(self) -> None:
        self._direct: api_health.DirectCalls | None = None
        self._turns = WeakKeyDictionary[WatchedCluster, asyncio.Semaphore]()

    async def ask(self, cluster: WatchedCluster, api: ApiAddress) -> Probe:
        if not cluster.name and cluster.client.credentials.in_cluster:
            self._direct = self._direct or api_health.DirectCalls()
            return await api_health.ask(self._direct.get, api)
        try:
            async with self._turns.setdefault(cluster, asyncio.Semaphore(_MOST_THROUGH_A_PROXY)):
                probe = await cluster.guard(api_health.ask(partial(api_health.through_proxy, cluster.client), api))
        except KubeError as error:
            probe = Probe.failed(error)
        # A failure to reach the API server says nothing about Neutron.
        return probe if probe.failure in (None, "timeout") else replace(probe, doubted=True)

    async def close(self) -> None:
        if self._direct:
            await self._direct.close()


class ApiProber:
    """A fault is doubted until it has shown twice and lasted a while. Until then a good answer of the same pods stands.

    `pods` is any text that changes when the API's pods do.
    """

    def __init__(self, changed: Callable[[], None] = lambda: None) -> None:
        self.latest: Probe | None = None
        self._changed = changed
        self._ask: Callable[[], Awaitable[Probe]]
        self._task: asyncio.Task[None] | None = None
        self._pods = self._answered_for = ""
        self._due = asyncio.Event()
        self._awaited: asyncio.Future[Probe] | None = None

    def watch(self, ask: Callable[[], Awaitable[Probe]], pods: str) -> None:
        """Starts to ask, or goes on. Other pods are asked at once."""
        if pods != self._pods:
            self._due.set()
        self._ask, self._pods = ask, pods
        self._task = self._task or asyncio.create_task(self._keep_asking())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self.latest = None

    @property
    def current(self) -> Probe | None:
        """The latest answer, if the pods have not changed since."""
        return self.latest if self._answered_for == self._pods else None

    async def next_answer(self) -> Probe:
        if self.current:
            return self.current
        self._awaited = asyncio.get_running_loop().create_future()
        return await self._awaited

    async def _keep_asking(self) -> None:
        clock = asyncio.get_running_loop().time
        faults, since, retry = 0, 0.0, _FIRST_RETRY
        while True:
            self._due.clear()
            pods, since = self._pods, since if faults else clock()
            probe = await self._answer()
            if probe.is_good:
                faults, retry, pause = 0, _FIRST_RETRY, _INTERVAL
            else:
                faults = 0 if probe.doubted else faults + 1
                probe = replace(probe, doubted=faults < 2 or clock() - since < _DOUBT_SECONDS)
                pause, retry = retry, min(2 * retry, api_health.TIMEOUT)
            if not (probe.doubted and self.latest and self.latest.is_good and pods == self._answered_for):
                self._publish(probe, pods)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._due.wait()

    async def _answer(self) -> Probe:
        try:
            return await self._ask()
        except Exception as error:
            log.exception("the probe of an API failed unexpectedly")
            return Probe(detail=type(error).__name__, failure="other", doubted=True)

    def _publish(self, probe: Probe, pods: str) -> None:
        differs, self.latest, self._answered_for = probe != self.latest, probe, pods
        if self._awaited and not self._awaited.done():
            self._awaited.set_result(probe)
        elif differs:
            self._changed()
