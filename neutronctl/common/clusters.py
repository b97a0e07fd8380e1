"""Reaching target clusters from a laptop: through their registrations, or through the user's own contexts."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Self

from components.plan.view import MANAGEMENT, NamespaceNotWatchedError, OwnerKey, ReadError, cluster_of
from kube import credentials
from kube.blocking import BlockingClient, background_loop, run
from kube.client import Client
from kube.errors import KubeError
from kube.identity import identify
from kube.impatient import ImpatientClient
from kube.kinds import IDENTITY_ANNOTATION, OVN_CENTRAL, SECRET, Json, Kind
from kube.objects import annotation, is_terminating, label, text_at
from neutron_base.errors import UserError
from reconcile_loop.runtime import registration
from stacks.live_view import LiveView


class RegisteredClusters(LiveView):
    """A live view of the management cluster and its targets, to use in a `with` block.

    `contexts` names, for a target cluster, a context of `kubeconfig` to use in place of its registration. With
    `patience`, a target that is silent for so many seconds is given up, and each read of it fails from then on.
    """

    def __init__(
        self,
        management: BlockingClient,
        clusters_namespace: str,
        contexts: Mapping[str, str] | None = None,
        kubeconfig: str | None = None,
        patience: float | None = None,
    ) -> None:
        super().__init__(self._reach)
        self.namespace = management.credentials.namespace
        self.management, self._clusters_namespace = management, clusters_namespace
        self._logins = {name: credentials.load(kubeconfig, context) for name, context in (contexts or {}).items()}
        self._namespaces: dict[str, frozenset[str] | None] = {}
        self._changed: dict[str, str] = {}
        self._patience, self._asked = patience, {MANAGEMENT}
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def ask_ahead(self, resources: Iterable[Json]) -> None:
        """Calls their targets side by side and waits for none, so that several silent ones cost one wait."""
        for cluster in {each for resource in resources for each in self._clusters_of(resource)} - self._asked:
            self._asked.add(cluster)
            if not self.unavailable(cluster):
                call = self.client(cluster).asynchronous.send("GET", "/version")
                asyncio.run_coroutine_threadsafe(call, background_loop())

    def _clusters_of(self, resource: Json) -> Iterator[str]:
        """OVN's client certificate is read on the cluster of the OVNCentral."""
        yield cluster_of(resource)
        namespace, name = (text_at(resource, "spec", "ovn", "centralRef", each) for each in ("namespace", "name"))
        with suppress(KubeError):  # the plan reports it
            if name and (
                central := self.get(MANAGEMENT, OVN_CENTRAL, namespace or resource["metadata"]["namespace"], name)
            ):
                yield cluster_of(central)

    def is_down(self, cluster: str) -> bool:
        """Whether it has been given up."""
        client = None if self.unavailable(cluster) else self.client(cluster).asynchronous
        return isinstance(client, ImpatientClient) and bool(client.down)

    def verify(self, resources: Iterable[Json]) -> None:
        """A cluster that is no longer the one with a resource's children is unavailable from here on."""
        for resource in (each for each in resources if annotation(each, IDENTITY_ANNOTATION) and cluster_of(each)):
            with suppress(UserError, ReadError):  # the plan reports it
                client = self.client(cluster_of(resource)).asynchronous
                if objection := run(identify(client, resource["metadata"]["namespace"])).objection(resource):
                    self._changed[cluster_of(resource)] = objection

    def unavailable(self, cluster: str) -> str | None:
        return self._changed.get(cluster) or super().unavailable(cluster)

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        self._check(cluster, kind, namespace)
        return super().get(cluster, kind, namespace, name)

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        self._check(cluster, kind, owner.namespace)
        return super().related(cluster, kind, owner)

    def watches(self, cluster: str, kind: Kind, namespace: str) -> bool:
        """The operator keeps to the namespaces that a registration lists, whatever its token allows."""
        listed = None if self.unavailable(cluster) else self._namespaces.get(cluster)
        return not kind.namespaced or listed is None or namespace in listed

    def _check(self, cluster: str, kind: Kind, namespace: str) -> None:
        if not self.watches(cluster, kind, namespace):
            raise NamespaceNotWatchedError(f"the registration of {cluster} does not list the namespace {namespace}")

    def _reach(self, cluster: str) -> BlockingClient:
        if cluster == MANAGEMENT:
            return self.management
        login = self._logins.get(cluster) or self._registered(cluster)
        return self._opened.enter_context(BlockingClient(login, patience=self._patience))

    def _registered(self, cluster: str) -> credentials.Credentials:
        found = read_registration(self.management.asynchronous, self._clusters_namespace, cluster)
        login, self._namespaces[cluster] = run(found)
        return login


async def read_registration(management: Client, namespace: str, cluster: str) -> registration.Registration:
    where, advice = f"{namespace}/{cluster}", f"or pass --cluster-context {cluster}=CONTEXT"
    try:
        secret = await management.get(SECRET, namespace, cluster)
    except KubeError as error:
        raise UserError(f"cannot read the registration {where}: {error}; get that right, {advice}") from None
    if secret is None or label(secret, registration.LABEL) != "true" or is_terminating(secret):
        raise UserError(f"cluster not found: no Secret {where} registers it; see --clusters-namespace, {advice}")
    try:
        return registration.parse(secret)
    except UserError as error:
        raise UserError(f"the registration {where} is refused: {error}") from None
