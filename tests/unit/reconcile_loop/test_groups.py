"""Who shares a run, and what its end means for each of them."""

import asyncio

from components.plan.child import ChildId
from components.plan.view import OwnerKey
from kube.kinds import SECRET
from stacks.engine.protocol import Retry, RunResult, Up
from stacks.engine.sharing import results_of
from stacks.engine.slots import LARGEST_GROUP, Slots


def request(name):
    return Up(name, OwnerKey("Neutron", "ns", name), {}, [])


class Wave:
    """Passes that come while every slot is taken. A run lasts until `finish` is set."""

    def __init__(self, size):
        self.slots, self.runs, self.finish, self._size = Slots(size), [], asyncio.Event(), size

    async def arrive(self, passes):
        free = asyncio.Event()

        async def block():
            async with self.slots.hold("", urgent=True):
                await free.wait()

        tasks = [asyncio.create_task(each) for each in (*(block() for _ in range(self._size)), *passes)]
        await settled()
        free.set()
        await settled()
        return tasks[self._size :]

    async def write(self, name, cluster="", *, urgent=False, sharing=True, in_wave=False, leaves=False):
        async with self.slots.hold(cluster, urgent=urgent, sharing=sharing, in_wave=in_wave) as member:
            if leaves:
                return None
            return await member.write(request(name), self._run) if member else (await self._run([request(name)]))[0]

    async def _run(self, requests):
        self.runs.append("".join(each.stack for each in requests))
        await self.finish.wait()
        return [RunResult() for _ in requests]

    async def end(self, tasks):
        self.finish.set()
        results = await asyncio.wait_for(asyncio.gather(*tasks), 30)
        await asyncio.wait_for(self.slots.spare(), 30)
        return results


async def settled():
    for _ in range(20):
        await asyncio.sleep(0)


async def test_a_few_waiting_resources_each_get_a_run_of_their_own():
    wave = Wave(1)
    await wave.end(await wave.arrive(map(wave.write, "abc")))
    assert wave.runs == ["a", "b", "c"]


async def test_a_group_has_one_cluster_and_one_urgency_and_nobody_who_asked_to_be_alone():
    wave = Wave(1)
    passes = [*map(wave.write, "ab"), wave.write("x", sharing=False), wave.write("y", "east"), *map(wave.write, "cd")]
    await wave.end(await wave.arrive([*passes, wave.write("z", urgent=True)]))
    assert wave.runs == ["z", "abcd", "x", "y"]


async def test_groups_are_bounded_and_leave_a_slot_to_an_edit():
    wave = Wave(2)
    tasks = await wave.arrive(wave.write("n") for _ in range(LARGEST_GROUP + 5))
    tasks.append(asyncio.create_task(wave.write("edit", urgent=True)))
    await settled()
    assert wave.runs == ["n" * LARGEST_GROUP, "edit"]
    await wave.end(tasks)
    assert wave.runs[2:] == ["n" * 5]


async def test_the_first_to_reach_the_next_step_of_a_wave_leave_that_slot_free_too():
    wave = Wave(2)
    tasks = await wave.arrive(map(wave.write, "abcd"))
    for each in (*(wave.write(name, in_wave=True) for name in "efgh"), wave.write("X", urgent=True)):
        tasks.append(asyncio.create_task(each))
        await settled()
    assert wave.runs == ["abcd", "X"]
    await wave.end(tasks)
    assert wave.runs[2:] == ["efgh"]


async def test_nobody_waits_for_a_member_that_has_nothing_left_to_write():
    wave = Wave(1)
    await wave.end(await wave.arrive(wave.write(name, leaves=name in "ad") for name in "abcd"))
    assert wave.runs == ["bc"]


async def test_a_cancelled_member_ends_the_run_and_the_others_try_again():
    wave = Wave(1)
    first, *others = await wave.arrive(map(wave.write, "abcd"))
    first.cancel()
    assert await asyncio.wait_for(asyncio.gather(*others), 30) == [RunResult(retry=Retry.SHARED)] * 3
    await asyncio.wait_for(wave.slots.spare(), 30)


def test_a_refusal_counts_against_its_own_resource_alone():
    refused = {ChildId(SECRET, "b"): "denied"}
    results = results_of([request("a"), request("b")], RunResult("update failed", refused_by_stack={"b": refused}))
    assert results == [RunResult(retry=Retry.SHARED), RunResult("denied", refused)]


def test_after_a_failure_of_unknown_cause_each_runs_alone():
    assert results_of([request("a"), request("b")], RunResult("timed out")) == [RunResult(retry=Retry.ALONE)] * 2
