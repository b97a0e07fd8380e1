"""What the planner makes of a MariaDB and a RabbitmqCluster, as their operators really behave."""

import hmac

import pytest

from components.plan.child import ChildId
from components.plan.digests import digest
from crds.annotations import RESTART
from kube.kinds import DATABASE, DEPLOYMENT, GRANT, MARIADB, NETWORK_POLICY, RABBITMQ, SECRET, USER
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.support.examples import secret

REPLICATED = {"replication": {"enabled": True}}
COPY = "neutron-managed-db-user"
TLS_PORT = {"port": "5671"}
BROKER_TLS = {"tls": {"caBundleSecretRef": {"name": "broker-ca"}}}


def url(bench):
    return bench.secret("neutron-db-connection")["connection"]


def keyed_url(bench):
    key = bench.secret("key.neutron.neutron")["key"].encode()
    return hmac.digest(key, digest(url(bench).encode()).encode(), "sha256").hex()


def password(text):
    return secret("neutron-db", username="neutron", password=text)


def roll_digest(bench):
    return bench.get(DEPLOYMENT)["spec"]["template"]["metadata"]["annotations"]["neutron.c5c3.io/db-connection-hash"]


@pytest.mark.parametrize(
    ("server", "port", "address"),
    [
        ({"replication": {"enabled": False}}, None, "mariadb.openstack.svc:3306"),
        (REPLICATED, None, "mariadb-primary.openstack.svc:3306"),
        ({"galera": {"enabled": True}, "port": 3307}, None, "mariadb-primary.openstack.svc:3307"),
        ({"port": 3307}, 3308, "mariadb.openstack.svc:3308"),
    ],
    ids=str,
)
def test_writes_go_to_the_primary_on_its_port(server, port, address):
    bench = neutron(database={"port": port}, networkPolicy={"ingress": [{"namespaceSelector": {}}]})
    bench.change(MARIADB, "mariadb", spec=server).run()
    assert f"@{address}/" in url(bench) and roll_digest(bench) == keyed_url(bench)
    assert bench.get(NETWORK_POLICY)["spec"]["egress"][1]["ports"][0]["port"] == int(address[-4:])


def test_a_running_cloud_does_not_restart_for_the_primary():
    bench = released(neutron()).change(MARIADB, "mariadb", spec=REPLICATED).run()
    assert bench.ready and bench.writes == ["declare Secret neutron-db-connection"]
    assert all("primary" in " ".join(entry["changes"]) for entry in bench.status["pendingRestarts"])
    assert roll_digest(bench.annotate({RESTART: "1"}).run()) == keyed_url(bench)


def test_the_address_stays_while_the_mariadb_cannot_be_read():
    bench = neutron().change(MARIADB, "mariadb", spec=REPLICATED | {"port": 3307}).run()
    bench.view.unreadable = {(MARIADB, "mariadb")}
    assert bench.run().writes == []
    bench.view.unreadable = set()
    assert bench.remove(MARIADB, "mariadb").run().writes == []


@pytest.mark.parametrize("text", ["it's-new", "back\\slash"])
def test_a_password_that_mariadb_operator_would_garble_stops_at_the_gate(text):
    bench = neutron().run().put(password(text)).run()
    _, reason, message = bench.says("SecretsReady")
    assert (reason, bench.writes) == ("WaitingForDBCredentials", [])
    assert "Secret openstack/neutron-db" in message and "unescaped" in message and text not in message
    assert bench.put(password("plain")).run().ready


def test_such_a_password_stops_no_cloud_that_runs_with_it():
    bench = released(neutron(database={"credentialsMode": "Dynamic"}).put(password("50\\%")))
    assert bench.edit(database={"credentialsMode": None}).run().ready


def with_tls(bench):
    bench.change(RABBITMQ, "rabbitmq", spec={"tls": {"secretName": "server"}})
    return bench.change(SECRET, "rabbitmq-default-user", stringData=bench.secret("rabbitmq-default-user") | TLS_PORT)


@pytest.mark.parametrize("kind", [neutron, agent])
def test_a_broker_with_tls_needs_its_ca(kind):
    bench = with_tls(kind(messaging={"clusterRef": {"name": "rabbitmq"}}).run()).run()
    assert "set spec.messaging.tls" in bench.says("SecretsReady")[2] and bench.writes == []
    assert bench.edit(messaging=BROKER_TLS).run().ready
    assert not bench.edit(messaging={"tls": None}).run().ready and bench.writes == []


def test_a_cloud_that_turns_on_tls_itself_or_runs_without_goes_on():
    assert with_tls(neutron(extraConfig={"oslo_messaging_rabbit": {"ssl": "true"}})).run().ready
    bench = released(neutron()).change(RABBITMQ, "rabbitmq", spec={"tls": {"secretName": "server"}})
    assert bench.run().ready


def test_a_rotation_wakes_the_user_before_any_pod_rolls():
    bench = released(neutron())
    assert bench.run().writes == []
    for text, copy in (("second", []), ("third", [f"declare Secret {COPY}"])):
        bench.put(password(text)).writes.clear()
        bench.step()
        assert bench.writes == ["declare Secret neutron-db-connection", *copy, "declare User neutron"]
        assert "declare Deployment neutron" in bench.run().writes and bench.run().writes == []


def test_no_pod_rolls_while_the_user_fails_or_cannot_be_written():
    bench = neutron().run().refuse(USER).put(password("second")).run()
    assert bench.writes == ["declare Secret neutron-db-connection", f"declare Secret {COPY}"]
    bench.refuse().hang(ChildId(USER, "neutron")).change(USER, "neutron", status=None)
    assert bench.run().writes == ["declare User neutron"] and bench.reason("DatabaseReady") == "WaitingForDatabase"


def test_a_rotation_during_the_install_wakes_the_user_too():
    bench = neutron().fail("neutron-db-sync").run().fail().put(password("second")).run()
    assert bench.ready and bench.writes[2:4] == ["declare User neutron", "replace Job neutron-db-sync"]


def offered(bench):
    """The password that mariadb-operator gives the server whenever its timer fires."""
    reference = bench.get(USER)["spec"]["passwordSecretKeyRef"]
    return bench.secret(reference["name"])[reference["key"]]


@pytest.mark.parametrize(
    ("obstacle", "text"),
    [
        (lambda bench: bench, "back\\slash"),
        (lambda bench: bench.edit(suspend=True), "next"),
        (lambda bench: bench.change(MARIADB, "mariadb", status=None), "next"),
        (lambda bench: bench.remove(SECRET, "neutron-keystone"), "next"),
    ],
    ids=["refused", "suspended", "MariaDB not Ready", "another input is missing"],
)
def test_the_server_is_offered_no_password_that_the_pods_cannot_take(obstacle, text):
    bench = obstacle(neutron().run()).put(password(text)).run()
    assert offered(bench) == "example-database-password" and f":{offered(bench)}@" in url(bench)


def test_an_earlier_operators_user_follows_the_copy_from_the_next_restart_on():
    bench = released(neutron(), 2).run()
    assert not bench.get(SECRET, COPY)
    bench.annotate({RESTART: "1"}).run()
    assert bench.get(USER)["spec"]["passwordSecretKeyRef"]["name"] == COPY
    assert "k8s.mariadb.com/watch" in bench.get(SECRET, COPY)["metadata"]["labels"]
    assert bench.put(password("next")).run().ready and offered(bench) == "next"


@pytest.mark.parametrize("kind", [DATABASE, USER, GRANT], ids=lambda kind: kind.name)
def test_the_wait_has_mariadb_operators_error_unless_that_can_quote_the_password(kind):
    failed = {"conditions": [{"type": "Ready", "status": "False", "message": "Error 1064: near\n'hunter2'"}]}
    bench = neutron().run().hang(ChildId(kind, "neutron")).change(kind, "neutron", status=failed).run()
    message = bench.says("DatabaseReady")[2]
    assert f"{kind.name} openstack/neutron has failed" in message
    assert ("Error 1064: near 'hunter2'" in message, "hunter2" in message) == (kind != USER,) * 2


@pytest.mark.parametrize(
    ("spec", "refused"),
    [({}, True), ({"host": "%"}, True), ({"host": "localhost"}, False), ({"mariaDbRef": {"name": "other"}}, False)],
    ids=str,
)
def test_an_account_of_another_user_object_is_left_alone(spec, refused):
    spec = {"mariaDbRef": {"name": "mariadb"}, "name": "neutron", **spec}
    metadata = {"name": "mariadb-user", "namespace": "openstack"}
    bench = neutron().put({"apiVersion": USER.api_version, "kind": USER.name, "metadata": metadata, "spec": spec}).run()
    assert ("belongs to User openstack/mariadb-user" in bench.says("DatabaseReady")[2]) == refused
    assert bool(bench.get(USER)) != refused


def test_a_neutron_called_root_does_not_take_the_administrators_account():
    bench = neutron(metadata={"name": "root"}).run()
    assert bench.reason("DatabaseReady") == "DatabaseInUse" and not bench.get(USER, "root")
