"""Rehearsals of 2025.1 to 2026.1 on real Neutron: what they find, and that the cloud sees nothing of them."""

import pytest

from kube.kinds import CLAIM, JOB, NEUTRON
from sandbox.real.cloud import NAME, Cloud, manifest, release_fields
from tests.long.test_moving_in import noted_pass
from tests.long.test_restore import QUICK, Api
from tests.real.test_copying_dumps import BACKUP, VOLUME
from tests.support.cli import neutronctl

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

RANGES = {"DEFAULT": {"service_plugins": "ovn-router,network_segment_range"}}
OVN_TABLES = ("Logical_Switch", "Logical_Switch_Port", "Port_Group", "ACL", "DHCP_Options")
TRAP = "Old API: the API does not start: SQL error 1048: Column 'physical_network' cannot be null"


@pytest.fixture
def old_cloud(real, real_operator):
    real.add_image("2025.1")
    cloud = Cloud(real, "rehearsed")
    cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
    neutron = cloud.neutron("2025.1", backup=BACKUP, extraConfig=RANGES, **QUICK)
    neutron["spec"]["database"]["database"] = "rehearsed"
    cloud.apply(manifest(CLAIM, "dumps", spec=VOLUME), neutron)
    cloud.join_keystone()
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    cloud.observer.wait(lambda: "2025.1" in noted_pass(cloud), "the maintenance worker, whose first pass writes")
    yield cloud
    real.client.delete(NEUTRON, "rehearsed", NAME)


def test_rehearsals_find_a_failing_migration_and_the_trap_and_touch_nothing(old_cloud, tmp_path):
    cloud, observer, api, server = old_cloud, old_cloud.observer, Api(old_cloud), old_cloud.sandbox.mariadb
    addresses = set()

    def command(*arguments, check=0):
        where = ("-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, "--timeout", 300)
        done = neutronctl(*arguments, *where, check=check)
        print(done.stdout, done.stderr)
        addresses.update(pod["status"]["podIP"] for pod in observer.pods("neutron-db-trial"))
        return done.stdout + done.stderr

    def sql(*statements):
        return server.sql("USE rehearsed", *statements)

    def plant(name):
        sql(
            "INSERT INTO standardattributes (resource_type) VALUES ('network_segment_ranges')",
            "INSERT INTO network_segment_ranges (id, `default`, shared, network_type, physical_network, minimum, "
            f"maximum, standard_attr_id) VALUES (UUID(), 0, 1, 'vlan', '{name}', 7, 9, LAST_INSERT_ID())",
        )

    def contents():
        """Without the table in which the cloud's own API notes that it is alive."""
        cloud.ovn.nbctl("--wait=sb", "sync")
        tables = [f"`{name}`" for (name,) in sql("SHOW TABLES") if name != "ovn_hash_ring"]
        return sql(f"CHECKSUM TABLE {', '.join(tables)}"), [cloud.ovn.nbctl("list", each) for each in OVN_TABLES]

    network = api.make("network", name="one")
    api.make("subnet", network_id=network, cidr="10.1.0.0/24", ip_version=4)
    api.make("port", network_id=network)
    server.sql("SET GLOBAL log_output = 'TABLE'", "SET GLOBAL general_log = 1")
    assert "has no dump of this cloud" in command("rehearse", NAME, check=1)

    # The migration drops equal ranges, but tells these apart. Its unique key does not.
    plant("tenant-secret")
    plant("TENANT-SECRET")
    before = contents()
    cloud.edit(backup={"rehearseUpgrades": True}, **release_fields("2026.1"))
    said = observer.wait_for_reason("DatabaseReady", "RehearsalFailed")["message"]
    addresses.update(pod["status"]["podIP"] for pod in observer.pods("neutron-db-rehearsal"))
    assert "migration b1bca967e19d failed: SQL error 1062: Duplicate entry for key uniq_network_segment_ranges" in said
    assert "tenant-secret" not in str(observer.resource()).lower()
    assert contents() == before and cloud.sandbox.client.get(JOB, cloud.namespace, "neutron-db-expand") is None
    cloud.edit(**release_fields("2025.1"))
    observer.wait(observer.settled, "the abort")

    sql("UPDATE network_segment_ranges SET physical_network = 'tenant-secret' WHERE network_type = 'vlan'")
    command("backup", NAME)
    before, spec = contents(), observer.resource()["spec"]
    said = command("rehearse", NAME, "--release", "2026.1", check=1)
    assert TRAP in said and "New API   passed" in said and "migration d553edeb540f took" in said
    assert "table network_segment_ranges lost" in said
    assert "The restore drill on rehearsed_neutron_rehearsed_" in command("rehearse", NAME)
    assert (contents(), observer.resource()["spec"]) == (before, spec)
    server.sql("SET GLOBAL general_log = 0")
    callers = str(server.sql("SELECT DISTINCT user_host FROM mysql.general_log"))
    assert f"[{observer.pods('neutron')[0]['status']['podIP']}]" in callers
    assert len(addresses) == 4 and not any(f"[{address}]" in callers for address in addresses)

    # A dump that went through this machine is one that a restore takes.
    assert "is whole" in command("backup", "get", NAME, "-o", tmp_path / "mine.sql.gz")
    assert "now has mine.sql.gz" in command("backup", "put", NAME, tmp_path / "mine.sql.gz")
    assert "holds a schema of 2025.1" in command("restore", NAME, "--from", "mine.sql.gz", "--dry-run")

    cloud.edit(extraConfig=None)
    observer.wait(observer.settled, "the API without the plugin")
    cloud.edit(approvals=["Expand"], **release_fields("2026.1"))
    observer.wait_for_reason("DatabaseReady", "AwaitingApproval")
    steps = observer.resource()["status"]["backup"]["upgradeRehearsal"]["steps"]
    assert [step["name"] for step in steps if step["passed"]] == ["Load", "Expand", "New API", "Old API", "Contract"]

    sql("CREATE TABLE padding AS SELECT seq, REPEAT('x', 1000) AS text FROM seq_1_to_50000")
    cloud.edit(backup={"scratchSize": "64Mi"})
    observer.wait_for_reason("DatabaseReady", "AwaitingApproval")
    command("backup", NAME)
    assert "the scratch space of 64Mi is too small" in command("rehearse", NAME, check=1)
