"""Startup, liveness and readiness probes, with the timings and thresholds of the pod."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from kube.kinds import Json
from sandbox.real.network import Network
from sandbox.real.pods.container import Container


class Prober:
    def __init__(self, spec: Json, container: Container, network: Network, address: str) -> None:
        self._spec, self._container, self._network, self._address = spec, container, network, address
        self._started = time.monotonic()

    async def watch(self, set_ready: Callable[[bool], None], stop: Callable[[], Awaitable[None]]) -> None:
        """Runs until it is cancelled, or has stopped a container that failed its startup or liveness probe."""
        if await anext(self._verdicts("startupProbe")):
            readiness = asyncio.create_task(self._follow_readiness(set_ready))
            try:
                async for alive in self._verdicts("livenessProbe"):
                    if not alive:
                        break
            finally:
                readiness.cancel()
        set_ready(False)
        await stop()

    async def _follow_readiness(self, set_ready: Callable[[bool], None]) -> None:
        async for ready in self._verdicts("readinessProbe"):
            set_ready(ready)

    async def _verdicts(self, name: str) -> AsyncIterator[bool]:
        """Each result that has come often enough in a row to count. It never ends."""
        if not (probe := self._spec.get(name)):
            yield True
            await asyncio.Event().wait()
            return
        due = max(time.monotonic(), self._started + probe.get("initialDelaySeconds", 0))
        last, streak = None, 0
        while True:
            await asyncio.sleep(due - time.monotonic())
            due = time.monotonic() + probe["periodSeconds"]
            passed = False
            with contextlib.suppress(OSError):
                passed = await asyncio.wait_for(self._attempt(probe), probe["timeoutSeconds"])
            last, streak = passed, streak + 1 if passed == last else 1
            if streak >= probe["successThreshold" if passed else "failureThreshold"]:
                yield passed

    async def _attempt(self, probe: Json) -> bool:
        if "exec" in probe:
            status, _ = await self._container.execute(probe["exec"]["command"])
            return status == 0
        port = (probe.get("httpGet") or probe["tcpSocket"])["port"]
        named = {entry.get("name"): entry["containerPort"] for entry in self._spec.get("ports", [])}
        port = named.get(port, port)
        reader, writer = await self._network.connect(self._address, port)
        with contextlib.closing(writer):
            if "httpGet" not in probe:
                return True
            head = f"GET {probe['httpGet']['path']} HTTP/1.1\r\nHost: {self._address}:{port}\r\nConnection: close"
            writer.write(f"{head}\r\n\r\n".encode())
            return (await reader.readline()).partition(b" ")[2].startswith((b"2", b"3"))
