"""A bench that follows every pass with a model of the databases, and of what people have asked for.

The model knows nothing of the planner. It reads the children that are written, and fails on one that is not safe.
"""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from components.neutron.database.job_guards import Finding
from components.neutron.database.jobs import ending
from components.neutron.database.migrations import CREDENTIALS_HASH
from components.neutron.pods import DATABASE_URL
from components.plan.child import ChildId, Verdict, pod_spec
from components.plan.outcome import NEXT_PASS
from components.revisions.revision import requested_revision
from crds.annotations import ACCEPTS
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB, SECRET, SQL_KINDS
from kube.objects import annotation, dig, secret_data
from tests.planner.dumps import JOB_OF_BACKUP, BenchWithDumps, variables

LEVELS = {
    "2025.1": -1,
    "2025.2": 0,
    "2026.1": 1,
    "2026.1-p1": 1,
    "2026.1-p2": 1.5,
    "2026.2": 2,
    "2026.2-p1": 2,
    "2027.1": 3,
}
"""The schema of each tag. One patch release adds a migration."""
SKIP_LEVEL = (LEVELS["2025.1"], LEVELS["2026.1"])
MIGRATIONS = {
    "neutron-db-sync": "DBSync",
    "neutron-db-expand": "Expand",
    "neutron-db-migrate": "Migrate",
    "neutron-db-contract": "Contract",
}
LOAD, REPAIR, NIGHTLY = "neutron-db-restore", "neutron-db-ovnsync", "nightly"
EXCLUSIVE = sorted([*MIGRATIONS, JOB_OF_BACKUP, LOAD])
MANAGED = "managed"
CONNECTION = "neutron-db-connection"


@dataclass(frozen=True)
class Schema:
    expanded: float
    contracted: int
    whole: bool = True
    dumped: bool = False
    """Since the last migration began."""

    def finding(self, tag):
        level = LEVELS[tag]
        if self.expanded > level:
            return Finding.NEWER
        return Finding.OLDER if (self.expanded, self.contracted) != (level, int(level)) else None


def tag_of(workload):
    return pod_spec(workload)["containers"][0]["image"].rpartition(":")[2]


def server_of(host):
    return MANAGED if not host or host.endswith(".svc") else host


def goals_of(spec):
    """The two things that no route may change unasked."""
    return {server_of(spec["database"].get("host")), spec["openStackRelease"]}


class Model(BenchWithDumps):
    def __init__(self, resource, inputs):
        super().__init__(resource, inputs)
        del self.finding
        self.schemas, self.in_dump, self.found = {}, {}, {}
        """By server, where an empty one has none; by dump; and what the check of each Job has found."""
        self.in_use, self.lost = None, False
        """The server that the pods last ran on, and whether it has lost its schema under them."""
        self.specs, self.asked = {}, goals_of(resource["spec"])
        """The spec of each revision; and the servers and releases that someone has asked to go to."""
        self.unused, self.granted = set(), set()
        """Approvals, by migration and tag: those that have released nothing yet, and those of this attempt."""
        self.connections = {}
        """The server of each digest that a pod template has had."""
        self.unlisted = set()
        """The migrations of this attempt that began before `spec.approvals` listed them."""
        self.synced, self.covered, self.left_behind = set(), set(), set()
        """The tags that db-sync has run with; the migrations that a dump came before; and what a restore left."""
        self.happened = set()
        """As a preview rates it."""
        self.idle = 0

    def finding(self, job):
        return self.found.get(job["metadata"]["name"])

    def note_revision(self):
        self.specs[revision := requested_revision(self.resource)] = self.resource["spec"]
        return revision

    def step(self):
        before, objects = self.resource.get("status"), dict(self.view.objects)
        self.note_revision()
        changed, planned = super().step(), self.plans.pop()
        self.check_the_pods()
        if not self.resource["spec"].get("suspend") and (accepted := dig(self.status, "revisions", "accepted")):
            self.asked &= goals_of(self.specs.get(accepted, self.resource["spec"]))
        still = self.status == before and self.view.objects == objects
        self.idle = self.idle + 1 if still else 0
        assert self.idle < 2 or not (planned.after == NEXT_PASS or planned.events), f"it spins: {planned.events}"
        self.events.clear()
        return changed or bool(planned.events)

    def plan(self):
        planned = super().plan()
        if "UpgradeAborted" in [event.reason for event in planned.events]:
            self.granted, self.covered = {each for each in self.granted if each[0] == "DBSync"}, set()
            self.unlisted = {each for each in self.unlisted if each[0] == "DBSync"}
        for child in planned.children.values():
            if child.id.kind in SQL_KINDS:
                assert child.verdict not in (Verdict.DROP, Verdict.REPLACE)
                assert (child.manifest or child.live)["spec"]["cleanupPolicy"] == "Skip"
        written = [child for child in planned.pending if child.manifest]
        assert not (written and self.resource["spec"].get("suspend")), "a suspended resource writes"
        starting = [c for c in written if c.id.kind == JOB and (c.live is None or c.verdict is Verdict.REPLACE)]
        exclusive = [child for child in starting if child.id.name in EXCLUSIVE]
        if exclusive:
            others = (self.get(JOB, name) for name in (*EXCLUSIVE, NIGHTLY))
            assert len(exclusive) == 1 and all(ending(job) for job in others if job), "Jobs overlap"
            assert dig(self.get(CRON_JOB, JOB_OF_BACKUP), "spec", "suspend") is not False, "the schedule is not paused"
        for child in starting:
            self.start(child.id.name, child.manifest, planned)
        for child in (each for each in written if each.id.kind == DEPLOYMENT and each.live):
            if child.live["spec"]["replicas"] and child.manifest["spec"]["template"] != child.live["spec"]["template"]:
                self.happened.add("restart")
        return planned

    def server_in(self, secret):
        return server_of(urlsplit(secret_data(secret)["connection"].decode()).hostname)

    def start(self, name, job, planned):
        if name == LOAD and variables(job)["REQUEST"] not in self.carried_out:
            schedules = [each["spec"]["suspend"] for key, each in self.view.objects.items() if key[1] == CRON_JOB]
            assert not self.running() and all(schedules), "something runs during a load"
            server = server_of(variables(job)["DB_HOST"])
            self.schemas[server] = replace(self.schemas.get(server, Schema(0, 0)), whole=False)
            self.happened.add("data-loss")
        elif name == REPAIR or name in MIGRATIONS:
            (url,) = (each for each in pod_spec(job)["containers"][0]["env"] if each["name"] == DATABASE_URL)
            secret = url["valueFrom"]["secretKeyRef"]["name"]
            child = planned.children.get(ChildId(SECRET, secret))
            server = self.server_in((child and child.manifest) or self.get(SECRET, secret))
            assert server not in self.schemas or self.schemas[server].whole, f"{name} runs on half a dump"
            if name in MIGRATIONS:
                self.check_and_migrate(name, job, server, planned)
            else:
                self.check_fit(name, tag_of(job), server)

    def check_and_migrate(self, name, job, server, planned):
        title, tag, schema = MIGRATIONS[name], tag_of(job), self.schemas.get(server)
        found = schema.finding(tag) if schema else Finding.EMPTY
        self.found[name] = found
        listed = title in self.specs[planned.status["revisions"]["accepted"]].get("approvals", ())
        if not listed:
            self.unlisted.add((title, tag))
        listed = (title, tag) not in self.unlisted
        if (title, tag) in self.unused:
            self.unused.discard((title, tag))
            self.granted.add((title, tag))
        approved = (title, tag) in self.granted
        if pod_spec(job).get("initContainers") and found and found not in annotation(job, ACCEPTS).split(","):
            return
        if schema is None and title != "DBSync":
            assert self.lost, f"{title} runs on an empty schema"
            return
        assert found is not Finding.NEWER, f"{title} with the older {tag}"
        if title == "DBSync":
            assert approved or not (found and (self.in_use or schema)), f"db-sync with {tag} finds it {found}"
            assert approved or not (listed and self.in_use) or tag in self.synced, f"db-sync with {tag} is unapproved"
        elif title == "Expand":
            assert approved or not (listed or tag in self.left_behind), f"Expand with {tag} is unapproved"
            assert approved or tag[:6] in self.asked, f"nobody asked for {tag}"
            jump = (schema.contracted, int(LEVELS[tag]))
            assert jump[1] - jump[0] <= 1 or jump == SKIP_LEVEL, f"Expand with {tag} jumps from {schema}"
        elif title == "Contract":
            assert approved or not listed, f"Contract with {tag} is unapproved"
            assert schema.expanded == LEVELS[tag], f"Contract with {tag} has had no Expand"
        if title in ("DBSync", "Contract"):
            self.synced.add(tag)
        if found and title != "Migrate":
            self.migrate(title, tag, server)

    def migrate(self, title, tag, server):
        schema, level = self.schemas.get(server), LEVELS[tag]
        if schema and title != "Contract" and (title != "Expand" or schema.expanded < level):
            assert schema.dumped or (title, tag, server) in self.covered, f"{title} with {tag} has no backup"
            self.covered.add((title, tag, server))
        self.schemas[server] = Schema(level, schema.contracted if title == "Expand" else int(level))
        self.lost = self.lost and server != self.in_use
        self.happened.add("schema")
        if title == "Contract":
            self.left_behind = set()

    def _script(self, suffix, given):
        server = server_of(given["DB_HOST"])
        schema, loads = self.schemas.get(server), len(self.loaded)
        if suffix == "db-backup" and schema is None:
            return True, ""
        result = super()._script(suffix, given)
        if suffix == "db-backup":
            assert schema.whole, "half a dump is dumped"
            self.in_dump[list(self.dumps)[-1]], self.schemas[server] = schema, replace(schema, dumped=True)
        elif self.loaded[loads:]:
            self.note_load(server, self.in_dump[self.loaded[-1]], self.dumps[self.loaded[-1]])
        return result

    def note_load(self, server, schema, header):
        deployments = (obj for key, obj in self.view.objects.items() if key[1] == DEPLOYMENT)
        self.left_behind |= {tag for tag in map(tag_of, deployments) if tag[:6] > (header["RELEASE"] or "9")}
        self.schemas[server], self.covered, self.granted = replace(schema, dumped=False), set(), set()
        self.in_use, self.lost, self.unlisted = server, False, set()
        self.synced |= set(LEVELS) if not header["IMAGE"] else {header["IMAGE"].rpartition(":")[2]}

    def check_the_pods(self):
        workloads = [
            obj
            for key, obj in self.view.objects.items()
            if (key[1] == DEPLOYMENT and obj["spec"]["replicas"])
            or (key[1] == CRON_JOB and key[3] != JOB_OF_BACKUP and not obj["spec"]["suspend"] and self.in_use)
        ]
        if not workloads:
            return
        server = self.server_in(self.get(SECRET, CONNECTION))
        if self.in_use not in (None, server):
            approved = any(title in ("DBSync", "Expand") for title, _ in self.granted)
            assert approved or server in self.asked, f"nobody asked to move from {self.in_use} to {server}"
            self.happened.add("data-loss")
            self.lost = False
        self.in_use, schema = server, self.schemas.get(server)
        assert self.lost or (schema and schema.whole), f"the pods' Secret names {server}, which has no whole schema"
        for workload in () if self.lost else workloads:
            # Pods read the Secret when they start, so those that have not rolled yet stay where they were.
            rolled_with = annotation(dig(workload, "spec", "template"), CREDENTIALS_HASH)
            uses = self.connections.setdefault(rolled_with, server) if rolled_with else server
            if uses in self.schemas:  # or else it has lost its schema under them
                self.check_fit(workload["metadata"]["name"], tag_of(workload), uses)

    def check_fit(self, name, tag, server):
        schema = self.schemas.get(server)
        assert schema and schema.whole, f"{name} runs on {server}, which has no whole schema"
        assert schema.contracted <= LEVELS[tag] <= schema.expanded, f"{name} runs {tag} on {schema}"
