"""`neutronctl restart` of an agent, by overlap and under `OnDelete`, with the real DaemonSet controller."""

import pytest

from kube.kinds import AGENT, POD
from sandbox.kubelet.simulated import owned_by
from sandbox.waiting import until
from tests.support import examples
from tests.support.cli import neutronctl

DAEMON_SET = "agent-metadata-agent"


@pytest.fixture(scope="module")
def cloud(shared_cloud):
    option = {"section": "site", "option": "key", "secretKeyRef": {"name": "site", "key": "value"}}
    spec = {"updateStrategy": {"type": "OnDelete"}, "extraConfigFrom": [option], "extraConfigSections": ["site"]}
    shared_cloud.apply(examples.inputs("minimal"), examples.secret("site", value="first\n"))
    shared_cloud.apply(examples.agent("minimal", **spec))
    shared_cloud.ready(AGENT)
    return shared_cloud


def restart(cloud, *options, check=0):
    where = ("--kubeconfig", cloud.sandbox.kubeconfig, "-n", cloud.namespace)
    return neutronctl("restart", "agent", *where, *options, check=check)


def pods(cloud):
    return {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in cloud.list(POD)}


def test_by_default_an_old_pod_stays_until_its_successor_is_ready(cloud):
    before = set(pods(cloud).values())
    cloud.edit(AGENT, updateStrategy=None)
    cloud.ready(AGENT)
    with cloud.sandbox.kubelet.hang(cloud.namespace, lambda pod: pod["metadata"]["uid"] not in before):
        assert "the old pod serves metadata until the new one does" in restart(cloud).stdout
        cloud.says("DaemonSetReady", "2 of 2 nodes run a ready pod, and 2 of 2 nodes are behind", AGENT)
        until(lambda: len(cloud.list(POD)) == 3, "one new pod")
        assert before < {pod["metadata"]["uid"] for pod in cloud.list(POD)}
    cloud.edit(AGENT, updateStrategy={"type": "RollingUpdate"})
    cloud.ready(AGENT)
    cloud.edit(AGENT, updateStrategy={"type": "OnDelete"})
    cloud.ready(AGENT)
    assert before.isdisjoint(pods(cloud).values())


def test_a_change_waits_for_each_node_and_the_resource_stays_ready(cloud):
    before = pods(cloud)
    first, *others = sorted(before)
    cloud.apply(examples.secret("site", value="second"))
    cloud.says("RolledOut", f"{len(before)} of {len(before)} nodes are behind;", AGENT)
    assert cloud.conditions(AGENT)["Ready"]["status"] == "True" and pods(cloud) == before

    assert "has no pod on elsewhere" in restart(cloud, "--node", "elsewhere", check=1).stderr
    assert "Metadata stops" in restart(cloud, "--node", first).stdout
    cloud.says("RolledOut", f"{len(others)} of {len(before)} nodes", AGENT)
    halfway = pods(cloud)
    assert [node for node in before if halfway[node] != before[node]] == [first]

    restart(cloud, "--behind")
    cloud.ready(AGENT)
    assert others and sorted(node for node, uid in pods(cloud).items() if uid != halfway[node]) == others


def test_a_restart_stops_at_the_first_node_whose_pod_is_not_ready(cloud):
    before = pods(cloud)
    first, *others = sorted(before)
    cloud.sandbox.kubelet.hang(cloud.namespace, owned_by(DAEMON_SET))
    assert f"node {first} has no new pod that stays ready" in restart(cloud, "--timeout", "8", check=1).stderr
    assert all(pods(cloud)[node] == before[node] for node in others)
