"""Seeded sequences of all that can happen to a Neutron, judged by a model that knows nothing of the planner.

`SEQUENCES=10000 uv run pytest -n0 --timeout=0 tests/planner/test_schema_safety.py` is the long run.
"""

import functools
import os
import pprint
import random

import pytest

from tests.planner.dumps import SCHEDULED, claim
from tests.planner.safety_model import EXCLUSIVE, LEVELS, MANAGED, MIGRATIONS, REPAIR
from tests.planner.safety_routes import DEPLOYMENTS, MOST_PASSES, PATCHES, Routes
from tests.support import examples

SEQUENCES = int(os.environ.get("SEQUENCES", "100"))
BATCH = 20
STEPS = 6

YES_OR_NO, SELDOM, ANY = (True, False), (True, False, False, False), range(6)
TAGS = (*LEVELS, "2026.1", "2026.2", "2026.2")
SERVERS = (MANAGED, "db-a.example", "db-b.example")
JOBS = (*EXCLUSIVE, REPAIR, "neutron-db-check")
TROUBLE = ((),) * 4 + tuple((job,) for job in (*JOBS, "neutron"))
APPROVALS = ((), (), ("Expand",), ("DBSync",), ("Contract",), ("Contract", "DBSync", "Expand"))
PASSES = (0, 1, 1, 2, 2, 3, 4, 5, 6, 8, 11, MOST_PASSES)

WRITES = {
    "set_tag": (4, TAGS),
    "move": (3, SERVERS, YES_OR_NO),
    "configure": (2, YES_OR_NO, APPROVALS),
    "sync_ovn": (1, ("log", "repair")),
    "hold": (2, YES_OR_NO),
    "suspend": (2, SELDOM),
    "accept": (2,),
    "undo": (3, ANY, YES_OR_NO),
    "approve": (4,),
    "back_up": (2,),
    "restore": (5, ANY, SELDOM, (True, True, False), (None, None, None, *SERVERS)),
    "cancel": (2,),
}
"""For each method of `Routes` that writes the resource: its weight, and the values of each argument."""
OTHERS = {
    "roll_out": (3, tuple(PATCHES), ("Halt", "Rollback", "Rollback")),
    "roll_back": (1,),
    "wait": (1,),
    "trouble": (3, TROUBLE, TROUBLE),
    "delete_job": (1, JOBS),
    "lose": (2, ("lose_status", "lose_records", "restore", "orphan_and_recreate")),
    "lose_status_and_records": (1,),
    "lose_schema": (1,),
    "run_on_schedule": (2, range(4)),
    "upkeep_goes_on": (1, DEPLOYMENTS),
    "a_dump_restores": (2, ANY),
}


def step(*action, passes=MOST_PASSES):
    """An action, and the most passes that follow it."""
    return action, passes


INSTALL, DUMP, HOLD, APPROVE = step("wait"), step("back_up"), step("hold", True), step("approve")
UPGRADE, GO_BACK = ("set_tag", "2026.2"), ("restore", 0, False, True, None)
UPGRADED, DUMPED = (INSTALL, step(*UPGRADE)), (INSTALL, DUMP)
NO_REPAIR = (*DUMPED, step("sync_ovn", "log"))
MOVED, IMPORTED = (*NO_REPAIR, step("move", SERVERS[1], True)), (step("take_over", 1, passes=0), step(*UPGRADE))
OLDEST = (step("set_tag", "2025.1", passes=0), *DUMPED)

THEMES = {
    ("set_tag", "undo", "restore", "lose_status_and_records"): (
        OLDEST,
        *((*OLDEST, step("set_tag", "2026.1", passes=passes)) for passes in (6, 9, 12, MOST_PASSES)),
    ),
    ("set_tag", "approve", "trouble", "back_up", "undo", "a_dump_restores"): (
        *((*DUMPED, step(*UPGRADE, passes=passes)) for passes in range(3, 15, 2)),
        *((INSTALL, step("trouble", (job,), ()), step(*UPGRADE), DUMP) for job in MIGRATIONS),
        (INSTALL, step("configure", False, ("Contract",)), step(*UPGRADE), DUMP),
        (*DUMPED, step("set_tag", "2026.1-p2"), step("trouble", ("neutron-db-sync",), ()), APPROVE),
    ),
    ("restore", "cancel", "suspend", "move", "undo", "lose", "lose_status_and_records"): (
        *((*UPGRADED, step(*GO_BACK, passes=passes)) for passes in (*range(2, 16, 2), MOST_PASSES)),
        (*UPGRADED, DUMP),
        DUMPED,
    ),
    ("move", "undo", "restore", "cancel"): (NO_REPAIR, MOVED, MOVED, (*MOVED, HOLD)),
    ("roll_out", "roll_back", "accept", "undo", "set_tag", "move", "trouble"): (
        NO_REPAIR,
        (*DUMPED, HOLD, step(*UPGRADE)),
        (*NO_REPAIR, HOLD, step("move", SERVERS[1], True)),
        (*DUMPED, step("roll_out", "2026.2", "Rollback", passes=9)),
    ),
    ("approve", "move", "configure", "delete_job", "restore", "a_dump_restores"): (
        (),
        IMPORTED,
        (*IMPORTED, APPROVE),
        (*DUMPED, step("move", SERVERS[1], False)),
        (*DUMPED, step("lose_schema"), step("configure", True, ())),
    ),
}
"""Chance alone seldom gets far. So a sequence opens in one of these ways, and favours the actions that matter there."""


def draw(chance, actions, favoured):
    weights = [weight * (6 if name in favoured else 1) for name, (weight, *_) in actions.items()]
    (name,) = chance.choices(list(actions), weights)
    return (name, *map(chance.choice, actions[name][1:]))


def sequence(seed):
    chance = random.Random(seed)
    favoured, openings = chance.choice(list(THEMES.items()))
    actions = (
        ("previewed", draw(chance, WRITES, favoured))
        if chance.random() < 0.06
        else draw(chance, WRITES | OTHERS, favoured)
        for _ in range(STEPS)
    )
    return chance.choice(openings), [step(*action, passes=chance.choice(PASSES)) for action in actions]


def play(cloud, steps):
    for (name, *arguments), passes in steps:
        getattr(cloud, name)(*arguments)
        cloud.settle(passes)
    return cloud


@functools.cache
def opened(opening):
    if opening:
        return play(opened(opening[:-1]).fork(), opening[-1:])
    resource = examples.neutron("cobaltcore", {"labels": {"fleet": "prod"}}, backup=SCHEDULED)
    return Routes(resource, [*examples.inputs("cobaltcore"), claim()]).edit(ovnDBSync={"syncMode": "repair"})


def shortest(opening, steps):
    """Without the steps that it fails without."""
    for index in range(len(steps)):
        fewer = steps[:index] + steps[index + 1 :]
        try:
            play(opened(opening).fork(), fewer)
        except AssertionError:
            return shortest(opening, fewer)
    return steps


@pytest.mark.parametrize("first", range(0, SEQUENCES, BATCH))
def test_no_sequence_breaks_a_rule(first):
    for seed in range(first, min(first + BATCH, SEQUENCES)):
        opening, steps = sequence(seed)
        try:
            play(opened(opening).fork(), steps)
        except AssertionError as error:
            error.add_note(f"Seed {seed}: {pprint.pformat([*opening, *shortest(opening, steps)])}")
            raise
