"""What a kubelet does whether its pods are simulated or run: binding, status, history, logs and the proxy's tunnel."""

import asyncio
import contextlib
import itertools
import ssl
from abc import ABC, abstractmethod
from asyncio import StreamReader, StreamWriter
from ipaddress import IPv4Network
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from kube.client import STRATEGIC_PATCH, Client, path_of
from kube.errors import ApiError, KubeError
from kube.kinds import JOB, POD, Json
from sandbox.kubelet.history import Action, History, PodEvent, owner_of
from sandbox.kubelet.nodes import KUBELET_PORT, choose_node
from sandbox.kubelet.status import States, phase_of, pod_status
from sandbox.stand_in import StandIn, key_of, now

# Reserved for benchmarks. The API server refuses loopback pod addresses. No packet for these leaves the sandbox.
POD_RANGE = IPv4Network("198.18.0.0/15")

TUNNEL_OPEN = b"HTTP/1.1 200 OK\r\n\r\n"
TUNNEL_REFUSED = b"HTTP/1.1 503 connection refused\r\nContent-Length: 0\r\n\r\n"


async def read_head(reader: StreamReader) -> tuple[str, str]:
    """Read the head of an HTTP request, and return what it asks for and the text of its headers."""
    _, target, rest = (await reader.readuntil(b"\r\n\r\n")).decode(errors="replace").split(maxsplit=2)
    return target, rest


def respond(writer: StreamWriter, status: int, body: bytes, content_type: str) -> None:
    head = f"HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\nConnection: close"
    writer.write(f"{head}\r\n\r\n".encode() + body)


class BaseKubelet(StandIn, ABC):
    def __init__(self, client: Client, nodes: list[Json], tunnel: Path, tls: Path) -> None:
        super().__init__(client)
        self._nodes, self._tunnel = nodes, tunnel
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(tls / "tls.crt", tls / "tls.key")
        self._history = History()
        self._free_addresses = itertools.count(1)
        self._addresses: dict[str, str] = {}
        self._pod_at: dict[str, tuple[str, str]] = {}
        self._reported: dict[str, States] = {}
        self._pods = self._track(POD, self._sync, self._forget)
        self._listener: asyncio.Server | None = None

    def history(
        self, namespace: str | None = None, *, action: Action | None = None, owner: str | None = None
    ) -> list[PodEvent]:
        """Starts, finishes and deletions of pods so far, oldest first."""
        return [
            event
            for event in self._history.events
            if namespace in (None, event.namespace) and action in (None, event.action) and owner in (None, event.owner)
        ]

    async def start(self) -> None:
        await super().start()
        self._listener = await asyncio.start_unix_server(self._accept, self._tunnel)

    async def stop(self) -> None:
        if self._listener:
            self._listener.close()
        await super().stop()

    @abstractmethod
    async def _run(self, pod: Json) -> None:
        """Bring a bound, unfinished pod forward, and `_report` it."""

    @abstractmethod
    async def _terminate(self, pod: Json) -> bool:
        """Stop a pod that is being deleted; whether it may now go."""

    @abstractmethod
    async def _connect(self, pod: Json, port: int, reader: StreamReader, writer: StreamWriter) -> None:
        """Serve a connection that the API server's proxy opens to a pod, starting with the answer to its CONNECT."""

    @abstractmethod
    def _log(self, pod: Json, container: str) -> bytes: ...

    async def _execute(
        self, pod: Json, container: str, head: bytes, reader: StreamReader, writer: StreamWriter
    ) -> None:
        """Serve an `exec`, whose request begins with `head`."""
        respond(writer, 404, b"no such container runs\n", "text/plain")

    async def _sync(self, pod: Json) -> None:
        metadata = pod["metadata"]
        if "deletionTimestamp" in metadata:
            self._history.record(pod, "terminating")
            if not self._history.has(pod, "deleted") and not await self._terminate(pod):
                return
            self._history.record(pod, "deleted")
            if metadata.get("deletionGracePeriodSeconds"):
                await self.client.delete(POD, *key_of(pod), uid=metadata["uid"], grace=0)
        elif not pod["spec"].get("nodeName"):
            await self._bind(pod)
        elif not self._has_ended(pod):
            await self._run(pod)

    def _has_ended(self, pod: Json) -> bool:
        """By what was reported, which the watch may not have brought back yet."""
        states = self._reported.get(pod["metadata"]["uid"])
        return (phase_of(pod, states) if states else pod["status"]["phase"]) in ("Succeeded", "Failed")

    async def _bind(self, pod: Json) -> None:
        if node := choose_node(pod, self._nodes):
            binding = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod["metadata"]["name"]}}
            path = path_of(POD, *key_of(pod), "binding")
            try:
                await self.client.request("POST", path, body={**binding, "target": {"kind": "Node", "name": node}})
            except ApiError as error:
                if error.status not in (404, 409):
                    raise

    async def _report(self, pod: Json, states: States) -> None:
        uid = pod["metadata"]["uid"]
        if self._reported.get(uid) == states:
            return
        phase = phase_of(pod, states)
        if phase != "Pending":
            self._history.record(pod, "started")
        if phase in ("Succeeded", "Failed"):
            self._history.record(pod, "succeeded" if phase == "Succeeded" else "failed")
        patch = {"metadata": {"uid": uid}, "status": pod_status(pod, states, self._address_of(pod))}
        await self.client.patch(POD, *key_of(pod), patch, subresource="status", patch_type=STRATEGIC_PATCH)
        self._reported[uid] = dict(states)

    def _address_of(self, pod: Json) -> str:
        uid = pod["metadata"]["uid"]
        if uid not in self._addresses:
            self._addresses[uid] = str(POD_RANGE[next(self._free_addresses)])
            self._pod_at[self._addresses[uid]] = key_of(pod)
        return self._addresses[uid]

    def _forget(self, pod: Json) -> None:
        self._history.record(pod, "deleted")
        self._reported.pop(pod["metadata"]["uid"], None)
        self._pod_at.pop(self._addresses.pop(pod["metadata"]["uid"], ""), None)

    async def _fail_job(self, pod: Json) -> None:
        """Spare a failed pod's Job its retries, which the Job controller spreads over minutes."""
        kind, name = owner_of(pod)
        namespace, uid = pod["metadata"]["namespace"], pod["metadata"]["uid"]
        while kind == JOB.name and uid in self._reported:
            with contextlib.suppress(KubeError):
                job = await self.client.get(JOB, namespace, name)
                if not job or job["status"].get("conditions"):
                    return
                # Until the controller has counted the failure, it would delete the pod, and its log with it.
                if job["status"].get("failed"):
                    target = {"type": "FailureTarget", "status": "True", "lastTransitionTime": now()}
                    target |= {
                        "reason": "BackoffLimitExceeded",
                        "message": "Job has reached the specified backoff limit",
                    }
                    job["status"]["conditions"] = [target]
                    await self.client.replace(job, subresource="status")
            await asyncio.sleep(0.2)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        self.spawn(self._serve(reader, writer))

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            address, _, port = (await read_head(reader))[0].rpartition(":")
            if int(port) == KUBELET_PORT:
                await self._serve_kubelet(reader, writer)
            elif pod := self._pods.objects.get(self._pod_at.get(address, ("", ""))):
                await self._connect(pod, int(port), reader, writer)
            else:
                writer.write(TUNNEL_REFUSED)
            await writer.drain()

    async def _serve_kubelet(self, reader: StreamReader, writer: StreamWriter) -> None:
        writer.write(TUNNEL_OPEN)
        await writer.start_tls(self._tls)
        head = await reader.readuntil(b"\r\n\r\n")
        url = urlsplit(head.split(maxsplit=2)[1].decode())
        match url.path.split("/"):
            case ["", "exec", namespace, name, container] if (namespace, name) in self._pods.objects:
                await self._execute(self._pods.objects[namespace, name], container, head, reader, writer)
            case ["", "containerLogs", namespace, name, container] if (namespace, name) in self._pods.objects:
                lines = self._log(self._pods.objects[namespace, name], container).splitlines(keepends=True)
                tail = int(parse_qs(url.query).get("tailLines", [str(len(lines))])[0])
                respond(writer, 200, b"".join(lines[max(len(lines) - tail, 0) :]), "text/plain")
            case _:
                respond(writer, 404, b"the sandbox's kubelet serves only logs and exec\n", "text/plain")
