"""Everything around one Neutron resource in a real sandbox: its own OVN, its inputs and its Keystone region."""

import secrets
from typing import Generic, TypeVar

from kube import kinds
from kube.kinds import Json, Kind
from sandbox.kubelet.nodes import HYPERVISOR_LABEL
from sandbox.neighbours import condition
from sandbox.real.observer import Observer
from sandbox.real.rest import Answer, call
from sandbox.real.servers import keystone, mariadb
from sandbox.real.servers.ovn import Ovn
from sandbox.real.servers.shared import MEMCACHED
from sandbox.real.site import Site

NAME = "neutron"
API_PORT = 9696
REPOSITORY = "registry.example.com/openstack/neutron"

S = TypeVar("S", bound=Site)


def manifest(kind: Kind, name: str, **fields: object) -> Json:
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}, **fields}


def release_fields(release: str) -> Json:
    """The part of a spec that an upgrade edits."""
    return {"openStackRelease": release, "image": {"repository": REPOSITORY, "tag": release}}


class Cloud(Generic[S]):
    """The namespace also names the region, and begins the names of its Keystone users.

    `url` leads to the API's Service from this machine. The broker is the Service `bus`, which need not exist: with
    OVN, Neutron connects to it only to send notifications.
    """

    def __init__(self, sandbox: S, namespace: str) -> None:
        self.sandbox, self.namespace = sandbox, namespace
        self.ovn = Ovn(sandbox.network, namespace)
        self.observer = Observer(sandbox, namespace, NAME)
        self.url = sandbox.service_url(namespace, NAME, API_PORT)
        self.service_user, self.member = f"{namespace}-neutron", f"{namespace}-member"
        self.member_password = secrets.token_hex(12)

    def prepare(self, *, database_password: str, service_password: str, broker_password: str) -> None:
        """Start OVN, and publish what the neighbouring operators would. A MariaDB `sql` that exists is kept."""
        self._service_password = service_password
        self.ovn.start()
        hosts = self.sandbox.network.hosts
        self.sandbox.add_service(self.namespace, MEMCACHED, hosts[MEMCACHED], 11211)
        ready = {"conditions": [condition("Ready", "Ready")]}
        if not self.sandbox.client.get(kinds.MARIADB, self.namespace, "sql"):
            self.sandbox.add_service(self.namespace, "sql", hosts[mariadb.HOST], 3306)
            self.apply(manifest(kinds.MARIADB, "sql", spec={}, status=ready))
        central = {
            "northbound": {"internalDbAddress": self.ovn.northbound_address},
            "southbound": {"internalDbAddress": self.ovn.southbound_address},
            "clientSecretName": "ovn-client",
        }
        self.apply(
            manifest(kinds.CLUSTER_SECRET_STORE, "openbao-cluster-store", spec={}, status=ready),
            manifest(kinds.OVN_CENTRAL, "ovn", spec={}, status=central),
            manifest(kinds.RABBITMQ, "bus", spec={}, status={"defaultUser": {"secretReference": {"name": "bus-user"}}}),
        )
        self.put_secret("ovn-client", self.ovn.authority.issue(NAME).secret_data)
        self.put_secret("database", {"username": self.namespace, "password": database_password})
        self.put_secret("service-user", {"password": service_password})
        self.put_secret("bus-user", {"username": NAME, "password": broker_password, "host": "bus", "port": "5672"})

    def join_keystone(self, identity_url: str = keystone.HTTP_URL) -> None:
        """Add the region and its two users. This waits for Keystone, so apply the Neutron first."""
        identity = self.sandbox.keystone
        identity.add_region(self.namespace, identity_url, self.url)
        identity.add_user(self.service_user, self._service_password, "service", "service")
        identity.add_user(self.member, self.member_password, "demo", "member")

    def neutron(self, release: str, **spec: object) -> Json:
        """A Neutron with one pod of each kind and a managed database; `spec` replaces top-level fields."""
        pods = {"replicas": 1}
        defaults = {
            **release_fields(release),
            "database": {"clusterRef": {"name": "sql"}, "database": NAME, "secretRef": {"name": "database"}},
            "cache": {"backend": "dogpile.cache.pymemcache", "clusterRef": {"name": MEMCACHED}},
            "messaging": {"clusterRef": {"name": "bus"}},
            "ovn": {"centralRef": {"name": "ovn"}},
            "keystoneEndpoint": keystone.HTTP_URL,
            "region": self.namespace,
            "serviceUser": {"username": self.service_user, "secretRef": {"name": "service-user"}},
            "deployment": pods,
            "workers": {"deployment": pods},
        }
        return manifest(kinds.NEUTRON, NAME, spec=defaults | spec)

    def agent(self, release: str) -> Json:
        """An agent on the nodes of the OVNChassis `hypervisors`, which `prepare_agent` publishes."""
        nova = {"host": "nova.example.com", "sharedSecretRef": {"name": "metadata"}}
        spec = {**release_fields(release), "chassisRef": {"name": "hypervisors"}, "novaMetadata": nova}
        return manifest(kinds.AGENT, NAME, spec=spec)

    def prepare_agent(self, shared_secret: str) -> None:
        spec = {"centralRef": {"name": "ovn"}, "nodeSelector": {HYPERVISOR_LABEL: "true"}}
        self.apply(manifest(kinds.OVN_CHASSIS, "hypervisors", spec=spec, status={"clientSecretName": "ovn-client"}))
        self.put_secret("metadata", {"shared_secret": shared_secret})

    def apply(self, *documents: Json) -> None:
        self.sandbox.apply(documents, self.namespace)

    def edit(self, **spec: object) -> None:
        """Merge these fields into the Neutron's spec."""
        self.sandbox.client.patch(kinds.NEUTRON, self.namespace, NAME, {"spec": spec})

    def put_secret(self, name: str, data: dict[str, str]) -> None:
        self.apply(manifest(kinds.SECRET, name, stringData=data))

    def token(self) -> str:
        """A new token of the member of the project `demo`."""
        return self.sandbox.keystone.token(self.member, self.member_password, "demo")

    def call(self, method: str, path: str, body: Json | None = None, *, token: str) -> Answer:
        """A request to the Networking API, with `path` below /v2.0."""
        return call(method, f"{self.url}/v2.0/{path}", body, token=token)

    def client_settings(self) -> Json:
        """The member's entry for a clouds.yaml, or the arguments of `openstack.connect`."""
        login = {"auth_url": self.sandbox.keystone.url, "username": self.member, "password": self.member_password}
        scope = {"project_name": "demo", "project_domain_id": "default", "user_domain_id": "default"}
        return {"auth": login | scope, "region_name": self.namespace}

    def admin_token(self) -> str:
        return self.sandbox.keystone.token("admin", self.sandbox.keystone.admin_password, "admin")
