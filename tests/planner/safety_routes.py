"""What people and accidents do to one Neutron, by every route. Each method tells the model what was asked for."""

import copy
from types import SimpleNamespace

from components.judge import RISKS
from components.plan.ownership import Owner
from components.plan.view import MANAGEMENT
from components.revisions.accept import YES
from components.rollouts.machine import decide
from components.rollouts.rollout_status import ROLLBACK
from crds.annotations import ABORT, ACCEPT, BACK_UP, RESTORE
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB, NEUTRON, SECRET
from kube.objects import annotation, dig
from stacks.preview.previewer import preview
from tests.planner import accidents
from tests.planner.bench import NAMESPACE
from tests.planner.dumps import JOB_OF_BACKUP, variables
from tests.planner.safety_model import LEVELS, MANAGED, MIGRATIONS, NIGHTLY, Model, Schema, goals_of
from tests.rollouts.held_fleet import identified
from tests.rollouts.rollouts import REST, rollout
from tests.support.examples import patched

DEPLOYMENTS = ["neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker"]
MOST_PASSES = 60


def with_tag(tag):
    return {"openStackRelease": tag[:6], "image": {"tag": tag}}


def on_server(server):
    managed = server == MANAGED
    return {"database": {"clusterRef": {"name": "mariadb"} if managed else None, "host": None if managed else server}}


PATCHES = {
    "held edit": None,
    "debug": {"logging": {"debug": True}},
    "move": on_server("db-a.example"),
    **{tag: with_tag(tag) for tag in ("2026.1-p1", "2026.1-p2", "2026.2")},
}


class Routes(Model):
    def __init__(self, resource, inputs):
        super().__init__(resource, inputs)
        self.rollout, self.requests = None, 0
        self.for_a_restore = set()
        """Servers and releases that the spec names only because a restore was to go with them."""

    def fork(self):
        """Both share the objects, which nothing changes in place."""
        return copy.deepcopy(self, {id(obj): obj for obj in self.view.objects.values()})

    def settle(self, passes=MOST_PASSES):
        for _ in range(passes):
            changed = self.step()
            if not (self.turn() or changed):
                return
        assert passes < MOST_PASSES, "it never settles"

    def note_load(self, *arguments):
        super().note_load(*arguments)
        self.for_a_restore = set()

    def serial(self):
        self.requests += 1
        return self.requests

    def ask_for(self, spec):
        self.asked |= goals_of(spec) - self.for_a_restore

    def agree_to(self, spec):
        """Whoever accepts a revision after its restore has ended wants it without that restore."""
        restore = dig(self.resource, "status", "restore") or {}
        unseen = annotation(self.resource, RESTORE) not in ("", restore.get("request"))
        if restore.get("phase") in ("Refused", "Cancelled") and not unseen:
            self.for_a_restore = set()
        self.ask_for(spec)

    def submit(self, **spec):
        self.edit(**spec).note_revision()
        self.for_a_restore &= goals_of(self.resource["spec"])
        if self.resource["spec"].get("changePolicy") != "Held":
            self.ask_for(self.resource["spec"])

    def set_tag(self, tag):
        self.submit(**with_tag(tag))

    def move(self, server, copied):
        if copied and server != self.in_use and self.in_use in self.schemas and self.schemas[self.in_use].whole:
            busy = any(self.get(JOB, name) for name in self.hanging) or dig(self.resource, "status", "restore")
            if server not in goals_of(self.resource["spec"]) | self.asked and not busy:
                self.schemas[server] = self.schemas[self.in_use]
        self.submit(**on_server(server))

    def configure(self, debug, approvals):
        self.submit(logging={"debug": debug}, approvals=sorted(approvals))

    def sync_ovn(self, mode):
        self.submit(ovnDBSync={"syncMode": mode})

    def hold(self, held):
        self.submit(changePolicy="Held" if held else None)

    def suspend(self, suspended):
        self.edit(suspend=suspended)

    def accept(self):
        self.annotate({ACCEPT: f"{self.note_revision()}#{self.serial()}"})
        self.agree_to(self.resource["spec"])

    def undo(self, choice, yes):
        self.note_revision()
        revision = list(self.specs)[choice % len(self.specs)]
        self.annotate({ACCEPT: f"{revision}#{YES if yes else 'git'}-{self.serial()}"})
        if yes or revision in (self.note_revision(), dig(self.resource, "status", "revisions", "requested")):
            self.agree_to(self.specs[revision])

    def approve(self):
        if awaited := dig(self.resource, "status", "awaitedApproval"):
            accidents.approve(self)
            self.note_approval(awaited["annotation"])

    def note_approval(self, key):
        (title,) = (each for each in MIGRATIONS.values() if key.endswith(f"approve-{each.lower()}"))
        self.unused.add((title, annotation(self.resource, key).partition("#")[0].rpartition(":")[2]))

    def trouble(self, failing, hanging):
        self.fail(*failing).hang(*hanging)

    def delete_job(self, name):
        if self.get(JOB, name):
            self.remove(JOB, name)

    def lose(self, accident):
        getattr(accidents, accident)(self)

    def lose_status_and_records(self):
        """Nothing then says what was used or refused, so the resource counts as it stands."""
        accidents.lose_status(accidents.lose_records(self))
        self.for_a_restore, self.left_behind = set(), set()
        self.ask_for(self.resource["spec"])
        for key in self.resource["metadata"].get("annotations", {}):
            if "/approve-" in key:
                self.note_approval(key)

    def take_over(self, level):
        """A first install finds a schema that someone else has made."""
        self.schemas[MANAGED] = Schema(level, int(level))

    def lose_schema(self):
        """Only at rest: no one can keep a Job that has passed its check from finding the schema gone."""
        self.settle()
        if dig(self.resource, "status", "revisions", "rolledOut") == self.note_revision() and self.ready:
            self.schemas.pop(self.in_use, None)
            self.lost = True

    def back_up(self):
        self.annotate({BACK_UP: str(self.serial())})

    def run_on_schedule(self, passes):
        if dig(self.get(CRON_JOB, JOB_OF_BACKUP), "spec", "suspend") is False:
            self._script("db-backup", variables(self.get(CRON_JOB, JOB_OF_BACKUP)))
            self.start_scheduled(NIGHTLY).settle(passes)
            self.remove(JOB, NIGHTLY)

    def tag_for(self, dump):
        """As its header says, or else as whoever knows the dump would choose."""
        named = self.dumps[dump]["IMAGE"].rpartition(":")[2]
        return named or next(tag for tag, level in LEVELS.items() if level == self.in_dump[dump].expanded)

    def restore(self, choice, mistyped, set_tag, server):
        if not self.dumps:
            return
        self.give_up_an_unseen_restore()
        dump = list(self.dumps)[choice % len(self.dumps)]
        spec = with_tag(self.tag_for(dump)) if set_tag else {}
        before = goals_of(self.resource["spec"])
        self.ask_for_restore(f"{dump}{'x' * mistyped}#{self.serial()}")
        self.edit(**spec, **(on_server(server) if server else {}))
        self.for_a_restore |= goals_of(self.resource["spec"]) - before
        self.submit()

    def cancel(self):
        self.give_up_an_unseen_restore()
        self.annotate({RESTORE: None})

    def give_up_an_unseen_restore(self):
        """To the operator, its edit is then an ordinary one."""
        if annotation(self.resource, RESTORE) not in ("", dig(self.resource, "status", "restore", "request")):
            self.for_a_restore = set()
            self.ask_for(self.resource["spec"])

    def roll_out(self, change, on_failure):
        patch = PATCHES[change]
        document = rollout(f"r{self.serial()}", patch, waves=[REST], onFailure=on_failure, timeout="5m")
        if not patch:
            del document["spec"]["patches"]
        self.rollout = identified(document)

    def roll_back(self):
        if self.rollout:
            self.rollout = patched(self.rollout, {"metadata": {"annotations": {ABORT: ROLLBACK}}})

    def wait(self):
        self.view.now += 600

    def turn(self):
        """One of the rollout's controller. Only its way forward asks for anything."""
        if not (self.rollout and "status" in self.resource):
            return False
        reads, target = {}, patched(self.resource, {"metadata": {"resourceVersion": str(self.serial())}})
        while (decision := decide(self.rollout, [target], [], self.view.now, reads=reads)).unread:
            reads |= {address: self.get(address.kind, address.name) for address in decision.unread}
        changed, self.rollout = (
            decision.status != self.rollout.get("status"),
            self.rollout | {"status": decision.status},
        )
        for patch in decision.patches:
            self.annotate(patch.body["metadata"].get("annotations", {}))
            if "spec" in patch.body:
                self.edit(**patch.body["spec"]).note_revision()
            if decision.status["phase"] not in ("RollingBack", "RolledBack"):
                self.for_a_restore &= goals_of(self.resource["spec"])
                self.agree_to(self.resource["spec"])
        return changed or bool(decision.patches)

    def previewed(self, action):
        """Previews what the action writes, and then lets that happen undisturbed."""
        live, self.rollout = self.resource, None
        getattr(self, action[0])(*action[1:])
        self.view.objects[key := (MANAGEMENT, NEUTRON, NAMESPACE, Owner.of(live).key.name)] = live
        self.view.client = lambda cluster: SimpleNamespace(list=lambda kind, namespace: [])
        (said,) = preview([self.resource], self.view, dry_run=False)
        del self.view.objects[key], self.view.client
        if said.held:
            self.accept()
        self.happened = {"none"}
        self.settle()
        if not (said.stop and said.stop.type == "admission"):
            assert max(map(RISKS.index, self.happened)) <= RISKS.index(said.risk), f"{self.happened} after {said.risk}"

    def upkeep_goes_on(self, lost):
        before = self.broker_digests()
        if self.get(DEPLOYMENT, lost):
            self.remove(DEPLOYMENT, lost)
        login = {"password": f"p{self.serial()}", "username": "u", "host": "h", "port": "1"}
        self.change(SECRET, "rabbitmq-default-user", stringData=login).step()
        self.view.now += 120
        self.settle()
        restore, stored = self.status.get("restore", {}), dig(self.get(SECRET, "revisions.neutron.neutron"), "data")
        known = all(dig(self.status, "revisions", each) in (stored or ()) for each in ("inForce", "accepted"))
        stopped = restore.get("overwritten") or restore.get("phase") == "Stopping"
        if known and not (stopped or self.resource["spec"].get("suspend")):
            assert len(self.running()) == len(DEPLOYMENTS)
            assert len(after := self.broker_digests()) == 1 and not after & before

    def broker_digests(self):
        templates = (live["spec"]["template"] for name in DEPLOYMENTS if (live := self.get(DEPLOYMENT, name)))
        return {template["metadata"]["annotations"]["neutron.c5c3.io/transport-url-hash"] for template in templates}

    def a_dump_restores(self, choice):
        """From any state, once nothing fails any more, and with a yes to whatever it asks."""
        if not self.dumps:
            return
        self.rollout, dump = None, list(self.dumps)[choice % len(self.dumps)]
        self.fail().hang().edit(suspend=None)
        self.restore(choice, False, True, None)
        self.accept()
        loads = len(self.loaded)
        self.settle()
        for _ in range(2):
            if "awaitedApproval" in self.status:
                self.approve()
                self.settle()
        assert self.loaded[loads:][-1:] == [dump], self.says("DatabaseReady")
        assert self.ready and self.reason("Restored") == "RestoreComplete", self.says("Ready")
