import pytest
import yaml

from kube import credentials
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import CONFIG_MAP, DATABASE, GRANT, HTTP_ROUTE, MARIADB, OVN_CENTRAL, SECRET, SQL_KINDS, USER
from kube.objects import is_true
from sandbox.errors import WaitTimeoutError
from sandbox.neighbours import WATCH_LABEL
from sandbox.waiting import until
from tests.support.examples import secret


def manifest(kind, name, **spec):
    spec = {"mariaDbRef": {"name": "mariadb"}, **spec} if kind in SQL_KINDS else spec
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}, "spec": spec}


def mariadb(ready):
    return manifest(MARIADB, "mariadb") | {"status": {"conditions": [{"type": "Ready", "status": str(ready)}]}}


@pytest.fixture
def namespace(sandbox, namespace):
    sandbox.apply(mariadb(ready=True), namespace)
    return namespace


def test_the_neighbours_objects_turn_ready_unless_paused(sandbox, namespace):
    def status(kind):
        return sandbox.client.get(kind, namespace, "net").get("status")

    with sandbox.neighbours.pause(namespace, USER):
        route = manifest(HTTP_ROUTE, "net", parentRefs=[{"name": "edge"}])
        sandbox.apply([manifest(USER, "net"), manifest(DATABASE, "net"), route], namespace)
        [ready] = until(lambda: status(DATABASE), "the Database")["conditions"]
        [accepted] = until(lambda: status(HTTP_ROUTE), "the route")["parents"][0]["conditions"]
        assert [(entry["type"], entry["status"]) for entry in (ready, accepted)] == [
            ("Ready", "True"),
            ("Accepted", "True"),
        ]
        assert status(USER) is None
    until(lambda: status(USER), "the User")


def test_only_a_database_without_skip_counts_as_dropped(sandbox, namespace):
    sandbox.apply([manifest(DATABASE, "kept", cleanupPolicy="Skip"), manifest(DATABASE, "lost")], namespace)
    until(lambda: all("status" in obj for obj in sandbox.client.list(DATABASE, namespace)), "the Databases")
    for name in ("kept", "lost"):
        sandbox.client.delete(DATABASE, namespace, name)
    assert sandbox.neighbours.dropped(namespace) == [(namespace, "lost", "lost")]


def test_a_schema_goes_with_either_of_two_databases_that_name_it(sandbox, namespace):
    spec = {"mariaDbRef": {"name": "mariadb"}, "name": "shared"}
    sandbox.apply([manifest(DATABASE, name) | {"spec": spec} for name in ("first", "second")], namespace)
    until(lambda: all("status" in obj for obj in sandbox.client.list(DATABASE, namespace)), "the Databases")
    assert sandbox.neighbours.server(namespace).schemas == {"shared"}
    assert sandbox.client.get(DATABASE, namespace, "first")["metadata"]["finalizers"]
    for change in ({"name": "other"}, {"name": None}, {"mariaDbRef": {"name": "other"}}):
        with pytest.raises(ApiError, match="field is inmutable"):
            sandbox.client.patch(DATABASE, namespace, "first", {"spec": change})
    with sandbox.neighbours.pause(namespace):
        sandbox.client.delete(DATABASE, namespace, "second")
        assert sandbox.neighbours.server(namespace).schemas == set()


def test_nothing_is_made_or_finalized_while_the_mariadb_is_not_ready(sandbox, namespace):
    def get(name):
        return sandbox.client.get(DATABASE, namespace, name)

    sandbox.apply([manifest(DATABASE, "kept", cleanupPolicy="Skip"), manifest(DATABASE, "outlived")], namespace)
    until(lambda: is_true(get("kept")) and is_true(get("outlived")), "the Databases")
    sandbox.apply([mariadb(ready=False), manifest(DATABASE, "late")], namespace)
    sandbox.client.delete(DATABASE, namespace, "kept")
    sandbox.neighbours.requeue(namespace)
    assert get("kept") and "finalizers" not in get("late")["metadata"]
    sandbox.apply(mariadb(ready=True), namespace)
    until(lambda: not get("kept") and is_true(get("late")), "the wait to end")

    sandbox.client.delete(MARIADB, namespace, "mariadb")
    sandbox.client.delete(DATABASE, namespace, "outlived")
    assert sandbox.neighbours.server(namespace).schemas == {"kept", "outlived", "late"}


def test_a_grant_needs_its_user_and_keeps_its_privileges(sandbox, namespace):
    def grant():
        return sandbox.client.get(GRANT, namespace, "net")

    sandbox.apply(manifest(GRANT, "net", username="net", privileges=["SELECT"]), namespace)
    assert not is_true(until(lambda: "status" in grant() and grant(), "a verdict"))
    sandbox.apply(manifest(USER, "net"), namespace)
    until(lambda: is_true(grant()), "the Grant")
    for change in ({"privileges": ["INSERT"]}, {"grantOption": True}):
        with pytest.raises(ApiError, match="field is inmutable"):
            sandbox.client.patch(GRANT, namespace, "net", {"spec": change})


def test_a_password_is_read_again_for_a_changed_user_a_watched_secret_or_a_requeue(sandbox, namespace):
    def stored(name):
        return sandbox.neighbours.server(namespace).passwords.get(name)

    def ready(name):
        return sandbox.client.get(USER, namespace, name)["status"]["conditions"][0]["status"]

    def rotate(password):
        for name, labels in (("plain", {}), ("watched", {WATCH_LABEL: ""})):
            sandbox.apply(secret(name, password=password) | {"metadata": {"name": name, "labels": labels}}, namespace)

    rotate("first")
    for name in ("plain", "watched"):
        reference = {"name": name, "key": "password"}
        sandbox.apply(manifest(USER, name, mariaDbRef={"name": "mariadb"}, passwordSecretKeyRef=reference), namespace)
    until(lambda: all("status" in obj for obj in sandbox.client.list(USER, namespace)), "the Users")

    rotate("it's")
    until(lambda: ready("watched") == "False", "the quote to fail the User")
    assert (ready("plain"), stored("plain"), stored("watched")) == ("True", "first", "first")
    rotate(r"back\slash")
    until(lambda: (ready("watched"), stored("watched")) == ("True", "backslash"), "another password than was meant")
    assert stored("plain") == "first"
    sandbox.client.patch(USER, namespace, "plain", {"metadata": {"annotations": {"example.com/any": "edit"}}})
    until(lambda: stored("plain") == "backslash", "the edit to wake the User")
    rotate("last")
    sandbox.neighbours.requeue(namespace)
    assert stored("plain") == "last"


def test_a_route_is_accepted_for_each_parent_and_generation(sandbox, namespace):
    def verdicts():
        parents = sandbox.client.get(HTTP_ROUTE, namespace, "api").get("status", {}).get("parents", [])
        return [(entry["parentRef"]["name"], entry["conditions"][0]["observedGeneration"]) for entry in parents]

    sandbox.apply(manifest(HTTP_ROUTE, "api", parentRefs=[{"name": "edge"}]), namespace)
    until(lambda: verdicts() == [("edge", 1)], "the first verdict")
    with sandbox.neighbours.pause(namespace):
        sandbox.apply(manifest(HTTP_ROUTE, "api", parentRefs=[{"name": "east"}, {"name": "west"}]), namespace)
        assert verdicts() == [("edge", 1)]
    until(lambda: verdicts() == [("east", 2), ("west", 2)], "the second verdict")


def test_apply_writes_status_and_children_of_custom_resources_are_collected(sandbox, namespace):
    elsewhere = f"{namespace}-new"
    [central] = sandbox.apply({**manifest(OVN_CENTRAL, "sdn"), "status": {"clientSecretName": "tls"}}, elsewhere)
    assert central["status"] == {"clientSecretName": "tls"}

    owner = {
        "apiVersion": central["apiVersion"],
        "kind": "OVNCentral",
        "name": "sdn",
        "uid": central["metadata"]["uid"],
    }
    child = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "child", "ownerReferences": [owner]}}
    sandbox.apply(child, elsewhere)
    sandbox.client.delete(OVN_CENTRAL, elsewhere, "sdn")
    until(lambda: not sandbox.client.get(CONFIG_MAP, elsewhere, "child"), "the child to be collected")


def test_a_service_account_has_only_its_grants(sandbox, namespace):
    kubeconfig = sandbox.kubeconfig_for(namespace, "reader")
    sandbox.apply(
        f"""
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {{name: reader}}
        roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}
        subjects: [{{kind: ServiceAccount, name: reader, namespace: {namespace}}}]
        """,
        namespace,
    )
    with BlockingClient(credentials.from_document(yaml.safe_load(kubeconfig))) as reader:
        until(lambda: reader.list(CONFIG_MAP, namespace) == [], "the grant")
        with pytest.raises(ApiError, match="forbidden"):
            reader.list(SECRET, namespace)


def test_a_wait_that_fails_says_for_what_and_what_it_saw():
    with pytest.raises(WaitTimeoutError, match=r"waiting for pods; last value: \[\]"):
        until(list, "pods", timeout=0.05)
