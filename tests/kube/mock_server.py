"""A loopback server that answers as a test tells it, for what a real API server cannot be made to do on cue."""

import asyncio
import json
from contextlib import asynccontextmanager

from aiohttp import web

from kube import credentials
from kube.client import Client


def kubeconfig(server, **cluster):
    return {
        "clusters": [{"name": "it", "cluster": {"server": server, **cluster}}],
        "users": [{"name": "it", "user": {"token": "example"}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }


@asynccontextmanager
async def client_of(handler, make=Client):
    runner = web.ServerRunner(web.Server(handler, handler_cancellation=True), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    login = credentials.from_document(kubeconfig(f"http://127.0.0.1:{runner.addresses[0][1]}"))
    try:
        async with make(login) as client, asyncio.timeout(60):
            yield client
    finally:
        await runner.cleanup()


def thing(name, version, **fields):
    return {"metadata": {"namespace": "ns", "name": name, "uid": name, "resourceVersion": str(version)}, **fields}


def listing(version, *items):
    return web.json_response({"metadata": {"resourceVersion": str(version)}, "items": items})


def refusal(status, retry_after=None):
    headers = {"Retry-After": retry_after} if retry_after else {}
    return web.json_response({"message": f"refused with {status}"}, status=status, headers=headers)


def event(type_, obj):
    return json.dumps({"type": type_, "object": obj}) + "\n"


async def stream(request, lines):
    """A watch that sends what is put into the queue `lines`."""
    response = web.StreamResponse()
    await response.prepare(request)
    while True:
        await response.write((await lines.get()).encode())


async def eventually(condition):
    while not condition():
        await asyncio.sleep(0.005)
