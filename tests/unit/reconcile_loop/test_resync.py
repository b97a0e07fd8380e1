"""How often each resource is planned again without a cause. The clock is virtual."""

import asyncio

import pytest

from reconcile_loop.runtime import resync
from tests.unit.reconcile_loop.test_api_prober import SkippingLoop


def two_rounds(count):
    """Each resource with the time of its turn, and the time of the end."""

    async def run():
        clock = asyncio.get_running_loop().time
        return [
            (each, clock()) for _ in range(2) async for each in resync.one_round(600, lambda: range(count))
        ], clock()

    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(run())


@pytest.mark.parametrize(("count", "seconds"), [(1, 600), (50, 600), (1000, 600), (5000, 3000)])
def test_each_has_one_turn_in_a_period_until_the_fleet_is_large(count, seconds):
    turns, _ = two_rounds(count)
    assert [each for each, _ in turns] == [*range(count)] * 2
    assert [
        later - first for (_, first), (_, later) in zip(turns[:count], turns[count:], strict=True)
    ] == pytest.approx([seconds] * count)


def test_an_operator_without_resources_waits_too():
    assert two_rounds(0) == ([], 1200)
