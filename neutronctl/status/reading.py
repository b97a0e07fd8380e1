"""Reading the resources of several contexts, and their pods on every target, side by side."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from components.plan.view import cluster_of, describe_cluster
from components.planner import PIPELINES
from kube import credentials
from kube.client import Client
from kube.errors import ApiError
from kube.impatient import ImpatientClient
from kube.kinds import AGENT, DAEMON_SET, DEPLOYMENT, NEUTRON, ROLLOUT_KINDS, Json, Kind
from neutron_base.errors import UserError
from neutronctl.common.clusters import read_registration
from neutronctl.common.options import CLUSTERS_NAMESPACE, PATIENCE_SECONDS
from neutronctl.status import additions, pods, revisions

T = TypeVar("T")

_LATER_WAIT_SECONDS = 0.5
_SERVING_WORKLOADS = {
    DEPLOYMENT: "app.kubernetes.io/name=neutron,app.kubernetes.io/component=api",
    DAEMON_SET: "app.kubernetes.io/name=neutronmetadataagent",
}


@dataclass
class Reading:
    """One resource, and what was read beside it."""

    resource: Json
    context: str = ""
    workload: Json | None = None
    """The API's Deployment, or the agent's DaemonSet."""
    unread: str = ""
    """Why its children could not be read."""
    turns: list[revisions.Turn] = field(default_factory=list)
    children: list[list[str]] = field(default_factory=list)
    """Paragraphs about them."""


@dataclass
class Region:
    """What one context has."""

    context: str
    where: str = ""
    readings: list[Reading] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class Query:
    kubeconfig: str | None = None
    namespace: str | None = None
    all_namespaces: bool = False
    name: str | None = None
    clusters_namespace: str = CLUSTERS_NAMESPACE
    contexts: Mapping[str, str] = field(default_factory=dict)
    target_context: str | None = None
    with_children: bool = False
    patience: float = PATIENCE_SECONDS


class Homes:
    """The clusters on which the resources of one management cluster have their children."""

    def __init__(self, management: Client, query: Query) -> None:
        self._management, self._query = management, query
        self._logins: dict[str, credentials.Credentials] = {}

    async def read(self, readings: Sequence[Reading]) -> None:
        """Fills them in. A cluster that cannot be read says so in each of its own."""
        by_cluster = defaultdict[str, list[Reading]](list)
        for each in readings:
            by_cluster[cluster_of(each.resource)].append(each)
        await asyncio.gather(*(self._read_cluster(*each) for each in by_cluster.items()))

    async def _read_cluster(self, cluster: str, readings: list[Reading]) -> None:
        try:
            if not cluster:
                await self._fill(self._management, readings, everywhere=self._query.all_namespaces)
                return
            async with ImpatientClient(await self._login(cluster), self._query.patience) as target:
                await self._fill(target, readings)
        except UserError as error:
            self._logins.pop(cluster, None)  # its token may have been rotated
            for each in readings:
                each.unread = f"Could not read the pods on {describe_cluster(cluster)} ({error})"

    async def _login(self, cluster: str) -> credentials.Credentials:
        """The user's own context comes first, since a registration may not read logs."""
        query = self._query
        if cluster not in self._logins:
            chosen = query.contexts.get(cluster) or query.target_context
            try:
                self._logins[cluster] = credentials.load(query.kubeconfig, chosen or cluster)
            except UserError:
                if chosen:
                    raise
                registered = await read_registration(self._management, query.clusters_namespace, cluster)
                self._logins[cluster] = registered.credentials
        return self._logins[cluster]

    async def _fill(self, home: Client, readings: list[Reading], *, everywhere: bool = False) -> None:
        lists = defaultdict[tuple[Kind, str | None], list[tuple[str, Reading]]](list)
        for each in readings:
            metadata = each.resource["metadata"]
            kind, name = PIPELINES[each.resource["kind"]].workloads(metadata["name"])[0]
            lists[kind, None if everywhere else metadata["namespace"]].append((name, each))

        async def fill(kind: Kind, namespace: str | None) -> None:
            try:
                found = await home.list(kind, namespace, labels=_SERVING_WORKLOADS[kind])
            except ApiError as error:
                if error.status != 403:
                    raise
                for _, each in lists[kind, namespace]:
                    each.unread = f"Could not count the pods ({error})"
                return
            named = {(live["metadata"]["namespace"], live["metadata"]["name"]): live for live in found}
            for name, each in lists[kind, namespace]:
                each.workload = named.get((each.resource["metadata"]["namespace"], name))

        await _all(*(fill(*key) for key in lists))
        for each in readings if self._query.with_children else ():
            troubled = await pods.describe(home, each.resource, each.workload)
            each.children = [await additions.describe(home, each.resource), *troubled]


async def _all(*work: Awaitable[T]) -> list[T]:
    """Unlike `gather`, it leaves nothing running when one fails."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


class _Context:
    def __init__(self, name: str | None, query: Query) -> None:
        self._name, self._query = name or "", query
        self._client: Client | None = None
        self._homes: Homes

    async def read(self) -> Region:
        query = self._query
        try:
            if self._client is None:
                self._client = ImpatientClient(credentials.load(query.kubeconfig, self._name or None), query.patience)
                self._homes = Homes(self._client, query)
            scope = None if query.all_namespaces else query.namespace or self._client.credentials.namespace
            readings = await self._resources(self._client, scope)
        except UserError as error:
            await self.close()  # the next read gives the server another chance
            return Region(self._name, error=str(error))
        return Region(self._name, f"namespace {scope}" if scope else "any namespace", readings)

    async def _resources(self, client: Client, scope: str | None) -> list[Reading]:
        async def listed(kind: Kind) -> list[Json]:
            named = f"metadata.name={self._query.name}" if self._query.name and kind not in ROLLOUT_KINDS else ""
            try:
                return await client.list(kind, scope, fields=named)
            except ApiError as error:
                if kind in ROLLOUT_KINDS and error.status in (403, 404):
                    return []
                if error.status != 404:
                    raise
                raise UserError("the cluster has no Neutron CRDs; for a standalone stack, see `pulumi stack`") from None

        neutrons, agents, *rollouts = await _all(*map(listed, (NEUTRON, AGENT, *ROLLOUT_KINDS)))
        turns = revisions.turns_by_uid(each for some in rollouts for each in some)
        resources = sorted((*neutrons, *agents), key=lambda resource: resource["metadata"]["namespace"])
        readings = [Reading(each, self._name, turns=turns.get(each["metadata"]["uid"], [])) for each in resources]
        await self._homes.read(readings)
        return readings

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        self._client = None


class Fleet:
    """The contexts, to use in an `async with` block. None among them is the current one."""

    def __init__(self, contexts: Sequence[str | None], query: Query) -> None:
        self._contexts = [_Context(name, query) for name in contexts]
        self._pending: dict[_Context, asyncio.Task[Region]] = {}
        self._latest: dict[_Context, Region] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._pending.values():
            task.cancel()
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        for context in self._contexts:
            await context.close()

    async def read(self) -> list[Region]:
        """The first call waits for all. In a later one, a slow context keeps its last answer and holds up no other."""
        for context in self._contexts:
            if context not in self._pending:
                self._pending[context] = asyncio.create_task(context.read())
        await asyncio.wait(self._pending.values(), timeout=_LATER_WAIT_SECONDS if self._latest else None)
        for context in [each for each, task in self._pending.items() if task.done()]:
            self._latest[context] = self._pending.pop(context).result()
        return [self._latest[context] for context in self._contexts]
