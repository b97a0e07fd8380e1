"""A plan that leaves a reference cycle keeps all that it has read, and the operator's memory grows with each wave."""

import gc

import pytest

from components.plan.context import PlanContext
from components.plan.view import NotFetched
from tests.planner.scenarios import FALSE, TRUE, neutron


def contexts_left_by(planning):
    gc.freeze()
    gc.disable()
    try:
        planning()
        return [each for each in gc.get_objects() if issubclass(type(each), PlanContext)]
    finally:
        gc.enable()
        gc.unfreeze()


@pytest.mark.parametrize("scenario", [("Ready", "AllReady"), ("DatabaseReady", "AwaitingApproval")], ids="-".join)
def test_a_plan_is_freed_without_a_collection(scenario):
    assert not contexts_left_by((TRUE | FALSE)[scenario]().run().plan)


def test_a_plan_that_has_to_wait_for_a_probe_is_freed_too(monkeypatch):
    bench, asked = neutron().run(), []

    def probe(*_):
        raise NotFetched("probe")

    def planning():
        try:
            bench.plan()
        except NotFetched as missing:
            asked.append(missing.need)

    monkeypatch.setattr(type(bench.view), "probe", probe)
    assert (contexts_left_by(planning), asked) == ([], ["probe"])
