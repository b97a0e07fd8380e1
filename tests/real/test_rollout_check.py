"""The shipped check, run as a rollout runs it."""

from urllib.parse import urlsplit

import pytest

from crds.annotations import CHECK_LABEL
from kube.kinds import JOB, NEUTRON, ROLLOUT
from kube.objects import is_terminating, is_true
from sandbox.real.cloud import NAME
from sandbox.real.servers import keystone
from tests.rollouts.held_fleet import CHECK, CHECKED
from tests.support.examples import patched

pytestmark = pytest.mark.real


def checked(cloud, name):
    """The phase in which a rollout that only checks ends, and its Job's log."""
    client, observer = cloud.sandbox.client, cloud.observer
    region = client.get(NEUTRON, cloud.namespace, NAME)["spec"]["region"]
    spec = {"selector": {}, "patches": {"Neutron": {"spec": {"region": region}}}, "waves": [{"name": "all", **CHECKED}]}
    cloud.apply({"apiVersion": ROLLOUT.api_version, "kind": ROLLOUT.name, "metadata": {"name": name}, "spec": spec})

    def ending():
        phase = client.get(ROLLOUT, cloud.namespace, name)["status"].get("phase")
        return phase in ("Succeeded", "Failed") and phase

    phase = observer.wait(ending, f"the rollout {name} to end")
    (job,) = client.list(JOB, cloud.namespace, labels=CHECK_LABEL)
    (pod,) = observer.pods(job["metadata"]["name"])
    log = observer.log(pod)
    client.delete(JOB, cloud.namespace, job["metadata"]["name"])
    return phase, log


def test_the_network_check_passes_leaves_nothing_behind_and_fails_while_ovn_is_down(cloud, sdk):
    login = {"OS_USERNAME": cloud.member, "OS_PASSWORD": cloud.member_password, "OS_PROJECT_NAME": "demo"}
    cloud.put_secret("network-check", login | {"OS_AUTH_URL": keystone.HTTP_URL, "OS_TIMEOUT": "20"})
    # The sandbox has no cluster DNS.
    endpoint = cloud.sandbox.client.get(NEUTRON, cloud.namespace, NAME)["status"]["endpoint"]
    api = next(pod for pod in cloud.observer.pods(NAME) if is_true(pod) and not is_terminating(pod))
    cloud.sandbox.network.hosts[urlsplit(endpoint).hostname] = api["status"]["podIP"]
    cloud.apply(patched(CHECK, {"metadata": {"namespace": cloud.namespace}}))

    phase, log = checked(cloud, "passes")
    assert phase == "Succeeded" and "Deleted the port" in log, log
    assert not list(sdk.networks(name="rollout-check"))

    cloud.ovn.northbound.stop()
    try:
        phase, log = checked(cloud, "fails")
    finally:
        cloud.ovn.northbound.start()
    assert phase == "Failed" and "Creating a network\nFailed: " in log, log
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready again")
