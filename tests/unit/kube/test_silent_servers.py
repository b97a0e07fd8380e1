"""A silent server is given up, and a slow one is not. The loop's clock is simulated."""

import asyncio
import contextlib
import socket
from functools import partial

import pytest
from aiohttp import web

from kube import credentials
from kube.errors import ApiError, TransportError
from kube.impatient import ImpatientClient
from kube.kinds import SERVICE
from tests.kube.mock_server import client_of, kubeconfig, listing, refusal, stream, thing

pytestmark = pytest.mark.looptime

PATIENCE = 4
impatient = partial(ImpatientClient, patience=PATIENCE)


async def gives_up(client):
    """Also many calls, in turn and side by side, cost one wait. Returns the error."""
    clock = asyncio.get_running_loop().time
    started, errors = clock(), []
    for _ in range(3):
        errors += await asyncio.gather(*(client.list(SERVICE, "ns") for _ in range(40)), return_exceptions=True)
    assert clock() - started <= PATIENCE + 0.5
    assert all(isinstance(each, TransportError) for each in errors)
    return client.down


async def never(request):
    await asyncio.Event().wait()


async def only_headers(request):
    return await (never(request) if request.path == "/version" else stream(request, asyncio.Queue()))


async def gone_behind_a_balancer(request):
    return refusal(503, "2")


@pytest.mark.parametrize("handle", [never, only_headers, gone_behind_a_balancer])
async def test_a_server_that_accepts_and_gives_no_answer(handle):
    async with client_of(handle, impatient) as client:
        assert await gives_up(client) == f"{client.credentials.server} did not answer in time"


@pytest.mark.parametrize("fault", ["refuses", "drops", "starts no TLS"])
async def test_a_port_that_leads_to_no_server(fault):
    with socket.socket() as port, contextlib.ExitStack() as others:
        port.bind(("127.0.0.1", 0))
        if fault != "refuses":
            port.listen(0 if fault == "drops" else 100)
        if fault == "drops":  # the kernel ignores a connection for which the queue has no room
            others.enter_context(socket.create_connection(port.getsockname()))
        login = credentials.from_document(kubeconfig(f"https://127.0.0.1:{port.getsockname()[1]}"))
        async with impatient(login) as client:
            assert ("cannot reach" if fault == "refuses" else "did not answer in time") in await gives_up(client)


async def test_a_server_that_falls_silent_later():
    answers = [listing(1)]

    async def handle(request):
        return answers.pop() if answers else await never(request)

    async with client_of(handle, impatient) as client:
        assert await client.list(SERVICE, "ns") == []
        await asyncio.sleep(5 * PATIENCE)  # nobody waits, so this is no silence
        assert not client.down
        assert await gives_up(client)


def after(seconds, answer):
    async def handle(request):
        await asyncio.sleep(seconds)
        return answer()

    return handle


async def hang_up(request):
    request.transport.close()
    return web.Response()


VERSIONS = {
    "at once": after(0, web.Response),
    "late": after(3, web.Response),
    "with a refusal": after(0, partial(refusal, 403)),
    "with a long wait": after(0, partial(refusal, 429, "30")),
}


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_long_list_may_take_its_time_while_the_version_is_answered(version):
    async def handle(request):
        slow = after(25, lambda: listing(1, thing("a", 1)))
        return await (VERSIONS[version] if request.path == "/version" else slow)(request)

    async with client_of(handle, impatient) as client:
        found = await asyncio.gather(*(client.list(SERVICE, "ns") for _ in range(40)))  # more than go out at once
    assert [len(each) for each in found] == [1] * 40


@pytest.mark.parametrize("version", [never, hang_up])
async def test_any_answer_is_a_sign_of_life(version):
    async def handle(request):
        return await (version if request.path == "/version" else after(3.5, partial(listing, 1)))(request)

    async with client_of(handle, impatient) as client:
        assert [await client.list(SERVICE, "ns") for _ in range(5)] == [[]] * 5


async def test_one_failed_call_does_not_give_a_server_up():
    async def handle(request):
        if request.path.endswith("/lost"):
            return await hang_up(request)
        return refusal(500) if request.path.endswith("/broken") else web.json_response(thing("a", 1))

    async with client_of(handle, impatient) as client:
        for name, error in (("broken", ApiError), ("lost", TransportError)):
            with pytest.raises(error):
                await client.get(SERVICE, "ns", name)
            assert await client.get(SERVICE, "ns", "a")


async def test_more_patience_reaches_a_server_that_is_slow_at_everything():
    async with client_of(after(20, partial(listing, 1)), partial(ImpatientClient, patience=25)) as client:
        assert await client.get(SERVICE, "ns", "a")
