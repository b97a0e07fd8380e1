"""When an API is asked, and when its answer causes a pass. The clock is virtual."""

import asyncio
import selectors

import pytest

from components.plan.view import Probe
from reconcile_loop.controllers.passes.health import ApiProber

GOOD, HANGING = (Probe(401, to_token=True), 0.01), (Probe(failure="timeout"), 10)


class SkippingLoop(asyncio.SelectorEventLoop):
    """In place of sleeping, it moves its clock."""

    now = 0.0

    def __init__(self):
        selector = selectors.DefaultSelector()
        selector.select = self._skip
        super().__init__(selector)

    def _skip(self, seconds):
        self.now += seconds
        return []

    def time(self):
        return self.now


def watched(answer_at, seconds=300):
    """The time of each question, and of each pass with the answer that caused it."""
    asked, passes = [], []

    async def watch():
        clock = asyncio.get_running_loop().time

        async def ask():
            asked.append(clock())
            probe, takes = answer_at(clock())
            await asyncio.sleep(takes)
            return probe

        prober = ApiProber(lambda: passes.append((clock(), prober.latest)))
        prober.watch(ask, "pods")
        await prober.next_answer()
        await asyncio.sleep(seconds)
        prober.stop()
        await asyncio.sleep(seconds)

    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        runner.run(watch())
    return asked, passes


def test_a_steady_api_is_asked_twice_a_minute_and_causes_no_pass():
    asked, passes = watched(lambda now: GOOD)
    assert (len(asked), passes) == (10, [])


def test_one_slow_answer_changes_nothing():
    assert watched(lambda now: HANGING if 20 < now < 35 else GOOD)[1] == []


@pytest.mark.parametrize(
    "fault", [HANGING, (Probe(503, to_token=True), 3.5), (Probe(401, to_token=True, database="error 2003"), 0.01)]
)
def test_a_fault_that_begins_right_after_a_good_answer_shows_within_a_minute(fault):
    (shown, first), (cleared, second) = watched(lambda now: fault if 0 < now < 200 else GOOD)[1]
    assert (first, second) == (fault[0], GOOD[0]) and shown < 55 and cleared < 221


def test_a_cluster_that_cannot_be_reached_is_never_held_against_the_api():
    assert watched(lambda now: (Probe(failure="connection", doubted=True), 0) if now else GOOD)[1] == []
