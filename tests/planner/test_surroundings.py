"""What real clouds bring along: other logins, middleware, load balancers, resolvers, and a MariaDB that limps."""

from unittest import mock

import pytest

from components.forecast import forecast
from components.neutron.database import migrations
from components.plan.child import ChildId, pod_spec
from components.revisions.revision import revision_of
from crds.annotations import RESTART
from kube.kinds import (
    CLUSTER_SECRET_STORE,
    CONFIG_MAP,
    CRON_JOB,
    DATABASE,
    DEPLOYMENT,
    EXTERNAL_SECRET,
    HTTP_ROUTE,
    MARIADB,
    SERVICE,
    USER,
)
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.scenarios import GATEWAY, seeing
from tests.planner.test_properties import read_back
from tests.support.examples import RELEASE_2, secret

WORKERS = ("neutron-periodic-workers", "neutron-ovn-maintenance-worker")
CREDENTIAL = {"secretRef": None, "applicationCredentialSecretRef": {"name": "credential"}}
PASTE = """\
[composite:neutron]
use = egg:Paste#urlmap
/: versions
/v2.0: api
[composite:api]
use = call:neutron.auth:pipeline_factory
noauth = audit app
keystone = token context audit app
[filter:token]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory
[filter:context]
paste.filter_factory = neutron.auth:NeutronKeystoneContext.factory
[filter:audit]
paste.filter_factory = keystonemiddleware.audit:filter_factory
"""


def variables(bench, name="neutron", kind=DEPLOYMENT):
    (main,) = pod_spec(bench.get(kind, name))["containers"]
    return {each["name"]: each["valueFrom"]["secretKeyRef"] for each in main["env"] if "valueFrom" in each}


def rolled(bench):
    return {write.split()[-1] for write in bench.writes if "Deployment" in write}


def test_an_application_credential_names_no_scope_and_both_halves_roll_the_pods():
    bench = neutron(serviceUser=CREDENTIAL, nova={"serviceUser": {"applicationCredentialSecretRef": {"name": "n"}}})
    assert bench.put(secret("credential", id="a")).run().reason("SecretsReady") == "WaitingForServiceUserCredentials"
    assert bench.put(secret("credential", id="a", secret="b"), secret("n", id="c", secret="d$e")).run().ready
    for section in ("keystone_authtoken", "nova"):
        assert read_back(bench.files(), section, "auth_type") == "v3applicationcredential"
        assert not any(read_back(bench.files(), section, key) for key in ("project_name", "username"))
    given = variables(bench)
    assert given["OS_KEYSTONE_AUTHTOKEN__APPLICATION_CREDENTIAL_ID"] == {"name": "credential", "key": "id"}
    assert not [name for name in given if "PASSWORD" in name]
    escaped = variables(bench, WORKERS[0])["OS_NOVA__APPLICATION_CREDENTIAL_SECRET"]
    assert bench.secret(escaped["name"])[escaped["key"]] == "d\\$e"
    for values in ({"id": "next", "secret": "b"}, {"id": "next", "secret": "next"}):
        assert "neutron" in rolled(bench.put(secret("credential", **values)).run())


def test_every_pod_that_notifies_gets_the_login_that_auth_section_names():
    bench = released(neutron(extraConfig={"nova": {"auth_section": "keystone_authtoken"}}, rpc={}), 2)
    assert bench.run().writes == []
    bench.edit(logging={"debug": True}, ovnDBSync={}).run()
    pods = [(name, DEPLOYMENT) for name in (*WORKERS, "neutron-rpc-server")] + [("neutron-ovn-db-sync", CRON_JOB)]
    assert all("OS_KEYSTONE_AUTHTOKEN__PASSWORD" in variables(bench, *pod) for pod in pods)
    assert read_back(bench.files(), "DEFAULT", "notify_nova_on_port_status_changes") == "true"
    assert "OS_KEYSTONE_AUTHTOKEN__PASSWORD" not in variables(neutron().run(), WORKERS[0])


@pytest.mark.parametrize(
    ("old", "present"),
    [
        (("keystone_authtoken", "user_name"), ("keystone_authtoken", "username")),
        (("keystone_authtoken", "tenant_name"), ("keystone_authtoken", "project_name")),
        (("keystone_authtoken", "auth_uri"), ("keystone_authtoken", "www_authenticate_uri")),
    ],
    ids=str,
)
def test_an_old_name_overrides_the_operators_value(old, present):
    bench = released(neutron(extraConfig={old[0]: {old[1]: "mine"}}), 2)
    assert bench.run().writes == [] and read_back(bench.files(), *present)
    assert read_back(bench.annotate({RESTART: "1"}).run().files(), *present) is None
    assert read_back(bench.files(), *old) == "mine"
    assert f"[{present[0]}] {present[1]}" in bench.says("ExtraConfigHealthy")[2]


def test_instances_get_no_resolver_unless_one_is_named():
    assert read_back(neutron().run().files(), "ovn", "dns_servers") == "0.0.0.0,::"
    named = neutron(extraConfig={"ovn": {"dns_servers": "192.0.2.53"}}).run()
    assert read_back(named.files(), "ovn", "dns_servers") == "192.0.2.53"
    assert named.reason("ExtraConfigHealthy") == "NoOwnedKeysOverridden"
    assert "dns_servers" not in str(agent().run().files())


def with_paste(text):
    mounts = [{"mountPath": "/etc/paste/", "configMapRef": {"name": "paste"}}]
    bench = neutron(extraMounts=mounts, apiServer={"pasteFile": "/etc/paste/api.ini"})
    data = {"api.ini": text} if text else {}
    return bench.put({"apiVersion": "v1", "kind": CONFIG_MAP.name, "metadata": {"name": "paste"}, "data": data}).run()


def test_a_paste_file_of_ones_own():
    bench = with_paste(PASTE)
    assert bench.ready and read_back(bench.files(), "DEFAULT", "api_paste_config") == "/etc/paste/api.ini"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 'has no key "api.ini"'),
        ("private", "is no INI file"),
        (PASTE.replace("= token context", "= context").replace("noauth =", "noauth = token"), "lacks authtoken"),
        (PASTE.replace("token context", "token"), "lacks keystonecontext"),
        (PASTE.replace("/: versions\n/v2.0: api", "/: api\n/v2.0: app"), "lacks authtoken and keystonecontext"),
    ],
)
def test_no_pod_starts_on_a_paste_file_that_checks_no_token(text, words):
    bench = with_paste(text)
    assert words in bench.says("SecretsReady")[2] and "private" not in str(bench.status)
    assert bench.get(DEPLOYMENT) is None


def test_the_services_type_and_annotations_restart_nothing():
    bench = released(neutron(), 2).edit(service={"type": "LoadBalancer", "annotations": {"a.example/pool": "b"}}).run()
    service = bench.get(SERVICE)
    assert bench.writes == ["declare Service neutron"]
    assert (service["spec"]["type"], service["metadata"]["annotations"]["a.example/pool"]) == ("LoadBalancer", "b")
    assert "type" not in bench.edit(service=None).run().get(SERVICE)["spec"]


def test_a_second_family_reaches_only_pods_that_listen_on_it():
    dual = {"ipFamilyPolicy": "PreferDualStack"}
    bench = released(neutron(), 2).edit(service=dual).run()
    assert bench.pod()["containers"][0]["command"].count("[::]:9696") == 1
    assert neutron().run().edit(service=dual).run().writes == ["declare Service neutron"]


def timeouts(bench):
    return bench.run().get(HTTP_ROUTE)["spec"]["rules"][0].get("timeouts")


def routed(seconds=None, **spec):
    return seeing(neutron(gateway=GATEWAY | {"requestTimeoutSeconds": seconds}, **spec), has_field=lambda *_: True)


def test_a_route_waits_as_long_as_uwsgi_where_it_can():
    assert timeouts(routed()) == {"request": "600s"}
    assert timeouts(routed(apiServer={"uwsgi": {"harakiri": 20}})) == {"request": "60s"}
    assert timeouts(routed(5)) == {"request": "5s"}
    assert timeouts(routed(0)) is None and timeouts(neutron(gateway=GATEWAY)) is None
    running = released(routed(), 2)
    assert timeouts(running) is None and timeouts(running.annotate({RESTART: "1"})) == {"request": "600s"}


def test_a_gateway_without_timeouts_gets_the_route_without_one():
    bench = routed().run().hang(ChildId(HTTP_ROUTE, "neutron"))
    refusal = {"type": "Accepted", "status": "False", "reason": "UnsupportedValue"}
    bench.change(HTTP_ROUTE, "neutron", status={"parents": [{"parentRef": {"name": "edge"}, "conditions": [refusal]}]})
    assert timeouts(bench) is None and timeouts(bench.hang()) is None and bench.ready


@pytest.mark.parametrize(
    ("required", "served", "words"),
    [(None, False, None), (None, True, "backend unreachable"), (True, False, "from 0.16 on"), (False, True, None)],
)
def test_a_store_is_awaited_where_there_can_be_one(required, served, words):
    bench = neutron(requireSecretStore=required).remove(CLUSTER_SECRET_STORE, "openbao-cluster-store")
    seeing(bench, unserved=set() if served else {CLUSTER_SECRET_STORE, EXTERNAL_SECRET}).run()
    assert words in bench.says("SecretsReady")[2] if words else bench.ready


def test_the_old_default_of_require_secret_store_is_no_new_revision():
    assert revision_of(neutron(requireSecretStore=True).resource).id == revision_of(neutron().resource).id


@pytest.fixture(params=[(MARIADB, "mariadb"), (DATABASE, "neutron")], ids=["MariaDB", "Database"])
def limping(request):
    """With `recover`, which ends that."""
    bench = neutron().run().hang(ChildId(*request.param))
    status = bench.get(*request.param)["status"]
    bench.recover = lambda: bench.hang().change(*request.param, status=status).run()
    return bench.change(*request.param, status=None)


@pytest.mark.parametrize("edit", [{}, RELEASE_2, {"image": {"tag": "2026.1-p1"}}], ids=str)
def test_repairs_and_rotations_go_on_while_the_server_is_not_ready(limping, edit):
    limping.edit(**edit).remove(SERVICE, "neutron").remove(DEPLOYMENT, WORKERS[0]).run()
    assert limping.get(SERVICE) and rolled(limping) == {WORKERS[0]} and not [w for w in limping.writes if "Job" in w]
    assert rolled(limping.put(secret("neutron-keystone", password="next")).run()) == {"neutron", *WORKERS}
    assert limping.says("DatabaseReady")[0] == "False" and not [w for w in limping.writes if "Job" in w]
    assert limping.recover().ready


def test_a_new_database_password_waits_until_the_user_can_take_it(limping):
    before = limping.secret("neutron-db-connection")
    limping.put(secret("neutron-db", username="neutron", password="next")).run()
    assert limping.writes == [] and "keep the old password" in limping.says("DatabaseReady")[2]
    limping.recover()
    assert limping.writes.index(f"declare {USER.name} neutron") < limping.writes.index("declare Deployment neutron")
    assert limping.ready and ":next@" in limping.secret("neutron-db-connection")["connection"] != before["connection"]


@pytest.mark.parametrize("rendering", [1, 2])
def test_an_edit_passes_a_server_that_has_not_been_ready_since_the_operator_was_upgraded(rendering):
    with mock.patch.multiple(migrations, _subject=lambda ctx: "", has_synced=lambda ctx: False):
        bench = released(neutron(), rendering)
    assert "syncedWith" not in bench.resource["status"]["schema"]
    bench.change(MARIADB, "mariadb", status=None).edit(deployment={"strategy": {"type": "Recreate"}})
    assert bench.run().get(DEPLOYMENT)["spec"]["strategy"]["type"] == "Recreate"


def test_an_edit_that_asks_nothing_of_the_database_passes_a_server_that_is_not_ready():
    bench = neutron().run().change(MARIADB, "mariadb", status=None).edit(deployment={"replicas": 2})
    assert forecast(bench.resource, bench.view, bench.settings).stop is None
    assert bench.run().get(DEPLOYMENT)["spec"]["replicas"] == 2
    assert bench.edit(deployment={"replicas": 9}).run().get(DEPLOYMENT)["spec"]["replicas"] == 2
