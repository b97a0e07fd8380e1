"""Rollouts over running Neutrons and agents on three control planes.

The scenarios share one fleet. Each leaves it healthy and at 2026.1, but for the upgrade, which comes last.
"""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from kube.blocking import background_loop
from kube.informer import Informer
from kube.kinds import AGENT, JOB, NEUTRON, POD, ROLLOUT
from reconcile_loop.runtime.registration import LABEL
from sandbox import Sandbox
from sandbox.kubelet.history import owner_of
from sandbox.kubelet.simulated import has_image
from sandbox.waiting import until
from tests.rollouts.rollouts import CANARY, REST, Running, ctl, entries, labelled, rollout, states
from tests.support import examples, policy
from tests.support.cli import neutronctl
from tests.support.cloud import Cloud, ready_and_rolled_out

# name: (kind, cluster, ring)
TARGETS = {
    "a": (NEUTRON, "region-a", "canary"),
    "agent-a": (AGENT, "region-a", "canary"),
    "b": (NEUTRON, "region-b", "rest"),
    "c": (NEUTRON, "", "rest"),
    "d": (NEUTRON, "region-a", "rest"),
    "agent-b": (AGENT, "region-b", "rest"),
}
SECOND_WAVE = ["b", "c", "d", "agent-b"]
# It makes a new generation and changes no child.
HARMLESS = {"approvals": ["DBSync"]}


class Fleet(Cloud):
    def __init__(self, sandbox, regions):
        super().__init__(sandbox, "fleet-rollouts", "--clusters-namespace=fleet-rollouts")
        self.regions = regions

    def target(self, name):
        return self.get(TARGETS[name][0], name)

    def generations(self, names=TARGETS):
        return {name: self.target(name)["metadata"]["generation"] for name in names}

    def specs(self):
        return {name: self.target(name)["spec"] for name in TARGETS}

    def all_ready(self):
        for name, (kind, _, _) in TARGETS.items():
            self.ready(kind, name, timeout=300)


@pytest.fixture(scope="module")
def installed(sandbox):
    regions = {name: Sandbox(name, crds=False, neighbour_crds=False) for name in ("region-a", "region-b")}
    with ExitStack() as stack:
        for region in regions.values():
            stack.callback(region.stop)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Sandbox.start, regions.values()))
        fleet = Fleet(sandbox, regions)
        for name, region in regions.items():
            region.apply(examples.inputs(), fleet.namespace)
            registration = examples.secret(name, kubeconfig=region.kubeconfig.read_text())
            fleet.apply(examples.patched(registration, {"metadata": {"labels": {LABEL: "true"}}}))
        fleet.apply(examples.inputs())
        for name, (kind, cluster, ring) in TARGETS.items():
            spec = {"targetClusterRef": {"name": cluster} if cluster else None}
            if kind == NEUTRON:
                fleet.apply(examples.neutron("minimal", labelled(name, ring=ring), deployment={"replicas": 1}, **spec))
            else:
                fleet.apply(examples.agent("minimal", labelled(name, ring=ring), **spec))
        stack.enter_context(fleet)
        fleet.all_ready()
        yield fleet


@pytest.fixture
def fleet(installed):
    installed.all_ready()
    yield installed
    for each in installed.list(ROLLOUT):
        installed.delete(ROLLOUT, each["metadata"]["name"])


@contextmanager
def history(fleet):
    """Every version of every target, in the order in which the API server stored them, once the block has ended."""
    seen, client = [], fleet.client.asynchronous
    informers = [
        Informer(client, kind, fleet.namespace, on_change=seen.append, on_delete=seen.append)
        for kind in (NEUTRON, AGENT)
    ]
    watches = [asyncio.run_coroutine_threadsafe(informer.run(), background_loop()) for informer in informers]
    try:
        until(lambda: len(seen) >= len(TARGETS), "the first lists")
        yield seen
        until(
            lambda: all(fleet.target(name)["metadata"]["resourceVersion"] in map(_version, seen) for name in TARGETS),
            "the watches",
        )
    finally:
        for watch in watches:
            watch.cancel()
    seen.sort(key=lambda obj: int(_version(obj)))


def _version(obj):
    return obj["metadata"]["resourceVersion"]


def upgraded(obj):
    status = obj["status"]
    return ready_and_rolled_out(obj) and status["installedImage"].endswith("2026.2") and "upgradePhase" not in status


def serving(pod):
    return owner_of(pod)[0] == "Deployment"


def stuck_pods(fleet):
    pods = fleet.regions["region-a"].client.list(POD, fleet.namespace)
    return [pod for pod in pods if "ImagePullBackOff" in json.dumps(pod.get("status"))]


def test_a_canary_whose_new_pods_never_start_halts_the_rollout_and_its_upgrade_is_aborted(fleet):
    specs, generations = fleet.specs(), fleet.generations(["agent-a", *SECOND_WAVE])
    region = fleet.regions["region-a"]
    with region.kubelet.never_start(fleet.namespace, lambda pod: serving(pod) and has_image("2026.2")(pod)):
        running = Running(fleet, rollout("halts", examples.RELEASE_2, examples.RELEASE_2))
        until(lambda: stuck_pods(fleet), "new pods that do not start", 120)
        assert fleet.status(name="a")["upgradePhase"] == "RollingUpdate"
        assert states(running.status)["a"] == "Updating"
        running.set_timeout("1s")
        running.reaches("Failed", "Neutron/a: not healthy within 1s", a="Failed")

        assert fleet.generations(generations) == generations
        assert fleet.target("a")["spec"]["openStackRelease"] == "2026.2"
        assert fleet.operator.metric("neutron_operator_rollout_phase", name="halts", phase="Failed") == 1
        assert fleet.operator.metric("neutron_operator_rollout_targets", name="halts", state="Waiting") == 5
        drawing = running.ctl("status", check=1).stdout
        assert [line.split()[:3] for line in drawing.splitlines() if line.startswith("  region-a")] == [
            ["region-a", "Neutron/a", "Failed"],
            ["region-a", "NeutronMetadataAgent/agent-a", "Waiting"],
            ["region-a", "Neutron/d", "Waiting"],
        ]

        running.set_timeout("30m")
        running.ctl("abort", "--rollback")
        running.reaches("RolledBack", "Restored 1 target(s)", a="Restored")

    status = fleet.status(name="a")
    assert (status["installedRelease"], status.get("upgradePhase")) == ("2026.1", None)
    assert [event["involvedObject"]["name"] for event in fleet.events("UpgradeAborted")] == ["a"]
    assert "a-db-contract" not in fleet.pod_starts(region)
    assert region.client.get(JOB, fleet.namespace, "a-db-expand") is None
    assert fleet.specs() == specs
    assert fleet.generations(generations) == generations


def test_a_cluster_lost_mid_wave_fails_its_target_and_starts_no_other(fleet):
    generations = fleet.generations(["c", "d"])
    running = Running(fleet, rollout("loses", HARMLESS, waves=[CANARY, REST | {"soak": "1h"}]))
    running.reaches(a="Passed", b="Soaking")
    fleet.regions["region-b"].stop_api_server()
    try:
        running.reaches(b="Updating")
        running.set_timeout("1s")
        running.reaches("Failed", "Neutron/b: not healthy within 1s: not Ready", a="Passed", b="Failed")
    finally:
        fleet.regions["region-b"].start_api_server()
    assert fleet.generations(generations) == generations

    running.set_timeout("30m")
    running.ctl("abort", "--rollback")
    running.reaches("RolledBack", a="Restored", b="Restored", c="Waiting", d="Waiting")
    assert [message.split()[0] for reason, message in running.events() if reason == "TargetReverted"] == [
        "Neutron/b",
        "Neutron/a",
    ]


def test_kill_9_between_a_patch_and_its_status_write(fleet):
    specs, before = fleet.specs(), fleet.generations()
    running = Running(
        fleet, rollout("killed", HARMLESS, waves=[CANARY | {"requireApproval": True}, REST | {"requireApproval": True}])
    )
    running.reaches("AwaitingApproval")

    def probe():
        change = {"status": {"targets": [{"state": "Updating", "generation": 1}]}}
        fleet.patch(ROLLOUT, "killed", change, subresource="status", dry_run=True)

    with policy.refusing(
        fleet, "neutronrollouts/status", "dyn(object).status.targets.exists(t, has(t.generation))", probe
    ):
        running.ctl("promote")
        until(lambda: fleet.generations(["a"])["a"] > before["a"], "the patch")
        fleet.operator.kill()
        assert states(running.status)["a"] == "Patching"
    fleet.operator.start()

    status = running.reaches("AwaitingApproval", "Wave rest", a="Passed")
    assert fleet.generations() == before | {"a": before["a"] + 1}
    assert entries(status)["a"]["generation"] == before["a"] + 1
    assert until(lambda: [reason for reason, _ in running.events()].count("TargetPatched"), "its event") == 1
    running.ctl("abort", "--rollback")
    running.reaches("RolledBack", a="Restored")
    assert fleet.specs() == specs


def test_plan_groups_targets_that_fare_alike_and_warns_of_a_manager(fleet, tmp_path):
    metadata = {"name": "c", "namespace": fleet.namespace}
    managed = {"apiVersion": NEUTRON.api_version, "kind": NEUTRON.name, "metadata": metadata}
    fleet.client.apply(managed | {"spec": examples.RELEASE_1}, "kustomize-controller")
    document = yaml.safe_load((examples.EXAMPLES / "rollout" / "to-2026-2.yaml").read_text())
    del document["metadata"]["namespace"]
    before = fleet.generations()

    def plan(status):
        (tmp_path / "rollout.yaml").write_text(yaml.safe_dump(document))
        arguments = ["plan", "-f", tmp_path / "rollout.yaml", "--clusters-namespace", fleet.namespace]
        return ctl(fleet, *arguments, check=status).stdout

    canary, rest = plan(2).split("Wave rest (2 at a time, needs approval): 4 targets")
    assert "Wave canary (1 at a time, soak 10m): 2 targets" in canary and "create Job a-db-expand" in canary
    assert "The same for Neutron fleet-rollouts/c, Neutron fleet-rollouts/d on region-a" in rest, rest
    assert "Warning: Neutron/c: kustomize-controller manages spec.image.tag, spec.openStackRelease" in rest

    del document["spec"]["waves"][1]
    assert "Obstacle: Neutron/b: it falls in no wave" in plan(1)
    assert fleet.generations() == before


def test_a_release_upgrade_in_two_waves(fleet, tmp_path):
    fleet.edit(name="a", approvals=["Expand"])
    fleet.ready(name="a")
    document = yaml.safe_load((examples.EXAMPLES / "rollout" / "to-2026-2.yaml").read_text())
    document["spec"]["waves"][0]["soak"] = "1s"
    before = fleet.generations()

    with history(fleet) as versions:
        running = Running(fleet, document)
        where = ["-n", fleet.namespace, "--kubeconfig", str(fleet.sandbox.kubeconfig)]
        with (tmp_path / "watch").open("w") as output:
            watch = subprocess.Popen(
                [sys.executable, "-m", "neutronctl", "rollout", "status", "-w", *where], stdout=output
            )
        try:
            running.reaches("AwaitingApproval", "Neutron/a: Expand with", a="AwaitingApproval")
            neutronctl("approve", "a", *where)
            running.reaches("AwaitingApproval", "Wave rest waits", timeout=300)
            assert fleet.generations(SECOND_WAVE) == {name: before[name] for name in SECOND_WAVE}
            assert running.ctl("promote").stdout.startswith("Approved wave rest")
            status = running.reaches("Succeeded", timeout=600)
            assert watch.wait(60) == 0
        finally:
            watch.kill()

    assert fleet.generations() == {name: generation + 1 for name, generation in before.items()}
    assert set(states(status).values()) == {"Passed"}
    assert all(upgraded(fleet.target(name)) for name in TARGETS)

    latest, unfinished_at_start = {}, {}
    for obj in versions:
        name = obj["metadata"]["name"]
        if obj["metadata"]["generation"] > before[name] and name not in unfinished_at_start:
            unfinished_at_start[name] = {other for other in unfinished_at_start if not upgraded(latest[other])}
        latest[name] = obj
    assert list(unfinished_at_start) == list(TARGETS)
    assert unfinished_at_start.pop("c") == {"b"}
    assert unfinished_at_start.pop("d") in ({"b"}, {"c"}, set())
    assert not any(unfinished_at_start.values())

    drawings = (tmp_path / "watch").read_text()
    assert "to-2026-2: AwaitingApproval" in drawings
    assert "4/4 passed" in drawings.rpartition("to-2026-2: Succeeded")[2]
    assert "\x1b" not in drawings
    assert fleet.kubectl("get", "neutronrollouts").splitlines()[1].split()[:2] == ["to-2026-2", "Succeeded"]
