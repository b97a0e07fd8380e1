"""The servers that all clouds of a cluster share: MariaDB, memcached and Keystone."""

from concurrent.futures import Executor

from sandbox.real.network import Network
from sandbox.real.proxy import Proxy
from sandbox.real.servers.keystone import Keystone
from sandbox.real.servers.mariadb import MariaDb
from sandbox.real.virtualenvs import virtualenv
from stacks.toolchain.cache import Progress

MEMCACHED = "memcached"


class Servers:
    def __init__(self, network: Network, proxy: Proxy) -> None:
        self._network, self._proxy = network, proxy
        self.mariadb = MariaDb(network)

    @property
    def keystone(self) -> Keystone:
        """It starts in the background, since only the API's first authenticated request needs it. This waits."""
        self._keystone_started.result()
        return self._keystone

    def start(self, background: Executor, progress: Progress, *, cache_tokens: bool = False) -> None:
        self._keystone = Keystone(self._network, self.mariadb, self._proxy, virtualenv("keystone", progress))
        progress("Starting MariaDB, memcached and Keystone")
        address = self._network.server_address(MEMCACHED)
        cache = self._network.serve(MEMCACHED, ["memcached", "--user=root", "--threads=1", f"--listen={address}"])
        self.mariadb.start()
        cache.check()
        self._keystone_started = background.submit(self._keystone.start, cache_tokens)
