from types import SimpleNamespace

import pytest

from tests.chaos import invariants
from tests.chaos.faults import FAULTS
from tests.chaos.run import Chaos


def test_an_install_an_edit_and_an_upgrade_survive_one_fault_of_each_kind():
    with Chaos(seed=1, placed=False) as chaos:
        chaos.start()
        # Expiring the watches restarts the API server too.
        chaos.inflict([name for name in FAULTS if name != "API server restarted"], spread=(3, 5))

        assert chaos.settle() == []
        assert chaos.during.keys() == {"install", "edit", "upgrade"}
        assert chaos.watcher.commands


def history(text):
    """`+`, `=` and `-` before a pod's name: it starts, succeeds, is deleted. `api` pods are a Deployment's."""
    actions = {"+": "started", "=": "succeeded", "-": "deleted"}
    return [
        SimpleNamespace(
            action=actions[word[0]],
            uid=word[1:],
            name=word[1:],
            owner="neutron" if "api" in word else f"neutron-db-{word[1:]}",
            owner_kind="Deployment" if "api" in word else "Job",
        )
        for word in text.split()
    ]


@pytest.mark.parametrize(
    ("events", "violation"),
    [
        ("+expand =expand +migrate =migrate +api2 -api1 +contract =contract", None),
        ("+expand +migrate =expand =migrate +api2 -api1 +contract =contract", "started while"),
        ("+migrate =migrate +expand =expand +api2 -api1 +contract =contract", "Jobs ran as"),
        ("+expand =expand +api2 +migrate =migrate -api1 +contract =contract", "started before"),
        ("+expand =expand +migrate =migrate +api2 +contract -api1 =contract", "old release"),
        ("+expand =expand +migrate =migrate +api2 -api1 +contract -contract", "interrupted"),
        ("+expand =expand +migrate =migrate +api2 -api1 +contract =contract -api2", "without cause"),
    ],
)
def test_the_invariants_notice_a_bad_upgrade(events, violation):
    events = history(events)

    found = invariants.overlaps(events) + invariants.disorder(events, "upgrade")
    found += invariants.restarts(events, {"neutron": 1})

    assert [violation in each for each in found] == ([True] if violation else [])
