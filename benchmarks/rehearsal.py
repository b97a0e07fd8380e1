"""A rehearsal beside the upgrade that it predicts, on real Neutron with 200,000 ports and 400,000 tags."""

import threading
import time

from benchmarks.support.report import ResultTable
from crds.blocks.backup import BackupStatus
from kube.kinds import CLAIM, NEUTRON
from sandbox.operator import Operator
from sandbox.real.cloud import NAME, Cloud, manifest, release_fields
from sandbox.real.cluster import RealSandbox
from sandbox.real.servers.mariadb import MariaDb

PORTS = 200_000
RELEASES = ("2025.1", "2026.1", "2026.2")

_FIRST_ID = 1_000_000
_BACKUP = {"claimName": "dumps", "image": {"repository": "registry.example.com/mariadb", "tag": RELEASES[-1]}}
_VOLUME = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def measure(report: ResultTable) -> None:
    with RealSandbox(releases=RELEASES) as sandbox, Operator(sandbox):
        cloud = Cloud(sandbox, "large")
        cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
        neutron = cloud.neutron(RELEASES[0], backup=_BACKUP | {"rehearseUpgrades": True}, approvals=["Expand"])
        cloud.apply(manifest(CLAIM, "dumps", spec=_VOLUME), neutron)
        cloud.join_keystone()
        cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
        port = _fill(cloud)
        for release in RELEASES[1:]:
            _upgrade(cloud, release, port, report)


def _fill(cloud: Cloud[RealSandbox]) -> str:
    """Returns a port to read. The API makes that one, and the rest are its copies in the database alone."""
    token = cloud.token()
    network = cloud.call("POST", "networks", {"network": {}}, token=token).checked().json()["network"]["id"]
    port = cloud.call("POST", "ports", {"port": {"network_id": network}}, token=token).checked().json()["port"]
    each, mac = (
        f"FROM seq_1_to_{PORTS}",
        "CONCAT('02:00:00:', INSERT(INSERT(LPAD(HEX(seq), 6, '0'), 5, 0, ':'), 3, 0, ':'))",
    )
    uuid = "INSERT(INSERT(INSERT(INSERT(MD5(seq), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"
    cloud.sandbox.mariadb.sql(
        "SET GLOBAL innodb_buffer_pool_size = 384 << 20",
        f"USE {NAME}",
        f"INSERT INTO standardattributes (id, resource_type) SELECT {_FIRST_ID} + seq, 'ports' {each}",
        "INSERT INTO ports (id, project_id, name, network_id, mac_address, admin_state_up, status, device_id, "
        f"device_owner, standard_attr_id) SELECT {uuid}, 'others', CONCAT('port-', seq), '{network}', {mac}, 1, "
        f"'DOWN', '', '', {_FIRST_ID} + seq {each}",
        *(f"INSERT INTO tags (standard_attr_id, tag) SELECT {_FIRST_ID} + seq, '{tag}' {each}" for tag in "ab"),
    )
    return str(port["id"])


def _upgrade(cloud: Cloud[RealSandbox], release: str, port: str, report: ResultTable) -> None:
    observer, token, done = cloud.observer, cloud.token(), threading.Event()
    reads: list[tuple[float, int]] = []

    def read() -> None:
        while not done.wait(0.05):
            started = time.monotonic()
            status = cloud.call("GET", f"ports/{port}", token=token).status
            reads.append((time.monotonic() - started, status))

    cloud.edit(**release_fields(release))
    observer.wait_for_reason("DatabaseReady", "AwaitingApproval")
    status = observer.resource()["status"]
    steps = BackupStatus.parse(status["backup"]).upgrade_rehearsal.steps
    rehearsed = sum(each for step in steps for each in step.migrations.values()) / 1000
    report.add(f"Rehearsal of {release}", ", ".join(f"{step.name} {step.milliseconds / 1000:.0f} s" for step in steps))

    server = cloud.sandbox.mariadb
    server.sql("TRUNCATE mysql.general_log", "SET GLOBAL log_output = 'TABLE'", "SET GLOBAL general_log = 1")
    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        approval = {status["awaitedApproval"]["annotation"]: status["awaitedApproval"]["value"]}
        cloud.sandbox.client.patch(NEUTRON, cloud.namespace, NAME, {"metadata": {"annotations": approval}})
        observer.wait(lambda: observer.resource()["status"]["installedRelease"] == release, "the upgrade")
        observer.wait(observer.settled, "the workloads")
    finally:
        done.set()
        reader.join()
    server.sql("SET GLOBAL general_log = 0")
    real = _time_of_migrations(server)
    times = f"{rehearsed:.2f} s rehearsed, {real:.2f} s real"
    report.add(f"Migrations to {release}", times, "within a factor of 2", 0.5 <= rehearsed / real <= 2)
    slowest, failed = max(reads)[0], sum(status != 200 for _, status in reads)
    result = f"{slowest:.2f} s at most, and {failed} of {len(reads)} failed"
    report.add(f"Reads during the upgrade to {release}", result, "3 s", slowest <= 3 and not failed)


def _time_of_migrations(server: MariaDb) -> float:
    """By the server's log: from alembic's last look at its table before a migration, to its last write there."""
    rows = server.sql(
        "SELECT UNIX_TIMESTAMP(event_time), argument LIKE 'UPDATE%' FROM mysql.general_log "
        "WHERE argument RLIKE '^(SELECT alembic_version|UPDATE alembic_version)' ORDER BY event_time"
    )
    writes = [at for at, (_, is_write) in enumerate(rows) if is_write == "1"]
    return float(rows[writes[-1]][0]) - float(rows[writes[0] - 1][0])
