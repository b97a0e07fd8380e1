import hmac
import json

import pytest

from kube.kinds import AGENT, POD
from sandbox.errors import SandboxError
from sandbox.real.cloud import NAME
from sandbox.real.servers.ovn import Chassis
from sandbox.real.virtualenvs import RELEASES
from sandbox.waiting import until
from tests.real.nova import serve_nova

pytestmark = pytest.mark.real

DAEMON_SET = f"{NAME}-metadata-agent"
SHARED_SECRET = "a $b @c/d,e%f#g"

# What haproxy sends to the agent's socket for an instance.
ASK = """
import http.client, socket, sys
connection = http.client.HTTPConnection("localhost")
connection.sock = socket.socket(socket.AF_UNIX)
connection.sock.connect("/var/lib/neutron/metadata_proxy")
connection.request("GET", "/", headers={"X-OVN-Network-ID": sys.argv[1], "X-Forwarded-For": sys.argv[2]})
answer = connection.getresponse()
print(answer.status, answer.read().decode())
"""


@pytest.fixture(scope="module")
def chassis(cloud):
    cloud.prepare_agent(SHARED_SECRET)
    network = cloud.sandbox.network
    serve_nova(network)
    yield Chassis(network, cloud.ovn, cloud.sandbox.kubelet.node("node-1"), system_id="node-1.example.com")
    cloud.sandbox.client.delete(AGENT, cloud.namespace, NAME)


@pytest.fixture
def instance_port(sdk):
    """On a network with no metadata port, for which the agent makes no namespace: that would take a data plane."""
    network = sdk.create_network(name="instances")
    sdk.create_subnet(network_id=network.id, ip_version=4, cidr="10.2.0.0/24", is_dhcp_enabled=False)
    [metadata_port] = sdk.ports(network_id=network.id)
    sdk.delete_port(metadata_port)
    port = sdk.create_port(network_id=network.id, device_id="instance-1")
    yield port
    sdk.delete_port(port)
    sdk.delete_network(network)


@pytest.fixture(scope="module")
def gate(cloud, chassis):
    """Brings the chassis up step by step. For each step: the gate's last line, and its exit status if it has ended."""
    observer, seen = cloud.observer, []
    cloud.apply(cloud.agent(RELEASES[0]))
    [pod] = observer.wait(lambda: observer.pods(DAEMON_SET), "the agent's pod")

    def note(what, *, ends=False):
        def state():
            statuses = observer.pods(DAEMON_SET)[0]["status"].get("initContainerStatuses")
            return statuses[0]["state"] if statuses else {}

        lines = observer.wait(lambda: observer.log(pod, "wait-for-chassis").splitlines()[len(seen) :], what)
        if ends:
            observer.wait(lambda: "terminated" in state(), "the gate to end")
        seen.append((lines[-1], state().get("terminated", {}).get("exitCode")))

    note("the gate to start")
    chassis.start_database()
    note("the gate to reach Open vSwitch")
    Chassis(cloud.sandbox.network, cloud.ovn, cloud.sandbox.kubelet.node("node-2")).register()
    chassis.set_system_id()
    note("the gate to find the system-id")
    chassis.register()
    note("the gate to find the chassis", ends=True)
    return seen


def test_the_gate_waits_for_the_system_id_and_then_for_its_own_chassis(gate, chassis):
    (first, status), *later = gate
    assert (first.partition(":")[0], status) == ("cannot read the local Open vSwitch database", None)
    assert later == [
        ("waiting for the chassis to write its system-id into the local Open vSwitch database", None),
        (f"waiting for chassis {chassis.system_id} to register in the Southbound database", None),
        (f"chassis {chassis.system_id} is registered in the Southbound database", 0),
    ]


@pytest.mark.parametrize("release", RELEASES)
def test_the_agent_registers_and_signs_a_request_for_nova(cloud, gate, chassis, instance_port, release):
    observer, ovn = cloud.observer, cloud.ovn
    if release != observer.resource(AGENT)["spec"]["openStackRelease"]:
        ovn.sbctl("clear", "Chassis_Private", chassis.system_id, "external_ids")
        cloud.apply(cloud.agent(release))
    observer.wait(lambda: observer.settled(AGENT), "the agent to be ready")

    [pod] = observer.pods(DAEMON_SET)
    [status] = pod["status"]["containerStatuses"]
    assert (status["image"].rpartition(":")[2], status["ready"], status["restartCount"]) == (release, True, 0)
    observer.wait(
        lambda: "neutron:ovn-metadata-id" in ovn.sbctl("list", "Chassis_Private", chassis.system_id),
        "the agent to register",
    )

    keystone = cloud.sandbox.keystone
    token = keystone.token("admin", keystone.admin_password, "admin")

    def listed():
        agents = cloud.call("GET", "agents?binary=neutron-ovn-metadata-agent", token=token).json()["agents"]
        return [entry["host"] for entry in agents] == ["node-1"]

    observer.wait(listed, "the API to list the agent")

    chassis.claim(instance_port.id)
    asker = instance_port.network_id, instance_port.fixed_ips[0]["ip_address"]

    def forwarded():
        answer = cloud.sandbox.kubelet.execute(pod, "python", "-c", ASK, *asker)
        assert answer.startswith("200 "), answer
        return json.loads(answer.removeprefix("200 "))

    headers = observer.wait(forwarded, "the agent to know the port")
    assert headers["x-instance-id"] == "instance-1"
    assert headers["x-instance-id-signature"] == hmac.new(SHARED_SECRET.encode(), b"instance-1", "sha256").hexdigest()


def test_the_agent_ends_on_sigterm_and_the_next_is_not_ready_without_a_networks_haproxy(cloud, gate, chassis, sdk):
    """With no Open vSwitch daemon here, the agent cannot plug a namespace in, and so starts no haproxy."""
    observer, client = cloud.observer, cloud.sandbox.client
    observer.wait(lambda: observer.settled(AGENT), "the agent to be ready")
    network = sdk.create_network(name="unserved")
    sdk.create_subnet(network_id=network.id, ip_version=4, cidr="10.3.0.0/24")
    port = sdk.create_port(network_id=network.id, device_id="instance-2")
    [name] = (pod["metadata"]["name"] for pod in observer.pods(DAEMON_SET))
    # With an hour of grace, only the agent's own exit lets the pod go.
    client.delete(POD, "cloud", name, grace=3600)
    chassis.claim(port.id)
    until(lambda: not client.get(POD, "cloud", name), "the agent to end", 20)

    def names_the_network():
        for pod in observer.pods(DAEMON_SET):
            try:
                cloud.sandbox.kubelet.execute(pod, *pod["spec"]["containers"][0]["readinessProbe"]["exec"]["command"])
            except SandboxError as error:  # also while the pod starts
                return pod if f"no haproxy for the networks {network.id}" in str(error) else None
        return None

    pod = observer.wait(names_the_network, "the probe to name the network")
    assert not pod["status"]["containerStatuses"][0]["ready"]
    sdk.delete_port(port)
    sdk.delete_network(network)
    observer.wait(lambda: observer.settled(AGENT), "the agent to be ready")
