"""Running a command in a container, as `kubectl exec` does, with its input and output streamed."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import aiohttp
import orjson

from kube.client import Client, path_of
from kube.errors import TransportError
from kube.kinds import POD, Json

PROTOCOL = "v4.channel.k8s.io"
"""The first byte of each message names its stream. Version 5, which can end the input, needs Kubernetes 1.30."""
STDIN, STDOUT, STDERR, STATUS = (bytes([number]) for number in range(4))

_PING_SECONDS = 20
_LONGEST_STDERR = 4096


class Ending(NamedTuple):
    failure: str
    """Empty if the command succeeded."""
    stderr: str


async def execute(
    client: Client,
    pod: Json,
    container: str,
    command: Sequence[str],
    output: Callable[[bytes], object],
    input_: Iterable[bytes] | None = None,
) -> Ending:
    """Raises `TransportError` if the connection ends before the command does."""
    path = path_of(POD, pod["metadata"]["namespace"], pod["metadata"]["name"], "exec")
    params = [("container", container), *(("command", word) for word in command)]
    params += [(stream, "true") for stream in ("stdout", "stderr", *(() if input_ is None else ("stdin",)))]
    stderr, status = b"", b""
    async with client.websocket(path, params, PROTOCOL) as socket:
        sending = asyncio.create_task(_send(socket, input_ or ()))
        try:
            async for message in socket:
                data = message.data if message.type is aiohttp.WSMsgType.BINARY else b""
                if data[:1] == STDOUT:
                    output(data[1:])
                elif data[:1] == STDERR:
                    stderr = (stderr + data[1:])[-_LONGEST_STDERR:]
                elif data[:1] == STATUS:
                    status += data[1:]
        finally:
            sending.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await sending
    try:
        ended = orjson.loads(status)
    except ValueError:
        raise TransportError(f"the connection to pod {pod['metadata']['name']} broke") from None
    failure = "" if ended.get("status") == "Success" else ended.get("message") or "it failed"
    return Ending(failure, stderr.decode(errors="replace"))


async def _send(socket: aiohttp.ClientWebSocketResponse, input_: Iterable[bytes]) -> None:
    try:
        for chunk in input_:
            await socket.send_bytes(STDIN + chunk)
            await asyncio.sleep(0)  # so that an early answer is read
        while True:  # a load balancer ends a silent connection
            await asyncio.sleep(_PING_SECONDS)
            await socket.ping()
    except (ConnectionError, aiohttp.ClientError):
        return  # the reading side learns why
    except Exception:
        await socket.close()
        raise
