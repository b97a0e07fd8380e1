"""A cluster whose pods really run, with the servers that Neutron depends on."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kube.blocking import run
from kube.client import Client
from kube.kinds import Json
from sandbox.cluster import Cluster
from sandbox.real.neighbours import RealNeighbours
from sandbox.real.network import Network
from sandbox.real.pods.filesystem import Image, claims_folder
from sandbox.real.pods.kubelet import RealKubelet
from sandbox.real.proxy import Proxy
from sandbox.real.requirements import check_machine
from sandbox.real.servers.keystone import Keystone
from sandbox.real.servers.mariadb import MariaDb
from sandbox.real.servers.shared import MEMCACHED, Servers
from sandbox.real.virtualenvs import RELEASES, interpreter, virtualenv
from stacks.toolchain.cache import Progress

__all__ = ["MEMCACHED", "RealSandbox"]


class RealSandbox(Cluster[RealKubelet]):
    """Images of any repository can be pulled, with the tags in `releases` and those given to `add_image`.

    `node-1` is the one hypervisor.
    """

    network: Network
    proxy: Proxy
    servers: Servers

    def __init__(
        self, name: str = "real", *, releases: Iterable[str] = RELEASES, progress: Progress | None = None
    ) -> None:
        super().__init__(name, hypervisors=1, progress=progress)
        self._releases = tuple(releases)
        self._images: dict[str, Image] = {}

    @property
    def mariadb(self) -> MariaDb:
        return self.servers.mariadb

    @property
    def keystone(self) -> Keystone:
        return self.servers.keystone

    def add_image(self, release: str) -> None:
        self._images[release] = Image(virtualenv(f"neutron-{release}", self._progress), interpreter(self._progress))

    def add_service(self, namespace: str, name: str, address: str, port: int) -> None:
        self.network.hosts[f"{name}.{namespace}.svc"] = address

    def service_url(self, namespace: str, name: str, port: int) -> str:
        return self.proxy.to_service(namespace, name)

    def log(self, pod: Json, container: str) -> str:
        return self.kubelet.logs(pod["metadata"]["namespace"]).get(f"{pod['metadata']['name']}/{container}", "")

    def claim_folder(self, namespace: str, name: str) -> Path:
        """The files of a PersistentVolumeClaim."""
        return claims_folder(self.processes.folder, namespace) / name

    def _start(self) -> None:
        check_machine()
        for release in self._releases:
            self.add_image(release)
        background = self._cleanup.enter_context(ThreadPoolExecutor(1))
        super()._start()
        self.servers.start(background, self._progress)

    def _stand_ins(self, client: Client) -> tuple[RealKubelet, RealNeighbours]:
        self.network = Network(self.processes)
        self._cleanup.callback(self.network.close)
        self.proxy = Proxy(client, self.network, resolves=True)
        self._cleanup.callback(lambda: run(self.proxy.stop()))
        run(self.proxy.start())
        self.servers = Servers(self.network, self.proxy)
        kubelet = RealKubelet(client, self._nodes, self._plane.tunnel, self._plane.tls, self.network, self._images)
        return kubelet, RealNeighbours(client, self.mariadb)
