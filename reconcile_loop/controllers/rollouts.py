"""The controller of rollouts: gather the inputs of `decide`, store its status, and make its patches."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from components.plan.view import ObjectRef
from components.rollouts import claims, rollout_status
from components.rollouts.context import Decision, Patch, RefusedWrite
from components.rollouts.machine import decide
from kube.errors import ApiError, KubeError
from kube.kinds import AGENT, BY_NAME, CLUSTER_ROLLOUT, NAMESPACE, NEUTRON, ROLLOUT, ROLLOUT_KINDS, Json, Kind, kind_of
from kube.objects import entries, is_terminating, text_at
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.runtime.cluster import WatchedCluster
from reconcile_loop.runtime.events import Recorder
from reconcile_loop.runtime.queue import Key, Queue, Result
from reconcile_loop.runtime.store import WatchEvent, key_of

log = logging.getLogger(__name__)

# No watch reports that a webhook or a policy would now admit a patch.
_TRIAL_SECONDS = 30.0
_FINAL_REFUSALS = (400, 403, 422)

Refusals = dict[tuple[str, str], RefusedWrite]


class RolloutController:
    """It runs the rollouts of its shard, on targets of every shard. Those are cached only once a rollout needs them.

    A ClusterNeutronRollout's key has no namespace. An operator that is kept to one namespace runs none.
    """

    def __init__(self, manager: Manager) -> None:
        self._manager, self._client = manager, manager.clusters.management.client
        self._recorder = Recorder(self._client, "neutronrollout-controller")
        self._started = manager.clock()
        self._unfinished: set[Key] = set()
        self._kinds = [kind for kind in ROLLOUT_KINDS if kind.namespaced or not manager.options.namespace]
        self._stores = {kind: manager.resources(kind) for kind in self._kinds}
        for kind in self._kinds:
            manager.queues[kind.name] = Queue(kind.name.lower(), self._reconcile)
        self.store, self.queue = self._stores[ROLLOUT], manager.queues[ROLLOUT.name]
        for kind in (*self._kinds, NEUTRON, AGENT, NAMESPACE):
            manager.listen(kind, self._changed)

    def resources(self) -> Iterator[Json]:
        return (obj for store in self._stores.values() for obj in store.objects())

    def _changed(self, change: WatchEvent) -> None:
        own = change.kind in self._stores and change.key in self._stores[change.kind].entries
        namespace = change.key.namespace
        concerned = [key for key in self._unfinished if not (key.namespace and namespace) or key.namespace == namespace]
        for key in (*concerned, change.key) if own else concerned:
            self._manager.queues[_kind_at(key).name].wake(key)

    async def _reconcile(self, key: Key, cause: str) -> Result:
        rollout = self._stores[_kind_at(key)].get(key)
        if rollout is None or is_terminating(rollout) or not rollout_status.may_go_on(rollout):
            self._unfinished.discard(key)
            if rollout and not rollout_status.may_go_on(rollout):
                await self._report(rollout, decide(rollout, (), (), self._manager.clock()))
            return Result()
        self._unfinished.add(key)
        others = await self._others(key.namespace, live=claims.must_know_rivals(rollout))
        reads: dict[ObjectRef, Json | str | None] = {}

        async def decision_for(rollout: Json, refusals: Refusals) -> Decision:
            kinds = [NEUTRON, AGENT, *([NAMESPACE] if rollout["spec"].get("namespaceSelector") else [])]
            while True:
                targets = [target for kind in kinds for target in await self._cached(kind, key.namespace)]
                given = (rollout, targets, others, self._manager.clock(), refusals, self._started, reads)
                # Over many targets it takes seconds, in which the Lease still has to be renewed.
                decision = await asyncio.to_thread(decide, *given)
                if not decision.unread:
                    return decision
                unread = list(decision.unread)
                reads.update(zip(unread, await asyncio.gather(*map(self._read, unread)), strict=True))

        decision = await decision_for(rollout, {})
        if refusals := await self._try(key.namespace, decision.dry_runs):
            await self._report(rollout, await decision_for(rollout, refusals))
            return Result(_TRIAL_SECONDS)
        if failures := await self._create(decision.jobs):
            reads |= failures
            decision = await decision_for(rollout, {})
        rollout = await self._report(rollout, decision)
        if decision.patches and not await self._is_current(rollout):
            return Result(1)
        for patch in decision.patches:
            if refusal := await self._patch(key, patch):
                decision = await decision_for(rollout, {(patch.kind, patch.name): refusal})
                await self._report(rollout, decision)
                return Result(decision.after, f"patching {patch.kind}/{patch.name}: {refusal.message}")
        return Result(decision.after)

    async def _others(self, namespace: str, *, live: bool) -> list[Json]:
        """A cluster may lack the cluster-scoped kind, or keep it from this operator. Then none of it is a rival."""
        found: list[Json] = []
        for kind in ROLLOUT_KINDS if live else self._kinds:
            scope = namespace if kind.namespaced else ""
            try:
                found += await (self._client.list(kind, scope) if live else self._cached(kind, scope))
            except ApiError as error:
                if kind.namespaced or error.status not in (403, 404):
                    raise
        return found

    async def _cached(self, kind: Kind, namespace: str) -> list[Json]:
        """Raises rather than answer from a cache whose watch has failed."""
        store = self._manager.resources(kind, every_shard=True)
        await store.informer.answered.wait()
        if (error := store.informer.error) and store.informer.served:
            message = f"cannot list {kind.plural}: {error}"
            raise ApiError(error.status, message) if isinstance(error, ApiError) else KubeError(message)
        return [obj for key in store.entries if namespace in ("", key.namespace) and (obj := store.get(key))]

    async def _read(self, address: ObjectRef) -> Json | str | None:
        try:
            cluster = self._cluster(address.cluster)
            return await cluster.guard(cluster.client.get(address.kind, address.namespace, address.name))
        except KubeError as error:
            return str(error)

    async def _create(self, jobs: dict[ObjectRef, Json]) -> dict[ObjectRef, str]:
        """Why each failed. A Job's name says what it checks, so one that exists is the one that is wanted."""
        failures = {}
        for address, job in jobs.items():
            try:
                cluster = self._cluster(address.cluster)
                await cluster.guard(cluster.client.create(job))
            except KubeError as error:
                if not (isinstance(error, ApiError) and error.status == 409):
                    failures[address] = f"it could not be created: {str(error)[:1000]}"
        return failures

    def _cluster(self, name: str) -> WatchedCluster:
        if cluster := self._manager.clusters.get(name):
            return cluster
        raise KubeError(f"{name}: {self._manager.clusters.unavailable(name)}")

    async def _is_current(self, rollout: Json) -> bool:
        """An abort or a deletion that the watch has not yet delivered holds back a patch all the same."""
        live = await self._client.get(kind_of(rollout), *key_of(rollout))
        return live is not None and live["metadata"]["resourceVersion"] == rollout["metadata"]["resourceVersion"]

    async def _report(self, rollout: Json, decision: Decision) -> Json:
        """Guarded by the version that was decided from. If that is outdated, a 409 ends the pass."""
        if decision.status == rollout.get("status"):
            return rollout
        try:
            written = await self._client.replace(rollout | {"status": decision.status}, subresource="status")
        except ApiError as error:
            if error.status not in (404, 409):
                message = f"Its status could not be written, so it waits: {str(error)[:500]}"
                await self._recorder.emit(rollout, "Warning", "StatusRefused", message)
            raise
        self._stores[kind_of(written)].observe(written)
        details = {"phase": decision.status["phase"], "detail": decision.status.get("message")}
        log.info("status changed", extra={"controller": "neutronrollout", "resource": str(key_of(rollout)), **details})
        for event in decision.events:
            await self._recorder.emit(written, *event)
        return written

    async def _try(self, namespace: str, dry_runs: list[Patch]) -> Refusals:
        """The cluster's own webhooks and policies know more than our admission rules do."""
        refusals = {}
        for kind, name, body in dry_runs:
            try:
                await self._client.patch(BY_NAME[kind], *_target_key(namespace, name), body, dry_run=True)
            except ApiError as error:
                refusals[kind, name] = _refusal(error)
        return refusals

    async def _patch(self, key: Key, patch: Patch) -> RefusedWrite | None:
        kind, target = BY_NAME[patch.kind], _target_key(key.namespace, patch.name)
        store = self._manager.resources(kind, every_shard=True)
        try:
            store.observe(await self._client.patch(kind, *target, patch.body, manager=rollout_status.FIELD_MANAGER))
        except KubeError as error:
            # The cache may be behind, and a patch that got no answer may have been made.
            await store.fetch(target)
            if not isinstance(error, ApiError) or error.status == 409:
                raise
            return _refusal(error)
        return None


def _kind_at(key: Key) -> Kind:
    return ROLLOUT if key.namespace else CLUSTER_ROLLOUT


def _target_key(namespace: str, path: str) -> Key:
    return Key(namespace, path) if namespace else Key(*path.split("/"))


def _refusal(error: ApiError) -> RefusedWrite:
    return RefusedWrite(str(error)[:1000], error.status in _FINAL_REFUSALS)


class RolloutGauges(Collector):
    """Read from the rollouts at each scrape, so a deleted one leaves no series behind."""

    def __init__(self, rollouts: Callable[[], Iterable[Json]]) -> None:
        self._rollouts = rollouts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        phases = GaugeMetricFamily(
            "neutron_operator_rollout_phase", "1 for a rollout's phase.", labels=["namespace", "name", "phase"]
        )
        targets = GaugeMetricFamily(
            "neutron_operator_rollout_targets", "A rollout's targets, by state.", labels=["namespace", "name", "state"]
        )
        rounds = GaugeMetricFamily(
            "neutron_operator_rollout_round", "The number of a rollout's latest round.", labels=["namespace", "name"]
        )
        for rollout in self._rollouts():
            rounds.add_metric([*key_of(rollout)], rollout_status.round_of(rollout))
            phases.add_metric([*key_of(rollout), rollout_status.phase_of(rollout)], 1)
            for state, count in Counter(
                text_at(each, "state") for each in entries(rollout, "status", "targets")
            ).items():
                targets.add_metric([*key_of(rollout), state], count)
        yield from (phases, targets, rounds)
