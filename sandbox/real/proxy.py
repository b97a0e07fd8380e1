"""Loopback ports that lead into the private network, as a load balancer in front of a cluster would."""

import asyncio
import contextlib
import itertools
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable

from kube.blocking import run
from kube.client import Client
from kube.kinds import SERVICE, Json, Kind
from sandbox.real.network import Network
from sandbox.stand_in import StandIn

ENDPOINT_SLICE = Kind("discovery.k8s.io/v1", "EndpointSlice", "endpointslices")

Stream = tuple[StreamReader, StreamWriter]
Target = tuple[str, int]


async def relay(near: Stream, far: Stream) -> None:
    """Copy both ways until the far side closes, or either side breaks."""

    async def copy(reader: StreamReader, writer: StreamWriter) -> None:
        try:
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
            writer.write_eof()
        except OSError:
            writer.close()

    with contextlib.closing(far[1]):
        sending = asyncio.create_task(copy(near[0], far[1]))
        try:
            await copy(far[0], near[1])
        finally:
            sending.cancel()


class Proxy(StandIn):
    """Like kube-proxy it picks a target for each connection, and neither retries nor moves one."""

    def __init__(self, client: Client, network: Network, *, resolves: bool = False) -> None:
        """With `resolves`, a container that starts finds a ready pod under each Service's name."""
        super().__init__(client)
        self._resolves = resolves
        self._network = network
        self._listeners: list[asyncio.Server] = []
        self._turns = itertools.count()
        self._slices = self._track(ENDPOINT_SLICE, self._publish_name)
        self._services = self._track(SERVICE, lambda obj: asyncio.sleep(0))

    async def stop(self) -> None:
        for listener in self._listeners:
            listener.close()
        await super().stop()

    def to_server(self, address: str, port: int, *, local_port: int = 0) -> str:
        """The URL of a new loopback port that leads to a server. It works before `start` too."""
        return run(self._listen(lambda: [(address, port)], local_port))

    def to_service(self, namespace: str, name: str) -> str:
        """The URL of a new loopback port that leads to the ready pods of a Service, which need not exist yet."""

        def belongs(obj: Json) -> bool:
            metadata = obj["metadata"]
            return (metadata["namespace"], metadata["labels"].get("kubernetes.io/service-name")) == (namespace, name)

        def ready() -> list[Target]:
            return [
                (endpoint["addresses"][0], obj["ports"][0]["port"])
                for obj in filter(belongs, self._slices.objects.values())
                for endpoint in obj.get("endpoints") or ()
                if endpoint["conditions"].get("ready")
            ]

        return run(self._listen(ready))

    def to_cluster_address(self, namespace: str, name: str, port: int) -> str:
        """The same for a cluster that has kube-proxy: it leads to the address of the Service."""

        def address() -> list[Target]:
            service = self._services.objects.get((namespace, name))
            return [(service["spec"]["clusterIP"], port)] if service else []

        return run(self._listen(address))

    async def _publish_name(self, endpoints: Json) -> None:
        metadata = endpoints["metadata"]
        if self._resolves and metadata.get("ownerReferences"):
            name = f"{metadata['labels']['kubernetes.io/service-name']}.{metadata['namespace']}.svc"
            ready = (each for each in endpoints.get("endpoints") or () if each["conditions"].get("ready"))
            self._network.hosts.pop(name, None)
            if first := next(ready, None):
                self._network.hosts[name] = first["addresses"][0]

    async def _listen(self, targets: Callable[[], list[Target]], port: int = 0) -> str:
        def accept(reader: StreamReader, writer: StreamWriter) -> None:
            self.spawn(self._serve((reader, writer), targets()))

        self._listeners.append(listener := await asyncio.start_server(accept, "127.0.0.1", port))
        return f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"

    async def _serve(self, near: Stream, targets: list[Target]) -> None:
        with contextlib.closing(near[1]), contextlib.suppress(OSError):
            if targets:
                await relay(near, await self._network.connect(*targets[next(self._turns) % len(targets)]))
