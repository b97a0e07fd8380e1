import pytest

from sandbox.real.cloud import release_fields
from sandbox.real.traffic import Traffic

pytestmark = pytest.mark.real

DEPLOYMENTS = ("neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker")


def running_version(cloud):
    [pod] = cloud.observer.pods("neutron")
    script = "from importlib.metadata import version; print(version('neutron'))"
    return cloud.sandbox.kubelet.execute(pod, "python", "-c", script).strip()


def schema_heads(cloud):
    return cloud.sandbox.mariadb.sql("SELECT version_num FROM neutron.alembic_version ORDER BY 1")


def inventory(sdk):
    return {
        "networks": {(entry.id, entry.name) for entry in sdk.networks()},
        "subnets": {(entry.id, entry.cidr) for entry in sdk.subnets()},
        "ports": {(entry.id, entry.mac_address, str(entry.fixed_ips)) for entry in sdk.ports()},
        "routers": {(entry.id, entry.name) for entry in sdk.routers()},
    }


def reads_pass(cloud):
    """The server fails a read that waits three seconds behind the migration."""
    return cloud.sandbox.mariadb.sql("SET lock_wait_timeout = 3", "SELECT COUNT(*) FROM neutron.ports")


def lock_timeouts(cloud):
    logs = map(cloud.observer.log, cloud.observer.pods("neutron-db-expand"))
    return sum(log.count("another session holds a lock") for log in logs)


def test_an_upgrade_behind_an_open_transaction_fails_no_request_and_loses_nothing(cloud, sdk, record_property):
    observer, kubelet = cloud.observer, cloud.sandbox.kubelet
    network = sdk.create_network(name="old")
    subnet = sdk.create_subnet(network_id=network.id, ip_version=4, cidr="10.1.0.0/24")
    port = sdk.create_port(network_id=network.id)
    sdk.add_interface_to_router(sdk.create_router(name="old"), subnet=subnet.id)
    tables = ("Logical_Switch", "Logical_Switch_Port", "Logical_Router", "Logical_Router_Port")
    before, rows = inventory(sdk), {table: set(cloud.ovn.names(table)) for table in tables}
    heads, earlier = schema_heads(cloud), len(kubelet.history("cloud"))
    assert running_version(cloud).startswith("28.")
    logged = {name: len(log) for name, log in kubelet.logs("cloud").items()}

    with Traffic(cloud, network.id) as traffic:
        observer.wait(lambda: traffic.requests > 5, "the first requests")
        with cloud.sandbox.mariadb.locking(f"SELECT id FROM neutron.ports WHERE id = '{port.id}'"):
            cloud.edit(**release_fields("2026.2"))
            observer.wait(lambda: reads_pass(cloud) and lock_timeouts(cloud) >= 2, "expand to meet the transaction")
        observer.wait(lambda: observer.resource()["status"]["installedRelease"] == "2026.2", "the upgrade")
        observer.wait(observer.settled, "the Neutron to be ready")
    record_property("requests", traffic.requests)

    assert traffic.failures == []
    assert inventory(sdk) == before
    assert {table: set(cloud.ovn.names(table)) for table in tables} == rows
    assert running_version(cloud).startswith("29.")
    assert schema_heads(cloud) != heads

    events = [(event.owner, event.action) for event in kubelet.history("cloud")[earlier:]]
    for name in DEPLOYMENTS:
        steps = [
            ("neutron-db-expand", "succeeded"),
            ("neutron-db-migrate", "succeeded"),
            (name, "started"),
            (name, "deleted"),
            ("neutron-db-contract", "started"),
            ("neutron-db-contract", "succeeded"),
        ]
        assert [event for event in events if event in steps] == steps
        [pod] = observer.pods(name)
        [status] = pod["status"]["containerStatuses"]
        assert (status["image"].rpartition(":")[2], status["ready"], status["restartCount"]) == ("2026.2", True, 0)

    # Both releases served some of the requests.
    logs = [log[logged.get(name, 0) :] for name, log in kubelet.logs("cloud").items() if name.endswith("/neutron-api")]
    assert sum("DELETE /v2.0/ports/" in log for log in logs) == 2
