"""Behind a policy that injects a sidecar, rewrites images, and adds tolerations, limits and a TTL for Jobs."""

import pytest

from kube.kinds import AGENT, DAEMON_SET, DEPLOYMENT, JOB, NEUTRON, SECRET
from sandbox.waiting import until
from tests.shared_cluster.mutating import MIRROR, SIDECAR, TOLERATION, mutating
from tests.support.cloud import Cloud
from tests.support.examples import RELEASE_2

PODS = ["neutron", "neutron", "neutron-ovn-maintenance-worker", "neutron-periodic-workers"]
AGENTS = ["agent-metadata-agent"] * 2


@pytest.fixture(scope="module")
def cloud(sandbox):
    """The tests build on each other."""
    name = sandbox.create_namespace("mutated")
    with mutating(sandbox, name), Cloud(sandbox, name) as running:
        yield running


def settle(cloud):
    until(lambda: not cloud.list(JOB), "every Job to expire")
    for kind in (NEUTRON, AGENT):
        cloud.ready(kind)
    cloud.quiet()


def test_an_install_syncs_once_although_its_job_expires(cloud):
    cloud.install("cobaltcore", agent=True, ovnDBSync={"suspend": True})
    settle(cloud)
    assert sorted(cloud.pod_starts()) == sorted([*AGENTS, *PODS, "neutron-db-sync"])
    for workload in (*cloud.list(DEPLOYMENT), *cloud.list(DAEMON_SET)):
        pod = workload["spec"]["template"]["spec"]
        sidecar, ours = pod["containers"]
        assert sidecar["name"] == SIDECAR["name"] and TOLERATION in pod["tolerations"]
        assert (ours["image"], ours["resources"]["limits"]["cpu"]) == (f"{MIRROR}c5c3/neutron:2026.1", "8")


def test_a_rotation_rolls_each_pod_once(cloud):
    started = len(cloud.pod_starts())
    cloud.patch(SECRET, "neutron-db", {"stringData": {"password": "rotated"}})
    until(lambda: len(cloud.pod_starts()) >= started + len(PODS), "new pods")
    settle(cloud)
    assert sorted(cloud.pod_starts()[started:]) == PODS
    assert cloud.sandbox.neighbours.server(cloud.namespace).passwords == {"neutron": "rotated"}


def test_an_upgrade_runs_each_job_once_and_asks_for_no_approval(cloud):
    started = len(cloud.pod_starts())
    cloud.edit(approvals=["DBSync"], **RELEASE_2)
    cloud.edit(AGENT, **RELEASE_2)
    assert cloud.ready()["status"]["installedRelease"] == "2026.2"
    settle(cloud)
    jobs = [f"neutron-db-{name}" for name in ("expand", "migrate", "contract", "sync")]
    assert sorted(cloud.pod_starts()[started:]) == sorted([*AGENTS, *PODS, *jobs])
    assert not cloud.events("AwaitingApproval") and "ReleaseInOrder" not in cloud.conditions(AGENT)


def test_a_settled_cloud_behind_a_mutating_webhook_gets_no_write_and_no_up(cloud):
    before = cloud.versions()
    cloud.operator.flags.append("--sync-period=200ms")
    cloud.operator.restart()
    until(lambda: cloud.operator.metric("controller_runtime_reconcile_total", controller="neutron") >= 5, "resyncs")
    assert (cloud.operator.runs(), cloud.own_writes(), cloud.versions()) == (0, 0, before)
