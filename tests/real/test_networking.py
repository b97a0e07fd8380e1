import pytest

from sandbox.real.rest import call

pytestmark = pytest.mark.real


def test_what_openstacksdk_creates_appears_in_ovn(cloud, sdk):
    network = sdk.create_network(name="blue")
    subnet = sdk.create_subnet(network_id=network.id, ip_version=4, cidr="10.0.0.0/24")
    port = sdk.create_port(network_id=network.id)
    router = sdk.create_router(name="edge")
    interface = sdk.add_interface_to_router(router, subnet=subnet.id)

    ovn = cloud.ovn
    assert f"neutron-{network.id}" in ovn.names("Logical_Switch")
    assert (
        ovn.nbctl("--bare", "--columns=cidr", "find", "DHCP_Options", f"external_ids:subnet_id={subnet.id}").strip()
        == "10.0.0.0/24"
    )
    assert ovn.nbctl("lsp-get-addresses", port.id).split() == [port.mac_address, port.fixed_ips[0]["ip_address"]]
    assert f"lrp-{interface['port_id']}" in ovn.nbctl("lrp-list", f"neutron-{router.id}")
    cloud.observer.wait(lambda: port.id in ovn.sbctl("list", "Port_Binding"), "the port in the southbound database")


@pytest.mark.parametrize("token", ["", "made-up"], ids=["none", "invalid"])
def test_a_request_needs_a_token(cloud, token):
    assert cloud.call("GET", "networks", token=token).status == 401
    assert call("GET", cloud.url).json()["versions"][0]["id"] == "v2.0"


def test_the_api_and_both_workers_stay_up(cloud):
    observer = cloud.observer
    [maintenance] = observer.pods("neutron-ovn-maintenance-worker")
    observer.wait(lambda: "Maintenance task thread has started" in observer.log(maintenance), "the maintenance tasks")

    for name in ("neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker"):
        [pod] = observer.pods(name)
        [status] = pod["status"]["containerStatuses"]
        assert (status["ready"], status["restartCount"]) == (True, 0), observer.log(pod)
    assert observer.conditions()["NeutronAPIReady"]["status"] == "True"


def test_the_managed_database_is_migrated_and_its_user_confined(cloud):
    sql = cloud.sandbox.mariadb.sql
    assert cloud.sandbox.kubelet.history("cloud", owner="neutron-db-sync", action="succeeded")
    assert len(sql("SELECT version_num FROM neutron.alembic_version")) == 2
    assert sql("SELECT max_user_connections FROM mysql.user WHERE user = 'neutron'") == [["42"]]
    assert sql("SELECT db FROM mysql.db WHERE user = 'neutron'") == [["neutron"]]
