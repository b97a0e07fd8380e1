"""Restores into another schema and back from an upgrade, on a database that wants TLS and has an awkward password."""

import json

import pytest

from crds.annotations import RESTORE
from kube.kinds import CLAIM, NEUTRON
from sandbox.real.cloud import NAME, Cloud, manifest, release_fields
from sandbox.real.servers import mariadb
from tests.support.cli import neutronctl

pytestmark = pytest.mark.long

PASSWORD = 'it\'s "$(CLOUD)" $$ `id` #a=b; @/%41\\'
BACKUP = {"claimName": "dumps", "image": {"repository": "registry.example.com/mariadb", "tag": "2026.1"}, "keep": 3}
PODS = {"replicas": 1, "preStopSleepSeconds": 0}
QUICK = {"apiServer": {"uwsgi": {"processes": 1}}, "deployment": PODS, "workers": {"deployment": PODS}}


@pytest.fixture
def backed_up(real, real_operator):
    cloud = Cloud(real, "restored")
    cloud.prepare(database_password=PASSWORD, service_password="plain", broker_password="plain")
    real.mariadb.create_database("restored", "restored", PASSWORD, certificate=True)
    cloud.put_secret("database-tls", real.mariadb.authority.issue(NAME).secret_data)
    secret = {"name": "database-tls"}
    tls = {"mode": "verify-full", "caBundleSecretRef": secret, "clientCertSecretRef": secret}
    database = {"host": mariadb.HOST, "database": "restored", "secretRef": {"name": "database"}, "tls": tls}
    cloud.apply(
        manifest(
            CLAIM, "dumps", spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        ),
        cloud.neutron("2026.1", database=database, backup=BACKUP, **QUICK),
    )
    cloud.join_keystone()
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    yield cloud
    real.client.delete(NEUTRON, "restored", NAME)


class Api:
    def __init__(self, cloud):
        self.cloud, self.token = cloud, cloud.token()

    def call(self, method, path, body=None):
        return json.loads(self.cloud.call(method, path, body, token=self.token).checked().text or "{}")

    def make(self, kind, **fields):
        return self.call("POST", f"{kind.replace('_', '-')}s", {kind: fields})[kind]["id"]

    def change_port(self, port, **fields):
        self.call("PUT", f"ports/{port}", {"port": fields})

    def networks(self):
        return {network["id"]: network["name"] for network in self.call("GET", "networks")["networks"]}

    def ports(self):
        """Of each: its addresses, whether it is up, and the port groups that it belongs in."""
        return {
            port["id"]: (
                {each["ip_address"] for each in port["fixed_ips"]},
                port["admin_state_up"],
                {f"pg_{group.replace('-', '_')}" for group in port["security_groups"]}
                | ({"neutron_pg_drop"} if port["port_security_enabled"] else set()),
            )
            for port in self.call("GET", "ports")["ports"]
        }


def ports_in(ovn):
    def rows(table, columns):
        text = ovn.nbctl("--format=csv", "--data=bare", "--no-headings", f"--columns={columns}", "list", table)
        return [line.split(",") for line in text.splitlines()]

    groups = rows("Port_Group", "name,ports")
    return {
        name: (
            set(addresses.split()[1:]) - {"unknown"},
            up == "true",
            {each for each, ports in groups if uuid in ports},
        )
        for uuid, name, addresses, up in rows("Logical_Switch_Port", "_uuid,name,addresses,enabled")
    }


def test_restores_into_another_collation_and_back_from_a_finished_upgrade(backed_up):
    cloud, observer, api = backed_up, backed_up.observer, Api(backed_up)

    def command(*arguments, **options):
        where = ("-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, "--timeout", 150)
        return neutronctl(*arguments, *where, **options)

    def status():
        return observer.resource()["status"]

    def go_on_after_the_dump():
        api.change_port(moved, fixed_ips=[{"ip_address": "10.1.0.77"}], security_groups=[], port_security_enabled=False)
        api.change_port(regrouped, security_groups=[api.make("security_group", name="later")], admin_state_up=False)
        api.call("DELETE", f"ports/{deleted}")
        api.call("DELETE", f"security-groups/{group}")
        api.make("port", network_id=network)
        api.make("network", name="later")
        assert ports_in(cloud.ovn) == api.ports() != ports

    def is_as_dumped_and_follows_the_api():
        assert (api.networks(), api.ports(), ports_in(cloud.ovn)) == (networks, ports, ports)
        assert set(cloud.ovn.names("Logical_Switch")) == {f"neutron-{each}" for each in networks}
        for port in (moved, regrouped, deleted):
            api.change_port(port, admin_state_up=False)
        assert ports_in(cloud.ovn) == api.ports() != ports

    network, group = api.make("network", name="one"), api.make("security_group", name="first")
    api.make("network", name="zwei ü")
    pool = {"start": "10.1.0.100", "end": "10.1.0.200"}  # Neutron picks at random, and must not pick .77
    api.make("subnet", network_id=network, cidr="10.1.0.0/24", ip_version=4, allocation_pools=[pool])
    moved, regrouped, deleted = (api.make("port", network_id=network, security_groups=[group]) for _ in range(3))
    networks, ports = api.networks(), api.ports()
    dump = command("backup", NAME).stdout.split()[-1]

    go_on_after_the_dump()
    cloud.sandbox.mariadb.sql("CREATE DATABASE wider COLLATE utf8mb4_unicode_ci", "GRANT ALL ON wider.* TO restored")
    edit = {"metadata": {"annotations": {RESTORE: dump}}, "spec": {"database": {"database": "wider"}}}
    cloud.sandbox.client.patch(NEUTRON, cloud.namespace, NAME, edit)
    observer.wait_for_reason("Restored", "RestoreComplete")
    observer.wait(observer.settled, "the workloads")
    is_as_dumped_and_follows_the_api()

    cloud.edit(**release_fields("2026.2"))
    observer.wait(lambda: status()["installedRelease"] == "2026.2", "the upgrade")
    go_on_after_the_dump()

    assert [dump, "2026.1"] in (line.split()[:2] for line in command("backup", "list", NAME).stdout.splitlines())
    folder = cloud.sandbox.claim_folder(cloud.namespace, "dumps")
    (folder / "cut.sql.gz").write_bytes((folder / dump).read_bytes()[:-20])
    assert "cut.sql.gz is truncated" in command("restore", NAME, "--from", "cut.sql.gz", "--yes", check=1).stderr
    assert status()["restore"]["request"] == dump

    said = command("restore", NAME, "--from", dump, input="y\n").stdout

    assert "set the release to 2026.1 (from 2026.2)" in said
    is_as_dumped_and_follows_the_api()
    cloud.edit(**release_fields("2026.2"))
    observer.wait_for_reason("DatabaseReady", "AwaitingApproval")
    [pod] = observer.pods("neutron")
    script = "from importlib.metadata import version; print(version('neutron'))"
    assert cloud.sandbox.kubelet.execute(pod, "python", "-c", script).startswith("28.")
    assert status()["installedRelease"] == "2026.1" and (folder / status()["restore"]["undo"]).exists()
    assert not any(PASSWORD in text for text in (repr(status()), *cloud.sandbox.kubelet.logs(cloud.namespace).values()))
