"""Preparing for a resource's deletion, and the pass that makes it. Most local children go by garbage collection."""

from components.neutron.database.mariadb import drop_statements
from components.plan.child import Verdict
from components.plan.outcome import INPUT_WAIT, NEXT_PASS
from components.plan.ownership import Owner
from components.plan.result import Event, Plan
from components.planner import blocked
from crds.annotations import DELETION_MARKER
from kube.client import Client
from kube.errors import ApiError, KubeError
from kube.kinds import AGENT, API_VERSION, LEASE, NEUTRON, SECRET, SQL_KINDS, Json, kind_of
from kube.objects import annotation, is_terminating, seconds
from reconcile_loop.controllers import finalizers, metrics, sweep
from reconcile_loop.controllers.finalizers import OWN, REMOTE_CHILDREN
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.cluster import WatchedCluster
from reconcile_loop.runtime.queue import Result
from reconcile_loop.runtime.store import key_of
from stacks.retention import retain

_ABANDON_SECONDS = 300.0
_SQL_OBJECTS = "MariaDB Database, User, and Grant"


class Deletions:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._orphaning: set[str] = set()

    def notice(self, resource: Json) -> None:
        """For every version of a resource: `kubectl delete --cascade=orphan` shows on it for a moment only."""
        metadata = resource["metadata"]
        if is_terminating(resource) and "orphan" in metadata.get("finalizers", ()):
            self._orphaning.add(metadata["uid"])

    async def finalize(self, writer: ResourceWriter) -> Result:
        owner = writer.owner
        if not {OWN, REMOTE_CHILDREN} & set(writer.finalizers):
            self._orphaning.discard(owner.uid)
            return Result()
        self._manager.readers.note(owner.key, owner.cluster)
        cluster = self._manager.clusters.get(owner.cluster)
        if cluster is None:
            return await self._abandon_in_time(writer)
        self._manager.unresolved_since.pop(owner.cluster, None)
        try:
            return await cluster.guard(self._tear_down(writer, cluster.client))
        except KubeError as error:
            if not (isinstance(error, ApiError) and error.status == 409):
                await writer.report(blocked(writer.resource, self._manager.clock(), "DeletionFailed", str(error)))
            raise

    async def _tear_down(self, writer: ResourceWriter, client: Client) -> Result:
        owner = writer.owner
        management = self._manager.clusters.management.client
        marked = bool(annotation(writer.resource, DELETION_MARKER))
        orphaned = owner.uid in self._orphaning or (marked and await _was_orphaned(management, owner))
        if finalizers.orphans(writer.resource) or orphaned:
            for live in await _sql_objects(owner, client):
                await retain(client, live)
            await sweep.let_go(client, owner, writer.status)
            await finalizers.release(writer, OWN, REMOTE_CHILDREN)
            self._orphaning.discard(owner.uid)
            if marked:
                await management.delete(LEASE, owner.key.namespace, _marker_name(owner))
            return Result()
        if owner.key.kind == NEUTRON.name:
            if await _delete_sql_objects(owner, client):
                await writer.emit(
                    Event("Normal", "FinalizingDatabase", f"Cleaning up {_SQL_OBJECTS} before removing Neutron")
                )
                return Result(NEXT_PASS)
            if OWN in writer.finalizers:
                message = f"{_SQL_OBJECTS} marked for deletion; releasing finalizer"
                if statements := drop_statements(owner.key.name, writer.status):
                    message += f". The schema and its user stay, until you drop them. {statements}"
                await writer.emit(Event("Normal", "DatabaseFinalized", message))
                metrics.forget_jobs(owner.key)
        await finalizers.release(writer, OWN)
        if REMOTE_CHILDREN in writer.finalizers:
            if owner.key.kind == AGENT.name:
                await self._reap_mirrors(writer, client)
            await sweep.sweep(client, owner)
            await finalizers.release(writer, REMOTE_CHILDREN)
        return Result()

    async def _reap_mirrors(self, writer: ResourceWriter, client: Client) -> None:
        for mirror in await sweep.unused_mirrors(self._manager.clusters.management.client, client, writer.owner):
            await sweep.delete(client, SECRET, mirror)
            why = "no other NeutronMetadataAgent on this cluster names it"
            message = f"Deleted the metadata shared-secret mirror {mirror['metadata']['name']}: {why}"
            await writer.emit(Event("Normal", "MetadataSharedSecretMirrorReaped", message))

    async def _abandon_in_time(self, writer: ResourceWriter) -> Result:
        """The window also runs from this process's first miss: at a start, any cluster can look deregistered."""
        owner, now = writer.owner, self._manager.clock()
        missed = self._manager.unresolved_since.setdefault(owner.cluster, now) if self._manager.clusters.known else now
        if now - max(missed, seconds(writer.resource["metadata"]["deletionTimestamp"])) < _ABANDON_SECONDS:
            message = (
                f"target cluster {owner.cluster} does not resolve; waiting at least 5m0s before abandoning its children"
            )
            await writer.report(blocked(writer.resource, now, "TargetClusterUnavailable", message))
            return Result(INPUT_WAIT)
        left = {
            OWN: f"the finalizer without deleting the {_SQL_OBJECTS} on it",
            REMOTE_CHILDREN: "the remote-children finalizer without deleting the objects on it "
            f"labelled as owned by this {owner.key.kind}",
        }
        for name in filter(writer.finalizers.__contains__, left):
            message = f"Target cluster is no longer registered; releasing {left[name]}"
            await writer.emit(Event("Warning", "RemoteChildrenAbandoned", message))
        await finalizers.release(writer, *left)
        return Result()


async def _sql_objects(owner: Owner, client: Client) -> list[Json]:
    kinds = SQL_KINDS if owner.key.kind == NEUTRON.name else ()
    return [live for kind in kinds if (live := await client.get(kind, *owner.key[1:])) and owner.owns(live)]


async def _delete_sql_objects(owner: Owner, client: Client) -> bool:
    """Whether one was still live. None is deleted before all say `Skip`."""
    ours = [await retain(client, live) for live in await _sql_objects(owner, client)]
    ours = [live for live in ours if not is_terminating(live)]
    for live in ours:
        await sweep.delete(client, kind_of(live), live)
    return bool(ours)


async def protect_held_database(cluster: WatchedCluster, resource: Json, plan: Plan) -> None:
    """Do the finalizer's work early where a gate or `spec.suspend` keeps the step from it.

    In a foreground deletion the garbage collector does not wait for our finalizer.
    """
    held = [c.live for c in plan.children.values() if c.id.kind in SQL_KINDS and c.verdict is Verdict.HOLD]
    if resource["kind"] == NEUTRON.name and not (plan.children or plan.steps):  # as for an invalid spec
        held = [await cluster.client.get(kind, *key_of(resource)) for kind in SQL_KINDS]
    for live in held:
        if live and plan.owner.owns(live):
            await retain(cluster.client, live)


def _marker_name(owner: Owner) -> str:
    return f"neutron-deletion-marker-{owner.uid}"


async def create_marker(client: Client, owner: Owner) -> None:
    """Makes the empty Lease that tells, after the fact, whether a placed resource was deleted with `--cascade=orphan`.

    That request shows on the resource only until the garbage collector has dealt with its dependents, and a placed
    resource has no other. The collector then takes the Lease's owner reference off.
    """
    reference = {"apiVersion": API_VERSION, "kind": owner.key.kind, "name": owner.key.name, "uid": owner.uid}
    metadata = {"name": _marker_name(owner), "namespace": owner.key.namespace, "ownerReferences": [reference]}
    await client.apply({"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata})


async def _was_orphaned(client: Client, owner: Owner) -> bool:
    marker = await client.get(LEASE, owner.key.namespace, _marker_name(owner))
    return marker is not None and not marker["metadata"].get("ownerReferences")
