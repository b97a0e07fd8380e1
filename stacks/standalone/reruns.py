"""Starting an update is the request to run a failed migration again."""

from components.forecast import Overlay
from components.neutron.database.jobs import ending
from components.plan.ownership import Owner
from components.plan.view import View
from kube.kinds import JOB


class Reruns:
    """The Jobs that had failed when the run began. One that fails during the run ends it."""

    def __init__(self, owner: Owner, view: View) -> None:
        self._owner = owner
        self._jobs = [job for job in view.related(owner.cluster, JOB, owner.key) if ending(job) == "Failed"]
        self.uids = {job["metadata"]["uid"] for job in self._jobs}

    def over(self, view: View) -> View:
        """A view in which they look outdated. `plan(..., rerun=uids)` does the same."""
        overlay = Overlay(view)
        for job in (job for job in view.related(self._owner.cluster, JOB, self._owner.key) if job in self._jobs):
            overlay.put(self._owner.cluster, job | {"metadata": job["metadata"] | {"annotations": {}}})
        return overlay
