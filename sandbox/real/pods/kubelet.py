"""A kubelet that runs each pod as its manifest says, with the image's tag choosing a virtualenv."""

import asyncio
import threading
from asyncio import StreamReader, StreamWriter
from functools import partial
from pathlib import Path

from kube.blocking import run
from kube.client import Client
from kube.kinds import Json
from sandbox.errors import SandboxError
from sandbox.kubelet.base import TUNNEL_OPEN, TUNNEL_REFUSED, BaseKubelet
from sandbox.kubelet.status import phase_of
from sandbox.real.network import Network
from sandbox.real.pods import execution
from sandbox.real.pods.filesystem import Image
from sandbox.real.pods.pod import Place, RunningPod
from sandbox.real.proxy import relay
from sandbox.stand_in import key_of


class RealKubelet(BaseKubelet):
    """A Job fails for good with its first failed pod: the Job controller would spread its retries over minutes."""

    def __init__(
        self, client: Client, nodes: list[Json], tunnel: Path, tls: Path, network: Network, images: dict[str, Image]
    ) -> None:
        super().__init__(client, nodes, tunnel, tls)
        self._network, self._images = network, images
        self._running: dict[str, RunningPod] = {}
        self._pod_tasks: dict[str, asyncio.Task[None]] = {}
        self._node_places: dict[str, Place] = {}
        self._node_lock = threading.Lock()

    def node(self, name: str) -> Place:
        """The node's own network, and the folder under which its hostPath volumes are."""
        with self._node_lock:
            if name not in self._node_places:
                address = self._network.spare_address()
                self._node_places[name] = Place(self._network.attach(address), address, name, self._node_root(name))
            return self._node_places[name]

    def execute(self, pod: Json, *command: str) -> str:
        """What a command prints in the pod's running container, like `kubectl exec`. Raises if it fails."""
        running = self._running.get(pod["metadata"]["uid"])
        if not running or not (containers := list(running.containers.values())):
            raise SandboxError(f"pod {pod['metadata']['name']} has no running container")
        status, output = run(containers[0].execute(command))
        if status:
            raise SandboxError(f"{command[0]} exited with status {status} in {pod['metadata']['name']}: {output}")
        return output

    def logs(self, namespace: str) -> dict[str, str]:
        """All that the namespace's containers have written, those of deleted pods too, by `pod/container`."""
        names = {event.uid: event.name for event in self.history(namespace)}
        pods = list(self._pods.objects.values())
        names |= {pod["metadata"]["uid"]: pod["metadata"]["name"] for pod in pods if key_of(pod)[0] == namespace}
        return {
            f"{name}/{log.stem}": log.read_text(errors="replace")
            for uid, name in names.items()
            if uid in self._running
            for log in self._running[uid].folder.glob("*.log")
        }

    def _node_root(self, name: str) -> Path:
        return self._network.group.folder / name

    async def _run(self, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        if uid not in self._running:
            place = await asyncio.to_thread(self._place, pod, self._address_of(pod))
            changed = partial(self._pods.wake, key_of(pod))
            self._running[uid] = RunningPod(pod, self.client, self._network, self._images, place, changed)
            self._pod_tasks[uid] = self.spawn(self._run_pod(pod))
        states = dict(self._running[uid].states)
        await self._report(pod, states)
        if phase_of(pod, states) == "Failed":
            self.spawn(self._fail_job(pod))

    def _place(self, pod: Json, address: str) -> Place:
        node = pod["spec"]["nodeName"]
        if pod["spec"].get("hostNetwork"):
            return self.node(node)
        return Place(self._network.attach(address), address, pod["metadata"]["name"], self._node_root(node))

    async def _run_pod(self, pod: Json) -> None:
        running = self._running[pod["metadata"]["uid"]]
        try:
            if pod["metadata"]["uid"] in self._addresses:
                await running.run()
        finally:
            if not pod["spec"].get("hostNetwork"):
                running.place.namespace.holder.kill()

    async def _terminate(self, pod: Json) -> bool:
        uid = pod["metadata"]["uid"]
        if running := self._running.get(uid):
            await running.end(pod["metadata"].get("deletionGracePeriodSeconds", 0))
            await asyncio.wait([self._pod_tasks[uid]])
        return True

    def _forget(self, pod: Json) -> None:
        super()._forget(pod)
        if running := self._running.get(pod["metadata"]["uid"]):
            self.spawn(running.end(0))

    async def _connect(self, pod: Json, port: int, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            far = await self._network.connect(self._running[pod["metadata"]["uid"]].place.address, port)
        except (KeyError, OSError):
            writer.write(TUNNEL_REFUSED)
            return
        writer.write(TUNNEL_OPEN)
        await relay((reader, writer), far)

    async def _execute(
        self, pod: Json, container: str, head: bytes, reader: StreamReader, writer: StreamWriter
    ) -> None:
        running = self._running.get(pod["metadata"]["uid"])
        if running and container in running.containers:
            await execution.serve(running.containers[container], head, reader, writer)
        else:
            await super()._execute(pod, container, head, reader, writer)

    def _log(self, pod: Json, container: str) -> bytes:
        running = self._running.get(pod["metadata"]["uid"])
        return running.log(container).read_bytes() if running and running.log(container).exists() else b""
