"""What a cloud needs of the cluster that it runs on, whichever kubelet that has."""

from typing import Protocol

from kube.blocking import BlockingClient
from kube.kinds import Json
from sandbox.manifests import Documents
from sandbox.real.network import Network
from sandbox.real.proxy import Proxy
from sandbox.real.servers.keystone import Keystone
from sandbox.real.servers.mariadb import MariaDb


class Site(Protocol):
    client: BlockingClient
    network: Network
    proxy: Proxy

    @property
    def mariadb(self) -> MariaDb: ...

    @property
    def keystone(self) -> Keystone: ...

    def apply(self, documents: Documents, namespace: str | None = None) -> list[Json]: ...

    def add_service(self, namespace: str, name: str, address: str, port: int) -> None:
        """Let pods reach a server under the name of a Service."""

    def service_url(self, namespace: str, name: str, port: int) -> str:
        """The URL of a new loopback port that leads to a Service, which need not exist yet."""

    def log(self, pod: Json, container: str) -> str:
        """Empty if the container has not started."""
