import asyncio

from reconcile_loop.controllers import loop
from reconcile_loop.runtime.queue import Key, Queue, Result
from tests.targets.in_process import manager_with_server


def test_a_pass_that_never_ends_is_trouble_and_one_that_keeps_failing_is_not(monkeypatch):
    monkeypatch.setattr(loop, "_STALL_SECONDS", 0.0)
    monkeypatch.setattr("reconcile_loop.runtime.queue._FIRST_BACKOFF", 30)  # so that no retry is under way by chance

    async def trouble_with(reconcile):
        async with manager_with_server(run_timeout=0) as manager:
            queue = manager.queues["Neutron"] = Queue("health-test", reconcile)
            queue.wake(Key("a", "b"))
            for _ in range(5):
                await asyncio.sleep(0)
            found = loop.Loop(manager).trouble()
            await queue.drain(0)
            return found

    async def failing(key, cause):
        return Result(error="the cluster is down")

    assert "no pass over a Neutron has ended" in asyncio.run(trouble_with(lambda *_: asyncio.Event().wait()))
    assert asyncio.run(trouble_with(failing)) is None
