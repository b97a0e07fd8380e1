"""The provider's proxy lends the client's login to one run, for the children's kinds in its namespaces."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from stacks.api_proxy.server import serve
from tests.kube.mock_server import client_of, refusal, stream

SECRETS = "/api/v1/namespaces/ours/secrets"


def server_of(kubeconfig):
    return json.loads(kubeconfig)["clusters"][0]["cluster"]["server"]


@asynccontextmanager
async def proxied(handler=None):
    """Yields a caller, the proxy's URL with its login, and the requests that reached the API server."""
    reached = []

    async def record(request):
        reached.append((request.method, request.path_qs, request.headers, await request.content.read()))
        return await handler(request) if handler else web.json_response({})

    async with client_of(record) as client, serve(client, ["ours"]) as kubeconfig, aiohttp.ClientSession() as caller:
        yield caller, server_of(kubeconfig), reached


async def test_a_write_goes_on_with_the_clients_login_and_no_header_that_changes_whose_it_is():
    async with proxied() as (caller, url, reached):
        headers = {"Content-Type": "application/apply-patch+yaml", "Impersonate-User": "admin"}
        answer = await caller.patch(f"{url}{SECRETS}/a.b?force=true", data=b"x" * 2_000_000, headers=headers)
        assert (answer.status, await answer.json()) == (200, {})
    ((method, path, sent, body),) = reached
    assert (method, path, len(body)) == ("PATCH", f"{SECRETS}/a.b?force=true", 2_000_000)
    assert (sent["Authorization"], sent["Content-Type"]) == ("Bearer example", "application/apply-patch+yaml")
    assert "Impersonate-User" not in sent


@pytest.mark.parametrize("path", [f"{SECRETS}/a", "/version", "/apis"])
async def test_without_the_password_of_this_run_nothing_is_answered(path):
    async with proxied() as (caller, url, reached), proxied() as (_, another, _):
        for wrong in (URL(url).with_user(None), URL(url).with_password(URL(another).password)):
            assert (await caller.get(f"{wrong}{path}")).status == 401
    assert not reached


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/api/v1/namespaces/theirs/secrets/a"),
        ("GET", "/api/v1/secrets"),
        ("GET", "/api/v1/namespaces/ours/pods/a"),
        ("GET", "/api/v1/namespaces/ours/services/a/proxy"),
        ("GET", f"{SECRETS}/%2e%2e"),
        ("GET", f"{SECRETS}/..%2F..%2Ftheirs%2Fsecrets%2Fa"),
        ("DELETE", SECRETS),
    ],
)
async def test_what_is_no_child_of_the_run_is_refused(method, path):
    async with proxied() as (caller, url, reached):
        assert (await caller.request(method, URL(url + path, encoded=True))).status == 403
    assert not reached


async def test_discovery_and_schemas_are_not_asked_of_the_cluster():
    async with proxied() as (caller, url, reached):
        groups = json.loads(await (await caller.get(f"{url}/apis")).read())["items"]
        assert {"apps", "k8s.mariadb.com"} < {group["metadata"]["name"] for group in groups}
        assert (await caller.get(f"{url}/openapi/v2")).status == 200
    assert not reached


async def test_a_busy_server_is_left_to_the_provider():
    async def busy(request):
        return refusal(429, "3")

    async with proxied(busy) as (caller, url, reached):
        answer = await caller.get(f"{url}{SECRETS}/a")
        assert (answer.status, answer.headers["Retry-After"], len(reached)) == (429, "3", 1)


async def test_a_lost_connection_is_named():
    async def hang_up(request):
        request.transport.abort()
        return web.Response()

    async with proxied(hang_up) as (caller, url, _):
        answer = await caller.patch(f"{url}{SECRETS}/a")
        assert answer.status == 502
        assert "http://127.0.0.1" in (await answer.json())["message"]


async def test_a_watch_is_passed_on_as_it_comes_and_ends_with_the_run():
    lines = asyncio.Queue()
    async with client_of(lambda request: stream(request, lines)) as client, aiohttp.ClientSession() as caller:
        async with serve(client, ["ours"]) as kubeconfig:
            watch = await caller.get(f"{server_of(kubeconfig)}{SECRETS}?watch=true")
            lines.put_nowait("first\n")
            assert await watch.content.readline() == b"first\n"
        with pytest.raises(aiohttp.ClientError):
            await watch.read()
        with pytest.raises(aiohttp.ClientConnectorError):
            await caller.get(f"{server_of(kubeconfig)}{SECRETS}/a")
