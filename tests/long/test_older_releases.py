"""Every kind of pod on each release that the other tests leave out, in one cloud that takes the releases in turn."""

import contextlib
import hmac
import json

import pytest

from components.neutron.maintenance import AWAIT_PASS
from crds import releases
from kube.kinds import AGENT, CLAIM, JOB, NEUTRON
from sandbox.errors import SandboxError
from sandbox.real.cloud import NAME, Cloud, manifest, release_fields
from sandbox.real.servers.broker import Broker
from sandbox.real.servers.ovn import Chassis
from sandbox.real.virtualenvs import OLDER_RELEASES, RELEASES
from tests.long.test_moving_in import noted_pass
from tests.long.test_restore import BACKUP, PODS, QUICK, Api, ports_in
from tests.real.checking import check, states_in
from tests.real.nova import serve_nova
from tests.real.test_metadata_agent import ASK, DAEMON_SET
from tests.real.test_ovn_db_sync import run_now
from tests.support.cli import neutronctl

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

NOVA_HOST = "nova.older.example.com"


@pytest.fixture(scope="module")
def broker(real):
    return Broker(real.network, name="older-rabbitmq")


@pytest.fixture(scope="module")
def first(real, real_operator, broker):
    for release in OLDER_RELEASES:
        real.add_image(release)
    cloud = Cloud(real, "older")
    cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
    real.mariadb.create_database("older", "older", "plain")
    cloud.put_secret("broker", {"transport_url": broker.add_virtual_host("older", "plain")})
    space = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec = {
        "database": {"host": real.mariadb.address, "database": "older", "secretRef": {"name": "database"}},
        "messaging": {"secretRef": {"name": "broker"}},
        "rpc": {"deployment": PODS},
        "ovnDBSync": {"schedule": "0 0 29 2 *", "syncMode": "repair"},
    }
    cloud.apply(manifest(CLAIM, "dumps", spec=space), cloud.neutron(OLDER_RELEASES[0], backup=BACKUP, **QUICK, **spec))
    cloud.join_keystone()
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    yield cloud
    for kind in (AGENT, NEUTRON):
        real.client.delete(kind, "older", NAME)


@pytest.fixture(scope="module")
def chassis(first):
    first.prepare_agent("shared")
    network = first.sandbox.network
    serve_nova(network, NOVA_HOST)
    made = Chassis(network, first.ovn, first.sandbox.kubelet.node("node-1"))
    made.start_database()
    made.set_system_id()
    made.register()
    return made


def reach(cloud, release):
    cloud.edit(**release_fields(release))
    observer = cloud.observer
    observer.wait(lambda: observer.resource().get("status", {}).get("installedRelease") == release, release)
    observer.wait(observer.settled, "the Neutron to be ready")
    return cloud


@pytest.fixture(scope="module", params=OLDER_RELEASES)
def release(request):
    return request.param


@pytest.fixture
def older(first, release):
    return reach(first, release)


def test_the_api_the_workers_and_the_rpc_server_work(older, release, broker):
    api, observer = Api(older), older.observer
    network = api.make("network", name="one")
    api.make("subnet", network_id=network, cidr="10.1.0.0/24", ip_version=4)
    api.make("port", network_id=network)
    assert ports_in(older.ovn) == api.ports()
    observer.wait(lambda: release in noted_pass(older), "the maintenance worker's pass")
    observer.wait(lambda: "q-plugin" in broker.queues("older"), "the RPC server's queue")
    assert {each["status"]["containerStatuses"][0]["restartCount"] for each in observer.pods()} == {0}


def test_a_check_follows_a_port_into_ovn(older):
    """No ovn-controller answers for the chassis of these tests."""
    report = check(older, None)
    states = {part: state for part, state in states_in(report).items() if part != "agents"}
    assert {"port", "upgrade"} <= set(states) and not {"failed", "not checked"} & set(states.values()), report


def test_each_agent_signs_a_request_for_nova(older, release, chassis):
    for program in releases.facts(release).agent_programs:
        ask_through(older, release, chassis, program)


def ask_through(older, release, chassis, program):
    """The network has no metadata port, so the agent makes no namespace: that would take a data plane."""
    api, observer, agent = Api(older), older.observer, older.agent(release)
    agent["spec"]["novaMetadata"]["host"], agent["spec"]["program"] = NOVA_HOST, program
    older.ovn.sbctl("clear", "Chassis_Private", chassis.system_id, "external_ids")
    older.apply(agent)
    network = api.make("network", name="instances")
    api.make("subnet", network_id=network, cidr="10.2.0.0/24", ip_version=4, enable_dhcp=False)
    (metadata_port,) = api.call("GET", f"ports?network_id={network}")["ports"]
    api.call("DELETE", f"ports/{metadata_port['id']}")
    port = api.make("port", network_id=network, device_id="instance", fixed_ips=[{"ip_address": "10.2.0.9"}])
    chassis.claim(port)
    observer.wait(lambda: observer.settled(AGENT) and len(observer.pods(DAEMON_SET)) == 1, "the agent to be ready")
    (pod,) = observer.pods(DAEMON_SET)
    assert (
        pod["spec"]["containers"][0]["image"].endswith(release) and program in pod["spec"]["containers"][0]["command"]
    )

    def forwarded():
        with contextlib.suppress(SandboxError):
            answer = older.sandbox.kubelet.execute(pod, "python", "-c", ASK, network, "10.2.0.9")
            return answer.startswith("200 ") and json.loads(answer.removeprefix("200 "))
        return None

    headers = observer.wait(forwarded, "the agent to know the port")
    assert headers["x-instance-id-signature"] == hmac.new(b"shared", b"instance", "sha256").hexdigest()
    observer.wait(
        lambda: "-id" in older.ovn.sbctl("get", "Chassis_Private", chassis.system_id, "external_ids"), "its ID"
    )
    api.call("DELETE", f"ports/{port}")
    api.call("DELETE", f"networks/{network}")


def test_the_ovn_sync_repairs_and_then_finds_no_difference(older, release):
    switch = f"neutron-{Api(older).make('network', name='fragile')}"
    older.ovn.nbctl("ls-del", switch)
    pod = run_now(older, f"repair-{release.replace('.', '-')}")
    ended = pod["status"]["containerStatuses"][0]["state"]["terminated"]
    assert (ended["exitCode"], ended["message"]) == (0, "total|0\n"), older.observer.log(pod)
    assert switch in older.ovn.names("Logical_Switch")


def test_a_restore_takes_ovn_back_too(older):
    api = Api(older)
    where = ("-n", older.namespace, "--kubeconfig", older.sandbox.kubeconfig, "--timeout", 280)
    network = api.make("network", name="restored")
    api.make("subnet", network_id=network, cidr="10.3.0.0/24", ip_version=4)
    port = api.make("port", network_id=network, fixed_ips=[{"ip_address": "10.3.0.8"}])
    ports, dump = api.ports(), neutronctl("backup", NAME, *where).stdout.split()[-1]
    api.change_port(port, fixed_ips=[{"ip_address": "10.3.0.9"}])
    neutronctl("restore", NAME, "--from", dump, "--yes", *where)
    older.observer.wait(older.observer.settled, "the workloads")
    assert ports_in(older.ovn) == api.ports() == ports
    repairs = [log for name, log in older.sandbox.kubelet.logs(older.namespace).items() if "db-ovnsync" in name]
    assert repairs and not [log for log in repairs if "Could not write" in log]


def test_the_next_release_follows(first):
    reach(first, OLDER_RELEASES[-1])
    api = Api(first)
    ports = api.ports()
    reach(first, RELEASES[0])
    assert ports_in(first.ovn) == api.ports() == ports


def test_the_wait_for_a_pass_that_never_comes_ends(first):
    reach(first, RELEASES[0])
    spec = first.sandbox.client.get(JOB, first.namespace, "neutron-db-expand")["spec"]["template"]["spec"]
    (waiting,) = (each for each in spec["initContainers"] if each["name"] == AWAIT_PASS)
    (pod,) = first.observer.pods("neutron-periodic-workers")
    with pytest.raises(SandboxError, match=r"status 15 .*the last one noted in OVN is of 202"):
        first.sandbox.kubelet.execute(pod, "env", "RELEASE=1999.1", "PATIENCE_SECONDS=1", *waiting["command"])
