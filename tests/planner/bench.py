"""One resource under the planner, in memory. A test says which children hang or fail, and which reads or writes do."""

import base64
import itertools
from dataclasses import dataclass, field

from components.forecast.readiness import turned_ready, written
from components.neutron.database.job_guards import CHECK, EXIT_CODES
from components.plan.child import Refusal, Verdict, pod_spec
from components.plan.memory import MemoryView
from components.plan.outcome import NEXT_PASS
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT, ReadError, cluster_of
from components.planner import plan
from crds.annotations import ACCEPTS, job_annotation
from kube.kinds import CONFIG_MAP, CRON_JOB, DEPLOYMENT, JOB, MANAGEMENT_INPUT_KINDS, SECRET, kind_of
from kube.objects import annotation, condition, secret_data, timestamp
from tests.support import examples

NAMESPACE = "openstack"
UID = "11111111-2222-3333-4444-555555555555"


@dataclass
class FailingView(MemoryView):
    unreadable: set = field(default_factory=set)
    """Kinds, for their lists, and (kind, name) pairs."""
    undiscoverable: set = field(default_factory=set)

    def serves(self, cluster, kind, namespace):
        _fail_if(kind in self.undiscoverable)
        return super().serves(cluster, kind, namespace)

    def get(self, cluster, kind, namespace, name):
        _fail_if((kind, name) in self.unreadable)
        return super().get(cluster, kind, namespace, name)

    def related(self, cluster, kind, owner):
        _fail_if(kind in self.unreadable)
        return super().related(cluster, kind, owner)


def _fail_if(failing):
    if failing:
        raise ReadError("read refused")


def stored(obj):
    """As the API server would return it."""
    obj = examples.patched(obj, {"metadata": {"namespace": obj["metadata"].get("namespace", NAMESPACE)}})
    if "stringData" in obj:
        obj["data"] = {key: base64.b64encode(text.encode()).decode() for key, text in obj.pop("stringData").items()}
    return obj


class Bench:
    def __init__(self, resource, inputs, settings=None):
        self.resource = examples.patched(resource, {"metadata": {"uid": UID, "generation": 1}})
        self.cluster, self.settings = cluster_of(resource), settings or Settings()
        self.view = FailingView(now=1_800_000_000.0, clusters={MANAGEMENT, self.cluster}, entropy=bytes(32))
        self.hanging, self.failing = set(), set()
        """Children that never turn ready, by name or as a ChildId; and the names of Jobs that fail."""
        self.finding = lambda job: None
        """What the check ahead of a migration makes of the schema."""
        self.refused = set()
        """The kinds that the API server refuses to write or delete."""
        self.events, self.counted, self.writes, self.plans = [], [], [], []
        self._serials = itertools.count(1)
        self.put(*inputs)

    def put(self, *objects, cluster=None):
        for obj in map(stored, objects):
            home = MANAGEMENT if kind_of(obj) in MANAGEMENT_INPUT_KINDS else self.cluster
            self.view.add([obj], home if cluster is None else cluster)
        return self

    def _key(self, kind, name):
        cluster = MANAGEMENT if kind in MANAGEMENT_INPUT_KINDS else self.cluster
        return cluster, kind, NAMESPACE if kind.namespaced else "", name

    def get(self, kind, name="neutron"):
        return self.view.objects.get(self._key(kind, name))

    def change(self, kind, name, **patch):
        return self.put(examples.patched(self.get(kind, name), patch))

    def remove(self, kind, name):
        del self.view.objects[self._key(kind, name)]
        return self

    def edit(self, **spec):
        generation = self.resource["metadata"]["generation"] + 1
        self.resource = examples.patched(self.resource, {"metadata": {"generation": generation}, "spec": spec})
        return self

    def annotate(self, annotations):
        self.resource = examples.patched(self.resource, {"metadata": {"annotations": annotations}})
        return self

    def hang(self, *children):
        self.hanging = set(children)
        return self

    def fail(self, *jobs):
        self.failing = set(jobs)
        return self

    def find(self, finding):
        self.finding = lambda job: finding
        return self

    def refuse(self, *kinds):
        self.refused = set(kinds)
        return self

    def plan(self):
        """What the next pass would do. It changes nothing."""
        refusals = {}
        while True:
            planned = plan(self.resource, self.view, self.settings, refusals)
            refused = [child for child in planned.pending if child.id.kind in self.refused]
            if not refused:
                return planned
            refusals |= {child.id: Refusal(child.fingerprint, "write refused") for child in refused}

    def step(self):
        """One pass, after which the children's controllers do their work. Whether anything happened."""
        planned, before = self.plan(), dict(self.view.objects)
        self.plans.append(planned)
        self.annotate({job_annotation(job.suffix): job.uid for job in planned.finished_jobs})
        self.resource["status"] = planned.status
        self.put_records(planned)
        self.counted += planned.finished_jobs
        self.events += [*(job.event for job in planned.finished_jobs if job.event), *planned.events]
        for child in planned.pending:
            self.writes.append(f"{child.verdict} {child.id}")
            if child.verdict is Verdict.DROP:
                self.remove(*child.id)
            else:
                self.put(written(child, next(self._serials), self.view.now))
        for child_id in planned.children:
            if (live := self.get(*child_id)) and not {child_id, child_id.name} & self.hanging:
                self.put(self._finished(live))
        return planned.after == NEXT_PASS or self.view.objects != before

    def put_records(self, planned):
        self.view.add(planned.records, self.cluster)

    def _finished(self, live):
        checks = kind_of(live) == JOB and "status" not in live and CHECK in str(pod_spec(live).get("initContainers"))
        if checks and (found := self.finding(live)) and found not in annotation(live, ACCEPTS).split(","):
            said = f"Container {CHECK} for pod a/b failed with exit code {EXIT_CODES[found]} matching FailJob rule"
            (failed,) = ended("Failed", self.view.now)["conditions"]
            return live | {"status": {"conditions": [failed | {"reason": "PodFailurePolicy", "message": said}]}}
        if kind_of(live) == JOB and live["metadata"]["name"] in self.failing and "status" not in live:
            return live | {"status": ended("Failed", self.view.now)}
        return turned_ready(live, self.view.now)

    def run(self):
        """Passes until nothing happens any more. `writes` then lists what these wrote."""
        self.writes = []
        for _ in range(40):
            if not self.step():
                return self
        raise AssertionError(f"it never settles: {self.writes[-6:]}")

    @property
    def status(self):
        return self.resource["status"]

    def says(self, type_):
        found = condition(self.resource, type_)
        assert found["observedGeneration"] == self.resource["metadata"]["generation"], found
        return found["status"], found["reason"], found["message"]

    def reason(self, type_):
        return self.says(type_)[1]

    @property
    def ready(self):
        return self.says("Ready")[0] == "True"

    def children(self, kind=None):
        return sorted(child.name for child in self.plan().children if kind in (None, child.kind))

    def pod(self, name="neutron", kind=DEPLOYMENT):
        return pod_spec(self.get(kind, name))

    def secret(self, name):
        return {key: value.decode() for key, value in secret_data(self.get(SECRET, name)).items()}

    def files(self):
        """Of the ConfigMap that is wanted now."""
        (current,) = (c for c in self.plan().children.values() if c.id.kind == CONFIG_MAP and c.manifest)
        return current.manifest["data"]

    def add_pod(self, name, labels, phase="Pending", containers=(), init=(), **metadata):
        """Each container is its entry in the pod's status."""
        metadata = {"name": name, "labels": labels, "creationTimestamp": timestamp(self.view.now), **metadata}
        spec = {"containers": [{"name": each["name"]} for each in containers]}
        status = {"phase": phase, "containerStatuses": list(containers), "initContainerStatuses": list(init)}
        return self.put({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})

    def start_ovn_sync(self, name, end=None):
        """A run as the CronJob controller creates it, `Complete` or `Failed` if it has ended."""
        cron_job = self.get(CRON_JOB, "neutron-ovn-db-sync")
        owner = {**_CRON_JOB, "name": "neutron-ovn-db-sync", "uid": cron_job["metadata"]["uid"], "controller": True}
        started = self.view.now + next(self._serials)
        metadata = {"name": name, "uid": name, "creationTimestamp": timestamp(started), "ownerReferences": [owner]}
        job = examples.patched(cron_job["spec"]["jobTemplate"], {"metadata": metadata})
        return self.put({"apiVersion": "batch/v1", "kind": "Job", **job, "status": ended(end, started + 7)})


_CRON_JOB = {"apiVersion": "batch/v1", "kind": "CronJob"}


def ended(end, now):
    return {"conditions": [{"type": end, "status": "True", "lastTransitionTime": timestamp(now)}]} if end else {}


def neutron(example="cobaltcore", metadata=None, settings=None, **spec):
    return Bench(examples.neutron(example, metadata, **spec), examples.inputs(example), settings)


def agent(example="cobaltcore", metadata=None, settings=None, **spec):
    return Bench(examples.agent(example, metadata, **spec), examples.inputs(example), settings)
