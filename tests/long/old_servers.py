"""A Neutron that no operator made: `neutron-server` as a plain process, with a distribution's config files."""

import contextlib
import itertools

from sandbox.errors import SandboxError
from sandbox.real.cloud import API_PORT
from sandbox.real.network import ENVIRONMENT
from sandbox.real.requirements import SYSTEM_PATH
from sandbox.real.rest import call
from sandbox.real.servers import keystone
from sandbox.real.servers.shared import MEMCACHED
from sandbox.real.virtualenvs import virtualenv
from sandbox.waiting import until

PASSWORD = "of-the-old-cloud"

_NEUTRON_CONF = """\
[DEFAULT]
bind_host = {address}
host = controller-1
core_plugin = ml2
service_plugins = ovn-router,qos,trunk
api_workers = 1
rpc_workers = 0
rpc_state_report_workers = 0
dhcp_agent_notification = false
notify_nova_on_port_status_changes = false
notify_nova_on_port_data_changes = false
transport_url = rabbit://neutron:{password}@{address}:5672/
state_path = {folder}/state
use_stderr = true
[database]
connection = mysql+pymysql://{schema}:{password}@{database}/{schema}
[keystone_authtoken]
auth_type = password
auth_url = {keystone}
www_authenticate_uri = {keystone}
region_name = {schema}
username = {user}
password = {password}
project_name = service
user_domain_name = Default
project_domain_name = Default
memcached_servers = {memcached}:11211
[oslo_concurrency]
lock_path = {folder}/state
"""
_ML2_CONF = """\
[ml2]
mechanism_drivers = ovn
type_drivers = geneve,flat,vlan
tenant_network_types = geneve
extension_drivers = port_security,qos
[ml2_type_geneve]
vni_ranges = 1:65536
max_header_size = 38
[ovn]
ovn_metadata_enabled = true
dns_servers = 198.51.100.53
ovn_nb_connection = {northbound}
ovn_sb_connection = {southbound}
"""
_OVN_FILES = {"private_key": "tls.key", "certificate": "tls.crt", "ca_cert": "ca.crt"}


class OldServer:
    """`folder` stands for /etc/neutron. The cloud gives it an OVN, a namespace's name and users in Keystone."""

    def __init__(self, cloud, release, folder):
        sandbox, installed = cloud.sandbox, virtualenv(f"neutron-{release}")
        self.folder, self._network, self._programs = folder, sandbox.network, installed / "bin"
        self._env = {"PATH": f"{self._programs}:{SYSTEM_PATH}"}
        address, hosts = sandbox.network.server_address(), sandbox.network.hosts
        self.url = sandbox.proxy.to_server(address, API_PORT)
        self.keystone_url = keystone.HTTP_URL.replace(keystone.HOST, hosts[keystone.HOST])
        files = folder / "neutron.conf", folder / "plugins/ml2/ml2_conf.ini"
        self._config = [f"--config-file={each}" for each in files]

        files[1].parent.mkdir(parents=True)
        (folder / "api-paste.ini").write_bytes((installed / "etc/neutron/api-paste.ini").read_bytes())
        servers = {"database": sandbox.mariadb.address, "keystone": self.keystone_url, "memcached": hosts[MEMCACHED]}
        names = {"schema": cloud.namespace, "user": cloud.service_user, "password": PASSWORD}
        files[0].write_text(_NEUTRON_CONF.format(address=address, folder=folder, **servers, **names))
        tls = cloud.ovn.authority.issue("controller-1").write(folder / "ovn")
        identity = (f"ovn_{side}_{key} = {tls / name}\n" for side in ("nb", "sb") for key, name in _OVN_FILES.items())
        ovn = {"northbound": cloud.ovn.northbound_address, "southbound": cloud.ovn.southbound_address}
        files[1].write_text(_ML2_CONF.format(**ovn) + "".join(identity))

        sandbox.mariadb.create_database(cloud.namespace, cloud.namespace, PASSWORD)
        command = [self._programs / "neutron-db-manage", *self._config, "upgrade", "head"]
        self._network.hub.run(command, env=ENVIRONMENT | self._env)

    def start(self):
        self._server = self._network.serve("old-server", [self._programs / "neutron-server", *self._config], self._env)

        def answers():
            self._server.check()
            with contextlib.suppress(SandboxError):
                return call("GET", self.url).status == 200
            return False

        until(answers, lambda: f"the old server\n{self._server.tail()}", 180)

    def stop(self):
        self._server.process.terminate()
        self._server.process.wait(120)


class Balancer:
    """It stands in for the cloud before a client, and gives each request to the next of its `servers`."""

    def __init__(self, cloud, *servers):
        self.token, self.servers = cloud.token, servers
        self.served = []
        self._turns = itertools.count()

    def call(self, method, path, body=None, *, token):
        servers = self.servers
        url = servers[next(self._turns) % len(servers)]
        try:
            return call(method, f"{url}/v2.0/{path}", body, token=token)
        finally:
            self.served.append(url)

    def switch_to(self, *servers):
        """Returns when each has served ten requests, so the one client has none in flight elsewhere."""
        self.servers, before = servers, len(self.served)
        until(lambda: all(self.served[before:].count(each) >= 10 for each in servers), "the client's requests", 180)
