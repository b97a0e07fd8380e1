"""Git holds an annotation from an earlier request, a command overwrites it, and Git's next apply puts it back."""

import pytest

from components.rollouts.rollout_status import for_this_round, with_plain_words
from crds.annotations import ABORT, BACK_UP, PROMOTE, RESTART, RETRY, replacing
from kube.objects import annotation
from tests.planner.bench import agent, neutron
from tests.planner.dumps import JOB_OF_BACKUP, backed_up
from tests.rollouts.held_fleet import MIDDLE, HeldFleet, quota
from tests.rollouts.rollouts import CANARY, REST


def command(bench, key, value):
    return bench.annotate({key: replacing(annotation(bench.resource, key), value)}).run()


def rollout_command(fleet, key, word):
    return fleet.annotate(key, with_plain_words(fleet.rollout, key, for_this_round(fleet.rollout, word)))


@pytest.mark.parametrize("make", [neutron, agent])
@pytest.mark.parametrize("times", [1, 2])
def test_the_pods_restart_for_the_command_and_not_again(make, times):
    bench = make().annotate({RESTART: "monday"}).run()
    for number in range(times):
        assert command(bench, RESTART, str(number)).writes
    assert bench.annotate({RESTART: "monday"}).run().writes == []
    assert bench.annotate({RESTART: "tuesday"}).run().writes


def test_one_dump_is_taken():
    bench = command(backed_up().annotate({BACK_UP: "monday"}).run(), BACK_UP, "now")
    assert len(bench.annotate({BACK_UP: "monday"}).run().dumps) == 2
    assert len(bench.annotate({BACK_UP: "tuesday"}).run().dumps) == 3


def test_a_backup_under_way_goes_on():
    bench = command(backed_up().annotate({BACK_UP: "monday"}).run().hang(JOB_OF_BACKUP), BACK_UP, "now")
    asked = annotation(bench.resource, BACK_UP)
    assert bench.annotate({BACK_UP: "monday"}).run().reason("BackupReady") == "BackupInProgress"
    assert bench.hang().run().status["backup"]["request"] == asked and len(bench.dumps) == 2


def test_a_commit_that_failed_is_retried_once():
    fleet = HeldFleet(onFailure="Rollback").commit(**quota(1))
    fleet.failing = {"a"}
    assert fleet.run().annotate(RETRY, "monday").run().standing == ("RolledBack", 2)
    for number in (3, 4):
        assert rollout_command(fleet, RETRY, "retry").run().standing == ("RolledBack", number)
    assert annotation(fleet.rollout, RETRY) == "monday,retry#3"
    assert fleet.annotate(RETRY, "monday").run().standing == ("RolledBack", 4)


def test_an_earlier_halt_does_not_end_a_rollback():
    fleet = HeldFleet().commit(**quota(1))
    assert fleet.run(until=lambda: fleet.asked).annotate(ABORT, "halt").run().standing == ("Aborted", 1)
    fleet.commit(**quota(2)).run(until=lambda: len(fleet.asked) == 2)
    rollout_command(fleet, ABORT, "rollback").turn()
    assert fleet.annotate(ABORT, "halt").run().standing == ("RolledBack", 2)


def test_an_earlier_promotion_approves_no_later_round():
    fleet = HeldFleet(waves=[CANARY, *(wave | {"requireApproval": True} for wave in (MIDDLE, REST))])
    fleet.commit(**quota(1)).run().annotate(PROMOTE, "rest").run()
    assert fleet.commit(**quota(2)).run().standing == ("AwaitingApproval", 2)
    rollout_command(fleet, PROMOTE, "middle").run()
    assert fleet.annotate(PROMOTE, "rest").run().numbers() == [2, 2, 0]
