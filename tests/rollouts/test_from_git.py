"""Three regions in three namespaces on two target clusters, applied again and again from a Git repository.

The scenarios share the fleet, and build on each other.
"""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import yaml

from crds.annotations import ACCEPT, CHECK_LABEL
from kube.kinds import BY_NAME, CLUSTER_ROLLOUT, DEPLOYMENT, EVENT, JOB, NAMESPACE, NEUTRON
from sandbox import Sandbox
from sandbox.definitions import project_crds
from sandbox.kubelet.history import owner_of
from sandbox.kubelet.simulated import has_image
from sandbox.waiting import until
from tests.rollouts.held_fleet import CHECK, environment, for_the_cluster, held_rollout, quota
from tests.rollouts.rollouts import CANARY, DEBUG, REST, Running, labelled, rollout, states
from tests.rollouts.rollouts import report as played_status
from tests.support import examples
from tests.support.cli import neutronctl
from tests.support.cloud import Cloud, current_conditions
from tests.targets.registering import registration

HOME = "from-git"
# namespace: (cluster, ring)
REGIONS = {"git-north": ("one", "canary"), "git-south": ("two", "rest"), "git-west": ("one", "rest")}
CHECKED = {"checks": [{"cronJobRef": {"name": "network-check", "namespace": HOME}}]}
SHARD = {"tests/shard": HOME}


class Repository(Cloud):
    def __init__(self, sandbox, clusters, folder):
        super().__init__(sandbox, HOME, f"--clusters-namespace={HOME}")
        self.clusters, self.folder, self.commits, self.syncs = clusters, folder, 0, 0
        self.git("init", "-q")

    def git(self, *arguments):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True).stdout

    def commit(self, **spec):
        selector = {"namespaceSelector": {"matchLabels": SHARD}, "settle": "1s"}
        repeating = for_the_cluster(held_rollout(HOME, [CANARY | CHECKED, REST | {"maxParallel": 2}], **selector))
        documents = [
            examples.patched(CHECK, {"metadata": {"namespace": HOME}}),
            examples.patched(repeating, {"metadata": {"labels": SHARD}}),
        ]
        for namespace, (cluster, ring) in REGIONS.items():
            metadata = {"namespace": namespace, "labels": {"fleet": "prod", "ring": ring, **SHARD}}
            own = {"changePolicy": "Held", "targetClusterRef": {"name": cluster}, "deployment": {"replicas": 1}}
            documents.append(examples.neutron("minimal", metadata, **own, **spec))
        (self.folder / "fleet.yaml").write_text(yaml.safe_dump_all(json.loads(json.dumps(documents))))
        self.git("add", ".")
        self.git("commit", "-qm", "Change the fleet")
        self.commits += 1

    def revert(self):
        self.git("revert", "--no-edit", "HEAD")
        self.commits += 1

    def sync(self, stopped):
        flags = ["--server-side", "--force-conflicts", "--field-manager=kustomize-controller"]
        while not stopped.is_set():
            self.sandbox.kubectl("apply", *flags, "-f", "-", input=self.git("show", "HEAD:fleet.yaml").decode())
            self.syncs += 1
            stopped.wait(2)

    @property
    def rollout(self):
        return (self.client.get(CLUSTER_ROLLOUT, None, HOME) or {}).get("status") or {}

    def reaches(self, phase, number):
        def reached():
            return (status := self.rollout).get("phase") == phase and status["round"] == number and status

        return until(reached, lambda: f"round {number} to be {phase}; {json.dumps(self.rollout, indent=1)}", 120)

    def region(self, namespace):
        return self.client.get(NEUTRON, namespace, "neutron")

    def children(self, kind, namespace, **options):
        return self.clusters[REGIONS[namespace][0]].client.list(kind, namespace, **options)

    def later_waves(self):
        """What changes if anything is written for a region after the canary."""
        found = (obj for name in list(REGIONS)[1:] for kind in (DEPLOYMENT, JOB) for obj in self.children(kind, name))
        return {obj["metadata"]["uid"]: obj["metadata"]["generation"] for obj in found}

    def ctl(self, *arguments, **options):
        return neutronctl(*arguments, "--kubeconfig", self.sandbox.kubeconfig, **options)


@pytest.fixture(scope="module")
def repository(sandbox, tmp_path_factory):
    clusters = {name: Sandbox(f"git-{name}", crds=False, neighbour_crds=False) for name in ("one", "two")}
    with ExitStack() as stack:
        for cluster in clusters.values():
            stack.callback(cluster.stop)
        pool = stack.enter_context(ThreadPoolExecutor())
        list(pool.map(Sandbox.start, clusters.values()))
        repository = Repository(sandbox, clusters, tmp_path_factory.mktemp("repository"))
        repository.apply([registration(name, cluster.kubeconfig.read_text()) for name, cluster in clusters.items()])
        for namespace, (cluster, _) in REGIONS.items():
            sandbox.client.patch(NAMESPACE, None, sandbox.create_namespace(namespace), {"metadata": {"labels": SHARD}})
            clusters[cluster].apply(examples.inputs(), namespace)
        stack.enter_context(repository)
        stack.callback(sandbox.client.delete, CLUSTER_ROLLOUT, None, HOME)
        repository.commit(**quota(0))
        stopped = threading.Event()
        stack.callback(pool.submit(repository.sync, stopped).result)
        stack.callback(stopped.set)

        def installed():
            found = (repository.region(namespace) or {} for namespace in REGIONS)
            return all(each.get("status", {}).get("revisions", {}).get("rolledOut") for each in found)

        until(installed, "the first install", 240)
        yield repository


@pytest.fixture
def fleet(repository):
    yield repository
    syncs = repository.syncs
    until(lambda: repository.syncs > syncs, "another sync")
    assert {repository.region(name)["metadata"]["generation"] for name in REGIONS} == {repository.commits}


def test_a_good_commit_goes_through_all_waves_though_the_operator_is_killed(fleet):
    until(lambda: "holds an edit" in fleet.rollout.get("message", ""), lambda: f"an idle rollout; {fleet.rollout}")
    before = fleet.later_waves()

    def state():
        return next((entry["state"] for entry in fleet.rollout["targets"] if entry["wave"] == "canary"), "")

    with fleet.clusters["one"].kubelet.hang("git-north", lambda pod: owner_of(pod)[1].startswith("network-check")):
        fleet.commit(**quota(1))
        for wanted in (("Patching", "Updating"), ("Checking",)):
            until(lambda wanted=wanted: state() in wanted, lambda: f"the canary's next step; {fleet.rollout}", 120)
            fleet.operator.kill()
            fleet.operator.start()
        assert fleet.later_waves() == before
        later = current_conditions(fleet.region("git-south"))
        assert (later["Ready"]["status"], later["RolledOut"]["reason"]) == ("True", "ChangeHeld")
    fleet.reaches("Succeeded", 1)

    (job,) = fleet.children(JOB, "git-north", labels=CHECK_LABEL)
    told = environment(job)
    assert (told["TARGET_NAME"], told["TARGET_NAMESPACE"]) == ("neutron", "git-north")
    assert told["TARGET_ENDPOINT"] == fleet.region("git-north")["status"]["endpoint"]
    for namespace in REGIONS:
        assert current_conditions(fleet.region(namespace))["RolledOut"]["status"] == "True"
    assert "round 1: Succeeded" in fleet.ctl("rollout", "status", f"cluster/{HOME}").stdout
    assert [f"cluster/{HOME}", "Succeeded"] in [
        row.split()[1:3] for row in fleet.ctl("rollout", "list").stdout.split("\n")
    ]
    events = fleet.client.list(EVENT, "default", fields=f"involvedObject.name={HOME}")
    assert "Succeeded" in {event["reason"] for event in events}


def test_a_bad_image_stops_at_the_canary_and_a_revert_heals_it(fleet):
    before = fleet.later_waves()
    with fleet.clusters["one"].kubelet.never_start("git-north", has_image("2026.1-bad")):
        fleet.client.patch(CLUSTER_ROLLOUT, None, HOME, {"spec": {"timeout": "4s"}})
        fleet.commit(**quota(1), image={"tag": "2026.1-bad"})
        assert "Neutron/git-north/neutron: not healthy within 4s" in fleet.reaches("Failed", 2)["message"]
        assert fleet.operator.metric("neutron_operator_rollout_phase", name=HOME, phase="Failed") == 1
        fleet.client.patch(CLUSTER_ROLLOUT, None, HOME, {"spec": {"timeout": "30m"}})
        fleet.revert()
        fleet.reaches("Succeeded", 3)
    assert fleet.later_waves() == before


def test_a_commit_that_is_ready_but_fails_its_check_stops_at_the_canary_and_is_rolled_back(fleet):
    before, good = fleet.later_waves(), fleet.region("git-north")["status"]["revisions"]["inForce"]
    fleet.client.patch(CLUSTER_ROLLOUT, None, HOME, {"spec": {"onFailure": "Rollback"}})
    with fleet.clusters["one"].kubelet.fail("git-north", lambda pod: owner_of(pod)[1].startswith("network-check")):
        fleet.commit(**quota(2))
        status = fleet.reaches("RolledBack", 4)
    assert "failed the check network-check" in status["message"] and "Waiting" in states(status).values()
    assert fleet.region("git-north")["status"]["revisions"]["inForce"] == good

    where = ["-n", "git-south", "--clusters-namespace", HOME]
    assert 'quota_network: "1" → "2"' in fleet.ctl("history", "neutron", *where).stdout.partition("Held")[2]
    report = json.loads(fleet.ctl("preview", "--json", "--fail-on=restart", *where, check=3).stdout)
    assert report["resources"][0]["held"] and "spec.extraConfig.quotas.quota_network" in report["resources"][0]["edits"]
    planned = fleet.ctl("rollout", "plan", "-f", fleet.folder, "--clusters-namespace", HOME, check=2).stdout
    assert "Wave canary (1 at a time, check network-check): 1 target" in planned and "3 with changes" in planned
    listed = json.loads(fleet.ctl("status", "-A", "--json").stdout)["resources"]
    assert [each["held"] for each in listed if each["namespace"] in REGIONS] == [True] * 3

    fleet.revert()
    fleet.reaches("Succeeded", 5)
    assert fleet.later_waves() == before


def test_undo_and_accept_move_no_generation(fleet):
    def pointers():
        return fleet.region("git-west")["status"]["revisions"]

    current, where = pointers()["accepted"], ["neutron", "-n", "git-west"]
    assert "holds no edit" in fleet.ctl("accept", *where, check=1).stderr
    fleet.ctl("undo", *where, "--clusters-namespace", HOME)
    until(lambda: pointers()["accepted"] != current, "the earlier revision")
    assert "not 0123456789" in fleet.ctl("accept", *where, "--revision=0123456789", check=1).stderr
    fleet.ctl("accept", *where, f"--revision={current}")
    until(lambda: pointers()["accepted"] == current, "the latest revision")
    assert fleet.region("git-west")["metadata"]["annotations"][ACCEPT].startswith(current)
    assert fleet.operator.metric("neutron_operator_rollout_round", name=HOME) == 5


def test_a_pruned_region_is_previewed_as_a_deletion(fleet, tmp_path):
    kept = list(yaml.safe_load_all(fleet.git("show", "HEAD:fleet.yaml")))[:-1]
    (tmp_path / "fleet.yaml").write_text(yaml.safe_dump_all(kept))
    arguments = ["preview", "-f", tmp_path, "--clusters-namespace", HOME, "--prune", "--json"]
    assert "-n or -l" in fleet.ctl(*arguments, check=1).stderr
    report = json.loads(fleet.ctl(*arguments, "-l", f"tests/shard={HOME}", "--fail-on=irreversible", check=3).stdout)
    assert [each["namespace"] for each in report["resources"] if each["deleted"]] == ["git-west"]
    assert report["risk"] == "irreversible"


@pytest.mark.parametrize("flags", [[], ["--namespace=played-1"]], ids=["no CRD", "one namespace"])
def test_an_operator_without_the_cluster_kind_runs_the_other(repository, flags):
    """A target cluster serves as its management cluster, and the test plays the target's operator."""
    sandbox = repository.clusters["two"]
    crds = [crd for crd in project_crds() if flags or crd["spec"]["scope"] == "Namespaced"]
    sandbox.apply(crds)
    until(lambda: all(sandbox.client.serves(BY_NAME[crd["spec"]["names"]["kind"]]) for crd in crds), "the CRDs")
    with Cloud(sandbox, f"played-{len(flags)}", *flags) as cloud:
        (target,) = sandbox.apply(examples.neutron("minimal", labelled("a")), cloud.namespace)
        cloud.patch(NEUTRON, "a", {"status": played_status(target)}, subresource="status")
        running = Running(cloud, rollout(neutron=DEBUG, waves=[REST]))
        running.reaches(a="Updating")
        assert "Progressing" in running.ctl("status").stdout
