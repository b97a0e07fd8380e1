import pytest

from components.neutron.pods import DATABASE_URL
from kube.kinds import CRON_JOB, JOB
from kube.objects import text_at
from sandbox.real.cloud import NAME, manifest
from sandbox.real.servers import mariadb

pytestmark = pytest.mark.real

CRON = "neutron-ovn-db-sync"


def start(cloud, job):
    cloud.sandbox.kubectl("create", "job", job, f"--from=cronjob/{CRON}", "-n", cloud.namespace)


def ended_pod(cloud, job):
    [pod] = cloud.observer.wait(
        lambda: [pod for pod in cloud.observer.pods(job) if pod["status"]["phase"] in ("Succeeded", "Failed")], job
    )
    return pod


def run_now(cloud, job):
    start(cloud, job)
    return ended_pod(cloud, job)


def set_mode(cloud, mode):
    cloud.edit(ovnDBSync={"syncMode": mode})
    observer = cloud.observer
    observer.wait(lambda: f'"{mode}" mode' in text_at(observer.conditions(), "OVNDBSyncReady", "message"), mode)
    observer.wait(observer.settled, "the CronJob")


def add_port_to_ovn(ovn, switch, name):
    ovn.nbctl("lsp-add", switch, name, "--", "set", "Logical_Switch_Port", name, 'external_ids:"neutron:port_name"=p')


def test_a_run_fails_while_ovn_is_unreachable_and_the_next_restores_a_deleted_switch(cloud, sdk):
    observer, ovn = cloud.observer, cloud.ovn
    network = sdk.create_network(name="fragile")
    port, switch = sdk.create_port(network_id=network.id), f"neutron-{network.id}"
    ovn.nbctl("ls-del", switch)
    add_port_to_ovn(ovn, other := f"neutron-{sdk.create_network(name='whole').id}", "left-over")

    ovn.northbound.stop()
    try:
        failed = run_now(cloud, "unreachable")
    finally:
        ovn.northbound.start()
    assert failed["status"]["phase"] == "Failed"
    assert f"Could not retrieve schema from {ovn.northbound_address}" in observer.log(failed)
    condition = observer.wait_for_reason("OVNDBSyncReady", "OVNDBSyncJobFailed")
    assert condition["status"] == "False"
    assert "Job unreachable failed" in condition["message"]
    assert "Could not retrieve schema from" in condition["message"]
    assert observer.conditions()["Ready"]["status"] == "False"
    assert switch not in ovn.names("Logical_Switch")

    start(cloud, "repair")
    # To the tool, a port that is made between its two reads is one that only OVN has.
    observer.wait(lambda: any(network.id in observer.log(pod) for pod in observer.pods("repair")), "the first look")
    add_port_to_ovn(ovn, other, "made-meanwhile")
    repair = ended_pod(cloud, "repair")
    assert repair["status"]["phase"] == "Succeeded", observer.log(repair)
    assert port.id in ovn.nbctl("lsp-list", switch)
    assert "Deleting port made-meanwhile" in observer.log(repair)
    assert {"made-meanwhile", "left-over"} & set(ovn.names("Logical_Switch_Port")) == {"made-meanwhile"}
    observer.wait_for_reason("OVNDBSyncReady", "OVNDBSyncScheduled")
    observer.wait(observer.settled, "the Neutron to be ready again")
    assert f"neutron-{sdk.create_network(name='afterwards').id}" in ovn.names("Logical_Switch")

    set_mode(cloud, "log")
    run_now(cloud, "look")
    found = observer.wait_for_reason("OVNDBSyncReady", "OVNDBSyncFoundDifferences")["message"]
    assert "remain: Port found in OVN NB DB but not in Neutron, port_id=made-meanwhile; see" in found
    ovn.nbctl("lsp-del", "made-meanwhile")
    set_mode(cloud, "repair")


def test_a_repair_from_a_schema_without_the_networks_changes_nothing(cloud, sdk):
    switch, server = f"neutron-{sdk.create_network(name='stays').id}", cloud.sandbox.mariadb
    server.create_database("hollow", "hollow", "plain")
    tables = server.sql(f"SHOW TABLES FROM {NAME}")
    server.sql(*(f"CREATE TABLE hollow.`{table}` LIKE {NAME}.`{table}`" for (table,) in tables))
    spec = cloud.sandbox.client.get(CRON_JOB, cloud.namespace, CRON)["spec"]["jobTemplate"]["spec"]
    (main,) = spec["template"]["spec"]["containers"]
    url = {"name": DATABASE_URL, "value": f"mysql+pymysql://hollow:plain@{mariadb.HOST}/hollow"}
    main["env"] = [url if each["name"] == DATABASE_URL else each for each in main["env"]]

    cloud.apply(manifest(JOB, "hollow", spec=spec))

    (status,) = ended_pod(cloud, "hollow")["status"]["containerStatuses"]
    assert status["state"]["terminated"]["exitCode"] == 1
    assert "error|the database has none of the networks of OVN" in status["state"]["terminated"]["message"]
    assert switch in cloud.ovn.names("Logical_Switch")
