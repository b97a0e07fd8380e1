"""What the controllers share: the clusters, the engine, and who is woken by which change."""

import asyncio
import time
from collections.abc import Callable, Hashable

from components.plan.ownership import related_to
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT, OwnerKey
from crds.rules.release_order import OvnIndex
from kube.credentials import Credentials, pod_namespace
from kube.kinds import CHILD_KINDS, JOB, NEUTRON, OVN_CENTRAL, Kind
from reconcile_loop.controllers.identities import ClusterIdentities
from reconcile_loop.controllers.options import Options
from reconcile_loop.controllers.passes.deleted_jobs import DeletedJobs
from reconcile_loop.controllers.passes.health import ApiCaller
from reconcile_loop.controllers.passes.refresh import Refresher
from reconcile_loop.runtime.cluster import Hooks
from reconcile_loop.runtime.queue import Key, Queue
from reconcile_loop.runtime.readers import Readers
from reconcile_loop.runtime.registry import ClusterRegistry
from reconcile_loop.runtime.store import Store, WatchEvent
from stacks.engine.pool import Engine


class Manager:
    """A reader depends on `cluster` by its name, and on an object by `(cluster, kind, key)`."""

    def __init__(
        self, options: Options, credentials: Credentials, engine: Engine, clock: Callable[[], float] = time.time
    ) -> None:
        self.options, self.engine, self.clock = options, engine, clock
        self.settings = Settings(
            default_pull_policy=options.default_image_pull_policy,
            operator_namespace=pod_namespace(),
            namespace_scoped=bool(options.namespace),
            admitted=options.enable_webhooks,
        )
        self.readers = Readers[OwnerKey]()
        self.planning = asyncio.Lock()
        """Plans take turns, so that a wave of them holds up no webhook, probe or Lease."""
        self.queues: dict[str, Queue] = {}
        """By the name of the kind."""
        self.unresolved_since: dict[str, float] = {}
        """When a deletion first missed each cluster."""
        self.refresher = Refresher(engine, options.refresh_interval, clock)
        self.identities = ClusterIdentities()
        self.apis = ApiCaller()
        self.deleted_jobs = DeletedJobs()
        self.ovns = OvnIndex()
        self._listeners: dict[Kind, list[Callable[[WatchEvent], None]]] = {}
        for kind in (NEUTRON, OVN_CENTRAL):
            self.listen(kind, lambda change: self.ovns.put(change.kind, *change.key, change.obj))
        owned_kinds = {kind for kinds in CHILD_KINDS.values() for kind in kinds}
        hooks = Hooks(related_to, owned_kinds, self._is_reader, self._changed, self._state_changed)
        self.clusters = ClusterRegistry(credentials, options.namespace, options.clusters_namespace, hooks)

    def resources(self, kind: Kind, *, every_shard: bool = False) -> Store:
        """The cache of one of our own kinds."""
        labels = "" if every_shard else self.options.shard_selector
        return self.clusters.management.store(kind, self.options.namespace, labels=labels)

    async def pace(self, cluster: str = MANAGEMENT) -> None:
        """For the start of a pass. Those under way go first, so that thousands never hold their plans at once.

        There is no limit to their number, which passes that wait for a worker would use up. Each cluster has its own
        line, so one that hangs holds up no other.
        """
        async with (self.clusters.get(cluster) or self.clusters.management).turn():
            await self.clusters.management.client.wait_for_capacity()
            async with self.planning:
                await asyncio.sleep(0)

    def listen(self, kind: Kind, listener: Callable[[WatchEvent], None]) -> None:
        """Hear of changes to a kind, from any of its caches."""
        self._listeners.setdefault(kind, []).append(listener)

    def _is_reader(self, cluster: str, owner: Hashable | None) -> bool:
        return owner in self.readers.of(cluster)

    def _changed(self, cluster: str, change: WatchEvent) -> None:
        for listener in self._listeners.get(change.kind, ()):
            listener(change)
        if change.initial:
            return
        owners = [owner for owner in change.owners if isinstance(owner, OwnerKey) and self._is_reader(cluster, owner)]
        if change.kind == JOB and change.last:
            for owner in owners:
                self.deleted_jobs.add(owner, change.last, self.clock())
        for reader in (*owners, *self.readers.of((cluster, change.kind, change.key))):
            self._wake(reader)

    def _state_changed(self, cluster: str) -> None:
        for reader in self.readers.of(cluster):
            self._wake(reader)

    def _wake(self, reader: OwnerKey) -> None:
        self.queues[reader.kind].wake(Key(reader.namespace, reader.name))
