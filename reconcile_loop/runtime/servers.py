"""The plain HTTP endpoints: `/metrics`, `/healthz` and `/readyz`."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from prometheus_client import REGISTRY
from prometheus_client.exposition import choose_encoder

from neutron_base.errors import UserError
from reconcile_loop.runtime.tuning import without_collections


class ListenAddress(NamedTuple):
    host: str
    """Empty for all interfaces."""
    port: int


def metrics_application() -> web.Application:
    """A thread writes the text, which takes over a second for thousands of resources. Scrapes take turns."""
    turn = asyncio.Lock()

    async def scrape(request: web.Request) -> web.StreamResponse:
        names = request.query.getall("name[]", ())
        encoder, content_type = choose_encoder(request.headers.get("Accept", ""))
        async with turn:
            with without_collections():
                body = await asyncio.to_thread(encoder, REGISTRY.restricted_registry(names) if names else REGISTRY)
        response = web.Response(body=body, headers={"Content-Type": content_type}, zlib_executor_size=1 << 16)
        response.enable_compression()
        return response

    application = web.Application()
    application.router.add_get("/metrics", scrape)
    return application


def health_application(trouble: Callable[[], str | None]) -> web.Application:
    """It shares the loop's thread, so a blocked loop does not answer at all."""

    async def check(request: web.Request) -> web.Response:
        cause = trouble()
        return web.Response(status=500 if cause else 200, text=cause or "ok")

    application = web.Application()
    application.add_routes([web.get("/healthz", check), web.get("/readyz", check)])
    return application


@asynccontextmanager
async def serve(application: web.Application, address: ListenAddress) -> AsyncIterator[None]:
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host or None, address.port).start()
        except OSError as error:
            raise UserError(f"cannot listen on {address.host}:{address.port}: {error.strerror}") from None
        yield
    finally:
        await runner.cleanup()
