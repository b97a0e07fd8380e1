"""The planner's view of real clusters, for a command that runs once. It only gets and lists."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from components.plan.ownership import related_to
from components.plan.view import MANAGEMENT, ApiAddress, Labels, OwnerKey, Probe, ReadError, selectors
from crds.rules.release_order import OvnIndex
from kube import openapi
from kube.blocking import BlockingClient, run
from kube.errors import ApiError
from kube.kinds import BY_NAME, CHILD_KINDS, SECRET, Json, Kind
from neutron_base.errors import UserError
from stacks import api_health

Connect = Callable[[str], BlockingClient | None]


class LiveView:
    """Each object is read once, so all plans see the same objects. A failed read raises `KubeError` out of the planner:
    it says something about the caller's access, and nothing about the resource.

    `clusters` gives the client of a cluster by name (`MANAGEMENT` too). If it gives None or raises `UserError`, the
    cluster is unavailable. The caller closes the clients.
    """

    def __init__(self, clusters: Mapping[str, BlockingClient] | Connect, now: float | None = None) -> None:
        self.now = time.time() if now is None else now
        self.entropy = secrets.token_bytes()
        self._connect: Connect = clusters.get if isinstance(clusters, Mapping) else clusters
        self._clients: dict[str, BlockingClient | str] = {}
        self._served: dict[tuple[str, Kind], bool] = {}
        self._fields: dict[tuple[str, Kind, tuple[str, ...]], bool] = {}
        self._objects: dict[tuple[str, Kind, str, str], Json | None] = {}
        self._selections: dict[tuple[str, Kind, str, str, str], list[Json] | None] = {}
        self._lists: dict[tuple[str, Kind, str], dict[str, Json]] = {}
        self._ovns = OvnIndex()
        self._answers: dict[ApiAddress, Probe] = {}

    def client(self, cluster: str) -> BlockingClient:
        if isinstance(found := self._resolve(cluster), str):
            raise ReadError(found)
        return found

    def unavailable(self, cluster: str) -> str | None:
        return found if isinstance(found := self._resolve(cluster), str) else None

    def serves(self, cluster: str, kind: Kind, namespace: str) -> bool:
        if (cluster, kind) not in self._served:
            self._served[cluster, kind] = self.client(cluster).serves(kind)
        return self._served[cluster, kind]

    def has_field(self, cluster: str, kind: Kind, path: tuple[str, ...]) -> bool:
        if (key := (cluster, kind, path)) not in self._fields:
            self._fields[key] = run(openapi.has_field(self.client(cluster).asynchronous, kind, path))
        return self._fields[key]

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        key = (cluster, kind, namespace, name)
        listed = self._lists.get(key[:3])
        if key not in self._objects:
            whole = listed is not None and kind != SECRET
            self._objects[key] = (listed or {}).get(name) if whole else self._read(*key)
        return self._objects[key]

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        if (cluster, kind, owner.namespace) not in self._lists:
            kinds = {kind, *CHILD_KINDS[BY_NAME[owner.kind]]}
            missing = [each for each in kinds if (cluster, each, owner.namespace) not in self._lists]
            lists = run(_list_all(self.client(cluster), missing, owner.namespace))
            self._lists |= {(cluster, each, owner.namespace): found for each, found in zip(missing, lists, strict=True)}
        names = [name for name, obj in self._lists[cluster, kind, owner.namespace].items() if related_to(obj) == owner]
        return [obj for name in names if (obj := self.get(cluster, kind, owner.namespace, name))]

    def all(self, cluster: str, kind: Kind, namespace: str | None) -> list[Json]:
        """Every object of a kind, in one namespace or in all. `get` gives the same version of each from then on."""
        found = self.client(cluster).list(kind, namespace)
        keys = [(cluster, kind, obj["metadata"].get("namespace", ""), obj["metadata"]["name"]) for obj in found]
        return [self._objects.setdefault(key, obj) or obj for key, obj in zip(keys, found, strict=True)]

    def listed(self, cluster: str, kind: Kind, namespace: str, labels: Labels) -> list[Json] | None:
        key = (cluster, kind, namespace, *selectors(kind, labels))
        if key not in self._selections:
            try:
                self._selections[key] = self.client(cluster).list(kind, namespace or None, labels=key[3], fields=key[4])
            except ApiError as error:
                if error.status not in (403, 404):
                    raise
                self._selections[key] = None
        return self._selections[key]

    def on_ovn(self, kind: Kind, namespace: str, names: Iterable[str]) -> list[Json]:
        """Among those that the caller may list. `get` asks for none of them again."""
        if (MANAGEMENT, kind, namespace, *selectors(kind, {})) not in self._selections:
            for obj in self.listed(MANAGEMENT, kind, namespace, {}) or ():
                key = (kind, obj["metadata"]["namespace"], obj["metadata"]["name"])
                self._ovns.put(*key, self._objects.setdefault((MANAGEMENT, *key), obj))
        return list(filter(None, (self.get(MANAGEMENT, kind, *key) for key in self._ovns.find(kind, namespace, names))))

    def probe(self, api: ApiAddress) -> Probe:
        get = partial(api_health.through_proxy, self.client(api.cluster).asynchronous)
        self._answers[api] = run(api_health.ask(get, api))
        return self._answers[api]

    def last_answer(self, api: ApiAddress) -> Probe | None:
        return self._answers.get(api)

    def _resolve(self, cluster: str) -> BlockingClient | str:
        if cluster not in self._clients:
            try:
                self._clients[cluster] = self._connect(cluster) or "cluster not found"
            except UserError as error:
                self._clients[cluster] = str(error)
        return self._clients[cluster]

    def _read(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        try:
            return self.client(cluster).get(kind, namespace, name)
        except ApiError:
            # Authorization comes first, so a kind that does not exist may be forbidden too.
            if self.serves(cluster, kind, namespace):
                raise
            return None


async def _list_all(client: BlockingClient, kinds: list[Kind], namespace: str) -> list[dict[str, Json]]:
    """Of Secrets only the metadata: the values of those that concern nobody here are never fetched."""

    async def one(kind: Kind) -> dict[str, Json]:
        try:
            found = await client.asynchronous.list(kind, namespace, metadata=kind == SECRET)
        except ApiError as error:
            if error.status != 404 and await client.asynchronous.serves(kind):
                raise
            return {}
        return {obj["metadata"]["name"]: obj for obj in found}

    return await asyncio.gather(*map(one, kinds))
