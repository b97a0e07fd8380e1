import pytest

pytestmark = pytest.mark.real


def run_now(cloud, job):
    """The CronJob's pod, once it has ended."""
    cloud.sandbox.kubectl("create", "job", job, "--from=cronjob/neutron-ovn-db-sync", "-n", cloud.namespace)
    [pod] = cloud.observer.wait(
        lambda: [pod for pod in cloud.observer.pods(job) if pod["status"]["phase"] in ("Succeeded", "Failed")], job
    )
    return pod


def test_a_run_fails_while_ovn_is_unreachable_and_the_next_restores_a_deleted_switch(cloud, sdk):
    observer, ovn = cloud.observer, cloud.ovn
    network = sdk.create_network(name="fragile")
    port, switch = sdk.create_port(network_id=network.id), f"neutron-{network.id}"
    ovn.nbctl("ls-del", switch)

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

    repair = run_now(cloud, "repair")
    assert repair["status"]["phase"] == "Succeeded", observer.log(repair)
    assert port.id in ovn.nbctl("lsp-list", switch)
    observer.wait(observer.settled, "the Neutron to be ready again")
    assert f"neutron-{sdk.create_network(name='afterwards').id}" in ovn.names("Logical_Switch")
