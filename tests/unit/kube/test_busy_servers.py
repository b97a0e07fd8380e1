"""Calls wait as a busy server tells them, and watches go on from where they were."""

import asyncio
from itertools import pairwise

import pytest
from aiohttp import web

from kube import client as client_module
from kube.errors import ApiError
from kube.informer import Informer
from kube.kinds import SERVICE
from tests.kube.mock_server import client_of, event, eventually, listing, refusal, stream, thing


def waits(times):
    return [round(later - earlier) for earlier, later in pairwise(times)]


async def get_after(times, *refusals):
    """`times` gets the loop's time at each call."""
    answers = [refusal(*each) for each in refusals]

    async def handle(request):
        times.append(asyncio.get_running_loop().time())
        return answers.pop(0) if answers else web.json_response(thing("a", 1))

    async with client_of(handle) as client:
        return await client.get(SERVICE, "ns", "a")


@pytest.mark.looptime
async def test_a_call_waits_as_told():
    times = []
    assert await get_after(times, (429, "20"), (503, "1"), (429, "3")) == thing("a", 1)
    assert waits(times) == [20, 1, 3]


@pytest.mark.parametrize(
    ("refusals", "waited"),
    [([(429, "1")] * 11, 10), ([(429, None)], 0), ([(429, "soon")], 0), ([(429, "86400")], 0), ([(403, "1")], 0)],
)
@pytest.mark.looptime
async def test_a_call_does_not_wait_for_ever_or_on_a_guess(refusals, waited):
    times = []
    with pytest.raises(ApiError, match=f"refused with {refusals[0][0]}"):
        await get_after(times, *refusals)
    assert waits(times) == [1] * waited


async def calls_when_watches_end(times, *endings):
    """Each call of an informer, until a watch has delivered a change after those that ended so."""
    calls, names, left = [], [], list(endings)

    async def handle(request):
        times.append(asyncio.get_running_loop().time())
        calls.append(f"watch {request.query['resourceVersion']}" if "watch" in request.query else "list")
        if "watch" not in request.query:
            return listing(5)
        if left and left[0] != "silence":
            return left.pop(0)
        lines = asyncio.Queue()
        lines.put_nowait(event("ADDED", thing(left.pop(0) if left else "last", 7)))
        return await stream(request, lines)

    async with client_of(handle) as client:
        informer = Informer(
            client, SERVICE, on_change=lambda obj: names.append(obj["metadata"]["name"]), on_delete=names.append
        )
        running = asyncio.create_task(informer.run())
        await eventually(lambda: "last" in names)
        running.cancel()
        assert informer.error is None
    return calls


@pytest.mark.looptime
async def test_a_refused_watch_is_resumed_with_no_list():
    times = []
    calls = await calls_when_watches_end(times, refusal(429, "2"), refusal(429), refusal(500))
    assert calls == ["list", *["watch 5"] * 4]
    first, *others = (later - earlier for earlier, later in pairwise(times[1:]))
    assert round(first) == 2 and max(others) < 1


async def test_a_silent_watch_is_resumed_from_its_last_event(monkeypatch):
    monkeypatch.setattr(client_module, "_WATCH_SILENCE", 0.5)
    assert await calls_when_watches_end([], "silence") == ["list", "watch 5", "watch 7"]


async def test_an_expired_version_is_listed_anew():
    expired = web.Response(text=event("ERROR", {"code": 410}))
    assert await calls_when_watches_end([], expired) == ["list", "watch 5"] * 2
