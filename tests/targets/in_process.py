"""The operator's own classes in the test's process, where the test can turn their clock."""

import asyncio
import dataclasses
import time
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from kubernetes.client import Configuration

from kube.blocking import run
from kube.credentials import Credentials
from kube.kinds import kind_of
from reconcile_loop.controllers.deletion import Deletions
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.options import Options
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.events import Recorder
from reconcile_loop.runtime.store import key_of


def manager_of(credentials, clock=time.time, **given):
    """It has no engine, and each option that is not given is empty."""
    options = dict.fromkeys((field.name for field in dataclasses.fields(Options)), "")
    return Manager(Options(**options | given), credentials, None, clock)


@asynccontextmanager
async def manager_with_server(answer=lambda request: asyncio.sleep(0), **given):
    """Its cluster is a server on loopback whose watches stay silent. `answer` gives the body of any other call."""

    async def respond(request):
        body = await (asyncio.sleep(3600) if "watch" in request.query else answer(request))
        return web.json_response(body or {"metadata": {"resourceVersion": "1"}})

    async with RawTestServer(respond, host="127.0.0.1") as server:
        manager = manager_of(Credentials(Configuration(host=f"http://127.0.0.1:{server.port}", proxy="")), **given)
        try:
            yield manager
        finally:
            await manager.clusters.close()


def finalize_at(sandbox, resource, *offsets):
    """A pass at each of so many seconds from now, in one process. Returns the finalizers left after each."""
    namespace, now = resource["metadata"]["namespace"], [0.0]

    async def passes():
        manager = manager_of(sandbox.client.credentials, clock=lambda: now[0], clusters_namespace=namespace)
        await manager.clusters.start()
        client, kind, left, start = manager.clusters.management.client, kind_of(resource), [], time.time()
        try:
            for offset in offsets:
                now[0] = start + offset
                live = await client.get(kind, *key_of(resource))
                writer = ResourceWriter(live, manager.resources(kind), client, Recorder(client, "tests"), "timer")
                await Deletions(manager).finalize(writer)
                left.append(writer.finalizers)
        finally:
            await manager.clusters.close()
        return left

    return run(passes())
