import pytest

from sandbox.real.pods.filesystem import RESOLVERS
from sandbox.real.rest import call

pytestmark = pytest.mark.real

OVER_IPV6 = """
import http.client, sys
api = http.client.HTTPConnection("::1", 9696)
api.request("GET", "/v2.0/networks", headers={"X-Auth-Token": sys.argv[1]})
print(api.getresponse().status)
"""
TEMPORARY_FOLDERS = """
import os, tempfile
print(*sorted({each for each in tempfile._candidate_tempdir_list() if os.access(each, os.W_OK)}))
print(os.path.ismount("/tmp"))
"""


def in_api(cloud, script, *arguments):
    [pod] = cloud.observer.pods("neutron")
    return cloud.sandbox.kubelet.execute(pod, "python3", "-IS", "-c", script, *arguments).split()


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


def test_a_post_of_200_rules_is_spooled_to_the_only_temporary_folder(cloud):
    assert in_api(cloud, TEMPORARY_FOLDERS) == ["/tmp", "True"]
    token = cloud.admin_token()
    group = cloud.call("POST", "security-groups", {"security_group": {}}, token=token).json()["security_group"]
    quota = {"quota": {"security_group_rule": -1}}
    cloud.call("PUT", f"quotas/{group['project_id']}", quota, token=token).checked()
    rule = {"security_group_id": group["id"], "direction": "ingress", "protocol": "tcp"}
    rules = [rule | {"port_range_min": port, "port_range_max": port} for port in range(1000, 1200)]

    answer = cloud.call("POST", "security-group-rules", {"security_group_rules": rules}, token=token)

    assert (answer.status, len(answer.json()["security_group_rules"])) == (201, 200)
    cloud.call("DELETE", f"security-groups/{group['id']}", token=token).checked()


def test_the_api_answers_over_ipv6(cloud):
    assert in_api(cloud, OVER_IPV6, cloud.token()) == ["200"]


def test_on_a_kernel_without_ipv6_uwsgi_takes_the_other_address(cloud):
    """Such a kernel lacks the file that the command asks about."""
    [pod] = cloud.observer.pods("neutron")
    command = [word.replace("if_inet6", "absent") for word in pod["spec"]["containers"][0]["command"]]
    assert cloud.sandbox.kubelet.execute(pod, *command, "--get", "http").splitlines()[-1] == ":9696"


def test_a_subnet_announces_its_own_name_servers_and_never_the_pods(cloud, sdk):
    assert set(RESOLVERS) < set(in_api(cloud, "print(open('/etc/resolv.conf').read())"))
    network = sdk.create_network()

    def options(**fields):
        subnet = sdk.create_subnet(network_id=network.id, **fields)
        return cloud.ovn.nbctl(
            "--bare", "--columns=options", "find", "DHCP_Options", f"external_ids:subnet_id={subnet.id}"
        )

    stateful = {"ipv6_address_mode": "dhcpv6-stateful"}
    for found in (options(ip_version=4, cidr="10.1.0.0/24"), options(ip_version=6, cidr="fd00:1::/64", **stateful)):
        assert "server_id" in found and "dns_server" not in found
    assert "dns_server={192.0.2.53}" in options(ip_version=4, cidr="10.2.0.0/24", dns_nameservers=["192.0.2.53"])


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
