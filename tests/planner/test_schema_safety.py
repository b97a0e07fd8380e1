"""Seeded sequences of all that can happen to a Neutron, judged by a model that knows nothing of the planner.

`SEQUENCES=10000 uv run pytest -n0 --timeout=0 tests/planner/test_schema_safety.py` is the long run.
"""

import functools
import os
import pprint
import random

import pytest

from tests.planner.dumps import SCHEDULED, claim
from tests.planner.safety_model import EXCLUSIVE, LEVELS, MANAGED, REPAIR
from tests.planner.safety_routes import DEPLOYMENTS, MOST_PASSES, PATCHES, Routes
from tests.support import examples

SEQUENCES = int(os.environ.get("SEQUENCES", "60"))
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

UPGRADE, DUMP = (("set_tag", "2026.2"), MOST_PASSES), (("back_up",), MOST_PASSES)
HOLD, APPROVE = (("hold", True), 1), (("approve",), MOST_PASSES)
ONCE_INSTALLED = (
    (),
    (DUMP,),
    (DUMP, HOLD),
    (DUMP, HOLD, (("set_tag", "2026.2"), 1)),
    (UPGRADE, DUMP),
    (UPGRADE, (("restore", 0, False, True, None), MOST_PASSES)),
    ((("configure", False, ("Contract",)), MOST_PASSES), UPGRADE, DUMP),
    *(((("trouble", (f"neutron-db-{job}",), ()), 0), UPGRADE, DUMP) for job in ("expand", "contract", "sync")),
    *((DUMP, (UPGRADE[0], passes)) for passes in range(3, 15, 2)),
    *((UPGRADE, (("restore", 0, False, True, None), passes)) for passes in range(2, 14, 2)),
    (DUMP, (("move", SERVERS[1], True), MOST_PASSES)),
    (DUMP, (("roll_out", "2026.2", "Rollback"), 9)),
    (DUMP, (("move", SERVERS[1], False), MOST_PASSES)),
    (DUMP, (("lose_schema",), 0), (("configure", True, ()), MOST_PASSES)),
    (DUMP, (("set_tag", "2026.1-p2"), MOST_PASSES), (("trouble", ("neutron-db-sync",), ()), 0), APPROVE),
)
INSTALL = (("wait",), MOST_PASSES)
IMPORT = ((("take_over", 1), 0), UPGRADE)
OPENINGS = (IMPORT, (*IMPORT, APPROVE), (), *((INSTALL, *steps) for steps in ONCE_INSTALLED))
"""States that chance seldom reaches in a few steps. A step is an action, and the most passes that follow it."""


def draw(chance, actions):
    (name,) = chance.choices(list(actions), [weight for weight, *_ in actions.values()])
    return (name, *map(chance.choice, actions[name][1:]))


def sequence(seed):
    chance = random.Random(seed)
    actions = (
        ("previewed", draw(chance, WRITES)) if chance.random() < 0.06 else draw(chance, WRITES | OTHERS)
        for _ in range(STEPS)
    )
    return chance.choice(OPENINGS), [(action, chance.choice(PASSES)) for action in actions]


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
