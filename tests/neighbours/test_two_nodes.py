"""Two real nodes with a tunnel between them. One is drained while an upgrade's migration runs on it. It needs root."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import openstack
import psutil
import pytest

from kube.kinds import AGENT
from kube.objects import is_terminating
from sandbox.real.cloud import NAME, Cloud, release_fields
from sandbox.real.traffic import Traffic
from tests.node.agent import Agent
from tests.node.guests import Guests
from tests.node.machine import hypervisor
from tests.node.machine.cluster import Node
from tests.node.machine.operator import Installation
from tests.real.nova import serve_nova
from tests.real.test_upgrade import lock_timeouts

pytestmark = [pytest.mark.neighbours, pytest.mark.timeout(3600)]

OLD, NEW = "2026.1", "2026.2"


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    with Node(progress=print, logs=tmp_path_factory.mktemp("two-nodes-logs", numbered=False), nodes=2) as nodes:
        for release in (OLD, NEW):
            nodes.kubernetes.load(nodes.images.neutron(release))
        nodes.start_servers()
        Installation(nodes).install()
        made = Cloud(nodes, "cloud")
        made.prepare(database_password="plain", service_password="plain", broker_password="plain")
        made.prepare_agent("shared-secret")
        serve_nova(nodes.network)
        nodes.kubernetes.publish_hosts()
        made.apply(made.neutron(OLD, deployment={"replicas": 2}))
        made.join_keystone()
        for host in nodes.hosts:
            hypervisor.start_chassis(host, made.ovn)
        hypervisor.connect(*nodes.hosts)
        made.observer.wait(made.observer.settled, "the Neutron to be ready")
        made.apply(made.agent(OLD))
        made.observer.wait(lambda: made.observer.settled(AGENT), "the agents to be ready")
        yield made


@pytest.fixture(scope="module")
def guests(cloud):
    with openstack.connect(load_yaml_config=False, load_envvars=False, **cloud.client_settings()) as connection:
        connection.session.session.trust_env = False
        made = Guests(cloud, connection.network)
        return [made.add(host.name, f"10.1.{host.number}.0/24", host) for host in cloud.sandbox.hosts]


def most_migrations_at_once(hosts, done):
    """By the processes in the nodes' control groups, since an evicted pod leaves no record."""
    most = 0
    while not done.wait(0.1):
        groups = set()
        for process in psutil.process_iter(["cmdline"]):
            if "neutron-db-manage" in (process.info["cmdline"] or ()):
                with contextlib.suppress(OSError):
                    groups.add(Path(f"/proc/{process.pid}/cgroup").read_text())
        most = max(most, sum(any(host.folder.name in group for host in hosts) for group in groups))
    return most


@pytest.fixture(scope="module")
def drain(cloud, guests):
    nodes, observer, (left, right) = cloud.sandbox, cloud.observer, guests
    seen, done = SimpleNamespace(api_nodes={pod["spec"]["nodeName"] for pod in observer.pods(NAME)}), threading.Event()
    with left.ping(right):
        pass
    with ThreadPoolExecutor(2) as pool, contextlib.ExitStack() as stack:
        stack.callback(done.set)
        most = pool.submit(most_migrations_at_once, nodes.hosts, done)
        seen.pings = stack.enter_context(left.ping(right))
        seen.traffic = stack.enter_context(Traffic(cloud, left.network_id))
        observer.wait(lambda: seen.traffic.requests > 5, "the first requests")

        with nodes.mariadb.locking(f"SELECT id FROM neutron.ports WHERE id = '{right.port}'"):
            cloud.edit(**release_fields(NEW))
            observer.wait(lambda: lock_timeouts(cloud), "expand to meet the transaction")
            [pod] = observer.pods(f"{NAME}-db-expand")
            seen.node = pod["spec"]["nodeName"]
            flags = ("--ignore-daemonsets", "--delete-emptydir-data", "--timeout=300s")
            draining = pool.submit(nodes.kubectl, "drain", seen.node, *flags)

            def evicted():
                same = (each for each in observer.pods() if each["metadata"]["uid"] == pod["metadata"]["uid"])
                return all(map(is_terminating, same))

            observer.wait(evicted, "the migration's pod to be evicted")
            # Past the 30 seconds after which a pod is killed by default.
            done.wait(40)
        draining.result()
        observer.wait(lambda: observer.resource()["status"]["installedRelease"] == NEW, "the upgrade")
        observer.wait(observer.settled, "the Neutron to be ready")
    seen.most_migrations = most.result()
    return seen


def test_each_node_has_an_agent_that_serves_its_own_guest(cloud, guests):
    for host, guest, other in zip(cloud.sandbox.hosts, guests, reversed(guests), strict=True):
        agent = Agent(cloud, host)
        assert agent.serves([guest]) and not agent.proxies(other)


def test_the_upgrade_ends_on_the_other_node(cloud, drain):
    assert drain.api_nodes == {"node-1", "node-2"}
    places = [pod["spec"]["nodeName"] for pod in cloud.observer.pods(NAME) if not is_terminating(pod)]
    assert len(places) == 2 and drain.node not in places


def test_no_request_fails(drain):
    print(f"{drain.traffic.requests} requests")
    assert drain.traffic.failures == []


def test_migrations_never_overlap(drain):
    assert drain.most_migrations == 1


def test_pings_between_the_nodes_go_on(drain):
    print(f"{drain.pings.sent} pings")
    assert drain.pings.sent > 200 and drain.pings.lost == 0
