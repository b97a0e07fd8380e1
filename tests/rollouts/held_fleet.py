"""Targets under a rollout, in memory. The machine keeps nothing, so each turn is a new process."""

from types import SimpleNamespace

from components.revisions.accept import Revisions
from components.revisions.revision import revision_of
from components.rollouts import rollout_status
from components.rollouts.machine import decide
from crds.annotations import ACCEPT
from kube.kinds import CLUSTER_ROLLOUT, CRON_JOB, DEPLOYMENT, NETWORK_POLICY, SECRET
from kube.objects import label
from tests.planner.bench import ended, neutron
from tests.rollouts.rollouts import CANARY, REST, entries, labelled, report, rollout, states
from tests.support import examples

RINGS = {"a": "canary", "b": "middle", "c": "rest"}
MIDDLE = {"name": "middle", "selector": {"matchLabels": {"ring": "middle"}}}
CHECKED = {"checks": [{"cronJobRef": {"name": "network-check"}}]}
WAVES = (CANARY | CHECKED, MIDDLE | CHECKED, REST)
_POD = {"restartPolicy": "Never", "containers": [{"name": "check", "image": "registry.example/check:1"}]}
CHECK = {
    "apiVersion": CRON_JOB.api_version,
    "kind": CRON_JOB.name,
    "metadata": {"name": "network-check", "namespace": "openstack"},
    "spec": {
        "suspend": True,
        "schedule": "@yearly",
        "jobTemplate": {"spec": {"backoffLimit": 0, "activeDeadlineSeconds": 600, "template": {"spec": _POD}}},
    },
}


def quota(number):
    return {"extraConfig": {"quotas": {"quota_network": str(number)}}}


def held_rollout(name="fleet", waves=WAVES, **spec):
    document = rollout(name, waves=waves, **{"repeat": True, **spec})
    del document["spec"]["patches"]
    return document


def for_the_cluster(document):
    return examples.patched(document, {"kind": CLUSTER_ROLLOUT.name, "metadata": {"namespace": None}})


def identified(obj):
    identity = {"uid": obj["metadata"]["name"], "namespace": "openstack", "generation": 1, "resourceVersion": "1"}
    return examples.patched(obj, {"metadata": identity})


def planned(name, ring):
    """A target under the planner."""
    bench = neutron("minimal", labelled(name, ring=ring), changePolicy="Held", **quota(0))
    bench.resource = identified(bench.resource)
    return bench.run()


class Played:
    """A target with the planner's revisions and no children, for histories by the hundred."""

    def __init__(self, name, ring):
        self.resource = identified(
            examples.neutron("minimal", labelled(name, ring=ring), changePolicy="Held", **quota(0))
        )
        self.records, self.broken, self.numbers = SimpleNamespace(history=[], specs={}), set(), {}
        self.run()

    def edit(self, **spec):
        generation = self.resource["metadata"]["generation"] + 1
        self.resource = examples.patched(self.resource, {"metadata": {"generation": generation}, "spec": spec})

    def run(self):
        requested = revision_of(self.resource)
        self.numbers[requested.id] = int(self.resource["spec"]["extraConfig"]["quotas"]["quota_network"])
        self.records.specs[requested.id] = requested.packed
        revisions = Revisions(self.resource, requested, self.resource.get("status", {}), self.records, 0)
        revisions.in_force = revisions.accepted
        healthy = self.numbers[revisions.accepted] not in self.broken
        current = healthy and revisions.accepted == requested.id
        self.resource["status"] = report(self.resource, rolled_out=current, revisions=revisions.status(healthy))

    def get(self, kind, name):
        return {"data": self.records.specs}

    def number(self, pointer="accepted"):
        return self.numbers[self.resource["status"]["revisions"][pointer]]


class HeldFleet:
    def __init__(self, make=Played, document=None, **spec):
        self.targets = {name: make(name, ring) for name, ring in RINGS.items()}
        self.rollout = document or identified(held_rollout(**spec))
        self.now, self.others, self.namespaces, self.cron_jobs = 1_800_000_000.0, [], [], {"network-check": CHECK}
        self.jobs, self.requests, self.events, self.failing = {}, [], [], set()

    def commit(self, only=RINGS, **spec):
        for name in only:
            self.targets[name].edit(**spec)
        return self

    def annotate(self, key, value):
        self.rollout = examples.patched(self.rollout, {"metadata": {"annotations": {key: value}}})
        return self

    def edit(self, **spec):
        self.rollout = examples.patched(self.rollout, {"spec": spec})
        return self

    def turn(self, writes=None):
        """As the controller makes it. With `writes`, the process dies after that many. Returns how many it made."""
        reads, objects = {}, [*(target.resource for target in self.targets.values()), *self.namespaces]
        while (decision := decide(self.rollout, objects, self.others, self.now, reads=reads)).unread:
            reads |= {address: self.read(address) for address in decision.unread}
        steps = [
            *((self._create, job) for job in decision.jobs.values()),
            *([(self._report, decision)] if decision.status != self.rollout.get("status") else []),
            *((self._patch, patch) for patch in decision.patches),
        ][:writes]
        for write, argument in steps:
            write(argument)
        return len(steps)

    def read(self, address):
        if address.kind == SECRET:
            return self.targets[address.name.rpartition(".")[2]].get(SECRET, address.name)
        if address.kind in (DEPLOYMENT, NETWORK_POLICY):
            return self.targets[address.name].get(address.kind, address.name)
        return (self.cron_jobs if address.kind == CRON_JOB else self.jobs).get(address.name)

    def _create(self, job):
        assert job["metadata"]["name"] not in self.jobs
        self.jobs[job["metadata"]["name"]] = job

    def _report(self, decision):
        self.rollout = self.rollout | {"status": decision.status}
        self.events += decision.events

    def _patch(self, patch):
        target = self.targets[name := patch.name.rpartition("/")[2]]
        assert ("spec" in patch.body) == rollout_status.has_patches(self.rollout)
        target.resource = examples.patched(target.resource, {"metadata": patch.body["metadata"]})
        if "spec" in patch.body:
            target.edit(**patch.body["spec"])
        self.requests.append((name, patch.body["metadata"]["annotations"].get(ACCEPT)))

    def end_checks(self):
        for job in self.jobs.values():
            job.setdefault("status", ended("Failed" if checked_by(job) in self.failing else "Complete", self.now))

    def tick(self, seconds=10):
        for target in self.targets.values():
            target.run()
        self.end_checks()
        self.now += seconds
        self.turn()

    def run(self, until=lambda: False, seconds=10):
        """Until that holds, or nothing has changed for a few ticks."""
        still = 0
        for _ in range(200):
            before = self.rollout.get("status"), len(self.requests), len(self.jobs)
            self.tick(seconds)
            still = still + 1 if before == (self.rollout["status"], len(self.requests), len(self.jobs)) else 0
            if until() or still > 2:
                return self
        raise AssertionError(f"it never comes to rest: {self.rollout['status']}")

    @property
    def standing(self):
        return rollout_status.phase_of(self.rollout), rollout_status.round_of(self.rollout)

    @property
    def message(self):
        return self.rollout["status"]["message"]

    @property
    def states(self):
        return states(self.rollout.get("status", {}))

    @property
    def entries(self):
        return entries(self.rollout.get("status", {}))

    @property
    def asked(self):
        return [name for name, _ in self.requests]

    def numbers(self):
        return [target.number() for target in self.targets.values()]


def environment(job):
    return {each["name"]: each["value"] for each in job["spec"]["template"]["spec"]["containers"][0]["env"]}


def checked_by(job):
    """A built-in check has its target's labels."""
    return label(job, "app.kubernetes.io/instance") or environment(job)["TARGET_NAME"]
