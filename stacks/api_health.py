"""Asking a Neutron's API whether it serves.

A pod that accepts the proof tries a token and the database itself, and says how that went. Any other gives its version
document, and is then sent a token.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

import aiohttp
from pydantic import BaseModel, ValidationError

from components.plan.view import ApiAddress, Probe
from kube.client import Client, path_of, transport_errors
from kube.errors import KubeError
from kube.kinds import SERVICE

TIMEOUT = 10.0

_DNS_SECONDS = 600
_EXCERPT = 256
_LONGEST_BODY = 4096

Get = Callable[[ApiAddress, str, Mapping[str, str]], Awaitable[tuple[int, bytes]]]
"""From an API, a path and headers to a status and the start of the body."""


class _Findings(BaseModel):
    """As `components/neutron/scripts/api.py` gives them."""

    database: str | None = None
    token: int | None = None
    detail: str = ""


async def ask(get: Get, api: ApiAddress) -> Probe:
    """To refuse a token, the API has to log in to Keystone. Each token is new, since the API caches a refusal."""
    try:
        status, body = await get(api, "", {"X-Neutron-Probe": api.proof} if api.proof else {})
        if not Probe(status).healthy:
            return Probe(status, _excerpt(body))
        found = _findings(body)
        if found.token is None:
            status, body = await get(api, "v2.0/networks", {"X-Auth-Token": uuid.uuid4().hex})
        else:
            status, body = found.token, found.detail.encode(errors="replace")
    except KubeError as error:
        return Probe.failed(error)
    probe = Probe(status, to_token=True, database=found.database and _excerpt(found.database.encode(errors="replace")))
    return probe if probe.healthy else replace(probe, detail=_excerpt(body))


def _findings(body: bytes) -> _Findings:
    try:
        return _Findings.model_validate_json(body)
    except ValidationError:
        return _Findings()


def _excerpt(body: bytes) -> str:
    return " ".join(body[:_EXCERPT].decode(errors="replace").split())


async def through_proxy(client: Client, api: ApiAddress, path: str, headers: Mapping[str, str]) -> tuple[int, bytes]:
    """It takes none of the client's turns, so APIs that hang hold up no other call to their cluster."""
    proxied = path_of(SERVICE, api.namespace, f"http:{api.service}:{api.port}", f"proxy/{path}")
    with transport_errors(client.credentials.server):
        async with asyncio.timeout(TIMEOUT), client.stream("GET", proxied, {}, headers, b"") as answer:
            return answer.status, await _start_of(answer)


class DirectCalls:
    """From inside the API's cluster. Each has a new connection, so that the Service picks any pod."""

    def __init__(self) -> None:
        self._connector = aiohttp.TCPConnector(limit=0, force_close=True, ttl_dns_cache=_DNS_SECONDS)
        self._session = aiohttp.ClientSession(
            connector=self._connector, timeout=aiohttp.ClientTimeout(TIMEOUT), cookie_jar=aiohttp.DummyCookieJar()
        )

    async def get(self, api: ApiAddress, path: str, headers: Mapping[str, str]) -> tuple[int, bytes]:
        host = f"{api.service}.{api.namespace}.svc"
        try:
            with transport_errors(url := f"http://{host}:{api.port}/{path}"):
                async with self._session.get(url, headers=headers, allow_redirects=False) as answer:
                    return answer.status, await _start_of(answer)
        except KubeError:
            self._connector.clear_dns_cache(host, api.port)  # the Service may have been made anew
            raise

    async def close(self) -> None:
        await self._session.close()


async def _start_of(answer: aiohttp.ClientResponse) -> bytes:
    try:
        return await answer.content.readexactly(_LONGEST_BODY)
    except asyncio.IncompleteReadError as shorter:
        return shorter.partial
