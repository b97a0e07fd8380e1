"""The production example's region with an RPC server, on both releases, with real RabbitMQ and Keystone."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
import yaml

from kube.kinds import DEPLOYMENT, NEUTRON, POD
from sandbox.real.cloud import NAME, Cloud, manifest, release_fields
from sandbox.real.rest import call
from sandbox.real.servers import keystone, mariadb
from sandbox.real.servers.broker import Broker
from sandbox.real.servers.shared import MEMCACHED
from sandbox.real.virtualenvs import RELEASES
from tests.support.examples import EXAMPLES, patched

pytestmark = pytest.mark.long

DNS_PASSWORD = " dns $state_path \\$ \"'#\n\n  second line\n"
RPC_SERVER = "neutron-rpc-server"
ONE = {"deployment": {"replicas": 1}}

# It reads the configuration as the pod's own process does, with Neutron's own types for the options.
READ_OPTIONS = """
import json, sys
from keystoneauth1 import loading
import keystonemiddleware.auth_token
from oslo_config import cfg
from oslo_messaging.notify import notifier
from neutron import server
from neutron.conf import quota, service
from neutron.conf.plugins.ml2 import config as ml2
from neutron.conf.plugins.ml2.drivers import driver_type
from neutron.conf.plugins.ml2.drivers.ovn import ovn_conf
from neutron.conf.services import extdns_designate_driver
wanted = json.loads(sys.argv.pop(1))
server._init_configuration()
service.register_service_opts(service.SERVICE_OPTS)
ml2.register_ml2_plugin_opts()
driver_type.register_ml2_drivers_vlan_opts()
ovn_conf.register_opts()
cfg.CONF.register_opts(quota.core_quota_opts, "quotas")
extdns_designate_driver.register_designate_opts()
loading.load_auth_from_conf_options(cfg.CONF, "designate")
cfg.CONF.register_opts(notifier._notifier_opts, "oslo_messaging_notifications")
print(json.dumps([(cfg.CONF if section == "DEFAULT" else cfg.CONF[section])[key] for section, key in wanted]))
"""


def install(real, broker, example, release):
    """The example with the addresses of this site, whose broker has no TLS, and with one pod of each kind."""
    name = f"west-{release.replace('.', '-')}"
    cloud = Cloud(real, name)
    cloud.prepare(database_password="plain", service_password="plain", broker_password="plain")
    real.mariadb.create_database(name.replace("-", "_"), name, "plain")
    for secret, data in {
        "neutron-db": {"username": name, "password": "plain"},
        "neutron-keystone": {"password": "plain"},
        "neutron-nova": {"password": "plain"},
        "neutron-dns": {"password": DNS_PASSWORD},
        "neutron-broker": {"transport_url": broker.add_virtual_host(name, "plain")},
        "internal-ca": {"ca.crt": real.mariadb.authority.certificate + real.keystone.authority.certificate},
    }.items():
        cloud.put_secret(secret, data)
    site = {
        **release_fields(release),
        **ONE,
        "workers": ONE,
        "rpc": ONE,
        "apiServer": {"uwsgi": {"processes": 1, "httpKeepAliveTimeout": 5}},
        "database": {"host": mariadb.HOST, "database": name.replace("-", "_")},
        "cache": {"servers": [f"{MEMCACHED}:11211"]},
        "messaging": {"tls": None},
        "ovn": {"external": {"northbound": cloud.ovn.northbound_address, "southbound": cloud.ovn.southbound_address}},
        "keystoneEndpoint": keystone.HTTPS_URL,
        "region": name,
        "serviceUser": {"username": cloud.service_user},
        "ovnDBSync": {"suspend": True},
        "backup": None,
    }
    cloud.apply(patched(example, {"metadata": {"namespace": name}, "spec": site}))
    cloud.join_keystone(keystone.HTTPS_URL)
    return cloud


@pytest.fixture(scope="module")
def broker(real):
    return Broker(real.network)


@pytest.fixture(scope="module")
def clouds(real, real_operator, broker):
    built = real.kubectl("kustomize", str(EXAMPLES / "production/regions/west"))
    (example,) = (each for each in yaml.safe_load_all(built) if each["kind"] == NEUTRON.name)
    installed = {release: install(real, broker, example, release) for release in RELEASES}
    yield installed
    for cloud in installed.values():
        real.client.delete(NEUTRON, cloud.namespace, NAME)


@pytest.fixture(params=RELEASES)
def west(clouds, request):
    cloud = clouds[request.param]
    cloud.observer.wait(cloud.observer.settled, "the Neutron to be ready")
    return cloud


def as_written(value, like):
    """An effective value in the form that the manifest gives it."""
    return ",".join(value) if isinstance(value, list) and isinstance(like, str) else value


@pytest.mark.parametrize("deployment", [NAME, RPC_SERVER])
def test_the_effective_options_are_those_that_were_asked_for(west, deployment):
    inline = west.observer.resource()["spec"]["extraConfig"]
    asked = {(section, key): value for section, options in inline.items() for key, value in options.items()}
    assert asked["oslo_messaging_notifications", "driver"] == ["messagingv2", "log"]
    asked |= {("designate", "password"): DNS_PASSWORD, ("DEFAULT", "rpc_workers"): 1}

    [pod] = west.observer.pods(deployment)
    arguments = pod["spec"]["containers"][0]["command"][1:] if deployment == RPC_SERVER else []
    script = ("python", "-W", "ignore", "-c", READ_OPTIONS, json.dumps(list(asked)), *arguments)
    found = json.loads(west.sandbox.kubelet.execute(pod, *script).splitlines()[-1])
    assert {option: as_written(value, asked[option]) for option, value in zip(asked, found, strict=True)} == asked


def test_the_api_has_the_plugins_and_quotas_of_the_example(west):
    token = west.token()
    aliases = {each["alias"] for each in west.call("GET", "extensions", token=token).json()["extensions"]}
    assert {"qos", "trunk", "dns-domain-ports"} <= aliases
    project = west.call("GET", "quotas/project", token=token).json()["project"]["project_id"]
    assert west.call("GET", f"quotas/{project}", token=token).json()["quota"]["port"] == 1000


def test_the_rpc_server_answers_an_agent_and_the_api_lists_it(west):
    pod = west.sandbox.client.get(DEPLOYMENT, west.namespace, RPC_SERVER)["spec"]["template"]["spec"]
    (main,) = pod["containers"]
    main["command"][0] = "neutron-sriov-nic-agent"
    del main["startupProbe"], main["lifecycle"], pod["topologySpreadConstraints"]
    west.apply(manifest(POD, "sriov-agent", spec=pod | {"terminationGracePeriodSeconds": 1}))
    token = west.admin_token()

    def reported():
        return west.call("GET", "agents?binary=neutron-sriov-nic-agent", token=token).json()["agents"]

    try:
        [agent] = west.observer.wait(reported, "the agent's state report")
    finally:
        west.sandbox.client.delete(POD, west.namespace, "sriov-agent")
    assert (agent["host"], agent["alive"]) == ("sriov-agent", True)
    [server] = west.observer.pods(RPC_SERVER)
    assert server["status"]["containerStatuses"][0]["restartCount"] == 0


def test_a_notification_reaches_both_drivers(west, broker):
    west.call("POST", "networks", {"network": {"name": "announced"}}, token=west.token()).checked()
    west.observer.wait(lambda: broker.queues(west.namespace).get("notifications.info"), "a notification in the broker")
    [api] = west.observer.pods(NAME)
    west.observer.wait(lambda: "network.create.end" in west.observer.log(api), "the notification in the log")


def test_an_application_credential_with_access_rules_lists_networks_and_nothing_else(west):
    url, login = west.sandbox.keystone.url, west.client_settings()["auth"]
    user = {"name": west.member, "password": login["password"], "domain": {"id": "default"}}
    identity = {"methods": ["password"], "password": {"user": user}}
    user_id = call("POST", f"{url}/auth/tokens", {"auth": {"identity": identity}}).json()["token"]["user"]["id"]
    rules = [{"service": "network", "method": "GET", "path": "/v2.0/networks"}]
    request = {"application_credential": {"name": "lister", "access_rules": rules}}
    made = call("POST", f"{url}/users/{user_id}/application_credentials", request, token=west.token()).json()
    credential = {key: made["application_credential"][key] for key in ("id", "secret")}
    identity = {"methods": ["application_credential"], "application_credential": credential}
    token = call("POST", f"{url}/auth/tokens", {"auth": {"identity": identity}}).checked().headers["X-Subject-Token"]

    assert [west.call("GET", path, token=token).status for path in ("networks", "subnets")] == [200, 401]


def test_a_filter_of_150_ids_is_answered(west):
    query = "&".join(f"id={uuid4()}" for _ in range(150))
    assert west.call("GET", f"ports?{query}", token=west.token()).json() == {"ports": []}


def test_links_keep_the_gateways_scheme_and_prefix(west):
    forwarded = {"Host": "cloud.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/neutron"}
    with closing(http.client.HTTPConnection(urlsplit(west.url).netloc, timeout=120)) as connection:
        connection.request("GET", "/", headers=forwarded)
        [version] = json.load(connection.getresponse())["versions"]
    assert version["links"][0]["href"] == "https://cloud.example.com/neutron/v2.0/"
