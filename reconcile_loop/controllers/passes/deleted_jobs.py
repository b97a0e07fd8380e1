"""Finished Jobs that were deleted before a plan had its turn, as they are under a TTL of 0."""

from collections.abc import Collection

from components.plan.view import OwnerKey
from kube.kinds import Json
from kube.objects import is_true, merged, timestamp

_MOST_PER_OWNER = 8


class DeletedJobs:
    """The planner sees each as a Job that is being deleted, until a pass has drawn its conclusions."""

    def __init__(self) -> None:
        self._jobs: dict[OwnerKey, dict[str, Json]] = {}

    def add(self, owner: OwnerKey, job: Json, now: float) -> None:
        jobs, name = self._jobs.setdefault(owner, {}), job["metadata"]["name"]
        jobs.pop(name, None)
        if is_true(job, "Complete") or is_true(job, "Failed"):
            jobs[name] = merged({"metadata": {"deletionTimestamp": timestamp(now)}}, job)
        if len(jobs) > _MOST_PER_OWNER:
            del jobs[next(iter(jobs))]

    def of(self, owner: OwnerKey) -> dict[str, Json]:
        """By name."""
        return self._jobs.get(owner, {})

    def discard(self, owner: OwnerKey, uids: Collection[str] | None = None) -> None:
        """Those with these UIDs, or all."""
        jobs = self._jobs.pop(owner, {})
        if left := {name: job for name, job in jobs.items() if uids is not None and job["metadata"]["uid"] not in uids}:
            self._jobs[owner] = left
