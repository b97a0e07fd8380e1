"""A second Neutron with all that an ordinary one lacks, which starts out with a wrong database password."""

import json
from types import SimpleNamespace

import pytest

from kube.kinds import CONFIG_MAP, NEUTRON
from sandbox.errors import SandboxError
from sandbox.real.cloud import NAME, Cloud, manifest
from sandbox.real.servers import keystone, mariadb
from tests.support.cli import neutronctl

pytestmark = pytest.mark.long

DATABASE_PASSWORD = "db's $state_path @a/b,c%41#d&e+f;g=h\\"
SERVICE_PASSWORD = "svc $pw @a/b,c%41#d"
NEXT_SERVICE_PASSWORD = "next ${pw} \\$ $$ @/,%#"
BROKER_PASSWORD = "bus $pw @a/b,c%41#d&e+f;g=h"
DEPLOYMENTS = ("neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker")
QUICK_TO_END = {"replicas": 1, "preStopSleepSeconds": 0}

AUDIT = """
[filter:audit]
paste.filter_factory = keystonemiddleware.audit:filter_factory
audit_map_file = /etc/paste/audit.conf
"""
AUDIT_MAP = "[DEFAULT]\ntarget_endpoint_type = network\n[service_endpoints]\nnetwork = service/network\n"
PARSE_BROKER = """
import json, oslo_messaging
from oslo_config import cfg
cfg.CONF(["--config-file", "/etc/neutron/neutron.conf"])
hosts = oslo_messaging.TransportURL.parse(cfg.CONF).hosts
print(json.dumps([[host.username, host.password, host.hostname, host.port] for host in hosts]))
"""
CONNECT_AS = """
import os, sys, sqlalchemy
sqlalchemy.create_engine(sqlalchemy.make_url(os.environ["OS_DATABASE__CONNECTION"]).set(host=sys.argv[1])).connect()
"""


@pytest.fixture(scope="module")
def refused(real, real_operator):
    cloud = Cloud(real, "hardened")
    cloud.prepare(database_password="wrong", service_password=SERVICE_PASSWORD, broker_password=BROKER_PASSWORD)
    real.mariadb.create_database("hardened", "hardened", DATABASE_PASSWORD, certificate=True)
    cloud.put_secret("database-tls", real.mariadb.authority.issue(NAME).secret_data)
    cloud.join_keystone(keystone.HTTPS_URL)
    cloud.put_secret("keystone-ca", {"ca.crt": real.keystone.authority.certificate})
    cloud.apply(manifest(CONFIG_MAP, "policy", data={"policy.yaml": '"create_router": "!"\n'}))
    secret = {"name": "database-tls"}
    tls = {"mode": "verify-full", "caBundleSecretRef": secret, "clientCertSecretRef": secret}
    cloud.apply(
        cloud.neutron(
            "2026.2",
            database={"host": mariadb.HOST, "database": "hardened", "secretRef": {"name": "database"}, "tls": tls},
            keystoneEndpoint=keystone.HTTPS_URL,
            logging={"format": "json"},
            apiServer={"uwsgi": {"processes": 1}},
            deployment=QUICK_TO_END,
            workers={"deployment": QUICK_TO_END},
            extraMounts=[
                {"mountPath": "/etc/keystone-ca", "secretRef": {"name": "keystone-ca"}},
                {"mountPath": "/etc/neutron-policy", "configMapRef": {"name": "policy"}},
            ],
            extraConfigSections=["audit_middleware_notifications"],
            extraConfig={
                "audit_middleware_notifications": {"driver": "log"},
                "keystone_authtoken": {"cafile": "/etc/keystone-ca/ca.crt"},
                "oslo_policy": {"policy_file": "/etc/neutron-policy/policy.yaml"},
            },
        )
    )
    condition = cloud.observer.wait_for_reason("DatabaseReady", "DBSyncFailed")
    status = neutronctl("status", NAME, "-n", cloud.namespace, "--kubeconfig", real.kubeconfig)
    yield SimpleNamespace(cloud=cloud, condition=condition, log=status.stdout)
    real.client.delete(NEUTRON, "hardened", NAME)


@pytest.fixture(scope="module")
def hardened(refused):
    cloud = refused.cloud
    cloud.put_secret("database", {"username": "hardened", "password": DATABASE_PASSWORD})
    cloud.observer.wait(cloud.observer.settled, "the Neutron to recover")
    return cloud


def in_api(cloud, script, *arguments):
    [pod] = cloud.observer.pods("neutron")
    return cloud.sandbox.kubelet.execute(pod, "python", "-W", "ignore", "-c", script, *arguments)


def creates_a_network(cloud):
    """With a new token, which the API has to take to Keystone."""
    network = cloud.call("POST", "networks", {"network": {}}, token=cloud.token()).json()["network"]
    return f"neutron-{network['id']}" in cloud.ovn.names("Logical_Switch")


def test_a_wrong_database_password_fails_db_sync_and_correcting_it_is_enough(refused, hardened):
    assert refused.condition["status"] == "False"
    assert "Access denied for user 'hardened'" in refused.log
    history = hardened.sandbox.kubelet.history("hardened", owner="neutron-db-sync")
    assert [event.action for event in history if event.action in ("failed", "succeeded")] == ["failed", "succeeded"]
    assert hardened.observer.resource()["metadata"]["generation"] == 1
    assert creates_a_network(hardened)


def test_the_broker_password_parses(hardened):
    assert json.loads(in_api(hardened, PARSE_BROKER).splitlines()[-1]) == [[NAME, BROKER_PASSWORD, "bus", 5672]]


def test_the_database_demands_a_certificate_and_its_name_is_verified(hardened):
    assert hardened.sandbox.mariadb.sql("SELECT ssl_type FROM mysql.user WHERE user = 'hardened'") == [["X509"]]
    in_api(hardened, CONNECT_AS, mariadb.HOST)
    with pytest.raises(SandboxError, match="Hostname mismatch"):
        in_api(hardened, CONNECT_AS, "sql.hardened.svc")


def test_the_mounted_policy_forbids_a_call(hardened):
    answer = hardened.call("POST", "routers", {"router": {}}, token=hardened.token())
    assert answer.status == 403
    assert "create_router" in answer.text


@pytest.mark.parametrize("deployment", DEPLOYMENTS)
def test_logs_are_json(hardened, deployment):
    [pod] = hardened.observer.pods(deployment)
    lines = hardened.observer.log(pod).splitlines()
    records = [json.loads(line) for line in lines if line.startswith("{")]
    assert any(record["name"].startswith("neutron.") and record["levelname"] == "INFO" for record in records)
    assert not [line for line in lines if " INFO " in line and not line.startswith("{")]


def test_rotating_the_service_password_and_the_ovn_certificate(hardened):
    observer, real = hardened.observer, hardened.sandbox
    old = {pod["metadata"]["uid"] for name in DEPLOYMENTS for pod in observer.pods(name)}
    identity = hardened.ovn.authority.issue("rotated")

    real.keystone.set_password(hardened.service_user, NEXT_SERVICE_PASSWORD)
    assert hardened.call("GET", "networks", token=hardened.token()).status == 503
    hardened.put_secret("service-user", {"password": NEXT_SERVICE_PASSWORD})
    hardened.put_secret("ovn-client", identity.secret_data)

    def replaced():
        pods = [observer.pods(name) for name in DEPLOYMENTS]
        alone = all(len(some) == 1 and some[0]["metadata"]["uid"] not in old for some in pods)
        return alone and observer.settled() and [pod for [pod] in pods]

    for pod in observer.wait(replaced, "every pod to be replaced"):
        assert real.kubelet.execute(pod, "cat", "/etc/ovn/tls/tls.crt") == identity.certificate
    assert creates_a_network(hardened)


def test_a_login_by_application_credential_and_a_paste_file_with_audit(hardened):
    observer, real = hardened.observer, hardened.sandbox
    real.keystone.add_user("by-credential", "plain", "service", "service")
    hardened.put_secret("credential", real.keystone.add_application_credential("by-credential", "plain", "service"))
    [old] = observer.pods("neutron")
    shipped = real.kubelet.execute(old, "cat", "/var/lib/openstack/etc/neutron/api-paste.ini")
    files = {"api-paste.ini": shipped.replace("keystonecontext extensions", "keystonecontext audit extensions") + AUDIT}
    hardened.apply(manifest(CONFIG_MAP, "paste", data=files | {"audit.conf": AUDIT_MAP}))

    mounts = observer.resource()["spec"]["extraMounts"]
    hardened.edit(
        serviceUser={"secretRef": None, "applicationCredentialSecretRef": {"name": "credential"}},
        extraMounts=[*mounts, {"mountPath": "/etc/paste", "configMapRef": {"name": "paste"}}],
        apiServer={"pasteFile": "/etc/paste/api-paste.ini"},
    )

    def replaced():
        pods = observer.pods("neutron")
        return observer.settled() and len(pods) == 1 and pods[0]["metadata"]["uid"] != old["metadata"]["uid"] and pods

    [pod] = observer.wait(replaced, "the API to be replaced")
    assert "OS_KEYSTONE_AUTHTOKEN__PASSWORD" not in real.kubelet.execute(pod, "env")
    assert creates_a_network(hardened)
    assert "audit.http.request" in observer.log(pod)


def test_no_password_reaches_a_log(hardened, real_operator):
    written = "".join([*hardened.sandbox.kubelet.logs("hardened").values(), real_operator.logs()])
    assert "neutron.common.config" in written
    for fragment in ("a/b,c", "a%2Fb", "@/,%#"):
        assert fragment not in written
