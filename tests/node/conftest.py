"""One node serves the tests, which build on each other in the order of their files."""

import sys
from pathlib import Path
from types import SimpleNamespace

import openstack
import pytest

from sandbox.processes import ProcessGroup
from sandbox.real.cloud import NAME, Cloud, release_fields
from sandbox.real.servers import broker
from tests.node.agent import Agent
from tests.node.guests import Guests
from tests.node.machine import hypervisor, requirements
from tests.node.machine.cluster import Node
from tests.node.machine.images import Builder
from tests.node.machine.operator import Installation
from tests.node.machine.tempest import Tempest
from tests.node.memory import PeakMemory
from tests.real.nova import serve_nova

OLD, NEW = "2026.1", "2026.2"
BROKER_PASSWORD = "broker-password"


def progress(message):
    print(message, file=sys.stderr, flush=True)


def pytest_collection_modifyitems(items):
    """The first test of a cold machine also waits for the images to be built."""
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.timeout(3600))


def pytest_terminal_summary(terminalreporter):
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)]
    for report in reports:
        if report.nodeid.startswith("tests/node/"):
            for name, value in report.user_properties:
                terminalreporter.write_line(f"{name}: {value}")


@pytest.fixture(scope="session")
def builder():
    requirements.install_packages(progress)
    group = ProcessGroup("images")
    yield Builder(group, progress)
    group.close()


@pytest.fixture(scope="session")
def neutron_images(builder):
    return {release: builder.neutron(release) for release in (OLD, NEW)}


@pytest.fixture(scope="session")
def node(neutron_images, tmp_path_factory):
    with Node(progress=progress, logs=tmp_path_factory.mktemp("node-logs", numbered=False)) as running:
        running.start_servers()
        for image in neutron_images.values():
            running.kubernetes.load(image)
        yield running


@pytest.fixture(scope="session")
def memory(node):
    with PeakMemory(node) as peaks:
        yield peaks


@pytest.fixture(scope="session")
def operator(node, memory):
    installation = Installation(node)
    installation.install()
    return installation


@pytest.fixture(scope="session")
def bus(node):
    return broker.Broker(node.network, NAME, BROKER_PASSWORD)


@pytest.fixture(scope="session")
def mistyped(node, bus, operator):
    """A cloud whose Neutron names an image that does not exist, and what its condition said about that."""
    cloud = Cloud(node, "cloud")
    cloud.prepare(database_password="first $a @b/c", service_password="plain", broker_password=BROKER_PASSWORD)
    node.add_service(cloud.namespace, "bus", bus.address, broker.PORT)
    image = release_fields(OLD)["image"] | {"repository": "registry.example.com/openstack/nuetron"}
    # Only notifications make Neutron use its broker.
    notify = {"oslo_messaging_notifications": {"driver": "messagingv2"}}
    cloud.apply(cloud.neutron(OLD, image=image, deployment={"replicas": 2}, extraConfig=notify))

    def named():
        condition = cloud.observer.conditions().get("DatabaseReady", {})
        return "nuetron" in condition.get("message", "") and condition

    return SimpleNamespace(cloud=cloud, condition=cloud.observer.wait(named, "the condition to name the image"))


@pytest.fixture(scope="session")
def cloud(mistyped, bus):
    """It runs the old release until the upgrade."""
    cloud = mistyped.cloud
    cloud.edit(**release_fields(OLD))
    cloud.join_keystone()
    bus.wait_until_started()
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    return cloud


@pytest.fixture(scope="session")
def sdk(cloud):
    with openstack.connect(load_yaml_config=False, load_envvars=False, **cloud.client_settings()) as connection:
        connection.session.session.trust_env = False
        yield connection.network


@pytest.fixture(scope="session")
def chassis(cloud):
    hypervisor.start_chassis(cloud.sandbox.host, cloud.ovn)


@pytest.fixture(scope="session")
def new_guest(cloud, chassis, sdk):
    """Makes a network behind the one router, and a guest on it."""
    return Guests(cloud, sdk).add


@pytest.fixture(scope="session")
def guests(new_guest):
    return new_guest("left", "10.1.1.0/24"), new_guest("right", "10.1.2.0/24")


@pytest.fixture(scope="session")
def agent(cloud, chassis):
    cloud.prepare_agent("shared-secret")
    serve_nova(cloud.sandbox.network)
    cloud.sandbox.kubernetes.publish_hosts()
    cloud.apply(cloud.agent(OLD))
    observed = Agent(cloud)
    observed.wait_until_ready()
    return observed


@pytest.fixture(scope="session")
def tempest(cloud):
    return Tempest(cloud)
