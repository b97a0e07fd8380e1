"""Passes start no faster than those under way get on, and one that only waits holds up no other."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from kubernetes.client import Configuration

from kube.credentials import Credentials
from reconcile_loop.controllers.manager import Manager

pytestmark = pytest.mark.fast

OPTIONS = SimpleNamespace(
    default_image_pull_policy="", namespace=None, enable_webhooks=False, refresh_interval=0, clusters_namespace=""
)
PASSES = 300


async def most_at_once(work):
    """Of so many passes that are woken together, on a cluster that answers each call after a moment."""

    async def answer(_):
        await asyncio.sleep(0.05)
        return web.json_response({})

    async with RawTestServer(answer, host="127.0.0.1") as server:
        login = Credentials(Configuration(host=f"http://127.0.0.1:{server.port}", proxy=""))
        manager, running, counts = Manager(OPTIONS, login, None), set(), []

        async def one_pass(number):
            await manager.pace()
            running.add(number)
            counts.append(len(running))
            await work(manager.fleet.management.client)
            running.remove(number)

        try:
            await asyncio.wait_for(asyncio.gather(*map(one_pass, range(PASSES))), 30)
        finally:
            await manager.fleet.close()
    return max(counts)


async def test_passes_do_not_pile_up_behind_a_slow_api_server():
    assert await most_at_once(lambda client: client.send("GET", "/version")) < 40


async def test_any_number_may_wait_for_something_else():
    everyone = asyncio.Barrier(PASSES)
    assert await most_at_once(lambda _: everyone.wait()) == PASSES
