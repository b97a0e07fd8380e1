"""A client for a command that someone waits for. A slow server may take its time, but a silent one is given up."""

import asyncio
import contextlib
from typing import Any

from kube.client import Client, Response
from kube.credentials import Credentials
from kube.errors import KubeError, TransportError

_TICK = 0.25
_PING_AFTER = 0.5


class ImpatientClient(Client):
    """A server is down once calls have waited for `patience` seconds without any answer, or if its first call fails.

    Every call then fails at once. Beside a call that takes long, the server is asked for its version. Any answer to
    anything is a sign of life, except a 5xx, which a load balancer gives for a server that is gone.
    """

    def __init__(self, credentials: Credentials, patience: float) -> None:
        super().__init__(credentials, timeout=max(15, patience), agent="neutronctl", on_call=self._hear)
        self._patience = patience
        self._waiting, self._silence, self._has_answered = 0, 0.0, False
        self.down = ""
        """Why the server has been given up."""
        self._guard: asyncio.Task[None] | None = None

    def _hear(self, method: str, status: str) -> None:
        if status.isdecimal() and int(status) < 500:
            self._silence, self._has_answered = 0.0, True

    async def send(self, method: str, path: str, **options: Any) -> Response:
        if not self.down:
            self._guard = self._guard or asyncio.create_task(self._watch_for_silence())
            call = asyncio.create_task(super().send(method, path, **options))
            self._waiting += 1
            try:
                await asyncio.wait((call, self._guard), return_when=asyncio.FIRST_COMPLETED)
                if call.done():
                    return call.result()
            except TransportError as error:
                self.down = self.down if self._has_answered else str(error)
                raise
            finally:
                self._waiting -= 1
                call.cancel()
        raise TransportError(self.down or f"the connection to {self.credentials.server} was closed")

    async def _watch_for_silence(self) -> None:
        """It counts ticks and reads no clock, so time in which this process could not listen is no silence."""
        pinging = asyncio.create_task(self._ping_while_waiting())
        try:
            while self._silence < self._patience:
                await asyncio.sleep(_TICK)
                self._silence += _TICK if self._waiting else 0
            self.down = f"{self.credentials.server} did not answer in time"
        finally:
            pinging.cancel()
            await asyncio.gather(pinging, return_exceptions=True)

    async def _ping_while_waiting(self) -> None:
        """Unlike `send`, `stream` queues behind no call, and waits for no `Retry-After`."""
        while True:
            await asyncio.sleep(_TICK)
            if self._waiting and self._silence >= _PING_AFTER:
                with contextlib.suppress(KubeError):
                    async with self.stream("GET", "/version", {}, {}, b"") as answer:
                        await answer.read()

    async def close(self) -> None:
        if self._guard:
            self._guard.cancel()
            await asyncio.gather(self._guard, return_exceptions=True)
        await super().close()
