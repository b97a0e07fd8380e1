"""The life of one pod: its init containers, its containers and their restarts, and its graceful end."""

import asyncio
import contextlib
import signal
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kube.client import Client
from kube.errors import KubeError
from kube.kinds import Json
from sandbox.errors import SandboxError
from sandbox.kubelet.failures import back_off_seconds, backing_off
from sandbox.kubelet.references import references
from sandbox.kubelet.status import INITIALIZING, State, States, is_sidecar
from sandbox.real.network import Namespace, Network
from sandbox.real.pods import inputs
from sandbox.real.pods.container import Container, Launch
from sandbox.real.pods.filesystem import Image, Storage, claims_folder, mounts, restricted_folders
from sandbox.real.pods.probes import Prober

_LONGEST_MESSAGE, _ALL_MESSAGES = 4096, 12288
_LOG_TAIL_LINES, _LOG_TAIL_BYTES = 80, 2048


@dataclass(frozen=True)
class Place:
    """Where a pod runs: its network namespace and address, and the folder that stands for its node's root."""

    namespace: Namespace
    address: str
    hostname: str
    node_root: Path


class RunningPod:
    """`changed` is called whenever `states` has."""

    def __init__(
        self,
        pod: Json,
        client: Client,
        network: Network,
        images: dict[str, Image],
        place: Place,
        changed: Callable[[], None],
    ) -> None:
        self._pod, self._client, self._network, self._images = pod, client, network, images
        self.place, self._changed = place, changed
        self._first, self._main = pod["spec"].get("initContainers", []), pod["spec"]["containers"]
        self._ending = asyncio.Event()
        self.states: States = {spec["name"]: INITIALIZING for spec in self._first + self._main}
        self.containers: dict[str, Container] = {}
        self.folder: Path = network.group.folder / "pods" / pod["metadata"]["uid"]
        self.folder.mkdir(parents=True)

    def log(self, container: str) -> Path:
        """Of every run of the container."""
        return self.folder / f"{container}.log"

    async def run(self) -> None:
        """Sidecars start in their turn, are always restarted, and are stopped once nothing else will run."""
        sidecars = []
        try:
            for spec in self._first:
                if is_sidecar(spec):
                    sidecars.append(asyncio.create_task(self._supervise(spec, until_success=False)))
                    while self.states[spec["name"]].waiting and not (self._ending.is_set() or sidecars[-1].done()):
                        await self._pause(0.05)
                elif not await self._supervise(spec, until_success=True):
                    return
            await self._run_main()
        finally:
            if sidecars:
                await self.end(self._pod["spec"]["terminationGracePeriodSeconds"])
                await asyncio.gather(*sidecars)

    async def _run_main(self) -> None:
        until_success = self._pod["spec"]["restartPolicy"] != "Always"
        await asyncio.gather(*(self._supervise(spec, until_success=until_success) for spec in self._main))

    async def end(self, grace: float) -> None:
        """Stop every container, after which `run` returns."""
        self._ending.set()
        await asyncio.gather(*(self._stop(spec, grace) for spec in self._first + self._main))

    async def _supervise(self, spec: Json, *, until_success: bool) -> bool:
        """Run a container for as long as the restart policy says; whether it succeeded."""
        name, history = spec["name"], State()
        while not self._ending.is_set():
            storage = self._new_storage()
            launch = await self._prepare(spec, storage)
            if isinstance(launch, State):
                self._set(name, replace(history, waiting=launch.waiting, message=launch.message))
                await self._pause(1)
                continue
            if history.last_exit_code is not None:
                history = replace(history, restarts=history.restarts + 1)
            self.log(name).touch()
            earlier = self.log(name).stat().st_size
            code = await self._run_once(spec, launch, storage, history)
            said = _termination_message(spec, code, storage.termination_log, self.log(name).read_bytes()[earlier:])
            said = said[: _ALL_MESSAGES // len(self.states)]
            self._set(name, replace(history, exit_code=code, message=said))
            once = self._ending.is_set() if is_sidecar(spec) else self._pod["spec"]["restartPolicy"] == "Never"
            if once or (until_success and code == 0):
                return code == 0
            history = replace(history, last_exit_code=code, last_message=said)
            # The first restart comes at once.
            if history.restarts:
                self._set(name, replace(backing_off(self._pod, spec, history.restarts, said), last_exit_code=code))
                await self._pause(back_off_seconds(history.restarts))
        return False

    def _new_storage(self) -> Storage:
        claims = claims_folder(self._network.group.folder, self._pod["metadata"]["namespace"])
        return Storage(Path(tempfile.mkdtemp(dir=self.folder)), self.folder / "volumes", self.place.node_root, claims)

    async def _run_once(self, spec: Json, launch: Launch, storage: Storage, running: State) -> int:
        name = spec["name"]
        container = Container(launch, self.place.namespace, self._network.group.id)
        await container.start(self.log(name))
        self.containers[name] = container
        self._set(name, running)
        if self._ending.is_set():
            container.signal(signal.SIGKILL)
        probing = asyncio.create_task(
            Prober(spec, container, self._network, self.place.address).watch(
                lambda ready: self._set(name, replace(running, ready=ready and spec in self._main)),
                partial(self._stop, spec, self._pod["spec"]["terminationGracePeriodSeconds"]),
            )
        )
        following = asyncio.create_task(self._follow_node(launch, storage))
        try:
            return await container.wait()
        finally:
            probing.cancel()
            following.cancel()
            del self.containers[name]
            container.signal(signal.SIGKILL)
            await container.wait()

    async def _follow_node(self, launch: Launch, storage: Storage) -> None:
        while folders := restricted_folders(self._pod, launch.security, storage):
            for folder in folders.values():
                folder.refresh()
            await asyncio.sleep(0.2)

    async def _stop(self, spec: Json, grace: float) -> None:
        if not (container := self.containers.get(spec["name"])):
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(grace):
                hook = spec.get("lifecycle", {}).get("preStop", {})
                if "exec" in hook:
                    await container.execute(hook["exec"]["command"])
                await asyncio.sleep(hook.get("sleep", {}).get("seconds", 0))
                container.signal(signal.SIGTERM)
                await container.wait()
        container.signal(signal.SIGKILL)
        await container.wait()

    async def _prepare(self, spec: Json, storage: Storage) -> Launch | State:
        """How to start a container from its inputs as they are now, or why it has to wait."""
        if not (image := self._images.get(spec["image"].rpartition(":")[2])):
            tags = ", ".join(self._images)
            return State("ErrImagePull", f'cannot pull "{spec["image"]}": the sandbox has only the tags {tags}')
        try:
            sources = await self._fetch()
            for reference in references(self._pod):
                content = sources.get((reference.kind, reference.name))
                if obstacle := reference.obstacle(None if content is None else frozenset(content)):
                    return obstacle
            return self._launch(spec, image, sources, storage)
        except (KubeError, SandboxError) as error:
            return State("CreateContainerConfigError", str(error))

    async def _fetch(self) -> inputs.Sources:
        namespace = self._pod["metadata"]["namespace"]
        wanted = {(reference.kind, reference.name) for reference in references(self._pod)}
        found = {(kind, name): await self._client.get(kind, namespace, name) for kind, name in wanted}
        return {key: inputs.content_of(obj) for key, obj in found.items() if obj}

    def _launch(self, spec: Json, image: Image, sources: inputs.Sources, storage: Storage) -> Launch:
        security = inputs.security_context(self._pod, spec)
        if security.get("runAsNonRoot") and security["runAsUser"] == 0:
            raise SandboxError("container's runAsUser breaks non-root policy")
        if "command" not in spec:
            raise SandboxError("the container has no command, and the sandbox's images have no entrypoint")
        variables = inputs.environment(spec, sources, self._pod)
        command = [inputs.expand(word, variables) for word in spec["command"] + spec.get("args", [])]
        shared = bool(self._pod["spec"].get("shareProcessNamespace"))
        if shared and len(self._main) > 1:
            raise SandboxError("the sandbox cannot share a process namespace between containers")
        hosts = self._network.hosts | {self.place.hostname: self.place.address}
        options = mounts(self._pod, spec, security, image, sources, hosts, storage)
        return Launch(command, variables, security, options, self.place.hostname, shared)

    def _set(self, name: str, state: State) -> None:
        if self.states[name] != state:
            self.states[name] = state
            self._changed()

    async def _pause(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._ending.wait(), seconds)


def _termination_message(spec: Json, exit_code: int, file: Path, log: bytes) -> str:
    said = file.read_bytes()[-_LONGEST_MESSAGE:]
    if not said and exit_code and spec["terminationMessagePolicy"] == "FallbackToLogsOnError":
        said = b"".join(log.splitlines(keepends=True)[-_LOG_TAIL_LINES:])[-_LOG_TAIL_BYTES:]
    return said.decode(errors="replace")
