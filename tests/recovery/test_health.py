import asyncio
from types import SimpleNamespace

from reconcile_loop.controllers import loop
from reconcile_loop.runtime.queue import Key, Queue, Result


def test_a_pass_that_never_ends_is_trouble_and_one_that_keeps_failing_is_not(monkeypatch):
    monkeypatch.setattr(loop, "_STALL_SECONDS", 0.0)

    async def trouble_with(reconcile):
        queue = Queue("health-test", reconcile)
        world = SimpleNamespace(
            queues={"Neutron": queue}, fleet=SimpleNamespace(crashed=False), options=SimpleNamespace(run_timeout=0)
        )
        queue.wake(Key("a", "b"))
        for _ in range(5):
            await asyncio.sleep(0)
        found = loop.Loop(world).trouble()
        await queue.drain(0)
        return found

    async def failing(key, cause):
        return Result(error="the cluster is down")

    assert "no pass over a Neutron has ended" in asyncio.run(trouble_with(lambda *_: asyncio.Event().wait()))
    assert asyncio.run(trouble_with(failing)) is None
