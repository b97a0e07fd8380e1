"""Seven faults of one real cloud: what shows each, how soon, and which part the check names.

With `-s` it prints the table of `docs/monitoring.md`.
"""

import contextlib
import time

import pytest

from kube.kinds import AGENT, DEPLOYMENT, JOB, SECRET
from sandbox.real.cloud import NAME, Cloud, release_fields
from sandbox.real.rest import call
from sandbox.real.servers.mariadb import MariaDb
from sandbox.real.servers.ovn import Chassis
from tests.real.checking import check, failed_in, states_in

pytestmark = [pytest.mark.long, pytest.mark.timeout(1200)]

DATABASE = "faults.example.com"
PASSWORDS = {"database_password": "db $ecret@1", "service_password": "service-secret", "broker_password": "bus-secret"}
# All that ovn-controller does for Neutron's idea of being alive.
CONTROLLER = """
while sleep 1; do ovn-sbctl "$1" set Chassis_Private "$2" nb_cfg=$(ovn-sbctl "$1" get SB_Global . nb_cfg); done
"""


@pytest.fixture(scope="module")
def server(real):
    """A database that is not Keystone's, so that either can fail alone."""
    own = MariaDb(real.network, DATABASE)
    own.start()
    return own


@pytest.fixture(scope="module")
def cloud(real, real_operator, server):
    own = Cloud(real, "faults")
    server.create_database(NAME, own.namespace, PASSWORDS["database_password"])
    own.prepare(**PASSWORDS)
    own.apply(own.neutron("2026.1", database={"host": DATABASE, "database": NAME, "secretRef": {"name": "database"}}))
    own.join_keystone()
    own.observer.wait(own.observer.settled, "the Neutron to be ready")
    return own


def seconds_until(cloud, type_, reason):
    started = time.monotonic()
    cloud.observer.wait_for_reason(type_, reason)
    return time.monotonic() - started


def measure(cloud, name, fault, part, reason, type_="Serving"):
    """The seconds until the condition shows the fault."""
    with fault:
        shown = seconds_until(cloud, type_, reason)
        message, report = cloud.observer.conditions()[type_]["message"], check(cloud, 1)
    cleared = seconds_until(cloud, type_, type_)
    print(f"\n{message}\n{report}| {name} | `{type_}`: `{reason}` | {shown:.0f} | {cleared:.0f} | `{part}` |")
    assert failed_in(report) == [part] and report.splitlines()[-1].startswith(f"Fix {part}: ")
    assert not any(password in report + message for password in PASSWORDS.values())
    return shown


def api_pods(cloud):
    statuses = ((pod["metadata"]["uid"], *pod["status"]["containerStatuses"]) for pod in cloud.observer.pods(NAME))
    return [(uid, status["restartCount"], status["ready"]) for uid, status in statuses]


def leftovers(cloud):
    networks = cloud.call("GET", "networks", token=cloud.admin_token()).json()["networks"]
    return networks + cloud.ovn.names("Logical_Switch")


@contextlib.contextmanager
def wrong_password(cloud):
    cloud.sandbox.keystone.set_password(cloud.service_user, "another")
    yield
    cloud.sandbox.keystone.set_password(cloud.service_user, PASSWORDS["service_password"])


@contextlib.contextmanager
def no_api_pod(cloud):
    cloud.edit(suspend=True)
    cloud.observer.wait_for_reason("Suspended", "Suspended")
    cloud.sandbox.client.patch(DEPLOYMENT, cloud.namespace, NAME, {"spec": {"replicas": 0}})
    yield
    cloud.edit(suspend=False)


@contextlib.contextmanager
def dead_agent(cloud):
    cloud.sandbox.client.delete(AGENT, cloud.namespace, NAME)
    yield
    cloud.apply(cloud.agent("2026.1"))


def test_a_sound_cloud_passes_and_only_old_leftovers_are_removed(cloud, server):
    for made in (time.time() - 600, time.time() + 600):
        cloud.ovn.nbctl("create", "Logical_Switch", "name=operator-check", f"external_ids:operator-check={made}")
    print(report := check(cloud, 0))
    assert states_in(report)["port"] == "warning" and leftovers(cloud) == ["operator-check"]
    cloud.ovn.nbctl("ls-del", "operator-check")

    cloud.sandbox.keystone.grant(cloud.service_user, "service", "member")
    token = cloud.sandbox.keystone.token(cloud.service_user, PASSWORDS["service_password"], "service")
    network = cloud.call("POST", "networks", {"network": {"name": "operator-check"}}, token=token).json()["network"]
    cloud.call("POST", "ports", {"port": {"name": "operator-check", "network_id": network["id"]}}, token=token).json()
    server.sql("UPDATE neutron.standardattributes SET created_at = created_at - INTERVAL 10 MINUTE")
    print(report := check(cloud, 0))
    assert set(states_in(report).values()) == {"ok", "not used"} and not leftovers(cloud)
    assert [job["metadata"]["name"] for job in cloud.sandbox.client.list(JOB, cloud.namespace)] == ["neutron-db-sync"]
    assert cloud.observer.conditions()["Serving"]["message"].endswith("reaches Keystone and the database")
    assert list(call("GET", cloud.url).json()) == ["versions"]


def test_serving_shows_these_within_a_minute_by_default(cloud, real_operator):
    processes, pods, runs = cloud.sandbox.processes, api_pods(cloud), real_operator.runs()
    shown = [
        measure(cloud, "Keystone down", processes.stopped("keystone"), "keystone", "KeystoneUnavailable"),
        measure(cloud, "A wrong password", wrong_password(cloud), "keystone", "KeystoneUnavailable"),
        measure(cloud, "The database down", processes.stopped(DATABASE), "database", "DatabaseUnavailable"),
    ]
    assert (api_pods(cloud), real_operator.runs()) == (pods, runs)
    shown.append(measure(cloud, "No API pod", no_api_pod(cloud), "api", "NoAPIPod"))
    assert max(shown) < 60


def test_a_wait_is_no_outage(cloud):
    observer = cloud.observer
    observer.wait(observer.settled, "the Neutron to be ready")
    since = observer.conditions()["Serving"]["lastTransitionTime"]

    def serves_at(type_, reason):
        observer.wait_for_reason(type_, reason)
        serving = observer.conditions()["Serving"]
        assert (serving["status"], serving["lastTransitionTime"]) == ("True", since)

    cloud.edit(approvals=["Expand"], **release_fields("2026.2"))
    serves_at("DatabaseReady", "AwaitingApproval")
    cloud.edit(approvals=None, **release_fields("2026.1"))
    observer.wait(observer.settled, "the upgrade to be called off")
    cloud.edit(changePolicy="Held", logging={"debug": True})
    serves_at("RolledOut", "ChangeHeld")
    cloud.edit(changePolicy="Immediate", logging={"debug": False})
    cloud.sandbox.client.delete(SECRET, cloud.namespace, "bus-user")
    serves_at("SecretsReady", "WaitingForMessagingCredentials")
    check(cloud, 0)
    login = {"username": NAME, "password": PASSWORDS["broker_password"], "host": "bus", "port": "5672"}
    cloud.put_secret("bus-user", login)
    observer.wait(observer.settled, "the Neutron to be ready")


def test_the_scheduled_check_shows_the_rest(cloud):
    network, ovn = cloud.sandbox.network, cloud.ovn
    chassis = Chassis(network, ovn, cloud.sandbox.kubelet.node("node-1"))
    chassis.start_database()
    chassis.set_system_id()
    chassis.register()
    network.serve("ovn-controller", ["sh", "-c", CONTROLLER, "-", f"--db={ovn.southbound.local}", chassis.system_id])
    cloud.prepare_agent("shared")
    cloud.apply(cloud.agent("2026.1"))
    pods = api_pods(cloud)
    cloud.edit(checkSchedule="* * * * *")
    cloud.observer.wait_for_reason("CheckPassed", "NotCheckedYet")

    measure(cloud, "The northbound server frozen", ovn.northbound.frozen(), "northbound", "CheckFailed")
    measure(cloud, "ovn-northd stopped", ovn.northd.frozen(), "northd", "CheckFailed")
    assert cloud.observer.conditions(AGENT)["Serving"]["status"] == "True"
    measure(cloud, "A dead agent", dead_agent(cloud), "agents", "CheckFailed", "CheckPassed")
    assert api_pods(cloud) == pods
