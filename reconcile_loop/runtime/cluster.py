"""One connected cluster: its client, its watch caches, and whether it answers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from kube import openapi
from kube.client import Client
from kube.credentials import Credentials
from kube.errors import ApiError, KubeError, TransportError
from kube.kinds import Json, Kind
from reconcile_loop.runtime import metrics
from reconcile_loop.runtime.store import Store, WatchEvent

log = logging.getLogger(__name__)

T = TypeVar("T")

_HEARTBEAT_SECONDS = 5.0
_MOST_AWAITING_LISTS = 25
_FIELD_SECONDS = 300.0
# Only these forms come with an ETag. Kubernetes 1.29 has the second alone.
_AGGREGATED = [f"application/json;g=apidiscovery.k8s.io;v={v};as=APIGroupDiscoveryList" for v in ("v2", "v2beta1")]
_DISCOVERY = {"Accept": ",".join([*_AGGREGATED, "application/json"])}


@dataclass(frozen=True)
class Hooks:
    """How the caches are indexed, and who hears of what happens on a cluster, by its name."""

    owner_of: Callable[[Json], Hashable | None]
    owned_kinds: Collection[Kind]
    """Kinds of which most objects are somebody else's, and not worth keeping."""
    is_reader: Callable[[str, Hashable | None], bool]
    """Whether this process works for that owner on that cluster."""
    on_change: Callable[[str, WatchEvent], None]
    on_state: Callable[[str], None]
    """Something changed that any read may depend on: the registration, reachability, or a watch's health."""


class NamespaceNotListedError(KubeError):
    """The cluster is watched in some namespaces only, and this is none of them."""


class WatchedCluster:
    """A kind is watched from its first read on. With `namespaces`, each of them has its own watches."""

    def __init__(self, name: str, credentials: Credentials, namespaces: Collection[str] | None, hooks: Hooks) -> None:
        self.name, self._namespaces, self._hooks = name, namespaces, hooks
        self.client = Client(credentials, on_call=metrics.count_call)
        self.failure: str | None = None
        """Why the cluster cannot be used right now."""
        self.fields: dict[tuple[Kind, tuple[str, ...]], bool] = {}
        """What `look_up_field` has found lately."""
        self._stores: dict[tuple[Kind, str | None, str], Store] = {}
        self._guards: set[asyncio.Timeout] = set()
        self._starting, self._awaiting_lists = asyncio.Lock(), asyncio.Semaphore(_MOST_AWAITING_LISTS)
        self._tasks = [asyncio.create_task(self._keep_running(self._heartbeat))]

    def store(self, kind: Kind, namespace: str | None, *, labels: str = "") -> Store:
        """The cache that covers this namespace. It is empty until its informer has answered."""
        if self._namespaces is None or not kind.namespaced:
            namespace = None
        elif namespace not in self._namespaces:
            raise NamespaceNotListedError(
                f"unable to get {kind.plural} in {namespace} because of unknown namespace for the cache"
            )
        if (kind, namespace, labels) not in self._stores:
            store = self._stores[kind, namespace, labels] = Store(
                self.client,
                kind,
                namespace,
                owner_of=self._hooks.owner_of,
                on_change=lambda change: self._hooks.on_change(self.name, change),
                on_state=lambda: self._hooks.on_state(self.name),
                keeps=lambda owner: kind not in self._hooks.owned_kinds or self._hooks.is_reader(self.name, owner),
                labels=labels,
            )
            self._tasks.append(asyncio.create_task(self._keep_running(store.informer.run)))
        return self._stores[kind, namespace, labels]

    async def first_list(self, store: Store) -> None:
        """Returns when it has ended, well or not."""
        async with self._awaiting_lists:
            await store.informer.answered.wait()

    async def look_up_field(self, kind: Kind, path: tuple[str, ...]) -> None:
        """The answer is forgotten after a while, since nothing tells of a CRD's new schema."""
        self.fields[kind, path] = await self.guard(openapi.has_field(self.client, kind, path))
        asyncio.get_running_loop().call_later(_FIELD_SECONDS, self.fields.pop, (kind, path), None)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """To start work here, one at a time, and not while earlier work queues for a first list or for a call."""
        async with self._starting:
            async with self._awaiting_lists:
                pass
            await self.client.wait_for_capacity()
            yield

    async def guard(self, work: Awaitable[T]) -> T:
        """Await the work, but cancel it with a `TransportError` as soon as the cluster is lost or deregistered."""
        if self.failure:
            asyncio.ensure_future(work).cancel()  # so it never starts
            raise TransportError(self.failure)
        try:
            async with asyncio.timeout(None) as limit:
                self._guards.add(limit)
                try:
                    return await work
                finally:
                    self._guards.discard(limit)
        except TimeoutError:
            raise TransportError(self.failure or "the connection to the cluster was interrupted") from None

    @property
    def crashed(self) -> bool:
        """Whether a task that should run for ever has ended."""
        return any(task.done() for task in self._tasks)

    async def close(self) -> None:
        self._fail("the cluster's registration changed")
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self.client.close()

    async def _keep_running(self, task: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Whatever a target answers, or its registration holds, is that target's failure and never the process's."""
        while True:
            try:
                await task()
            except Exception as error:
                if not self.name:
                    log.exception("a watch of the management cluster has failed unexpectedly")
                    raise
                server = self.client.credentials.server
                self._report(f"{server} cannot be used as an API server with this login ({type(error).__name__})")
            await asyncio.sleep(_HEARTBEAT_SECONDS)

    def _fail(self, cause: str) -> None:
        self.failure = cause
        for limit in self._guards:
            if not limit.expired():
                limit.reschedule(0)

    async def _heartbeat(self) -> None:
        """Discovery answers in a few bytes while nothing has changed, and tells of a new CRD when something has."""
        tag, missed, pokes = "", 0, 0
        while True:
            try:
                answer = await self.client.send("GET", "/apis", headers=_DISCOVERY | {"If-None-Match": tag}, timeout=5)
                if answer.status == 401 or answer.status >= 500:
                    raise ApiError(answer.status, "Unauthorized" if answer.status == 401 else f"HTTP {answer.status}")
            except KubeError as error:
                missed += 1
                if missed >= 2:
                    self._report(str(error))
            else:
                if missed or (answer.status != 304 and answer.headers.get("ETag", "") != tag):
                    pokes = 2  # discovery names a CRD a moment before its objects are served
                tag, missed = answer.headers.get("ETag", tag), 0
                self._report(None)
                for store in self._stores.values():
                    if pokes and store.informer.error:
                        store.informer.poke()
                pokes = max(0, pokes - 1)
            await asyncio.sleep(1 if missed == 1 or pokes else _HEARTBEAT_SECONDS)

    def _report(self, failure: str | None) -> None:
        if self.name:
            metrics.CLUSTER_REACHABLE.labels(self.name).set(failure is None)
        if failure == self.failure:
            return
        context = {"cluster": self.name or "management"}
        if failure:
            log.error("the cluster cannot be reached: %s", failure, extra=context)
            self._fail(failure)
        else:
            log.info("the cluster answers again", extra=context)
            self.failure = None
            for store in self._stores.values():  # it may have been restored, with versions that have gone back
                store.informer.relist()
        self._hooks.on_state(self.name)
