"""Keeps a placed resource on the cluster that has its children, wherever that cluster's registration points later."""

from weakref import WeakKeyDictionary

from kube.errors import ApiError, KubeError
from kube.identity import ClusterIdentity, identify
from kube.kinds import IDENTITY_ANNOTATION
from kube.objects import annotation
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.cluster import WatchedCluster

_TRUSTED_SECONDS = 600.0


class ClusterIdentities:
    """What a connection has answered is reused for a while. A changed registration makes a new connection."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[WatchedCluster, dict[str, tuple[ClusterIdentity, float]]] = WeakKeyDictionary()

    async def objection(self, writer: ResourceWriter, cluster: WatchedCluster, now: float) -> str:
        if not annotation(writer.resource, IDENTITY_ANNOTATION):
            return ""
        known, since = self._known.get(cluster, {}).get(writer.owner.key.namespace, (None, 0.0))
        if not known or now - since > _TRUSTED_SECONDS or known.objection(writer.resource):
            known = await self._identify(writer, cluster, now)
        return known.objection(writer.resource)

    async def claim(self, writer: ResourceWriter, cluster: WatchedCluster, now: float) -> str:
        """Records the cluster before a child is written, or returns why none may be."""
        recorded = annotation(writer.resource, IDENTITY_ANNOTATION)
        known, _ = self._known.get(cluster, {}).get(writer.owner.key.namespace, (None, 0.0))
        try:
            known = known if recorded and known else await self._identify(writer, cluster, now)
        except KubeError as error:
            return f"cannot tell which cluster {cluster.name} is: {error}"
        if not (objection := known.objection(writer.resource)) and known.record != recorded:
            try:
                await writer.update_metadata(annotations={IDENTITY_ANNOTATION: known.record})
            except ApiError as error:
                if error.status in (404, 409):
                    raise
                return "" if recorded else f"recording the cluster's identity: {error}"
        return objection

    async def _identify(self, writer: ResourceWriter, cluster: WatchedCluster, now: float) -> ClusterIdentity:
        namespace = writer.owner.key.namespace
        found = await cluster.guard(identify(cluster.client, namespace))
        self._known.setdefault(cluster, {})[namespace] = (found, now)
        return found
