"""A Neutron with no safety option set, through what used to cost a cloud its data. The tests build on each other."""

import socket
from urllib.parse import unquote, urlsplit

import pytest

from kube.kinds import DATABASE, JOB, NEUTRON
from sandbox.real.cloud import NAME, REPOSITORY, Cloud
from sandbox.real.servers import mariadb
from sandbox.real.servers.shared import MEMCACHED
from tests.support.cli import neutronctl

pytestmark = pytest.mark.real

SCHEMA = "defaults"
MANAGED = {"clusterRef": {"name": "sql"}, "database": SCHEMA, "secretRef": {"name": "database"}}
QUICK_TO_END = {"deployment": {"replicas": 1, "preStopSleepSeconds": 0}}


def create(cloud, release):
    pods = {**QUICK_TO_END, "workers": QUICK_TO_END, "apiServer": {"uwsgi": {"processes": 1}}}
    cloud.apply(cloud.neutron(release, database=MANAGED, **pods))


def delete(cloud):
    client = cloud.sandbox.client
    client.delete(NEUTRON, cloud.namespace, NAME)
    cloud.observer.wait(
        lambda: not (cloud.observer.resource() or cloud.observer.pods() or client.list(DATABASE, cloud.namespace)),
        "the Neutron, its pods and its Database to go",
    )


def heads(cloud):
    return cloud.sandbox.mariadb.sql(f"SELECT version_num FROM {SCHEMA}.alembic_version ORDER BY 1")


def tables(server, schema):
    return server.sql(f"SHOW TABLES FROM {schema}")


def networks(cloud):
    return sorted(each["name"] for each in cloud.call("GET", "networks", token=cloud.token()).json()["networks"])


def serving(cloud):
    return {pod["metadata"]["uid"] for pod in cloud.observer.pods() if pod["spec"]["restartPolicy"] == "Always"}


def parked(cloud):
    return cloud.observer.wait_for_reason("DatabaseReady", "AwaitingApproval")["message"]


def approve(cloud):
    neutronctl("approve", NAME, "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig)


@pytest.fixture(scope="module")
def plain(real, real_operator):
    cloud = Cloud(real, "defaults")
    cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
    create(cloud, "2026.1")
    cloud.join_keystone()
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    for name in ("blue", "green"):
        cloud.call("POST", "networks", {"network": {"name": name}}, token=cloud.token()).checked()
    yield cloud
    real.client.delete(NEUTRON, cloud.namespace, NAME)


def cached_values(real):
    place = urlsplit(real.proxy.to_server(real.network.hosts[MEMCACHED], 11211))
    with socket.create_connection((place.hostname, place.port), 30) as connection, connection.makefile("rb") as answers:

        def ask(command):
            connection.sendall(f"{command}\r\n".encode())
            return b"".join(iter(answers.readline, b"END\r\n"))

        keys = [unquote(line.split()[0][4:].decode()) for line in ask("lru_crawler metadump hash").splitlines()]
        return {key: ask(f"get {key}") for key in keys}


def test_memcached_shows_no_project(plain):
    before = cached_values(plain.sandbox)
    (project,) = {each["project_id"] for each in plain.call("GET", "networks", token=plain.token()).json()["networks"]}
    added = [value for key, value in cached_values(plain.sandbox).items() if key not in before]
    assert max(map(len, added)) > 500, "the token is in the cache"
    assert not [value for value in added if project.encode() in value]


def test_a_wrong_keystone_password_replaces_no_api_pod(plain):
    observer = plain.observer
    [old] = (pod["metadata"]["uid"] for pod in observer.pods(NAME))
    plain.put_secret("service-user", {"password": "mistyped"})

    def refused_twice():
        new = (pod for pod in observer.pods(NAME) if pod["metadata"]["uid"] != old)
        return any(observer.log(pod).count("503") >= 2 for pod in new)

    observer.wait(refused_twice, "the new pod to fail its startup probe")
    ready = [pod["metadata"]["uid"] for pod in observer.pods(NAME) if pod["status"]["containerStatuses"][0]["ready"]]
    assert ready == [old] and networks(plain) == ["blue", "green"]
    assert observer.conditions()["RolledOut"]["status"] == "False"

    plain.put_secret("service-user", {"password": "plain"})
    observer.wait(lambda: observer.settled() and len(serving(plain)) == 3, "the pods to be back on the password")
    assert old in serving(plain)


def test_a_config_that_does_not_parse_replaces_no_pod_and_is_quoted(plain):
    observer, before = plain.observer, serving(plain)
    job = plain.sandbox.client.get(JOB, plain.namespace, "neutron-db-sync")["metadata"]["uid"]
    plain.edit(extraConfig={"DEFAULT": {"rate_limit_burst": "lots"}})

    def quoted():
        message = observer.conditions().get("RolledOut", {}).get("message", "")
        assert "option rate_limit_burst" in message and "and 2 more" in message, message
        return message

    observer.wait(quoted, "the three new pods' error")
    assert before < serving(plain) and networks(plain) == ["blue", "green"]
    assert observer.conditions()["Serving"]["status"] == "True"
    assert plain.sandbox.client.get(JOB, plain.namespace, "neutron-db-sync")["metadata"]["uid"] == job

    plain.edit(extraConfig=None)
    observer.wait(lambda: observer.settled() and serving(plain) == before, "the new pods to go")


def test_a_newer_image_under_a_plain_tag_waits(plain, monkeypatch):
    images, before = plain.sandbox.kubelet._images, (heads(plain), serving(plain))
    monkeypatch.setitem(images, "main", images["2026.2"])
    plain.edit(image={"tag": "main"})
    assert "older than the image (neutron is at revision" in parked(plain)
    assert (heads(plain), serving(plain)) == before


def test_a_move_to_an_empty_schema_waits(plain):
    server, before = plain.sandbox.mariadb, (heads(plain), serving(plain))
    server.sql("CREATE DATABASE unused", f"GRANT ALL ON unused.* TO {NAME}")
    plain.put_secret("database", {"username": NAME, "password": "plain"})
    plain.edit(image={"tag": "2026.1"}, database={"clusterRef": None, "host": mariadb.HOST, "database": "unused"})
    assert "the schema is empty" in parked(plain)
    assert (heads(plain), serving(plain), tables(server, "unused")) == (*before, [])
    assert networks(plain) == ["blue", "green"]


def test_a_server_without_tls_gets_no_table(plain):
    server = mariadb.MariaDb(plain.sandbox.network, "no-tls.example.com", offers_tls=False)
    server.start()
    server.create_database("unused", NAME, "plain")
    plain.put_secret("database-tls", server.authority.issue(NAME).secret_data)
    secret = {"name": "database-tls"}
    tls = {"mode": "verify-full", "caBundleSecretRef": secret, "clientCertSecretRef": secret}
    plain.edit(database={"host": "no-tls.example.com", "tls": tls})
    assert "the database offers no TLS" in plain.observer.wait_for_reason("DatabaseReady", "DBSyncFailed")["message"]
    assert tables(server, "unused") == []


def test_a_neutron_that_is_made_again_has_its_networks(plain):
    delete(plain)
    create(plain, "2026.1")
    plain.observer.wait(plain.observer.settled, "the Neutron to be ready")
    assert networks(plain) == ["blue", "green"]


def test_a_neutron_that_is_made_again_with_the_next_release_migrates_only_when_approved(plain):
    before = heads(plain)
    delete(plain)
    create(plain, "2026.2")
    assert f"DBSync with {REPOSITORY}:2026.2 waits for approval" in parked(plain)
    assert (heads(plain), serving(plain)) == (before, set())

    approve(plain)
    plain.observer.wait(plain.observer.settled, "the Neutron to be ready")
    assert heads(plain) != before and networks(plain) == ["blue", "green"]


def test_an_image_that_is_older_than_the_schema_is_refused(plain, monkeypatch):
    images, before = plain.sandbox.kubelet._images, (heads(plain), serving(plain))
    monkeypatch.setitem(images, "stable", images["2026.1"])
    plain.edit(image={"tag": "stable"})
    plain.observer.wait_for_reason("DatabaseReady", "SchemaNewerThanImage")
    assert (heads(plain), serving(plain)) == before


def test_a_db_sync_after_the_schema_was_lost_builds_no_table(plain):
    server, before = plain.sandbox.mariadb, serving(plain)
    server.sql(f"DROP DATABASE {SCHEMA}", f"CREATE DATABASE {SCHEMA} CHARACTER SET utf8")
    plain.edit(image={"tag": "2026.2"})
    assert "the schema is empty" in parked(plain)
    assert (serving(plain), tables(server, SCHEMA)) == (before, [])
    assert plain.sandbox.client.get(JOB, plain.namespace, "neutron-db-sync")["status"]["failed"] == 1
