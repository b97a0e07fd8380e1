"""A loopback server that lives for one run, and answers only to the password of that run."""

import base64
import re
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import orjson
from aiohttp import web

from kube.client import Client, path_of
from kube.errors import KubeError
from stacks.api_proxy.discovery import ANSWERS, KINDS

_USER = "provider"
_NAME = re.compile(r"[a-z0-9][-.a-z0-9]*")
_REQUEST_HEADERS = ("Accept", "Content-Type", "User-Agent")
_RESPONSE_HEADERS = ("Content-Type", "Retry-After", "Warning")


@asynccontextmanager
async def serve(client: Client, namespaces: Iterable[str]) -> AsyncIterator[str]:
    """Yields the text of a kubeconfig. It reaches the children's kinds in these namespaces, with the client's login."""
    password = secrets.token_urlsafe(32)
    proxy = _Proxy(client, namespaces, password)
    runner = web.ServerRunner(
        web.Server(proxy.handle, access_log=None, handler_cancellation=True), shutdown_timeout=0.001
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        # Over plain HTTP, client-go sends no login but the one in the URL.
        yield _kubeconfig(f"http://{_USER}:{password}@127.0.0.1:{runner.addresses[0][1]}")
    finally:
        await runner.cleanup()


def _kubeconfig(server: str) -> str:
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "proxy", "cluster": {"server": server}}],
        "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
        "current-context": "proxy",
    }
    return orjson.dumps(document).decode()


class _Proxy:
    def __init__(self, client: Client, namespaces: Iterable[str], password: str) -> None:
        self._client = client
        self._login = b"Basic " + base64.b64encode(f"{_USER}:{password}".encode())
        self._collections = {path_of(kind, namespace) for namespace in namespaces for kind in KINDS}

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        login = request.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(login, self._login):
            return _refusal(401, "Unauthorized", "Unauthorized")
        if answer := ANSWERS.get(request.path):
            return web.Response(body=answer[1], headers={"Content-Type": answer[0]})
        if not self._allows(request.method, request.path):
            return _refusal(403, "Forbidden", f"this run may not {request.method} {request.path}")
        return await self._forward(request)

    def _allows(self, method: str, path: str) -> bool:
        if path == "/version" or path in self._collections:
            return method == "GET"
        collection, _, name = path.rpartition("/")
        return collection in self._collections and _NAME.fullmatch(name) is not None

    async def _forward(self, request: web.BaseRequest) -> web.StreamResponse:
        headers = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
        body, response = await request.content.read(), web.StreamResponse()
        try:
            async with self._client.stream(request.method, request.path, request.query, headers, body) as reply:
                response.set_status(reply.status)
                response.headers.extend(each for each in reply.headers.items() if each[0] in _RESPONSE_HEADERS)
                await response.prepare(request)
                async for chunk in reply.content.iter_any():
                    await response.write(chunk)
        except KubeError as error:
            if not response.prepared:
                return _refusal(502, "", str(error))
            if request.transport:  # so that half an answer does not pass for a whole one
                request.transport.abort()
        return response


def _refusal(code: int, reason: str, message: str) -> web.Response:
    status = {"apiVersion": "v1", "kind": "Status", "status": "Failure"}
    return web.json_response(status | {"code": code, "reason": reason, "message": message}, status=code)
