"""The node with the servers that Neutron depends on. Only mariadb-operator is a stand-in."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Self

from kube.blocking import BlockingClient, run
from kube.client import Client, path_of
from kube.kinds import POD, SERVICE, Json
from sandbox import control_plane, manifests
from sandbox.definitions import NEIGHBOUR_KINDS, neighbour_crd
from sandbox.processes import ProcessGroup
from sandbox.real.cloud import manifest
from sandbox.real.neighbours import RealNeighbours
from sandbox.real.network import Network
from sandbox.real.proxy import ENDPOINT_SLICE, Proxy
from sandbox.real.servers.keystone import Keystone
from sandbox.real.servers.mariadb import MariaDb
from sandbox.real.servers.shared import Servers
from sandbox.waiting import until
from stacks.toolchain.cache import Progress
from tests.node.machine import requirements
from tests.node.machine.daemons import API_SERVER_PORT, Kubernetes
from tests.node.machine.host import Host
from tests.node.machine.images import Builder


class Node:
    """Use it as a context manager. The logs of its daemons and pods are copied to `logs` at the end.

    Of its one or two `hosts`, `host` is the first.
    """

    # These exist once it has started.
    processes: ProcessGroup
    images: Builder
    network: Network
    host: Host
    kubernetes: Kubernetes
    client: BlockingClient
    proxy: Proxy

    def __init__(self, *, progress: Progress | None = None, logs: Path | None = None, nodes: int = 1) -> None:
        self._nodes = nodes
        self.hosts: list[Host] = []
        self._progress, self._logs = progress or (lambda message: None), logs
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self._cleanup)
            self._start()
            on_failure.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def mariadb(self) -> MariaDb:
        return self._servers.mariadb

    @property
    def keystone(self) -> Keystone:
        return self._servers.keystone

    def _start(self) -> None:
        requirements.install_packages(self._progress)
        self._programs = control_plane.programs(self._progress), requirements.programs(self._progress)
        self._background = self._cleanup.enter_context(ThreadPoolExecutor(1))
        self.processes = ProcessGroup("node")
        self._cleanup.callback(self.processes.close)
        self.images = Builder(self.processes, self._progress)
        pause = self.images.pause()
        self._progress("Starting the node")
        self.network = Network(self.processes, privileged=True)
        self._cleanup.callback(self.network.close)
        for number in range(1, self._nodes + 1):
            self.hosts.append(host := Host(self.network, number))
            self._cleanup.callback(host.close)
            self._cleanup.callback(self._keep_logs, host)
            host.wait_until_started()
        self.host = self.hosts[0]
        port = self.processes.reserve_port()
        self.kubernetes = Kubernetes(self.host, *self._programs, port)
        self.client = self._cleanup.enter_context(self.kubernetes.client)
        self.proxy = Proxy(self.client.asynchronous, self.network)
        self._cleanup.callback(lambda: run(self.proxy.stop()))
        self.proxy.to_server(self.host.address, API_SERVER_PORT, local_port=port)
        self.kubernetes.start()
        for host in self.hosts:
            self.kubernetes.add_node(host, pause)
        run(self.proxy.start())

    def start_servers(self) -> None:
        """MariaDB, memcached and Keystone, and the kinds of the neighbouring operators."""
        self._servers = Servers(self.network, self.proxy)
        self._servers.start(self._background, self._progress, cache_tokens=True)
        self.kubernetes.publish_hosts()
        for kind in NEIGHBOUR_KINDS:
            self.client.apply(neighbour_crd(kind))
        for kind in NEIGHBOUR_KINDS:
            until(partial(self.client.serves, kind), f"{kind.name} to be served")
        client = Client(self.client.credentials, agent="sandbox-stand-in", timeout=60)
        self._cleanup.callback(lambda: run(client.close()))
        neighbours = RealNeighbours(client, self.mariadb)
        self._cleanup.callback(lambda: run(neighbours.stop()))
        run(neighbours.start())

    def apply(self, documents: manifests.Documents, namespace: str | None = None) -> list[Json]:
        return manifests.apply(self.client, documents, namespace)

    def add_service(self, namespace: str, name: str, address: str, port: int) -> None:
        endpoints = manifest(ENDPOINT_SLICE, name, addressType="IPv4", endpoints=[{"addresses": [address]}])
        endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": name}
        endpoints["ports"] = [{"name": "", "port": port}]
        self.apply([manifest(SERVICE, name, spec={"ports": [{"port": port}]}), endpoints], namespace)

    def service_url(self, namespace: str, name: str, port: int) -> str:
        """Connections go to the Service's cluster address, so kube-proxy picks the pod."""
        return self.proxy.to_cluster_address(namespace, name, port)

    def log(self, pod: Json, container: str) -> str:
        path = path_of(POD, pod["metadata"]["namespace"], pod["metadata"]["name"], "log")
        answer = self.client.send("GET", path, params={"container": container})
        return answer.body.decode(errors="replace") if answer.status == 200 else ""

    def kubectl(self, *arguments: str | Path) -> str:
        return self._as_admin(self._programs[0] / "kubectl", *arguments)

    def helm(self, *arguments: str | Path) -> str:
        return self._as_admin(self._programs[1] / "helm", *arguments)

    def _as_admin(self, *command: str | Path) -> str:
        variables = {"KUBECONFIG": str(self.kubernetes.kubeconfig), "HOME": str(self.processes.folder)}
        return self.host.run(command, variables)

    def _keep_logs(self, host: Host) -> None:
        if self._logs:
            for file in (*self.processes.folder.glob("*.log"), *host.folder.glob("log/pods/*/*/*.log")):
                pod = "".join(f"{part}-" for part in file.parts[-3:-1]) if file.stem.isdigit() else ""
                with suppress(FileNotFoundError):
                    shutil.copy(file, self._logs / f"{pod}{file.name}")
