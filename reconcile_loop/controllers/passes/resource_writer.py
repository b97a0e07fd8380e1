"""The resource of one pass, and the only code that writes to it."""

import logging
from collections.abc import Iterable

from components.plan.ownership import Owner
from components.plan.result import Event, FinishedJob, Plan
from crds.annotations import job_annotation
from kube.client import Client, path_of
from kube.errors import ApiError, KubeError
from kube.kinds import Json, kind_of
from kube.objects import annotation, condition
from reconcile_loop.controllers import metrics
from reconcile_loop.runtime.events import Recorder
from reconcile_loop.runtime.store import Store, key_of

log = logging.getLogger(__name__)


class ResourceWriter:
    """Every write is guarded by the version that was planned from. If that is outdated, a 409 ends the pass."""

    def __init__(self, resource: Json, store: Store, client: Client, recorder: Recorder, cause: str) -> None:
        self.resource, self._store, self._client, self._recorder, self._cause = resource, store, client, recorder, cause
        self.owner = Owner.of(resource)
        self.context = {"controller": resource["kind"].lower(), "resource": str(key_of(resource))}
        """For log lines."""

    @property
    def status(self) -> Json:
        return self.resource.get("status") or {}

    @property
    def generation(self) -> int:
        return int(self.resource["metadata"]["generation"])

    @property
    def finalizers(self) -> list[str]:
        return list(self.resource["metadata"].get("finalizers") or ())

    def catch_up(self) -> bool:
        """Move on to the newest version in the cache. False if the resource is gone, going, or another one."""
        newest = self._store.get(key_of(self.resource))
        if not newest or newest["metadata"]["uid"] != self.owner.uid or newest["metadata"].get("deletionTimestamp"):
            return False
        self.resource = newest
        return True

    async def emit(self, event: Event) -> None:
        await self._recorder.emit(self.resource, *event)

    async def update_metadata(self, **fields: object) -> None:
        patch = {"metadata": {"resourceVersion": self.resource["metadata"]["resourceVersion"], **fields}}
        self._keep(await self._client.patch(kind_of(self.resource), *key_of(self.resource), patch))

    async def report(self, plan: Plan) -> None:
        """Write the status if it changed, and then send the events that mark the change."""
        await self._count(plan.finished_jobs)
        if plan.status == self.status:
            return
        # Not a strict write: a CRD that has not been upgraded yet drops the fields that it lacks.
        path = path_of(kind_of(self.resource), *key_of(self.resource), "status")
        self._keep(await self._client.request("PUT", path, body=self.resource | {"status": plan.status}))
        ready = condition(self.resource, "Ready") or {}
        details = {"cause": self._cause, "ready": ready.get("status"), "detail": ready.get("message")}
        log.info("status changed", extra=self.context | details)
        for event in plan.events:
            await self.emit(event)

    async def _count(self, jobs: Iterable[FinishedJob]) -> None:
        for job in jobs:
            if annotation(self.resource, job_annotation(job.suffix)) == job.uid:
                continue
            try:
                await self.update_metadata(annotations={job_annotation(job.suffix): job.uid})
            except KubeError as error:
                if isinstance(error, ApiError) and error.status == 409:
                    raise
                reason = f"{'OVN' if job.suffix == 'ovn-db-sync' else ''}DBSyncMetricEmissionDeferred"
                deferred = f"metric emission deferred to the next reconcile: {error}"
                await self.emit(
                    Event("Warning", reason, f"Patching last-observed {job.suffix} Job UID failed; {deferred}")
                )
                continue
            metrics.count_job(self.owner.key, job)
            if job.event:
                await self.emit(job.event)

    def _keep(self, written: Json) -> None:
        self.resource = written
        # The answer to the write that removes the last finalizer is of an object that no longer exists.
        if self.finalizers or not written["metadata"].get("deletionTimestamp"):
            self._store.observe(written)
