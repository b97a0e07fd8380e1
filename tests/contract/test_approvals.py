"""`spec.approvals` and `neutronctl approve`, on a real control plane."""

from kube.kinds import JOB, NEUTRON
from sandbox.waiting import until
from tests.support.cli import neutronctl
from tests.support.examples import RELEASE_1, RELEASE_2

IMAGE = "ghcr.io/c5c3/neutron"


def approve(cloud):
    return neutronctl("approve", "neutron", "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig).stdout


def parked(cloud, migration, tag):
    """It waits there, and has started no pod meanwhile."""
    assert cloud.shows("DatabaseReady", "AwaitingApproval", timeout=120)["status"] == "False"
    started = cloud.pod_starts()
    cloud.quiet()
    message = cloud.conditions()["DatabaseReady"]["message"]
    assert message.startswith(f"{migration} with {IMAGE}:{tag} waits for approval")
    assert message in [event["message"] for event in cloud.events("AwaitingApproval")]
    assert cloud.pod_starts() == started


def jobs(cloud):
    return sorted(job["metadata"]["name"].removeprefix("neutron-db-") for job in cloud.list(JOB))


def test_an_upgrade_is_released_one_phase_at_a_time_and_can_be_aborted_while_parked(installed):
    cloud = installed
    cloud.annotate({"neutron.c5c3.io/approve-expand": f"{IMAGE}:2026.2-other"})
    cloud.edit(approvals=["Expand", "Contract"], **RELEASE_2)
    parked(cloud, "Expand", "2026.2")
    assert jobs(cloud) == ["sync"]
    cloud.edit(**RELEASE_1)
    assert "upgradePhase" not in cloud.ready()["status"]

    cloud.edit(**RELEASE_2)
    parked(cloud, "Expand", "2026.2")
    cloud.operator.kill()
    assert "Approved Expand" in approve(cloud)
    assert cloud.get(NEUTRON)["metadata"]["annotations"]["neutron.c5c3.io/approve-expand"] == f"{IMAGE}:2026.2"
    cloud.operator.start()
    until(lambda: cloud.status()["upgradePhase"] == "Contracting", "the rollout to end", 120)
    until(lambda: cloud.conditions()["DatabaseReady"]["message"].startswith("Contract with"), "the second wait")
    parked(cloud, "Contract", "2026.2")
    assert jobs(cloud) == ["expand", "migrate", "sync"]

    cloud.edit(approvals=None, **RELEASE_1)
    assert cloud.ready()["status"]["installedRelease"] == "2026.1"
    assert jobs(cloud) == ["sync"] and "neutron-db-contract" not in cloud.pod_starts()
