"""A bench with a claim of dumps. Its Jobs report as the scripts do, which `tests/real` runs for real."""

import copy
import functools

from components.neutron.database.jobs import ending
from components.plan.child import pod_spec
from components.workloads.pod_states import JOB_NAME
from crds.annotations import RESTORE
from kube.kinds import CLAIM, CRON_JOB, DEPLOYMENT, JOB, kind_of
from kube.objects import timestamp
from tests.planner.bench import Bench, ended
from tests.support import examples

BACKUP = {"claimName": "dumps", "image": {"repository": "mariadb", "tag": "11.8"}, "keep": 3}
SCHEDULED = BACKUP | {"schedule": "0 2 * * *"}
JOB_OF_BACKUP = "neutron-db-backup"


def claim(name="dumps"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"apiVersion": "v1", "kind": CLAIM.name, "metadata": {"name": name}, "spec": spec}


def variables(workload):
    return {entry["name"]: entry.get("value", "") for entry in pod_spec(workload)["containers"][0]["env"]}


class BenchWithDumps(Bench):
    def __init__(self, resource, inputs):
        super().__init__(resource, inputs)
        self.dumps, self.loaded = {}, []
        """The variables of the Job that wrote each dump, and the names of those that were loaded."""
        self.carried_out = set()
        self.errors = {}
        """What a Job of that name fails with."""

    def _finished(self, live):
        name = live["metadata"]["name"]
        suffix = name.removeprefix("neutron-")
        if kind_of(live) != JOB or ending(live) or suffix not in ("db-backup", "db-check", "db-restore", "db-dumps"):
            return super()._finished(live)
        error = self.errors.get(name) or ("it failed" if name in self.failing else "")
        succeeded, message = (False, f"error|{error}") if error else self._script(suffix, variables(live))
        status = {"name": suffix, "state": {"terminated": {"exitCode": int(not succeeded), "message": message}}}
        self.add_pod(name, {JOB_NAME: name}, "Succeeded" if succeeded else "Failed", [status])
        return live | {"status": ended("Complete" if succeeded else "Failed", self.view.now)}

    def _script(self, suffix, given):
        if suffix == "db-backup":
            self.dumps[name := f"dump-{len(self.dumps) + 1}"] = given
            return True, self._line(name)
        if "DUMP" not in given:
            return True, "\n".join([*map(self._line, reversed(self.dumps)), f"total|{len(self.dumps)}"])
        if given["REQUEST"] in self.carried_out:
            return (True, "") if suffix == "db-restore" else (False, "error|this request has been carried out before")
        if (name := given["DUMP"]) not in self.dumps:
            return False, f"error|claim dumps has no dump {name}"
        fits = not given["REQUEST"] or all(self.dumps[name][each] in ("", given[each]) for each in ("RELEASE", "IMAGE"))
        if fits and suffix == "db-restore":
            self.loaded.append(name)
            self.carried_out.add(given["REQUEST"])
        return fits, self._line(name)

    def _line(self, name):
        return "dump|{}||{RELEASE}|{EXPANDED_TO}|100|{IMAGE}".format(name, **self.dumps[name])

    def ask_for_restore(self, value="dump-1#1"):
        return self.annotate({RESTORE: value})

    def start_scheduled(self, name, end=None):
        cron_job = self.get(CRON_JOB, JOB_OF_BACKUP)
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": JOB_OF_BACKUP, "controller": True}
        self.view.now += 60
        metadata = {"name": name, "uid": name, "creationTimestamp": timestamp(self.view.now)}
        metadata["ownerReferences"] = [owner | {"uid": cron_job["metadata"]["uid"]}]
        job = examples.patched(cron_job["spec"]["jobTemplate"], {"metadata": metadata})
        return self.put({"apiVersion": "batch/v1", "kind": "Job", **job, "status": ended(end, self.view.now)})

    def running(self):
        """The tags of the Deployments that have pods."""
        live = (obj for key, obj in self.view.objects.items() if key[1] == DEPLOYMENT and obj["spec"]["replicas"])
        return [pod_spec(obj)["containers"][0]["image"].rpartition(":")[2] for obj in live]

    def started(self):
        """The Jobs that the last `run` started, in order."""
        return [w.rpartition("-db-")[2] for w in self.writes if " Job " in w and not w.startswith("drop")]


@functools.cache
def _installed():
    bench = BenchWithDumps(examples.neutron("cobaltcore", backup=BACKUP), examples.inputs("cobaltcore"))
    bench.put(claim()).run().plans.clear()
    return bench


def backed_up(**spec):
    """Installed on 2026.1, with `spec.backup`."""
    return copy.deepcopy(_installed()).edit(**spec).run()
