"""An asynchronous client for one cluster. Every call has a deadline."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import aiohttp
import orjson

from kube.credentials import Credentials
from kube.decoding import decode
from kube.errors import ApiError, CallTimeoutError, NameResolutionError, TransportError, UnreachableError
from kube.kinds import Json, Kind, kind_of

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"

_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json"
_PAGE = 500
# Small at first: many clusters may be listed at once, and the process keeps the memory of the peak. Larger as a list
# goes on: each page costs the server more the longer the list is.
_FIRST_PAGE_OF_BODIES, _LARGEST_PAGE_OF_BODIES = 25, 250
_CONCURRENT_CALLS = 32
# Most servers send a bookmark once a minute, but none promises to. After this long, the connection may be dead.
_WATCH_SILENCE = 150
_RETRIES = 10
_LONGEST_THROTTLING = 120

Objects = list[Json]


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: Mapping[str, str]


def path_of(kind: Kind, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
    root = "/apis/" if kind.group else "/api/"
    scope = f"/namespaces/{namespace}" if namespace and kind.namespaced else ""
    return "/".join(filter(None, (f"{root}{kind.api_version}{scope}/{kind.plural}", name, subresource)))


@contextlib.contextmanager
def transport_errors(peer: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise CallTimeoutError(f"{peer} did not answer in time") from None
    except aiohttp.ClientConnectorDNSError:
        raise NameResolutionError(f"the host name of {peer} does not resolve") from None
    except aiohttp.ClientOSError as error:
        raise UnreachableError(f"cannot reach {peer}: {error.strerror or type(error).__name__}") from None
    except (aiohttp.ClientError, OSError) as error:
        raise TransportError(f"the connection to {peer} failed: {type(error).__name__}") from None


def _refusal(status: int, body: bytes) -> ApiError:
    try:
        answer = orjson.loads(body)
        return ApiError(status, answer["message"], answer.get("reason", ""))
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return ApiError(status, f"HTTP {status}: {body[:200].decode(errors='replace').strip()}")


class _Throttling:
    """One call's waits for a server that is busy or starting. As in client-go, it must say for how long."""

    def __init__(self) -> None:
        self._retries = self._seconds = 0

    async def waited(self, status: int, headers: Mapping[str, str]) -> bool:
        """Whether the call is to be made again."""
        seconds = headers.get("Retry-After", "")
        if not ((status == 429 or status >= 500) and seconds.isdecimal() and len(seconds) < 9):
            return False
        self._retries, self._seconds = self._retries + 1, self._seconds + int(seconds)
        if self._retries > _RETRIES or self._seconds > _LONGEST_THROTTLING:
            return False
        await asyncio.sleep(int(seconds))
        return True


class Client:
    """`on_call` hears the method and status of every request, for metrics."""

    def __init__(
        self,
        credentials: Credentials,
        *,
        timeout: float = 15,
        agent: str = "neutron-operator",
        on_call: Callable[[str, str], None] | None = None,
    ) -> None:
        self.credentials = credentials
        self._timeout = timeout
        self._agent = agent
        self._on_call = on_call or (lambda method, code: None)
        self._calls = asyncio.Semaphore(_CONCURRENT_CALLS)
        self._session: aiohttp.ClientSession | None = None
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._closed = True
        if self._session:
            await self._session.close()

    async def wait_for_capacity(self) -> None:
        """Returns once the calls that wait for their turn now have had it."""
        async with self._calls:
            pass

    def _connected(self) -> aiohttp.ClientSession:
        if self._closed:
            raise TransportError(f"the connection to {self.credentials.server} was closed")
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=self.credentials.tls, limit=0),
                headers={"User-Agent": self._agent, "Accept": "application/json", "Accept-Encoding": "identity"},
            )
        return self._session

    async def _open(self, method: str, path: str, headers: Mapping[str, str], **options: Any) -> aiohttp.ClientResponse:
        session = self._connected()
        source, login = self.credentials.configuration, self.credentials.authorization()
        try:
            response = await session.request(
                method,
                self.credentials.server + path,
                headers=[*{**login, **headers}.items(), *self.credentials.impersonation],
                proxy=self.credentials.proxy,
                server_hostname=source.tls_server_name or None,
                allow_redirects=False,
                **options,
            )
        except (aiohttp.ClientError, OSError):
            self._on_call(method, "<error>")
            raise
        self._on_call(method, str(response.status))
        if response.status == 401 and self.credentials.renewed() != login:
            response.release()
            return await self._open(method, path, headers, **options)
        return response

    async def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str] | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> Response:
        """One call, whatever its status. It is repeated after a `Retry-After`, and `timeout` is that of each try."""
        data, throttling = None if body is None else orjson.dumps(body), _Throttling()
        all_headers = {"Content-Type": "application/json", **(headers or {})}
        while True:
            with transport_errors(self.credentials.server):
                async with self._calls, asyncio.timeout(timeout or self._timeout):
                    reply = await self._open(method, path, all_headers, params=params, data=data)
                    async with reply:
                        response = Response(reply.status, await reply.read(), reply.headers)
            if not await throttling.waited(response.status, response.headers):
                return response

    @contextlib.asynccontextmanager
    async def stream(
        self, method: str, path: str, params: Mapping[str, str], headers: Mapping[str, str], body: bytes
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One call on behalf of another client, which reads the answer as it comes and decides when to try again."""
        limits = aiohttp.ClientTimeout(connect=self._timeout, sock_read=_WATCH_SILENCE)
        with transport_errors(self.credentials.server):
            opening = self._open(method, path, headers, params=params, data=body or None, timeout=limits)
            async with await opening as reply:
                yield reply

    @contextlib.asynccontextmanager
    async def websocket(
        self, path: str, params: Sequence[tuple[str, str]], protocol: str
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """Only opening it has a deadline."""
        with transport_errors(self.credentials.server):
            try:
                async with asyncio.timeout(4 * self._timeout):
                    socket = await self._connected().ws_connect(
                        self.credentials.server + path,
                        params=params,
                        protocols=[protocol],
                        headers=[*self.credentials.authorization().items(), *self.credentials.impersonation],
                        proxy=self.credentials.proxy,
                        server_hostname=self.credentials.configuration.tls_server_name or None,
                    )
            except aiohttp.WSServerHandshakeError as error:
                raise ApiError(error.status, f"{path} was refused with HTTP {error.status}") from None
            async with socket:
                yield socket

    async def request(self, method: str, path: str, **options: Any) -> Json:
        """One call that must succeed; the options are those of `send`."""
        response = await self.send(method, path, **options)
        if response.status >= 300:
            raise _refusal(response.status, response.body)
        return self._decoded(response.body)

    def _decoded(self, body: bytes) -> Json:
        with contextlib.suppress(ValueError):
            if isinstance(answer := decode(body), dict):
                return answer
        raise TransportError(f"{self.credentials.server} did not answer with JSON")

    async def get(self, kind: Kind, namespace: str | None, name: str) -> Json | None:
        """The object, or None if it or its kind does not exist."""
        if not name or "/" in name:
            return None
        try:
            return await self.request("GET", path_of(kind, namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def serves(self, kind: Kind) -> bool:
        response = await self.send("GET", path_of(kind).rpartition("/")[0])
        if response.status not in (200, 404):
            raise _refusal(response.status, response.body)
        return response.status == 200 and any(
            entry["name"] == kind.plural for entry in orjson.loads(response.body)["resources"]
        )

    async def pages(
        self, kind: Kind, namespace: str | None = None, *, labels: str = "", fields: str = "", metadata: bool = False
    ) -> AsyncIterator[tuple[Objects, str]]:
        """Each page of a list, with the list's resourceVersion. A kind that is not served raises a 404."""
        params, seen = {"labelSelector": labels, "fieldSelector": fields}, 0
        headers = {"Accept": _METADATA.format("List")} if metadata else {}
        while True:
            bodies = min(max(_FIRST_PAGE_OF_BODIES, seen // 8), _LARGEST_PAGE_OF_BODIES)
            params["limit"] = str(_PAGE if metadata else bodies)
            page = await self.request("GET", path_of(kind, namespace), params=params, headers=headers, timeout=60)
            items = page.get("items") or []
            seen += len(items)
            for item in items:
                item["apiVersion"], item["kind"] = kind.api_version, kind.name
            yield items, page["metadata"].get("resourceVersion", "")
            if not page["metadata"].get("continue"):
                return
            params["continue"] = page["metadata"]["continue"]

    async def list(
        self, kind: Kind, namespace: str | None = None, *, labels: str = "", fields: str = "", metadata: bool = False
    ) -> Objects:
        """All objects of a kind. A list that expires between two pages starts again once."""

        async def attempt() -> Objects:
            pages = self.pages(kind, namespace, labels=labels, fields=fields, metadata=metadata)
            return [item async for items, _ in pages for item in items]

        try:
            return await attempt()
        except ApiError as error:
            if error.status != 410:
                raise
        return await attempt()

    async def watch(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        version: str = "",
        labels: str = "",
        fields: str = "",
        metadata: bool = False,
        seconds: int = 300,
        on_open: Callable[[], None] = lambda: None,
    ) -> AsyncIterator[tuple[str, Json]]:
        """Events (bookmarks too) after `version`, until the watch ends or is silent. An expired one raises a 410."""
        params = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": version}
        params |= {"timeoutSeconds": str(seconds), "labelSelector": labels, "fieldSelector": fields}
        headers = {"Accept": _METADATA.format("")} if metadata else {}
        limits = aiohttp.ClientTimeout(total=seconds + 30, connect=self._timeout, sock_read=_WATCH_SILENCE)
        throttling = _Throttling()
        with transport_errors(self.credentials.server):
            while True:
                reply = await self._open("GET", path_of(kind, namespace), headers, params=params, timeout=limits)
                async with reply:
                    if reply.status == 200:
                        on_open()
                        async for line in _lines(reply):
                            yield _event(kind, self._decoded(line))
                        return
                    refusal = _refusal(reply.status, await reply.read())
                if not await throttling.waited(reply.status, reply.headers):
                    raise refusal

    async def create(self, obj: Json, *, dry_run: bool = False) -> Json:
        path = path_of(kind_of(obj), obj["metadata"].get("namespace"))
        return await self.request("POST", path, body=obj, params=_write_options(dry_run))

    async def replace(self, obj: Json, *, subresource: str = "", dry_run: bool = False) -> Json:
        """A full update, refused with a 409 unless the object's resourceVersion is current."""
        return await self.request("PUT", _path(obj, subresource), body=obj, params=_write_options(dry_run))

    async def apply(self, obj: Json, manager: str = "", *, subresource: str = "", dry_run: bool = False) -> Json:
        """A forced server-side apply."""
        params = {"fieldManager": manager or self._agent, "force": "true", **_write_options(dry_run)}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return await self.request("PATCH", _path(obj, subresource), body=obj, params=params, headers=headers)

    async def patch(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        patch: object,
        *,
        subresource: str = "",
        patch_type: str = MERGE_PATCH,
        manager: str = "",
        dry_run: bool = False,
    ) -> Json:
        params = {"fieldManager": manager or self._agent, **_write_options(dry_run)}
        path = path_of(kind, namespace, name, subresource)
        return await self.request("PATCH", path, body=patch, params=params, headers={"Content-Type": patch_type})

    async def delete(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        *,
        uid: str = "",
        version: str = "",
        propagation: str = "Background",
        grace: int | None = None,
    ) -> bool:
        """Whether there was something to delete. With `uid` or `version`, any other object raises a 409."""
        preconditions = {key: value for key, value in (("uid", uid), ("resourceVersion", version)) if value}
        options = {"propagationPolicy": propagation, "gracePeriodSeconds": grace, "preconditions": preconditions}
        try:
            await self.request("DELETE", path_of(kind, namespace, name), body=options)
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return True


async def _lines(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    rest = b""
    with contextlib.suppress(TimeoutError):
        async for chunk in reply.content.iter_any():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                yield line


def _event(kind: Kind, event: Json) -> tuple[str, Json]:
    obj = event["object"]
    if event["type"] == "ERROR":
        raise ApiError(obj.get("code", 500), obj.get("message", ""), obj.get("reason", ""))
    return event["type"], obj | {"apiVersion": kind.api_version, "kind": kind.name}


def _path(obj: Json, subresource: str) -> str:
    return path_of(kind_of(obj), obj["metadata"].get("namespace"), obj["metadata"]["name"], subresource)


def _write_options(dry_run: bool) -> dict[str, str]:
    return {"fieldValidation": "Strict", **({"dryRun": "All"} if dry_run else {})}
