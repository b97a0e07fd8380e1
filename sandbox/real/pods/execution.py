"""The kubelet's side of `exec`, over a WebSocket as the API server passes it on."""

import asyncio
import contextlib
import socket
import subprocess
from asyncio import StreamReader, StreamWriter

import orjson
from aiohttp import web

from kube.execution import PROTOCOL, STATUS, STDERR, STDIN, STDOUT
from sandbox.real.pods.container import Container
from sandbox.real.proxy import relay


async def serve(container: Container, head: bytes, reader: StreamReader, writer: StreamWriter) -> None:
    """`head` is what has been read of the request."""
    near, far = socket.socketpair()
    server = web.Server(lambda request: _run(container, request), access_log=None)
    await asyncio.get_running_loop().connect_accepted_socket(server, far)
    inner = await asyncio.open_connection(sock=near)
    inner[1].write(head)
    await relay((reader, writer), inner)


async def _run(container: Container, request: web.BaseRequest) -> web.StreamResponse:
    streams = web.WebSocketResponse(protocols=[PROTOCOL])
    await streams.prepare(request)
    stdin = subprocess.PIPE if request.query.get("input") == "1" else subprocess.DEVNULL
    process = await container.spawn(request.query.getall("command"), stdin=stdin, stderr=subprocess.PIPE)

    async def feed() -> None:
        async for message in streams:
            if process.stdin and isinstance(message.data, bytes) and message.data[:1] == STDIN:
                with contextlib.suppress(ConnectionError):
                    process.stdin.write(message.data[1:])
                    await process.stdin.drain()
        if process.stdin:
            process.stdin.close()

    async def forward(channel: bytes, source: StreamReader | None) -> None:
        while source and (data := await source.read(32768)):
            with contextlib.suppress(ConnectionError):
                await streams.send_bytes(channel + data)

    feeding = asyncio.create_task(feed())
    await asyncio.gather(forward(STDOUT, process.stdout), forward(STDERR, process.stderr))
    code = await process.wait()
    failure = {"status": "Failure", "message": f"command terminated with non-zero exit code: {code}"}
    with contextlib.suppress(ConnectionError):
        await streams.send_bytes(STATUS + orjson.dumps(failure if code else {"status": "Success"}))
    await streams.close()
    await feeding
    return streams
