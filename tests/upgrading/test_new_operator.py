"""Today's operator, on what a release left running. `record.py` made what is in `stored/`."""

import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

from kube.kinds import AGENT, CONFIG_MAP, DAEMON_SET, DEPLOYMENT, JOB, NEUTRON, SECRET, SQL_KINDS
from sandbox import Sandbox
from sandbox.waiting import until
from tests.support.cli import neutronctl
from tests.support.cloud import Cloud, is_record

STORED = Path(__file__).with_name("stored")
PARKED = ("before-expand", "before-contract")
AGENTS = ["agent-metadata-agent"] * 2


def deployments(name):
    return [name, f"{name}-ovn-maintenance-worker", f"{name}-periodic-workers"]


def pods(name):
    return [name, *deployments(name)]


@pytest.fixture(scope="module", params=["0.1.0", "16dfcc4"])
def stored(request):
    return [json.loads(line) for line in (STORED / request.param / "objects.jsonl").read_text().splitlines()]


def templates(objects):
    """What decides whether a pod is started: each workload's and Job's identity and template."""
    return {
        (obj["kind"], obj["metadata"]["name"]): (obj["metadata"]["uid"], obj["spec"]["template"])
        for obj in objects
        if obj["kind"] in (DEPLOYMENT.name, DAEMON_SET.name, JOB.name)
    }


def pending(cloud, kind=NEUTRON, name=None):
    return {entry["name"]: entry["changes"] for entry in cloud.status(kind, name).get("pendingRestarts", [])}


def ctl(cloud, *arguments, **options):
    return neutronctl(*arguments, "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, **options).stdout


def started_since(cloud, count):
    cloud.quiet()
    return sorted(cloud.pod_starts()[count:])


def first_pods(stored):
    return [*AGENTS, *(pod for obj in stored if obj["kind"] == NEUTRON.name for pod in pods(obj["metadata"]["name"]))]


@pytest.fixture(scope="module")
def own_sandbox(stored):
    """Stored objects bring their namespaces, UIDs and Service addresses, which a shared cluster may have given out."""
    with Sandbox("upgrading") as cluster:
        cluster.load(stored)
        yield cluster


@pytest.fixture(scope="module")
def cloud(own_sandbox, stored):
    """The tests build on each other."""
    cloud, running = Cloud(own_sandbox, "released"), Counter(first_pods(stored))
    until(lambda: Counter(cloud.pod_starts()) == running, lambda: f"the pods; {cloud.pod_starts()}")
    until(
        lambda: all(
            obj["status"].get("availableReplicas") == obj["spec"]["replicas"] for obj in cloud.list(DEPLOYMENT)
        ),
        "the Deployments",
    )
    with cloud:
        until(lambda: pending(cloud) and pending(cloud, AGENT), "the operator's first passes")
        cloud.ready()
        cloud.ready(AGENT)
        cloud.quiet()
        yield cloud


def test_no_template_changes_no_pod_restarts_and_no_job_runs(cloud, stored):
    assert templates(cloud.children().values()) == templates(stored)
    assert Counter(cloud.pod_starts()) == Counter(first_pods(stored))
    assert not cloud.sandbox.kubelet.history(cloud.namespace, action="terminating")

    live = cloud.children()
    for obj in stored:
        if "neutron.c5c3.io/manifest-hash" in obj["metadata"].get("annotations", {}) and not is_record(obj):
            now = live[obj["kind"], obj["metadata"]["name"]]
            assert now["metadata"]["uid"] == obj["metadata"]["uid"]
            assert now.get("data", {}).items() >= obj.get("data", {}).items()
    assert [cloud.get(kind)["spec"]["cleanupPolicy"] for kind in SQL_KINDS] == ["Skip"] * 3
    if cloud.get(NEUTRON, "held"):
        assert cloud.conditions(NEUTRON, "held")["RolledOut"]["reason"] == "ChangeHeld"
    for name, phase in zip(PARKED, ("Expanding", "Contracting"), strict=True):
        assert cloud.conditions(NEUTRON, name)["DatabaseReady"]["reason"] == "AwaitingApproval"
        assert cloud.status(NEUTRON, name)["upgradePhase"] == phase


def test_the_next_start_of_the_operator_writes_nothing(cloud):
    written = cloud.writes()
    cloud.operator.restart()
    cloud.quiet()
    assert (cloud.writes(), cloud.operator.runs()) == (written, 0)


def test_status_and_preview_name_what_is_pending(cloud, tmp_path):
    assert set(deployments("neutron")) <= set(pending(cloud))
    assert set(pending(cloud, AGENT)) == set(AGENTS)
    said = " ".join(ctl(cloud, "status", "neutron").split())
    assert "Deployment neutron mends a leak: " in said and "Deployment neutron mends a fault: " in said

    for kind, name in ((NEUTRON, "neutron"), (AGENT, "agent")):
        resource = cloud.get(kind)
        metadata = {key: resource["metadata"].get(key, {}) for key in ("name", "namespace", "labels", "annotations")}
        file = tmp_path / f"{name}.yaml"
        file.write_text(yaml.safe_dump(resource | {"metadata": metadata, "status": None}))
        for said in (ctl(cloud, "status", name), ctl(cloud, "preview", "-f", file)):
            for workload, changes in pending(cloud, kind).items():
                assert all(text in " ".join(said.split()) for text in (workload, *changes)), said


def test_an_edit_that_restarts_nothing_keeps_the_rendering(cloud):
    before, started = templates(cloud.children().values()), len(cloud.pod_starts())
    cloud.edit(workers={"deployment": {"replicas": 2}})
    cloud.ready()
    assert started_since(cloud, started) == deployments("neutron")[1:]
    assert templates(cloud.children().values()) == before


def test_an_upgrade_parked_before_contract_ends_without_a_restart(cloud):
    name, started = "before-contract", len(cloud.pod_starts())
    ctl(cloud, "approve", name)
    assert cloud.ready(NEUTRON, name)["status"]["installedRelease"] == "2026.2"
    assert started_since(cloud, started) == [f"{name}-db-contract", f"{name}-db-sync"]
    assert set(pending(cloud, NEUTRON, name)) == set(deployments(name))


def test_an_upgrade_parked_before_expand_goes_on_and_brings_the_new_rendering(cloud):
    name, started = "before-expand", len(cloud.pod_starts())
    ctl(cloud, "approve", name)
    assert cloud.ready(NEUTRON, name)["status"]["installedRelease"] == "2026.2"
    jobs = [f"{name}-db-{job}" for job in ("expand", "migrate", "contract", "sync")]
    assert started_since(cloud, started) == sorted([*jobs, *pods(name)])
    assert not pending(cloud, NEUTRON, name)


def test_a_restart_brings_the_new_rendering_once(cloud):
    started = len(cloud.pod_starts())
    ctl(cloud, "restart", "neutron")
    until(lambda: not pending(cloud), "nothing to be pending")
    cloud.ready()
    assert started_since(cloud, started) == sorted(deployments("neutron") * 2)
    assert "unix_signal:15 gracefully_kill_them_all" in json.dumps(cloud.get(DEPLOYMENT)["spec"]["template"])
    assert cloud.get(DEPLOYMENT, "neutron-periodic-workers")["spec"]["minReadySeconds"] == 10
    assert pending(cloud, AGENT)
    until(lambda: "example-inline-password" not in json.dumps(cloud.list(CONFIG_MAP)), "the old ConfigMap to go")

    written = cloud.writes()
    cloud.annotate({"neutron.c5c3.io/restart": None})
    cloud.operator.restart()
    cloud.quiet()
    assert cloud.writes() == written


def test_a_rotation_brings_the_new_rendering_along(cloud):
    started = len(cloud.pod_starts())
    cloud.patch(SECRET, "nova-metadata", {"stringData": {"shared_secret": "rotated"}})
    until(lambda: not pending(cloud, AGENT), "nothing to be pending")
    cloud.ready(AGENT)
    assert started_since(cloud, started) == AGENTS
