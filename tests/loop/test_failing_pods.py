"""Pods that cannot be pulled or that crash. The tests build on each other."""

import pytest

from kube.kinds import AGENT, NEUTRON, POD, ROLLOUT
from sandbox.kubelet.history import owner_of
from sandbox.waiting import until
from tests.support import examples
from tests.support.cloud import Cloud
from tests.support.examples import RELEASE_1

WORKERS = ("neutron-ovn-maintenance-worker", "neutron-periodic-workers")
TYPO = {"image": {"tag": "2026.1-typo"}}


@pytest.fixture(scope="module")
def cloud(sandbox):
    name = sandbox.create_namespace("failing-pods")
    with sandbox.kubelet.fail_pull(name, "-typo"), Cloud(sandbox, name) as running:
        running.apply(examples.inputs())
        yield running


def test_a_mistyped_image_is_named_and_its_correction_installs(cloud):
    cloud.apply(examples.neutron(**TYPO), examples.agent(**TYPO))
    for kind, type_ in ((NEUTRON, "DatabaseReady"), (AGENT, "DaemonSetReady")):
        assert cloud.says(type_, "neutron:2026.1-typo: not found", kind)["status"] == "False"
    assert not cloud.pod_starts()

    cloud.edit(**RELEASE_1)
    cloud.edit(AGENT, **RELEASE_1)
    cloud.ready()
    cloud.ready(AGENT)
    assert cloud.pod_starts().count("neutron-db-sync") == 1


def test_crashing_workers_replace_no_healthy_pod_and_halt_a_rollout(cloud):
    def worker_pods():
        return [pod for pod in cloud.list(POD) if owner_of(pod)[1] in WORKERS]

    def restarts():
        return sorted(each["restartCount"] for pod in worker_pods() for each in pod["status"]["containerStatuses"])

    kubelet = cloud.sandbox.kubelet
    healthy = {pod["metadata"]["uid"] for pod in worker_pods()}

    def new_worker(pod):
        return owner_of(pod)[1] in WORKERS and pod["metadata"]["uid"] not in healthy

    spec = {
        "selector": {"matchLabels": {"tests/shard": cloud.namespace}},
        "patches": {"Neutron": {"spec": {"logging": {"debug": True}}}},
        "waves": [{"name": "all"}],
    }
    with kubelet.crash_at_start(cloud.namespace, new_worker, after_probes=True):
        cloud.apply(
            {"apiVersion": ROLLOUT.api_version, "kind": ROLLOUT.name, "metadata": {"name": "debug"}, "spec": spec}
        )
        assert cloud.says("RolledOut", "CrashLoopBackOff")["status"] == "False"
        until(lambda: restarts()[-2] >= 2, "both new pods to have been ready twice")
        assert not healthy & {event.uid for event in kubelet.history(cloud.namespace, action="terminating")}
        assert cloud.conditions()["RolledOut"]["status"] == "False"

        cloud.edit(ROLLOUT, "debug", timeout="1s")
        until(lambda: cloud.status(ROLLOUT, "debug")["phase"] == "Failed", "the rollout to halt")
        assert "not RolledOut" in cloud.status(ROLLOUT, "debug")["message"]
        cloud.edit(logging={"debug": False})
        cloud.ready()
    assert healthy <= {pod["metadata"]["uid"] for pod in worker_pods()}
