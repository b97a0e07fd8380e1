"""The planner's view of the watch caches, and the I/O that fills its gaps.

Watches of Secrets and ConfigMaps carry no data, so after a restart each Neutron costs about ten reads.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import TypeVar

from components.plan.child import ChildId
from components.plan.view import (
    MANAGEMENT,
    ApiAddress,
    Labels,
    NamespaceNotWatchedError,
    NotFetched,
    OwnerKey,
    Probe,
    ReadError,
    selectors,
)
from components.workloads.pod_states import JOB_NAME
from crds.names import named_secrets
from kube.errors import ApiError, KubeError, TransportError
from kube.kinds import BY_NAME, CHILD_KINDS, DEPLOYMENT, JOB, NEUTRON, SECRET, Json, Kind
from kube.objects import text_at
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.passes.health import ApiProber
from reconcile_loop.controllers.passes.listings import Listings
from reconcile_loop.runtime.cluster import NamespaceNotListedError, WatchedCluster
from reconcile_loop.runtime.queue import Key
from reconcile_loop.runtime.store import Store, key_of

T = TypeVar("T")

# Enough turns of the event loop for a request to be read and answered.
_TURNS_BETWEEN_PLANS = 5


class CachedView:
    """One pass's view. Everything that it reads wakes its owner from then on, and what failed once stays failed.

    An outage of the management cluster raises `KubeError` out of the planner: it says nothing about the resource.
    """

    def __init__(
        self, manager: Manager, owner: OwnerKey, home: str, prober: ApiProber, spec: Json | None, listings: Listings
    ) -> None:
        self._listings = listings
        self._listings.expire(manager.clock())
        self._manager, self._owner, self._home, self._prober, self._spec = manager, owner, home, prober, spec
        self._retried: set[Store] = set()
        self._failed: dict[tuple[Store, Key], KubeError] = {}
        self.deleted_jobs: set[str] = set()
        """The UIDs of those that the latest plan was shown."""
        self._probe: Probe | None = None
        self.watches_api = False
        """Whether the latest plan wanted an answer of the API."""
        self.entropy = secrets.token_bytes()
        manager.readers.forget(owner)
        manager.readers.note(owner, home)

    async def resolve(self, planning: Callable[[], T]) -> T:
        """Plan, fetching what is missing, until nothing is."""
        while True:
            try:
                async with self._manager.planning:
                    for _ in range(_TURNS_BETWEEN_PLANS):
                        await asyncio.sleep(0)
                    self.deleted_jobs.clear()
                    self.watches_api = False
                    return planning()
            except NotFetched as missing:
                need = missing.need
            # Out here, since the exception holds on to the whole unfinished plan.
            assert callable(need)
            await self._prefetch()
            await need()

    async def reread(self, children: Iterable[ChildId]) -> None:
        """Bring the cache up to the API server for these children."""
        self._listings.expire(self.now)
        if cluster := self._manager.clusters.get(self._home):
            namespace = self._owner.namespace
            reads = [(cluster.store(kind, namespace), Key(namespace, name)) for kind, name in children]
            await cluster.guard(_all(store.fetch(key) for store, key in reads))

    @property
    def now(self) -> float:
        return self._manager.clock()

    def unavailable(self, cluster: str) -> str | None:
        self._manager.readers.note(self._owner, cluster)
        target = self._manager.clusters.get(cluster) if cluster != MANAGEMENT else None
        if target and target.failure:
            return f"the operator cannot use target cluster {cluster} ({target.failure})"
        return self._manager.clusters.unavailable(cluster)

    def serves(self, cluster: str, kind: Kind, namespace: str) -> bool:
        return self._store(self._cluster(cluster), kind, namespace).informer.served

    def has_field(self, cluster: str, kind: Kind, path: tuple[str, ...]) -> bool:
        connected = self._cluster(cluster)
        if (kind, path) not in connected.fields:
            raise NotFetched(lambda: connected.look_up_field(kind, path))
        return connected.fields[kind, path]

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        connected, key = self._cluster(cluster), Key(namespace, name)
        self._manager.readers.note(self._owner, (cluster, kind, key))
        if kind == NEUTRON:  # of this shard, so that no other watch is started
            return self._manager.resources(kind).get(key)
        store = self._store(connected, kind, namespace)
        if store.informer.served and key in store.entries:
            return self._body(connected, store, key)
        return self._deleted(store).get(key)

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        connected = self._cluster(cluster)
        store = self._store(connected, kind, owner.namespace)
        live = [self._body(connected, store, key) for key in store.keys_of(owner)] if store.informer.served else []
        return [*live, *self._deleted(store).values()] if owner == self._owner else live

    def _deleted(self, store: Store) -> dict[Key, Json]:
        jobs = self._manager.deleted_jobs.of(self._owner).values() if store.kind == JOB else ()
        self.deleted_jobs.update(job["metadata"]["uid"] for job in jobs)
        return {key_of(job): job for job in jobs if key_of(job) not in store.entries}

    def listed(self, cluster: str, kind: Kind, namespace: str, labels: Labels) -> list[Json] | None:
        connected, query = self._cluster(cluster), (kind, namespace, *selectors(kind, labels))
        jobs = [
            self._store(connected, JOB, namespace).entries.get(Key(namespace, each))
            for each in labels.get(JOB_NAME, ())
        ]
        self._listings.follow(query, jobs)
        if query not in self._listings.answers:
            raise NotFetched(lambda: self._listings.fetch(connected, query, self.now))
        return self._listings.answers[query]

    def on_ovn(self, kind: Kind, namespace: str, names: Iterable[str]) -> list[Json]:
        """It starts no watch of OVNCentrals: one counts only if a Neutron reads it."""
        neutrons = self._manager.resources(NEUTRON)
        if not neutrons.informer.answered.is_set():
            raise NotFetched(neutrons.informer.answered.wait)
        keys = map(Key._make, self._manager.ovns.find(kind, namespace, names))
        found = (neutrons.get(key) if kind == NEUTRON else self.get(MANAGEMENT, kind, *key) for key in keys)
        return list(filter(None, found))

    def probe(self, api: ApiAddress) -> Probe:
        self._watch(api)
        if known := self._prober.current or self._probe:
            return known

        async def wait() -> None:
            self._probe = await self._prober.next_answer()

        raise NotFetched(wait)

    def last_answer(self, api: ApiAddress) -> Probe | None:
        self._watch(api)
        return self._prober.latest

    def _watch(self, api: ApiAddress) -> None:
        pods = text_at(self.get(api.cluster, DEPLOYMENT, api.namespace, api.service), "metadata", "resourceVersion")
        self._prober.watch(partial(self._manager.apis.ask, self._cluster(api.cluster), api), f"{pods} {api.proof}")
        self.watches_api = True

    def _cluster(self, name: str) -> WatchedCluster:
        why, cluster = self.unavailable(name), self._manager.clusters.get(name)
        if cluster is None:
            raise ReadError(why)
        if cluster.failure:
            raise _failure(cluster, TransportError(cluster.failure))
        return cluster

    def _store(self, cluster: WatchedCluster, kind: Kind, namespace: str) -> Store:
        try:
            store = cluster.store(kind, namespace)
        except NamespaceNotListedError as error:
            raise NamespaceNotWatchedError(str(error)) from None
        informer = store.informer
        if not informer.answered.is_set():
            raise NotFetched(lambda: _unless_lost(cluster, cluster.first_list(store)))
        if informer.error and informer.served:
            if store in self._retried:
                raise _failure(cluster, informer.error)
            self._retried.add(store)
            raise NotFetched(lambda: _unless_lost(cluster, informer.retry()))
        return store

    def _body(self, cluster: WatchedCluster, store: Store, key: Key) -> Json:
        if obj := store.get(key):
            return obj
        if error := self._failed.get((store, key)):
            raise _failure(cluster, error)
        raise NotFetched(lambda: self._fetch(cluster, store, key))

    async def _fetch(self, cluster: WatchedCluster, store: Store, key: Key) -> None:
        if (entry := store.entries.get(key)) and entry.body:
            return
        try:
            await cluster.guard(store.fetch(key))
        except KubeError as error:
            self._failed[store, key] = error

    async def _prefetch(self) -> None:
        """Start the watches and read what a plan will want, side by side rather than one for each plan."""
        cluster = self._manager.clusters.get(self._home)
        if cluster is None:
            return
        with contextlib.suppress(NamespaceNotListedError):
            stores = [cluster.store(kind, self._owner.namespace) for kind in CHILD_KINDS[BY_NAME[self._owner.kind]]]
            keys = [(store, key) for store in stores for key in store.keys_of(self._owner)]
            secrets = cluster.store(SECRET, self._owner.namespace)
            named = {Key(self._owner.namespace, name) for name in named_secrets(self._spec)}
            keys += [(secrets, key) for key in named if key in secrets.entries]
            missing = [
                (store, key) for store, key in keys if not store.entries[key].body and (store, key) not in self._failed
            ]
            await _all(self._fetch(cluster, store, key) for store, key in missing)


async def _all(work: Iterable[Awaitable[object]]) -> None:
    await asyncio.gather(*work)


async def _unless_lost(cluster: WatchedCluster, waiting: Awaitable[object]) -> None:
    """The next read reports the loss."""
    with contextlib.suppress(TransportError):
        await cluster.guard(waiting)


def _failure(cluster: WatchedCluster, error: KubeError) -> Exception:
    refused = isinstance(error, ApiError) and error.status < 500 and error.status != 429
    return ReadError(str(error)) if refused or cluster.name != MANAGEMENT else TransportError(str(error))
