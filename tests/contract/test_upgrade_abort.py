"""Going back to the installed release from each phase, on a real control plane."""

import pytest

from kube.kinds import DEPLOYMENT, JOB, POD
from sandbox.kubelet.simulated import has_image, owned_by
from sandbox.waiting import until
from tests.support.examples import RELEASE_1, RELEASE_2


def new_worker(pod):
    return has_image(":2026.2")(pod) and owned_by("neutron-periodic-workers")(pod)


@pytest.mark.parametrize(
    ("phase", "trouble", "pods", "shown"),
    [
        ("Expanding", "hang", owned_by("neutron-db-expand"), ("DatabaseReady", "ExpandInProgress")),
        ("Migrating", "fail", owned_by("neutron-db-migrate"), ("DatabaseReady", "MigrateFailed")),
        ("RollingUpdate", "never_start", new_worker, ("WorkersReady", "WaitingForWorkers")),
    ],
    ids=["Expanding", "Migrating", "RollingUpdate"],
)
def test_reverting_the_release_aborts(installed, phase, trouble, pods, shown):
    cloud = installed
    before, earlier = cloud.uids(), len(cloud.pod_starts())
    templates = [deployment["spec"]["template"] for deployment in cloud.list(DEPLOYMENT)]
    aborts = sum(event["count"] for event in cloud.events("UpgradeAborted"))

    with getattr(cloud.sandbox.kubelet, trouble)(cloud.namespace, pods):
        cloud.edit(**RELEASE_2)
        cloud.shows(*shown, timeout=120)
        until(lambda: any(map(pods, cloud.list(POD))), "the pod that holds the phase up")
        assert cloud.status()["upgradePhase"] == phase
        cloud.edit(**RELEASE_1)
        status = cloud.ready()["status"]
        until(lambda: not any(map(has_image(":2026.2"), cloud.list(POD))), "the new release's pods to go")
    cloud.quiet()

    assert status["installedRelease"] == "2026.1" and not {"upgradePhase", "targetRelease"} & status.keys()
    assert [job["metadata"]["name"] for job in cloud.list(JOB)] == ["neutron-db-sync"]
    assert cloud.uids() == before
    assert [deployment["spec"]["template"] for deployment in cloud.list(DEPLOYMENT)] == templates
    assert sum(event["count"] for event in cloud.events("UpgradeAborted")) == aborts + 1
    started = set(cloud.pod_starts()[earlier:])
    assert ("neutron" in started) == (phase == "RollingUpdate")
    assert "neutron-db-contract" not in started
