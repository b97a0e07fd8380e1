"""Metadata on 20 networks while the agent is replaced. The tests build on each other, and leave the agent as it was."""

import time

import pytest

from kube.kinds import AGENT, DAEMON_SET
from sandbox.real.cloud import NAME, release_fields
from tests.node.agent import Samples
from tests.node.machine.hypervisor import Guest

pytestmark = pytest.mark.node

NETWORKS = 20


@pytest.fixture(scope="module")
def new_port(cloud, chassis, sdk):
    """Makes a network with a port that is not plugged in yet, and gives the arguments of a `Guest`."""
    ports, token = [], cloud.admin_token()

    def make():
        network = sdk.create_network()
        subnet = sdk.create_subnet(network_id=network.id, ip_version=4, cidr=f"10.2.{len(ports)}.0/24")
        ports.append(sdk.create_port(network_id=network.id, device_owner="compute:nova", device_id=f"vm-{len(ports)}"))
        cloud.call("PUT", f"ports/{ports[-1].id}", {"port": {"binding:host_id": "node-1"}}, token=token).checked()
        return cloud.sandbox.host, ports[-1].to_dict(), subnet.to_dict(), "10.3.0.0/16"

    yield make
    for port in ports:
        sdk.delete_port(port)
        sdk.delete_network(port.network_id)


@pytest.fixture(scope="module")
def served(cloud, operator, agent, new_port):
    """The guests, under an agent as the last release's operator runs it. That operator leaves the Neutron alone."""
    cloud.edit(suspend=True)
    [first] = agent.pods()
    operator.go_back(rendering=2)
    agent.wait_until_replaced(first)
    guests = [Guest(*new_port()) for _ in range(NETWORKS)]
    assert agent.serves(guests)
    return guests


def sampled(cloud, agent, guests, record, title, meanwhile=lambda: None, **spec):
    """Edits the agent, and samples until its new pod is alone and serves."""
    [old] = agent.pods()
    with Samples(cloud.sandbox.host, guests) as samples:
        agent.edit(**spec)
        meanwhile()
        agent.wait_until_replaced(old)
        assert agent.serves(guests)
    record(title, str(samples))
    return samples


def overlapped(cloud, agent, guests, new_port, record, title, **spec):
    """Ports are bound while the new pod catches up, and once it has, when both agents get to them at one moment."""
    (early, *late), bound, [old] = [new_port() for _ in range(3)], [], agent.pods()

    def bind():
        cloud.observer.wait(lambda: len(agent.proxies(guests[0])) == 2, "the new pod's haproxy")
        bound.append(Guest(*early))
        cloud.observer.wait(lambda: agent.readiness() == [True, True], "both pods to be ready")
        bound.extend(Guest(*each) for each in late)
        assert agent.readiness() == [True, True] and old["metadata"]["uid"] in str(agent.pods())

    samples = sampled(cloud, agent, guests, record, title, bind, **spec)
    assert (samples.gap, samples.most_agents) == (0, 2)
    assert agent.serves(bound)
    with Samples(cloud.sandbox.host, bound) as afterwards:
        pass
    [pod] = agent.pods()
    record(f"{title}, conflicts that the new pod got over", cloud.observer.log(pod).count("Provisioning again"))
    assert afterwards.gap == 0
    for guest in bound:
        guest.unplug()
    return samples


def test_without_overlap_every_network_has_a_gap(cloud, agent, served, record_property):
    samples = sampled(cloud, agent, served, record_property, "A config edit without overlap", metadataWorkers=5)
    assert samples.gap > 1 and samples.most_unserved == NETWORKS


def test_an_operator_upgrade_restarts_no_agent(cloud, operator, agent, served, record_property):
    def running():
        [pod], workload = agent.pods(), cloud.sandbox.client.get(DAEMON_SET, cloud.namespace, agent.workload)
        return pod["metadata"]["uid"], pod["status"]["containerStatuses"][0]["containerID"], workload["spec"]

    before = running()
    with Samples(cloud.sandbox.host, served) as samples:
        operator.upgrade()
        cloud.edit(suspend=None)
        cloud.observer.wait(lambda: cloud.observer.resource(AGENT)["status"].get("pendingRestarts"), "its first pass")
        cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    record_property("An operator upgrade", str(samples))
    assert (running(), samples.gap) == (before, 0)


def test_a_config_edit_leaves_no_gap_though_the_old_pod_cannot_drain(cloud, agent, served, new_port, record_property):
    overlapped(cloud, agent, served, new_port, record_property, "A config edit", metadataWorkers=None)


def test_a_network_comes_back_after_another_agent_has_removed_its_namespace(cloud, agent, served):
    guest = served[0]
    cloud.sandbox.host.run(["ip", "netns", "delete", f"ovnmeta-{guest.network_id}"])
    assert guest.network_id in agent.wait_for_message("no haproxy for the networks")
    guest.unplug()
    guest.plug()
    assert agent.serves(served)
    agent.wait_until_ready()


def test_a_southbound_outage_leaves_the_pod_ready(cloud, agent, served, record_property):
    """It lasts until the probe has forgotten its last answer, and could have failed three times."""
    [before] = agent.pods()
    with Samples(cloud.sandbox.host, served) as samples, cloud.ovn.southbound.frozen():
        time.sleep(55)
    record_property("A Southbound outage", str(samples))
    assert [pod["status"] for pod in agent.pods()] == [before["status"]]


def test_the_old_pod_stays_on_a_node_without_room(cloud, agent, served, record_property):
    [old] = agent.pods()
    agent.edit(resources={"requests": {"memory": "1Pi"}})
    message = agent.wait_for_message("has no room for both pods")
    record_property("No room", message)
    assert f"{old['metadata']['name']} serves on" in message
    agent.edit(resources=None)
    agent.wait_until_ready()
    assert [pod["metadata"]["uid"] for pod in agent.pods()] == [old["metadata"]["uid"]]


def test_stock_neutron_29_replaces_no_pod(cloud, builder, agent, served, record_property):
    cloud.sandbox.kubernetes.load(builder.stock_neutron())
    [old] = agent.pods()
    with Samples(cloud.sandbox.host, served) as samples:
        agent.edit(openStackRelease="2026.2", image={"tag": "2026.2-stock"})
        message = agent.wait_for_message("ValueError: invalid literal for int()")
    record_property("Stock Neutron 29.0.0", f"{samples}; {message}")
    assert samples.gap == 0 and sorted(agent.readiness()) == [False, True]
    assert f"{old['metadata']['name']} serves on" in message
    assert sum(guest.network_id in message for guest in served) > NETWORKS / 2
    assert f"ahead of Neutron cloud/{NAME} (2026.1)" in cloud.observer.conditions(AGENT)["ReleaseInOrder"]["message"]
    agent.edit(**release_fields("2026.1"))
    agent.wait_until_ready()


def test_an_upgrade_leaves_no_gap(cloud, agent, served, new_port, record_property):
    spec = release_fields("2026.2")
    assert not overlapped(cloud, agent, served, new_port, record_property, "An upgrade to 2026.2", **spec).silent


@pytest.mark.parametrize(
    ("spec", "listed_as"),
    [
        ({"program": "neutron-ovn-agent"}, "OVN Neutron agent"),
        ({"program": None, **release_fields("2026.1")}, "OVN Metadata agent"),
    ],
    ids=["there", "back"],
)
def test_a_switch_of_program_leaves_no_gap(cloud, agent, served, new_port, record_property, spec, listed_as):
    assert not overlapped(
        cloud, agent, served, new_port, record_property, f"A switch to the {listed_as}", **spec
    ).silent

    def alive():
        found = cloud.call("GET", "agents", token=cloud.admin_token()).json()["agents"]
        return {entry["agent_type"] for entry in found if entry["alive"]} >= {listed_as, "OVN Controller agent"}

    cloud.observer.wait(alive, f"the API to list the {listed_as}, and still the chassis")
