"""What deleting a resource takes along, and what it must not."""

import pytest

from components.neutron.database.job_guards import Finding
from kube.kinds import CRON_JOB, DATABASE, DEPLOYMENT, NEUTRON, SECRET, SQL_KINDS
from sandbox.waiting import until
from tests.support import examples
from tests.support.schemas import schema_is


def delete(cloud):
    cloud.delete(NEUTRON)
    until(lambda: not cloud.get(NEUTRON) and not cloud.get(DATABASE), "the resource and its Database to go")


def test_deleting_the_resource_keeps_the_schema_and_a_namesake_migrates_it_only_when_approved(cloud):
    cloud.install("cobaltcore")
    first = cloud.uids()

    cloud.edit(database={"clusterRef": None, "host": "db.example.com"})
    cloud.ready()
    cloud.delete(SECRET, "neutron-db")
    cloud.shows("SecretsReady", "WaitingForDBCredentials")
    cloud.quiet()
    assert cloud.get(DATABASE)["metadata"]["uid"] == first["Database", "neutron"]
    assert cloud.sandbox.neighbours.dropped(cloud.namespace) == []

    delete(cloud)
    assert cloud.sandbox.neighbours.dropped(cloud.namespace) == []
    with schema_is(cloud, Finding.OLDER, "neutron is at revision 0123abcd"):
        cloud.apply(examples.inputs("cobaltcore"), examples.neutron("cobaltcore", **examples.RELEASE_2))
        cloud.says("DatabaseReady", "older than the image (neutron is at revision 0123abcd)")
        cloud.quiet()
        assert not cloud.get(DEPLOYMENT)
        cloud.shell("neutronctl approve -n openstack neutron")
        cloud.ready()
    assert not set(cloud.uids().values()) & set(first.values())
    assert "neutron-db-expand" not in cloud.pod_starts()


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"suspend": True}, ("Suspended", "Suspended")),
        ({"secretStoreRef": {"kind": "SecretStore", "name": "absent"}}, ("SecretsReady", "SecretStoreNotReady")),
    ],
    ids=["suspended", "gated"],
)
def test_objects_of_an_earlier_release_keep_the_schema_although_no_step_sees_them(cloud, change, shown):
    with cloud.sandbox.kubelet.hang(cloud.namespace):
        cloud.apply(examples.inputs("cobaltcore"), examples.neutron("cobaltcore"))
        cloud.shows("DatabaseReady", "DBSyncInProgress")
        cloud.edit(**change)
        cloud.shows(*shown)
    cloud.operator.stop()
    for kind in SQL_KINDS:
        cloud.patch(kind, "neutron", {"spec": {"cleanupPolicy": None}})
    cloud.delete(NEUTRON)
    cloud.operator.start()

    until(lambda: not cloud.get(NEUTRON) and not cloud.get(DATABASE), "the resource and its Database to go")
    assert cloud.sandbox.neighbours.dropped(cloud.namespace) == []


def test_what_someone_else_has_taken_over_is_never_deleted(cloud):
    cloud.install("cobaltcore", ovnDBSync={"suspend": True})
    (heir,) = cloud.apply(examples.secret("heir", key="value"))
    reference = {
        "apiVersion": "v1",
        "kind": "Secret",
        "name": "heir",
        "uid": heir["metadata"]["uid"],
        "controller": True,
    }
    taken = {CRON_JOB: "neutron-ovn-db-sync", DATABASE: "neutron"}
    cloud.operator.stop()
    for kind, name in taken.items():
        cloud.patch(kind, name, {"metadata": {"ownerReferences": [reference]}})
    cloud.edit(ovnDBSync=None, logging={"debug": True})
    cloud.operator.start()

    assert "it belongs to Secret heir" in cloud.shows("DatabaseReady", "ApplyFailed")["message"]
    cloud.quiet()
    assert cloud.operator.runs()
    cloud.delete(NEUTRON)
    until(lambda: set(cloud.children()) == {(kind.name, name) for kind, name in taken.items()}, "the rest to go")
    assert cloud.sandbox.neighbours.dropped(cloud.namespace) == []
