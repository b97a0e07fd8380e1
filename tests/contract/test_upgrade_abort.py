"""Going back to the installed release once new pods are there. The planner's tests go back from each phase."""

from kube.kinds import DEPLOYMENT, JOB, POD
from sandbox.kubelet.simulated import has_image, owned_by
from sandbox.waiting import until
from tests.support.examples import RELEASE_1, RELEASE_2


def new_worker(pod):
    return has_image(":2026.2")(pod) and owned_by("neutron-periodic-workers")(pod)


def test_reverting_the_release_aborts(installed):
    cloud = installed
    before, earlier = cloud.uids(), len(cloud.pod_starts())
    templates = [deployment["spec"]["template"] for deployment in cloud.list(DEPLOYMENT)]

    with cloud.sandbox.kubelet.never_start(cloud.namespace, new_worker):
        cloud.edit(**RELEASE_2)
        cloud.shows("WorkersReady", "WaitingForWorkers", timeout=120)
        until(lambda: any(map(new_worker, cloud.list(POD))), "the pod that holds the phase up")
        assert cloud.status()["upgradePhase"] == "RollingUpdate"
        cloud.edit(**RELEASE_1)
        status = cloud.ready()["status"]
        until(lambda: not any(map(has_image(":2026.2"), cloud.list(POD))), "the new release's pods to go")
    cloud.quiet()

    assert status["installedRelease"] == "2026.1" and not {"upgradePhase", "targetRelease"} & status.keys()
    assert [job["metadata"]["name"] for job in cloud.list(JOB)] == ["neutron-db-sync"]
    assert cloud.uids() == before
    assert [deployment["spec"]["template"] for deployment in cloud.list(DEPLOYMENT)] == templates
    assert [event["count"] for event in cloud.events("UpgradeAborted")] == [1]
    started = set(cloud.pod_starts()[earlier:])
    assert "neutron" in started and "neutron-db-contract" not in started
