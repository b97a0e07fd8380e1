"""Restores, namesakes and deletions that must leave a managed schema alone."""

import pytest

from kube.kinds import DATABASE, JOB, NAMESPACE, NEUTRON, POD, kind_of
from sandbox import Sandbox
from sandbox.waiting import until
from tests.support import examples
from tests.support.cloud import ALL_CHILD_KINDS, Cloud, is_record
from tests.support.restoring import restore
from tests.targets.placing import MANAGED, Placing

ON_THE_SERVER = ({"neutron"}, {"neutron": "example-database-password"})


@pytest.fixture(scope="module")
def cloud(sandbox):
    """The tests build on each other."""
    with Cloud(sandbox, sandbox.create_namespace("kept-schema")) as running:
        running.install("cobaltcore")
        yield running


def on_the_server(cloud):
    server = cloud.sandbox.neighbours.server(cloud.namespace)
    return server.schemas, server.passwords


def lose(cloud, objects):
    """As with a lost cluster, no finalizer runs."""
    with cloud.sandbox.neighbours.pause(cloud.namespace):
        for obj in objects:
            cloud.patch(kind_of(obj), obj["metadata"]["name"], {"metadata": {"finalizers": None}})
        for obj in objects:
            cloud.delete(kind_of(obj), obj["metadata"]["name"])
    until(lambda: not cloud.list(POD), "the pods to go")


def test_a_rotated_password_reaches_the_server(cloud):
    for password in ("rotated", "example-database-password"):
        cloud.apply(examples.secret("neutron-db", username="neutron", password=password))
        until(lambda password=password: on_the_server(cloud)[1] == {"neutron": password}, "the server's password")
    cloud.quiet()
    cloud.ready()


def test_a_refused_password_never_reaches_the_server(cloud):
    cloud.apply(examples.secret("neutron-db", username="neutron", password="back\\slash"))
    cloud.says("SecretsReady", "unescaped")
    cloud.sandbox.neighbours.requeue(cloud.namespace)
    assert on_the_server(cloud) == ON_THE_SERVER
    cloud.apply(examples.secret("neutron-db", username="neutron", password="example-database-password"))
    cloud.ready()


def test_a_second_resource_on_the_same_schema_is_refused_and_its_deletion_drops_nothing(cloud):
    started = cloud.pod_starts()
    cloud.apply(examples.neutron("cobaltcore", {"name": "second"}))
    until(lambda: cloud.conditions(NEUTRON, "second").get("DatabaseReady", {}).get("status") == "False", "a verdict")
    cloud.quiet()
    assert [obj["metadata"]["name"] for obj in cloud.list(DATABASE)] == ["neutron"]
    assert "neutron" in cloud.conditions(NEUTRON, "second")["DatabaseReady"]["message"]

    cloud.delete(NEUTRON, "second")
    until(lambda: not cloud.get(NEUTRON, "second"), "the second to go")
    cloud.ready()
    assert (on_the_server(cloud), cloud.pod_starts()) == (ON_THE_SERVER, started)


def test_a_restored_resource_adopts_its_restored_children(cloud):
    records = [obj for kind in ALL_CHILD_KINDS for obj in cloud.list(kind) if is_record(obj)]
    resource, children = cloud.get(NEUTRON), [*cloud.children().values(), *records]
    cloud.operator.stop()
    lose(cloud, [*children, resource])
    cloud.operator.start()

    started = len(cloud.pod_starts())
    for child in children:
        if kind_of(child) != JOB:
            restore(cloud.client, child)
    until(lambda: len(cloud.pod_starts()) == started + 4, "the restored pods")
    restored = cloud.uids()
    restore(cloud.client, resource)
    owner = cloud.ready()["metadata"]["uid"]
    cloud.quiet()

    assert cloud.uids().items() >= restored.items()
    for key, child in cloud.children().items():
        assert [each["uid"] for each in child["metadata"].get("ownerReferences", [])] == [owner], key
    assert cloud.pod_starts()[started + 4 :] == []
    assert on_the_server(cloud) == ON_THE_SERVER


def test_a_deleted_database_object_comes_back_to_its_schema(cloud):
    started, first = cloud.pod_starts(), cloud.uids()["Database", "neutron"]
    cloud.delete(DATABASE)
    until(lambda: cloud.uids().get(("Database", "neutron"), first) != first, "another Database")
    cloud.ready()
    cloud.quiet()
    assert (on_the_server(cloud), cloud.pod_starts()) == (ON_THE_SERVER, started)
    assert cloud.sandbox.neighbours.dropped(cloud.namespace) == []


def test_a_foreground_deletion_while_suspended_keeps_the_schema(cloud):
    cloud.edit(suspend=True)
    cloud.shows("Suspended", "Suspended")
    cloud.quiet()
    cloud.kubectl("delete", "neutron", "neutron", "--cascade=foreground", "--timeout=60s")
    assert on_the_server(cloud) == ON_THE_SERVER


def test_a_deleted_namespace_drops_nothing(sandbox, namespace):
    with Cloud(sandbox, namespace) as cloud:
        cloud.install("cobaltcore")
        cloud.client.delete(NAMESPACE, None, namespace)
        until(lambda: not cloud.get(NEUTRON) and not cloud.get(DATABASE), "the resource and its Database to go")
    assert sandbox.neighbours.dropped(namespace) == []


def test_a_placed_resource_orphaned_while_the_operator_is_down_keeps_its_schema(sandbox, namespace):
    with Sandbox("site-b", crds=False) as target, Placing(sandbox, target, namespace) as cloud:
        cloud.place(database=MANAGED)
        cloud.operator.stop()
        cloud.kubectl("delete", "neutron", "neutron", "--cascade=orphan", "--wait=false")
        until(lambda: "orphan" not in cloud.get(NEUTRON)["metadata"]["finalizers"], "the collector to be done")
        cloud.operator.start()
        cloud.gone(NEUTRON)
        assert on_the_server(cloud.there) == ON_THE_SERVER
