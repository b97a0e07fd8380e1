"""The manual's page from an empty namespace to a network, against a Keystone that has only its administrator."""

import os
import shlex
import subprocess
import time

import pytest

from kube.kinds import DEPLOYMENT, EVENT, JOB, NEUTRON, POD, SECRET
from kube.objects import secret_data
from sandbox.operator import Operator
from sandbox.real.cloud import API_PORT, REPOSITORY
from sandbox.real.cluster import MEMCACHED, RealSandbox
from sandbox.real.observer import Observer
from sandbox.real.rest import call
from sandbox.real.servers import keystone, mariadb
from sandbox.real.servers.ovn import Ovn
from sandbox.real.virtualenvs import virtualenv
from tests.support import manual

pytestmark = pytest.mark.long

NAMESPACE, REGION = "openstack", "RegionOne"
USERS, ENDPOINTS = "neutron-keystone-users", "neutron-keystone-endpoints"
TABLES = ("user", "local_user", "password", "project", "role", "assignment", "service", "endpoint", "region")


class Site:
    def __init__(self, sandbox, home):
        self.sandbox, self.client, self.keystone = sandbox, sandbox.client, sandbox.keystone
        self.observer, self.ovn = Observer(sandbox, NAMESPACE, "neutron"), Ovn(sandbox.network, "first")
        self.ovn.start()
        self.url = sandbox.service_url(NAMESPACE, "neutron", API_PORT)
        # The rest of what `keystone-manage bootstrap` makes, given a region and an internal URL.
        self.admin("POST", "regions", region={"id": REGION})
        self.keystone.add_endpoint(REGION, "identity", "internal", keystone.HTTP_URL)
        self.keystone.add_endpoint(REGION, "identity", "public", self.keystone.url)
        (home / ".my.cnf").write_text(f"[client]\nuser=root\nsocket={sandbox.mariadb.socket}\n")
        self.values = {
            "IMAGE": REPOSITORY,
            "KEYSTONE": keystone.HTTP_URL,
            "DATABASE": mariadb.HOST,
            "MEMCACHED": f"{MEMCACHED}:11211",
            "BROKER": "rabbit://neutron:unused@bus:5672/",
            "OVN_NORTH": self.ovn.northbound_address,
            "OVN_SOUTH": self.ovn.southbound_address,
            "OVN_CLIENT": str(self.ovn.authority.issue("neutron").write(home / "ovn-client")),
            "PUBLIC_URL": self.url,
        }
        login = {"AUTH_URL": self.keystone.url, "PASSWORD": self.keystone.admin_password, "REGION_NAME": REGION}
        login |= {"USERNAME": "admin", "PROJECT_NAME": "admin"}
        login |= {"USER_DOMAIN_NAME": "Default", "PROJECT_DOMAIN_NAME": "Default"}
        folders = (virtualenv("client") / "bin", sandbox.kubectl_path.parent, "/usr/bin", "/bin")
        self.env = {f"OS_{name}": value for name, value in login.items()}
        self.env |= {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(home)}
        self.env |= {"KUBECONFIG": str(sandbox.kubeconfig)}

    def shell(self, script):
        command = ["bash", "-euo", "pipefail", "-c", script]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        assert not done.returncode, done.stdout + done.stderr + self.observer.describe()
        return done.stdout

    def admin(self, method, path, **body):
        token = self.keystone.token("admin", self.keystone.admin_password, "admin")
        return call(method, f"{self.keystone.url}/{path}", body or None, token=token).checked()

    def names(self, plural, field="name"):
        return sorted(each[field] for each in self.admin("GET", plural).json()[plural])

    def rows(self):
        return self.sandbox.mariadb.sql(*(f"CHECKSUM TABLE keystone.`{table}`" for table in TABLES))

    def after(self, job, act):
        """The log of the run that this leads to, once it has ended."""
        earlier = {pod["metadata"]["uid"] for pod in self.observer.pods(job)}
        act()

        def ended():
            new = (pod for pod in self.observer.pods(job) if pod["metadata"]["uid"] not in earlier)
            return next((pod for pod in new if pod["status"]["phase"] in ("Succeeded", "Failed")), None)

        return self.observer.log(self.observer.wait(ended, f"another run of {job}")).strip()

    def again(self, job):
        return self.after(job, lambda: self.client.delete(JOB, NAMESPACE, job))

    def edit(self, **spec):
        self.client.patch(NEUTRON, NAMESPACE, "neutron", {"spec": spec})

    def set_password(self, secret, password):
        self.client.patch(SECRET, NAMESPACE, secret, {"stringData": {"password": password}})


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with RealSandbox("first", releases=["2026.1"]) as sandbox, Operator(sandbox):
        found = Site(sandbox, tmp_path_factory.mktemp("home"))
        assert (found.names("users"), found.names("projects")) == (["admin"], ["admin"])
        assert found.names("services", "type") == ["identity"]
        values, *commands = manual.blocks("docs/first-cloud.md", "sh")
        assert [line.partition("=")[0] for line in values.splitlines()] == list(found.values)
        ours = "".join(f"{name}={shlex.quote(value)}\n" for name, value in found.values.items())
        started = time.monotonic()
        found.shell(ours + "".join(commands).replace("--timeout=10m", "--timeout=4m"))
        print(f"the page took {time.monotonic() - started:.0f} s")
        yield found


def test_the_page_ends_with_a_network_in_ovn(site):
    network = site.shell("openstack network show first -f value -c id").strip()
    assert f"neutron-{network}" in site.ovn.names("Logical_Switch")
    assert site.names("endpoints", "url").count(site.url) == 1


def test_only_the_two_jobs_get_the_administrators_secret(site):
    pods = [pod for pod in site.client.list(POD, NAMESPACE) if "keystone-admin" in str(pod["spec"])]
    assert sorted(pod["metadata"]["ownerReferences"][0]["name"] for pod in pods) == [ENDPOINTS, USERS]
    public = [site.client.list(kind, NAMESPACE) for kind in (POD, EVENT, NEUTRON)]
    assert site.keystone.admin_password not in repr((public, site.sandbox.kubelet.logs(NAMESPACE)))


def test_the_service_user_can_make_a_port_and_list_the_agents(site):
    password = secret_data(site.client.get(SECRET, NAMESPACE, "neutron-keystone"))["password"].decode()
    token, api = site.keystone.token("neutron", password, "service"), f"{site.url}/v2.0"
    network = call("POST", f"{api}/networks", {"network": {}}, token=token).checked().json()["network"]
    call("POST", f"{api}/ports", {"port": {"network_id": network["id"]}}, token=token).checked()
    assert "agents" in call("GET", f"{api}/agents", token=token).checked().json()


def test_a_second_run_of_each_job_changes_nothing(site):
    before = site.rows()
    assert [site.again(job) for job in (USERS, ENDPOINTS)] == ["nothing was changed"] * 2
    assert site.rows() == before


def test_a_duplicate_is_refused_and_a_new_url_moves_the_endpoint(site):
    twin = site.admin("POST", "services", service={"type": "network"}).json()["service"]["id"]
    before = site.rows()
    site.edit(keystoneRegistration={"internalEndpoint": "http://neutron.internal.example.com:9696"})
    assert twin in site.observer.wait_for_reason("NeutronAPIReady", "RegistrationFailed")["message"]
    assert site.rows() == before
    site.admin("DELETE", f"services/{twin}")
    assert site.again(ENDPOINTS).startswith("moved the internal endpoint")


def test_a_new_service_password_reaches_keystone_and_then_the_pods(site):
    site.observer.wait(site.observer.settled, "the Neutron to be ready")
    template = site.client.get(DEPLOYMENT, NAMESPACE, "neutron")["spec"]["template"]
    site.set_password("keystone-admin", "wrong")
    site.set_password("neutron-keystone", "new pa$sword")
    assert "refuses the administrator" in site.observer.wait_for_reason("SecretsReady", "RegistrationFailed")["message"]
    assert site.client.get(DEPLOYMENT, NAMESPACE, "neutron")["spec"]["template"] == template

    said = site.after(USERS, lambda: site.set_password("keystone-admin", site.keystone.admin_password))
    started = time.monotonic()
    assert said.splitlines()[0] == "set the password of the user neutron"
    site.observer.wait(site.observer.settled, "the new pods")
    print(f"the pods had the new password after {time.monotonic() - started:.0f} s")
    site.observer.wait(lambda: len(site.observer.pods("neutron")) == 1, "the old pod to go")
    site.shell("openstack network create second")
    assert [each["count"] for each in site.client.list(EVENT, NAMESPACE) if each["reason"] == "Rotated"] == [1]
