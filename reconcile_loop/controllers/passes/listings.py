"""Lists that a plan asks for now and then, such as the pods of a Job. A watch of all pods would cost far more."""

from kube.errors import ApiError
from kube.kinds import EVENT, POD, Json, Kind
from reconcile_loop.runtime.cluster import WatchedCluster
from reconcile_loop.runtime.store import CacheEntry

_MANY = 50
_REUSE_MANY_SECONDS = 30.0
_REUSE_EVENTS_SECONDS = 3.0
_REUSE_REFUSAL_SECONDS = 300.0

Query = tuple[Kind, str, str, str]
"""Kind, namespace, label selector and field selector."""


class Listings:
    """One resource's. An answer is None if the operator may not list the kind."""

    def __init__(self) -> None:
        self.answers: dict[Query, list[Json] | None] = {}
        self._until: dict[Query, float] = {}
        self._jobs: dict[Query, list[CacheEntry | None]] = {}

    def expire(self, now: float) -> None:
        """Forget all but refusals, events and long lists: each pod of a DaemonSet that turns ready causes a pass."""
        self._until = {query: until for query, until in self._until.items() if now < until}
        self.answers = {query: self.answers[query] for query in self._until}
        self._jobs.clear()

    def follow(self, query: Query, jobs: list[CacheEntry | None]) -> None:
        """A Job may end while a plan waits for something else. Its pods as listed before would not say how."""
        if self._jobs.get(query, jobs) != jobs and query not in self._until:
            self.answers.pop(query, None)
        self._jobs[query] = jobs

    async def fetch(self, cluster: WatchedCluster, query: Query, now: float) -> None:
        kind, namespace, labels, fields = query
        listing = cluster.client.list(kind, namespace, labels=labels, fields=fields)
        try:
            self.answers[query] = found = await cluster.guard(listing)
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            self.answers[query], self._until[query] = None, now + _REUSE_REFUSAL_SECONDS
        else:
            self._until |= {query: now + _REUSE_MANY_SECONDS} if len(found) > _MANY and kind == POD else {}
            self._until |= {query: now + _REUSE_EVENTS_SECONDS} if kind == EVENT else {}
