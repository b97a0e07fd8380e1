import time

import pytest

from kube.kinds import POD
from tests.node.machine.hypervisor import system_id

pytestmark = pytest.mark.node


def test_the_agent_starts_on_stock_open_vswitch_with_a_host_name_as_system_id(cloud, agent):
    socket = cloud.sandbox.host.path("/run/openvswitch/db.sock").stat()
    assert (socket.st_uid, socket.st_gid, socket.st_mode & 0o007) == (0, 0, 0)
    [pod] = agent.pods()
    assert f"chassis {system_id(cloud.sandbox.host)} is registered" in cloud.observer.log(pod, "wait-for-chassis")

    def alive():
        found = cloud.call("GET", "agents?binary=neutron-ovn-metadata-agent", token=cloud.admin_token()).json()
        return [entry["alive"] for entry in found["agents"]] == [True]

    cloud.observer.wait(alive, "the API to list the agent")


def test_the_agent_starts_haproxy_in_each_networks_namespace(agent, guests):
    assert agent.serves(guests)


def test_a_deleted_pod_ends_by_itself_and_the_next_is_ready_once_it_serves(cloud, agent, guests, record_property):
    [old] = agent.pods()
    name, started = old["metadata"]["name"], time.monotonic()
    # With an hour of grace, only the agent's own exit lets the pod go.
    cloud.sandbox.client.delete(POD, cloud.namespace, name, grace=3600)
    cloud.observer.wait(lambda: not cloud.sandbox.client.get(POD, cloud.namespace, name), "the pod to go")
    seconds = time.monotonic() - started
    record_property("An agent's pod goes in", f"{seconds:.1f} s")
    assert seconds < old["spec"]["terminationGracePeriodSeconds"] / 2

    agent.wait_until_ready()
    assert agent.serves(guests, wait=False)
