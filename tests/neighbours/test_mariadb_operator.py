"""Real Neutron on a database that the real mariadb-operator manages. The tests build on each other."""

import time

import pytest

from kube.kinds import CLAIM, DATABASE, NAMESPACE, NEUTRON, SQL_KINDS, USER
from kube.objects import is_true
from sandbox.operator import Operator
from sandbox.real.cloud import NAME, Cloud, manifest
from tests.long.test_restore import QUICK, Api
from tests.neighbours.mariadb_operator import SandboxWithMariaDbOperator
from tests.real.test_copying_dumps import BACKUP, VOLUME
from tests.support.cli import neutronctl

pytestmark = [pytest.mark.neighbours, pytest.mark.timeout(1800)]

SPACE, FIRST, SECOND = "managed", "it is $a @b/c,d%41#e", "second"


def create(cloud):
    cloud.apply(cloud.neutron("2026.1", backup=BACKUP, **QUICK))


@pytest.fixture(scope="module")
def cloud():
    with SandboxWithMariaDbOperator(SPACE) as sandbox, Operator(sandbox):
        sandbox.add_mariadb()
        made = Cloud(sandbox, SPACE)
        made.prepare(database_password=FIRST, service_password="plain", broker_password="plain")
        made.apply(manifest(CLAIM, "dumps", spec=VOLUME))
        create(made)
        made.join_keystone()
        made.observer.wait(made.observer.settled, "the Neutron to be ready")
        Api(made).make("network", name="blue")
        yield made


def stored(cloud):
    return [name for (name,) in cloud.sandbox.managed.sql("SELECT name FROM neutron.networks ORDER BY name")]


def has_password(cloud, password):
    query = f"SELECT authentication_string = PASSWORD('{password}') FROM mysql.user WHERE user = 'neutron'"
    return cloud.sandbox.managed.sql(query) == [["1"]]


def pods(cloud):
    return {pod["metadata"]["uid"] for pod in cloud.observer.pods(NAME)}


def sql_objects(cloud):
    return [obj for kind in SQL_KINDS if (obj := cloud.sandbox.client.get(kind, SPACE, NAME))]


def test_it_makes_the_database_the_user_and_the_grant(cloud):
    sql = cloud.sandbox.managed.sql
    assert sql("SELECT VERSION()")[0][0].startswith("11.8.")
    assert stored(cloud) == ["blue"] and has_password(cloud, FIRST)
    assert ["GRANT ALL PRIVILEGES ON `neutron`.* TO `neutron`@`%`"] in sql("SHOW GRANTS FOR neutron")
    assert [bool(obj["metadata"]["finalizers"]) and is_true(obj) for obj in sql_objects(cloud)] == [True] * 3


def test_a_refused_password_does_not_reach_the_server(cloud):
    cloud.put_secret("database", {"username": NAME, "password": "back\\slash"})
    cloud.observer.wait_for_reason("SecretsReady", "WaitingForDBCredentials")
    time.sleep(6)  # three turns of mariadb-operator's timer
    assert has_password(cloud, FIRST)


def test_a_rotation_reaches_the_server_and_the_pods(cloud):
    old = pods(cloud)
    cloud.put_secret("database", {"username": NAME, "password": SECOND})
    cloud.observer.wait(lambda: cloud.observer.settled() and not pods(cloud) & old, "new pods")
    assert has_password(cloud, SECOND) and list(Api(cloud).networks().values()) == ["blue"]


def test_a_restore_brings_the_dump_back(cloud):
    where = ("-n", SPACE, "--kubeconfig", cloud.sandbox.kubeconfig, "--timeout", 300)
    dump = neutronctl("backup", NAME, *where).stdout.split()[-1]
    Api(cloud).make("network", name="later")
    neutronctl("restore", NAME, "--from", dump, "--yes", *where)
    assert stored(cloud) == list(Api(cloud).networks().values()) == ["blue"]


@pytest.mark.parametrize("kind", SQL_KINDS, ids=lambda kind: kind.name)
def test_a_deleted_object_comes_back_and_takes_nothing_with_it(cloud, kind):
    client, before = cloud.sandbox.client, pods(cloud)
    first = client.get(kind, SPACE, NAME)["metadata"]["uid"]
    client.delete(kind, SPACE, NAME)

    def made_anew():
        return is_true(live := client.get(kind, SPACE, NAME)) and live["metadata"]["uid"] != first

    cloud.observer.wait(lambda: made_anew() and cloud.observer.settled(), f"another {kind.name}")
    assert (stored(cloud), pods(cloud)) == (["blue"], before) and has_password(cloud, SECOND)


@pytest.mark.parametrize("cascade", ["background", "foreground", "orphan"])
def test_a_deleted_neutron_leaves_its_schema_to_the_next(cloud, cascade):
    cloud.sandbox.kubectl("delete", "neutron", NAME, "-n", SPACE, f"--cascade={cascade}", "--timeout=120s")
    left = 3 if cascade == "orphan" else 0
    cloud.observer.wait(lambda: len(sql_objects(cloud)) == left, "mariadb-operator's finalizers")
    assert stored(cloud) == ["blue"]
    create(cloud)
    cloud.observer.wait(cloud.observer.settled, "the next Neutron")
    assert list(Api(cloud).networks().values()) == ["blue"]


def test_a_deleted_namespace_leaves_the_schema(cloud):
    client = cloud.sandbox.client
    client.delete(NAMESPACE, None, SPACE)
    cloud.observer.wait(
        lambda: not any(client.get(kind, SPACE, NAME) for kind in (NEUTRON, DATABASE, USER)), "all to go"
    )
    assert stored(cloud) == ["blue"]
