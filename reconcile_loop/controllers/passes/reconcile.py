"""One pass over a live resource: plan, run Pulumi at most once, plan again, and write the status."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from components.actions import actions
from components.plan.child import Child, ChildId
from components.plan.key import key_id
from components.plan.ownership import commitments
from components.plan.result import Event, Plan
from components.planner import blocked, plan
from components.serving.verdict import put, verdict_in
from crds.annotations import DELETION_MARKER
from kube.errors import ApiError, KubeError
from kube.kinds import JOB, kind_of
from kube.managed_fields import FIELD_MANAGER
from kube.objects import annotation
from reconcile_loop.controllers import finalizers, metrics
from reconcile_loop.controllers.deletion import create_marker, protect_held_database
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.passes.cached_view import CachedView
from reconcile_loop.controllers.passes.drift import Drift, DriftTracker
from reconcile_loop.controllers.passes.health import ApiProber
from reconcile_loop.controllers.passes.listings import Listings
from reconcile_loop.controllers.passes.refusals import Refusals
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.cluster import WatchedCluster
from reconcile_loop.runtime.queue import Result
from stacks.connection import proxied_inputs
from stacks.engine import protocol
from stacks.engine.sharing import Member

log = logging.getLogger(__name__)

_BURST_GAP = 0.04
_LONGEST_BURST = 1.0
_WAVE_SECONDS = 30.0


@dataclass
class ResourceState:
    """What the process remembers of a resource between passes. Losing it costs a retry or a probe."""

    stack: str
    generation: int
    """A newer one is an edit that no run has seen yet."""
    prober: ApiProber
    refusals: Refusals = field(default_factory=Refusals)
    listings: Listings = field(default_factory=Listings)
    drift: DriftTracker = field(default_factory=DriftTracker)
    wave_until: float = 0.0
    """Until then its next run is taken for a further step of a wave, since its last one was shared."""


@dataclass(frozen=True)
class _Writes:
    """All that a pass keeps of its plan while it waits for a worker, as thousands may."""

    children: list[ChildId]
    urgent: bool


class Reconciliation:
    def __init__(self, manager: Manager, writer: ResourceWriter, state: ResourceState) -> None:
        self._manager, self._writer, self._state = manager, writer, state
        owner = writer.owner
        self._view = CachedView(
            manager, owner.key, owner.cluster, state.prober, writer.resource.get("spec"), state.listings
        )
        self._refused = state.refusals.in_force(manager.clock())
        self._started = time.monotonic()

    async def run(self) -> Result:
        writer, refusals = self._writer, self._state.refusals
        cluster = self._manager.clusters.get(writer.owner.cluster)
        objection = await finalizers.claim(writer, self._manager.settings) if cluster else ""
        if cluster and cluster.name and annotation(writer.resource, DELETION_MARKER) != writer.owner.uid:
            await self._mark()
        planned: Plan | None = await self._plan()
        if cluster and cluster.name and planned and (planned.children or planned.records) and not objection:
            objection = await self._manager.identities.claim(writer, cluster, self._manager.clock())
        if objection and planned and (planned.pending or planned.records):
            now, serving = self._manager.clock(), verdict_in(planned.status)
            planned = put(blocked(writer.resource, now, "ApplyFailed", objection), writer.resource, now, serving)
        if cluster and planned and planned.pending:
            writes = await self._prepare(cluster, planned)
            del planned
            planned = await self._write(cluster, writes) if writes else None
        if planned is None:
            return Result(0)
        if not self._view.watches_api:
            self._state.prober.stop()
        self._state.listings.expire(self._manager.clock())
        metrics.count_steps(planned.steps)
        await self._report(cluster, planned)
        if cluster and not cluster.failure:
            await cluster.guard(protect_held_database(cluster, writer.resource, planned))
        self._state.drift.remember(planned)
        if planned.pending or self._done_with_deleted_jobs(planned):
            return Result(0)
        if cluster and not (cluster.failure or objection):
            await self._manager.refresher.offer(self._state.stack, writer, cluster, planned)
        if not planned.errors:
            refusals.reset()
        return Result(planned.after, objection or "; ".join(planned.errors))

    async def _mark(self) -> None:
        owner = self._writer.owner
        try:
            await create_marker(self._manager.clusters.management.client, owner)
            await self._writer.update_metadata(annotations={DELETION_MARKER: owner.uid})
        except ApiError as error:
            if error.status in (404, 409):
                raise
            log.warning("the deletion marker could not be made: %s", error, extra=self._writer.context)

    async def _report(self, cluster: WatchedCluster | None, planned: Plan) -> None:
        """Writes the status and then the records. While one is refused no Job starts, and without the key nothing."""
        await self._writer.report(planned)
        for record in planned.records if cluster else ():
            assert cluster
            try:
                written = await cluster.guard(cluster.client.apply(record, FIELD_MANAGER))
            except ApiError as error:
                message = f"writing {record['kind']} {record['metadata']['name']}: {error}"
                await self._writer.emit(Event("Warning", "ApplyFailed", message))
                is_key = record["metadata"]["name"] == key_id(planned.owner.key).name
                if any(is_key or child.id.kind == JOB for child in planned.pending):
                    raise
            else:
                cluster.store(kind_of(record), planned.owner.key.namespace).observe(written)

    async def _plan(self) -> Plan | None:
        """Of the newest version of the resource; None if it is on its way out."""

        def planning() -> Plan | None:
            if not self._writer.catch_up():
                return None
            planned = self._plan_now()
            if contested := drift.contested(planned.pending, self._manager.clock()):
                self._refused |= contested
                planned = self._plan_now()
            return drift.marked(planned)

        drift = self._state.drift
        return await self._view.resolve(planning)

    def _plan_now(self) -> Plan:
        return plan(self._writer.resource, self._view, self._manager.settings, self._refused, time.perf_counter)

    def _done_with_deleted_jobs(self, planned: Plan) -> bool:
        """Once the step that reads them has run and its writes are made, the next plan goes without them."""
        done = bool(self._view.deleted_jobs) and any(step.condition == "DatabaseReady" for step in planned.steps)
        if done:
            self._manager.deleted_jobs.discard(planned.owner.key, self._view.deleted_jobs)
        return done

    async def _prepare(self, cluster: WatchedCluster, planned: Plan) -> _Writes | None:
        # A finished Job may expire while this pass waits.
        if planned.finished_jobs or not (self._manager.engine.slots.free_for(cluster.name) or self._state.refusals):
            await self._writer.report(planned)
        latest = await self._after_the_edits(planned)
        return _Writes([child.id for child in latest.pending], planned.installed) if latest else None

    async def _write(self, cluster: WatchedCluster, writes: _Writes) -> Plan | None:
        writer, slots, refusals = self._writer, self._manager.engine.slots, self._state.refusals
        sharing = self._manager.engine.can_share and not refusals.suspect
        in_wave = time.monotonic() < self._state.wave_until
        async with slots.hold(cluster.name, urgent=writes.urgent, sharing=sharing, in_wave=in_wave) as member:
            confirmed = await self._confirm(writes.children)
            if not (confirmed and confirmed.pending):
                return confirmed
            if cluster is not self._manager.clusters.get(cluster.name):  # registered anew while this pass waited
                return None
            committing = confirmed.records or commitments(confirmed.status) != commitments(writer.status)
            if committing or confirmed.finished_jobs:
                await self._report(cluster, confirmed)
            drifts = self._state.drift.writing(confirmed)
            result = await self._up(cluster, confirmed, member, prepare=sharing and writes.urgent)
        self._state.wave_until = time.monotonic() + _WAVE_SECONDS if member else 0.0
        refusals.record(confirmed.pending, result, self._manager.clock())
        self._refused |= refusals.in_force(self._manager.clock())
        await self._reread(confirmed.pending)
        del confirmed
        return await self._check_run(result, drifts)

    async def _check_run(self, result: protocol.RunResult, drifts: list[Drift]) -> Plan | None:
        """Plans again, and takes what is still pending after a good run for refused."""
        after, refusals = await self._plan(), self._state.refusals
        pending, now = after.pending if after else [], self._manager.clock()
        # What is undone at once and by nobody was most likely never stored, as when a webhook takes a field out.
        undone = {child.id for child in pending}
        took = [each for each in drifts if each.child not in undone or (each.attributed and not result.retry)]
        await self._report_repairs([] if result.error else took)
        if not (result.error or result.retry) and refusals.check(pending, now, drifts):
            self._refused |= refusals.in_force(now)
            return await self._plan()
        return await self._plan() if drifts else after

    async def _report_repairs(self, repaired: list[Drift]) -> None:
        self._state.drift.repaired(repaired, self._manager.clock())
        for drift in repaired:
            metrics.count_repair(self._writer.owner.key, drift.child.kind.name)
            await self._writer.emit(Event("Normal", "DriftRepaired", f"Repaired {drift.child} after {drift}"))

    async def _after_the_edits(self, planned: Plan) -> Plan | None:
        """Edits that follow each other closely make one run, and so one restart of the pods."""
        writer, state, first = self._writer, self._state, self._writer.generation
        deadline = time.monotonic() + _LONGEST_BURST
        # Planning has used up some of the first gap. The rest lets the watch deliver what came meanwhile.
        gap = max(_BURST_GAP / 2, self._started + _BURST_GAP - time.monotonic())
        while state.generation != writer.generation and time.monotonic() < deadline:
            state.generation = writer.generation
            await asyncio.sleep(gap)
            gap = _BURST_GAP
            if not writer.catch_up():
                return None
        return planned if writer.generation == first else await self._plan()

    async def _confirm(self, unchecked: list[ChildId]) -> Plan | None:
        """Plan again until each child that is to be written or deleted has been read from the API server just now."""
        checked: set[ChildId] = set()
        while True:
            await self._view.reread(unchecked)
            checked.update(unchecked)
            planned = await self._plan()
            if not (planned and (unchecked := [child.id for child in planned.pending if child.id not in checked])):
                return planned

    async def _reread(self, children: list[Child]) -> None:
        try:
            await self._view.reread(child.id for child in children)
        except KubeError:
            if not (cluster := self._manager.clusters.get(self._writer.owner.cluster)) or not cluster.failure:
                raise

    async def _up(
        self, cluster: WatchedCluster, planned: Plan, member: Member | None, *, prepare: bool
    ) -> protocol.RunResult:
        owner = planned.owner.key
        writes = [f"{child.verdict.value} {child.id}" for child in planned.pending]
        log.info("running Pulumi", extra=self._writer.context | {"writes": writes})
        children = list(planned.children.values())
        request = protocol.Up(self._state.stack, owner, proxied_inputs(cluster.name), children, prepare=prepare)

        async def write() -> protocol.RunResult:
            for action in actions(planned.pending):
                if patch := action.patch_first:
                    await cluster.client.patch(action.child.id.kind, owner.namespace, action.child.id.name, patch)
            return await self._manager.engine.up(request, cluster.client, member)

        try:
            return await cluster.guard(write())
        except KubeError as error:
            return protocol.RunResult(str(error))
