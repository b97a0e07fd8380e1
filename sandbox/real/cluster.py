"""A cluster whose pods really run, with the servers that Neutron depends on."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from kube.blocking import run
from kube.client import Client
from sandbox.cluster import Cluster
from sandbox.real.filesystem import Image
from sandbox.real.keystone import Keystone
from sandbox.real.kubelet import RealKubelet
from sandbox.real.mariadb import MariaDb
from sandbox.real.neighbours import RealNeighbours
from sandbox.real.network import Network
from sandbox.real.proxy import Proxy
from sandbox.real.requirements import check_machine
from sandbox.real.virtualenvs import RELEASES, interpreter, virtualenv
from stacks.toolchain.cache import Progress

MEMCACHED = "memcached"


class RealSandbox(Cluster[RealKubelet]):
    """Images of any repository can be pulled, with the tags in `releases`. `node-1` is the one hypervisor."""

    network: Network
    proxy: Proxy
    mariadb: MariaDb

    def __init__(
        self, name: str = "real", *, releases: Iterable[str] = RELEASES, progress: Progress | None = None
    ) -> None:
        super().__init__(name, hypervisors=1, progress=progress)
        self._releases = tuple(releases)

    @property
    def keystone(self) -> Keystone:
        """It starts in the background, since only the API's first authenticated request needs it. This waits."""
        self._keystone_started.result()
        return self._keystone

    def _start(self) -> None:
        check_machine()
        base = interpreter(self._progress)
        self._images = {tag: Image(virtualenv(f"neutron-{tag}", self._progress), base) for tag in self._releases}
        keystone = virtualenv("keystone", self._progress)
        background = self._cleanup.enter_context(ThreadPoolExecutor(1))
        super()._start()
        self._progress("Starting MariaDB, memcached and Keystone")
        address = self.network.server_address(MEMCACHED)
        cache = self.network.serve(MEMCACHED, ["memcached", "--user=root", "--threads=1", f"--listen={address}"])
        self.mariadb.start()
        cache.check()
        self._keystone = Keystone(self.network, self.mariadb, self.proxy, keystone)
        self._keystone_started = background.submit(self._keystone.start)

    def _stand_ins(self, client: Client) -> tuple[RealKubelet, RealNeighbours]:
        self.network = Network(self.processes)
        self._cleanup.callback(self.network.close)
        self.proxy = Proxy(client, self.network)
        self._cleanup.callback(lambda: run(self.proxy.stop()))
        run(self.proxy.start())
        self.mariadb = MariaDb(self.network)
        kubelet = RealKubelet(client, self._nodes, self._plane.tunnel, self._plane.tls, self.network, self._images)
        return kubelet, RealNeighbours(client, self.mariadb)
