"""The controller of Neutrons, or of metadata agents."""

from collections.abc import Iterator

from components.plan.view import OwnerKey, cluster_of
from components.planner import blocked
from components.serving.verdict import put, unreachable
from kube.errors import KubeError
from kube.kinds import NEUTRON, Json, Kind
from kube.objects import is_terminating
from reconcile_loop.controllers import metrics
from reconcile_loop.controllers.deletion import Deletions
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.passes.health import ApiProber
from reconcile_loop.controllers.passes.reconcile import Reconciliation, ResourceState
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.events import Recorder
from reconcile_loop.runtime.queue import Key, Queue, Result
from reconcile_loop.runtime.store import WatchEvent
from stacks.engine.protocol import stack_name


class ResourceController:
    def __init__(self, manager: Manager, kind: Kind) -> None:
        self._manager, self._kind = manager, kind
        self._client = manager.clusters.management.client
        self._recorder = Recorder(self._client, f"{kind.name.lower()}-controller")
        self._deletions = Deletions(manager)
        self._states: dict[Key, ResourceState] = {}
        self.store = manager.resources(kind)
        self.queue = manager.queues[kind.name] = Queue(kind.name.lower(), self._reconcile)
        manager.listen(kind, self._changed)

    def resources(self) -> Iterator[Json]:
        return self.store.objects()

    def stacks(self) -> set[str]:
        return {self._stack_of(resource) for resource in self.resources()}

    def stop_probing(self) -> None:
        for state in self._states.values():
            state.prober.stop()

    def _stack_of(self, resource: Json) -> str:
        metadata = resource["metadata"]
        return stack_name(OwnerKey(self._kind.name, metadata["namespace"], metadata["name"]), metadata["uid"])

    def _changed(self, change: WatchEvent) -> None:
        if change.key in self.store.entries:
            self.queue.wake(change.key)
            if change.obj:
                self._deletions.notice(change.obj)
                # Its children may be listed before its pass starts.
                self._manager.readers.note(OwnerKey(self._kind.name, *change.key), cluster_of(change.obj))
        elif change.key in self._states:
            # It may have moved to another shard, which is about to run it.
            self.queue.interrupt(change.key)

    async def _reconcile(self, key: Key, cause: str) -> Result:
        await self.store.informer.answered.wait()  # so that all are known before their children are listed
        await self._manager.pace(cluster_of(self.store.get(key) or {}))
        resource = self.store.get(key)  # anew, so that no body is held while thousands wait
        stack = self._stack_of(resource) if resource else ""
        if key in self._states and self._states[key].stack != stack and (error := await self._forget(key)):
            return Result(error=f"removing the stack: {error}")
        if resource is None:
            self._manager.readers.forget(OwnerKey(self._kind.name, *key))
            return Result()
        if (state := self._states.get(key)) is None:
            prober = ApiProber(lambda: self.queue.wake(key, "probe"))
            state = self._states[key] = ResourceState(stack, resource["metadata"]["generation"], prober)
            self._manager.refresher.track(stack, state.drift, lambda: self.queue.wake(key, "refresh"))
        writer = ResourceWriter(resource, self.store, self._client, self._recorder, cause)
        if stopped := await self._check_cluster(writer):
            state.prober.stop()
            return stopped
        if is_terminating(resource):
            state.prober.stop()
            return await self._deletions.finalize(writer)
        return await Reconciliation(self._manager, writer, state).run()

    async def _check_cluster(self, writer: ResourceWriter) -> Result | None:
        """How the pass ends if the resource's registration now leads to another cluster."""
        manager, owner = self._manager, writer.owner
        if not (owner.cluster and (cluster := manager.clusters.get(owner.cluster))):
            return None
        manager.readers.note(owner.key, owner.cluster)
        reason = "TargetClusterChanged"
        try:
            objection = await manager.identities.objection(writer, cluster, manager.clock())
        except KubeError as error:
            # A plan says what cannot be read, and its writes are checked again. A deletion's are not.
            reason, objection = "DeletionFailed", str(error) if is_terminating(writer.resource) else ""
        if cluster is not manager.clusters.get(owner.cluster):
            return Result(0)
        if objection:
            planned = blocked(writer.resource, manager.clock(), reason, objection)
            await writer.report(put(planned, writer.resource, manager.clock(), unreachable(objection)))
        return Result(error=objection) if objection else None

    async def _forget(self, key: Key) -> str:
        owner = OwnerKey(self._kind.name, *key)
        self._manager.readers.forget(owner)
        self._states[key].prober.stop()
        self._manager.refresher.forget(self._states[key].stack)
        self._manager.deleted_jobs.discard(owner)
        metrics.forget_repairs(owner)
        if self._kind == NEUTRON:
            metrics.forget_jobs(owner)
        if not (error := await self._manager.engine.remove(self._states[key].stack)):
            del self._states[key]
        return error
