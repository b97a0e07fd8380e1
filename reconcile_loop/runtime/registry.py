"""The management cluster, and the target clusters that Secrets on it register."""

import asyncio
import contextlib
import logging

from kube.credentials import Credentials
from kube.informer import Informer
from kube.kinds import SECRET, Json
from neutron_base.errors import UserError
from reconcile_loop.runtime import metrics, registration
from reconcile_loop.runtime.cluster import Hooks, WatchedCluster

log = logging.getLogger(__name__)

_RETRY_SECONDS = 30.0


class ClusterRegistry:
    """Clusters by name; the management cluster's is empty. A refused registration never leaves an earlier one."""

    def __init__(self, credentials: Credentials, namespace: str, clusters_namespace: str, hooks: Hooks) -> None:
        self._hooks, self._clusters_namespace = hooks, clusters_namespace
        self.management = WatchedCluster("", credentials, {namespace} if namespace else None, hooks)
        self._clusters = {"": self.management}
        self._registered: dict[str, tuple[str | None, str | None]] = {}
        self._retries: dict[str, asyncio.TimerHandle] = {}
        self.known = not clusters_namespace
        """Whether the registrations have been listed. Until then a name that does not resolve may be registered."""
        self._closing: set[asyncio.Task[None]] = set()
        self._watch: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Returns once the registrations are known, so that no placed resource is reported as lost at a start."""
        if not self._clusters_namespace:
            return
        informer = Informer(
            self.management.client,
            SECRET,
            self._clusters_namespace,
            on_change=self._register,
            on_delete=lambda secret: self._deregister(secret["metadata"]["name"]),
            on_listed=self._listed,
            labels=registration.SELECTOR,
        )
        self._watch = asyncio.create_task(informer.run())
        await informer.answered.wait()
        if informer.error:
            log.error("cannot list the registrations of target clusters: %s", informer.error)

    def get(self, name: str) -> WatchedCluster | None:
        return self._clusters.get(name)

    def unavailable(self, name: str) -> str | None:
        if name in self._clusters:
            return None
        return (
            "cluster not found" if self._clusters_namespace else "target clusters are turned off (--clusters-namespace)"
        )

    @property
    def crashed(self) -> bool:
        return bool(self._watch and self._watch.done()) or any(cluster.crashed for cluster in self._clusters.values())

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        for retry in self._retries.values():
            retry.cancel()
        await asyncio.gather(*(cluster.close() for cluster in self._clusters.values()), *self._closing)

    def _register(self, secret: Json) -> None:
        name, data = secret["metadata"]["name"], secret.get("data") or {}
        if secret["metadata"].get("deletionTimestamp"):
            return self._deregister(name)
        content = (data.get("kubeconfig"), data.get("namespaces"))
        if self._registered.get(name) == content:
            return None
        self._deregister(name)
        self._registered[name] = content
        return self._connect(secret, logging.ERROR)

    def _connect(self, secret: Json, level: int) -> None:
        """A refusal is tried again: loading certificates takes temporary files, so a full disk can be its cause."""
        name = secret["metadata"]["name"]
        try:
            credentials, namespaces = registration.parse(secret)
        except UserError as error:
            later = asyncio.get_running_loop().call_later
            self._retries[name] = later(_RETRY_SECONDS, self._connect, secret, logging.DEBUG)
            return log.log(level, "the registration is refused: %s", error, extra={"cluster": name})
        self._clusters[name] = WatchedCluster(name, credentials, namespaces, self._hooks)
        log.info("the cluster is registered", extra={"cluster": name})
        return self._hooks.on_state(name)

    def _deregister(self, name: str) -> None:
        self._registered.pop(name, None)
        if retry := self._retries.pop(name, None):
            retry.cancel()
        if cluster := self._clusters.pop(name, None):
            closing = asyncio.create_task(cluster.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
            with contextlib.suppress(KeyError):
                metrics.CLUSTER_REACHABLE.remove(name)
            log.info("the cluster is no longer registered", extra={"cluster": name})
            self._hooks.on_state(name)

    def _listed(self, present: set[tuple[str, str]], version: str) -> None:
        self.known = True
        for name in self._registered.keys() - {name for _, name in present}:
            self._deregister(name)
