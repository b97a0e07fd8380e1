"""The watch cache under late answers and objects that are hard to read."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web

from kube.kinds import SECRET, SERVICE
from reconcile_loop.runtime.queue import Key
from reconcile_loop.runtime.store import Store
from tests.kube.mock_server import client_of, event, eventually, stream, thing

A, B = Key("ns", "a"), Key("ns", "b")


@asynccontextmanager
async def watched(kind, *items, owner_of=lambda obj: None):
    """`items` are JSON texts. A read of one object gets the next of `answers`."""
    it = SimpleNamespace(events=asyncio.Queue(), answers=asyncio.Queue(), reads=0, lists=0, items=items)

    async def handle(request):
        if "watch" in request.query:
            return await stream(request, it.events)
        if "limit" in request.query:
            it.lists += 1
            return web.Response(text=f'{{"metadata": {{"resourceVersion": "5"}}, "items": [{",".join(it.items)}]}}')
        it.reads += 1
        return web.json_response(await it.answers.get())

    async with client_of(handle) as client:
        hooks = {"on_change": lambda change: None, "on_state": lambda: None, "keeps": lambda owner: True}
        it.store = Store(client, kind, None, owner_of=owner_of, **hooks)
        running = asyncio.create_task(it.store.informer.run())
        await it.store.informer.answered.wait()
        yield it
        assert not running.done()
        running.cancel()


@pytest.mark.parametrize("told_by", ["watch", "list"])
def test_a_deletion_wins_over_a_read_that_was_on_its_way(told_by):
    async def main():
        async with watched(SECRET, json.dumps(thing("a", 3))) as it:
            reading = asyncio.create_task(it.store.fetch(A))
            await eventually(lambda: it.reads)
            if told_by == "watch":
                it.events.put_nowait(event("DELETED", thing("a", 6)))
            else:
                it.items = ()
                it.store.informer.relist()
            await eventually(lambda: A not in it.store.entries)
            it.answers.put_nowait(thing("a", 3, data={}))
            assert await reading is None
            it.store.observe(thing("a", 4))  # as the late answer to a write
            assert not it.store.entries

            it.answers.put_nowait(thing("a", 8, data={}))
            assert await it.store.fetch(A) == it.store.get(A) == thing("a", 8, data={})

    asyncio.run(main())


@pytest.mark.parametrize("depth", [300, 9000])
def test_a_deeply_nested_object_stops_neither_a_list_nor_a_watch(depth):
    def deep(name, version):
        text = json.dumps(thing(name, version, status={"deep": "HERE", "after": 'a "]" [text'}))
        return text.replace('"HERE"', '[{"a":' * depth + '"}"' + "}]" * depth)

    async def main():
        async with watched(SERVICE, deep("a", 3)) as it:
            it.events.put_nowait(f'{{"type": "ADDED", "object": {deep("b", 6)}}}\n')
            await eventually(lambda: B in it.store.entries)
            assert [it.store.get(key)["status"]["after"] for key in (A, B)] == ['a "]" [text'] * 2
            assert it.lists == 1

    asyncio.run(main())


def test_an_object_whose_owner_cannot_be_read_has_none():
    def owner_of(obj):
        return json.loads(obj["note"])

    async def main():
        async with watched(SERVICE, json.dumps(thing("a", 3, note="[" * 30_000)), owner_of=owner_of) as it:
            it.events.put_nowait(event("ADDED", thing("b", 6, note='"us"')))
            await eventually(lambda: B in it.store.entries)
            assert (it.store.keys_of("us"), it.store.entries[A].owner) == ([B], None)

    asyncio.run(main())
