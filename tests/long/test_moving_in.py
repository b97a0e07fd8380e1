"""The manual's way into the operator for a cloud of 2025.1 that runs without it, and on to the newest release."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from components.neutron.maintenance import AWAIT_PASS
from kube.kinds import DEPLOYMENT
from sandbox.real.cloud import REPOSITORY, Cloud, release_fields
from sandbox.real.traffic import Traffic
from tests.long.old_servers import PASSWORD, Balancer, OldServer
from tests.support import manual

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

KINDS = ("networks", "subnets", "ports", "routers", "floatingips", "security_groups", "security_group_rules")
FIELDS = ("name", "cidr", "mac_address", "fixed_ips", "security_groups", "device_id")
FIELDS += ("floating_ip_address", "port_id", "provider:segmentation_id", "mtu", "port_range_min", "remote_ip_prefix")


class Admin:
    def __init__(self, cloud, balancer):
        self._balancer, self._token = balancer, cloud.admin_token()

    def call(self, method, path, body=None):
        return self._balancer.call(method, path, body, token=self._token)

    def make(self, kind, **fields):
        return self.call("POST", f"{kind.replace('_', '-')}s", {kind: fields}).json()[kind]["id"]

    def listed(self, kind):
        return self.call("GET", kind.replace("_", "-")).json()[kind]

    def inventory(self):
        found = (each for kind in KINDS for each in self.listed(kind))
        return {each["id"]: {key: each.get(key) for key in FIELDS} for each in found}


def populate(admin):
    provider = {"router:external": True, "provider:network_type": "flat", "provider:physical_network": "outside"}
    outside = admin.make("network", name="outside", **provider)
    admin.make("subnet", network_id=outside, ip_version=4, cidr="203.0.113.0/24", enable_dhcp=False)
    group = admin.make("security_group", name="web")
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": 443, "port_range_max": 443}
    admin.make("security_group_rule", security_group_id=group, **rule)
    for number in range(2):
        router = admin.make("router", name=f"router-{number}", external_gateway_info={"network_id": outside})
        network = admin.make("network", name=f"network-{number}")
        subnet = admin.make("subnet", network_id=network, ip_version=4, cidr=f"10.{number}.0.0/24")
        admin.call("PUT", f"routers/{router}/add_router_interface", {"subnet_id": subnet}).checked()
        ports = [admin.make("port", network_id=network, security_groups=[group]) for _ in range(3)]
        admin.make("floatingip", floating_network_id=outside, port_id=ports[0])


def rows(ovn, table, *columns):
    text = ovn.nbctl("--format=csv", "--no-headings", "--data=bare", f"--columns={','.join(columns)}", "list", table)
    return [tuple(row) for row in csv.reader(text.splitlines())]


def check_ovn(admin, ovn):
    """OVN has what the API lists, with its addresses, and nothing else."""
    ports = [port for port in admin.listed("ports") if port["device_owner"] != "network:floatingip"]
    on_switches = {
        name: (uuid, to) for name, uuid, to in rows(ovn, "Logical_Switch_Port", "name", "_uuid", "addresses")
    }
    switches, groups = (
        dict(rows(ovn, "Logical_Switch", "name", "ports")),
        dict(rows(ovn, "Port_Group", "name", "ports")),
    )
    on_routers = {name: rest for name, *rest in rows(ovn, "Logical_Router_Port", "name", "mac", "networks")}
    assert set(switches) == {f"neutron-{each['id']}" for each in admin.listed("networks")}
    assert set(ovn.names("Logical_Router")) == {f"neutron-{each['id']}" for each in admin.listed("routers")}
    assert {name for name in on_switches if not name.startswith("provnet-")} == {port["id"] for port in ports}
    ovn.nbctl("--wait=sb", "sync")
    bound = ovn.sbctl("--bare", "--columns=logical_port", "list", "Port_Binding").split()
    for port in ports:
        (uuid, addresses), ips = on_switches[port["id"]], [each["ip_address"] for each in port["fixed_ips"]]
        assert uuid in switches[f"neutron-{port['network_id']}"] and port["id"] in bound
        assert all(uuid in groups[f"pg_{group.replace('-', '_')}"] for group in port["security_groups"])
        if port["device_owner"].startswith("network:router"):
            assert on_routers.pop(f"lrp-{port['id']}") == [port["mac_address"], f"{ips[0]}/24"]
        else:
            assert set(addresses.split()) - {"unknown"} == {port["mac_address"], *ips}
    assert not on_routers
    nat = rows(ovn, "NAT", "type", "external_ip", "logical_ip")
    floating = {(each["floating_ip_address"], each["fixed_ip_address"]) for each in admin.listed("floatingips")}
    assert {tuple(pair) for kind, *pair in nat if kind == "dnat_and_snat"} == floating != set()
    assert sum(kind == "snat" for kind, *_ in nat) >= len(admin.listed("routers"))
    acls = ovn.nbctl("--columns=external_ids", "list", "ACL")
    assert all(rule["id"] in acls for rule in admin.listed("security_group_rules"))


def noted_pass(cloud):
    return cloud.ovn.nbctl("--if-exists", "get", "NB_Global", ".", 'external_ids:"pulumi-neutron:maintenance-pass"')


def follow_the_page(cloud, old, heading):
    (script,) = manual.blocks("docs/moving-in.md", "sh", heading)
    script = script.replace("-n openstack", f"-n {cloud.namespace}").replace("/etc/neutron", str(old.folder))
    path = os.pathsep.join(map(str, (Path(sys.executable).parent, cloud.sandbox.kubectl_path.parent, os.defpath)))
    env = os.environ | {"PATH": path, "KUBECONFIG": str(cloud.sandbox.kubeconfig), "KUBECACHEDIR": str(old.folder)}
    command = ["bash", "-eo", "pipefail", "-c", script.replace("registry.example/neutron", REPOSITORY)]
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=old.folder.parent)
    assert done.returncode == 0, done.stdout + done.stderr + cloud.observer.describe()
    return done.stderr


def test_a_cloud_of_2025_1_moves_in_and_reaches_2026_2_with_no_failed_request(
    real, real_operator, tmp_path, record_property
):
    real.add_image("2025.1")
    cloud = Cloud(real, "moved")
    observer = cloud.observer
    cloud.prepare(database_password="unused", service_password=PASSWORD, broker_password="unused")
    old = OldServer(cloud, "2025.1", tmp_path / "etc")
    cloud.join_keystone(old.keystone_url)
    old.start()
    balancer = Balancer(cloud, old.url)
    admin = Admin(cloud, balancer)
    populate(admin)
    busy = balancer.call("POST", "networks", {"network": {"name": "busy"}}, token=cloud.token()).json()["network"]["id"]
    check_ovn(admin, cloud.ovn)
    before = admin.inventory()

    def schema():
        columns = "table_name, column_name, column_type, is_nullable"
        query = f"SELECT {columns} FROM information_schema.columns WHERE table_schema = 'moved' ORDER BY 1, 2"
        return real.mariadb.sql(query, "SELECT version_num FROM moved.alembic_version ORDER BY 1")

    def upgrade_to(release):
        cloud.edit(**release_fields(release))
        observer.wait(lambda: observer.resource()["status"]["installedRelease"] == release, f"the upgrade to {release}")
        (pod,) = observer.pods("neutron-db-expand")
        return observer.log(pod, AWAIT_PASS)

    first_schema = schema()
    with Traffic(balancer, busy) as traffic:
        assert "supply:" not in follow_the_page(cloud, old, "Import the config")
        imported, one = yaml.safe_load((tmp_path / "neutron.yaml").read_text()), {"deployment": {"replicas": 1}}
        imported["spec"] |= one | {"workers": one}
        (tmp_path / "neutron.yaml").write_text(yaml.safe_dump(imported))
        follow_the_page(cloud, old, "Start the pods beside the old servers")
        balancer.switch_to(old.url, cloud.url)
        balancer.switch_to(cloud.url)
        assert not noted_pass(cloud).strip()
        old.stop()
        observer.wait(lambda: "2025.1" in noted_pass(cloud), "our maintenance worker to take over")

        old.start()
        balancer.switch_to(old.url)
        balancer.switch_to(cloud.url)
        old.stop()
        assert schema() == first_schema

        assert "of 2025.1 has finished a pass" in upgrade_to("2026.1")
        assert "of 2026.1 has finished a pass" in upgrade_to("2026.2")
        observer.wait(observer.settled, "the Neutron to be ready")
        observer.wait(lambda: "2026.2" in noted_pass(cloud), "the pass of 2026.2")
        balancer.switch_to(cloud.url)
    record_property("requests", traffic.requests)
    print(f"{traffic.requests} requests, of which the old server had {balancer.served.count(old.url)}")

    assert traffic.failures == []
    assert admin.inventory() == before
    check_ovn(admin, cloud.ovn)
    assert {each["status"]["containerStatuses"][0]["restartCount"] for each in observer.pods()} == {0}

    follow_the_page(cloud, old, "The way back")
    observer.wait(lambda: not real.client.list(DEPLOYMENT, cloud.namespace), "the pods to go")
    assert real.mariadb.sql("SELECT COUNT(*) FROM moved.networks") == [["4"]]
    assert len(cloud.ovn.names("Logical_Switch")) == 4
