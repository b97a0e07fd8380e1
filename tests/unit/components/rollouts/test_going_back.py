"""Rollouts where they meet failures, undos and moves of the database. The planner writes the targets' statuses."""

import json

import pytest

from components.neutron.database.job_guards import Finding
from components.rollouts import fields
from crds.annotations import ABORT, ACCEPT, RETRY
from kube.kinds import SECRET
from tests.planner import accidents
from tests.planner.bench import neutron
from tests.rollouts.held_fleet import HeldFleet, identified, planned, quota
from tests.rollouts.rollouts import DEBUG, rollout
from tests.support.examples import REBUILT, RELEASE_2

MOVE = {"database": {"host": "new"}}
PLAIN_URL = {"keystoneEndpoint": "https://keystone", **DEBUG}


def patching(spec):
    document = identified(rollout(neutron=spec, onFailure="Rollback"))
    return HeldFleet(lambda *each: planned(*each).edit(changePolicy="Immediate").run(), document)


def on_the_new_server(fleet, name):
    return "@new:" in fleet.targets[name].secret(f"{name}-db-connection")["connection"]


def undo(target, revision):
    target.annotate({ACCEPT: f"{revision}#by-hand"})


def accepted(target):
    return target.status["revisions"]["accepted"]


@pytest.mark.parametrize(
    ("job", "spec", "reason"),
    [
        ("expand", RELEASE_2, "ExpandFailed"),
        ("contract", RELEASE_2, "ContractFailed"),
        ("sync", REBUILT, "DBSyncFailed"),
    ],
)
@pytest.mark.parametrize("patches", [False, True], ids=["held", "patched"])
def test_a_failed_job_fails_the_target_at_once(job, spec, reason, patches):
    fleet = patching(spec) if patches else HeldFleet(planned, onFailure="Rollback").commit(**spec)
    fleet.targets["a"].fail(f"a-db-{job}")
    fleet.run(until=lambda: reason in fleet.message, seconds=8).targets["a"].fail()
    assert reason in fleet.message and set(fleet.asked) == {"a"}
    assert fleet.run().states["a"] == ("Kept" if job == "contract" else "Restored")


@pytest.mark.parametrize("found", [Finding.OLDER, Finding.EMPTY])
@pytest.mark.parametrize("patches", [False, True], ids=["held", "patched"])
def test_what_the_schemas_check_finds_waits_for_a_person(found, patches):
    fleet = patching(REBUILT) if patches else HeldFleet(planned).commit(**REBUILT)
    canary = fleet.targets["a"].find(found)
    before = canary.pod("a")
    assert fleet.run().states["a"] == "AwaitingApproval" and canary.pod("a") == before and set(fleet.asked) == {"a"}
    accidents.approve(canary)
    assert fleet.run().states["c"] == "Passed"


def test_a_failure_from_before_the_change_does_not_fail_the_fix():
    fleet = HeldFleet(planned).commit(**REBUILT)
    canary = fleet.targets["a"].fail("a-db-sync")
    assert fleet.run().standing == ("Failed", 1)
    canary.fail()
    canary.run = canary.step
    assert fleet.commit(**quota(2)).run(until=lambda: fleet.states["c"] == "Passed").standing[1] == 2
    assert fleet.run().standing == ("Succeeded", 2)


@pytest.mark.parametrize("ending", ["retry", "fix"])
def test_an_edit_elsewhere_does_not_start_a_failed_upgrade_again(ending):
    fleet = HeldFleet(planned, onFailure="Rollback")
    canary = fleet.targets["a"].fail("a-db-expand")
    assert fleet.commit(**RELEASE_2).run().standing == ("RolledBack", 1)
    canary.fail()
    for number in (3, 4):
        assert "rollout retry" in fleet.commit("c", **quota(number)).run().message
    assert fleet.asked == ["a", "a"] and "upgradePhase" not in canary.status
    (fleet.annotate(RETRY, "1") if ending == "retry" else fleet.commit("a", **DEBUG)).run()
    assert fleet.standing[0] == "Succeeded" and canary.status["installedRelease"] == "2026.2"


def test_a_fix_for_the_target_that_failed_is_enough():
    fleet = HeldFleet(onFailure="Rollback")
    fleet.failing = {"b"}
    fleet.commit(**quota(1)).run().failing = set()
    assert fleet.commit("b", **DEBUG).run().standing == ("Succeeded", 2)


@pytest.mark.parametrize("how", ["abort", "undo"])
def test_a_later_commit_does_not_bring_back_what_a_person_took_back(how):
    fleet = HeldFleet(planned)
    first = accepted(canary := fleet.targets["a"])
    fleet.commit(**quota(1)).run(until=lambda: how == "abort" and fleet.asked)
    fleet.annotate(ABORT, "rollback") if how == "abort" else undo(canary, first)
    assert "Neutron/a still asks" in fleet.run().commit("c", **DEBUG).run().message and accepted(canary) == first


@pytest.mark.parametrize("seen", [True, False], ids=["in force", "just asked for"])
def test_an_undone_target_is_an_obstacle_to_a_patch(seen):
    fleet = patching(DEBUG)
    first = accepted(target := fleet.targets["b"])
    undo(target.edit(**quota(1)).run(), first)
    if not seen:
        target.run = lambda: None
    assert "Neutron/b: its last edit was undone" in fleet.run().message and not fleet.asked


def test_an_undo_of_a_patch_stops_the_rollout_and_stands():
    fleet = patching(DEBUG)
    first = accepted(canary := fleet.targets["a"])
    fleet.run(until=lambda: fleet.states["a"] == "Passed")
    undo(canary, first)
    assert "someone else has put revision" in fleet.run().message and fleet.standing[0] == "Failed"
    assert fleet.annotate(ABORT, "rollback").run().states["a"] == "Kept" and accepted(canary) == first


@pytest.mark.parametrize("patches", [False, True], ids=["held", "patched"])
def test_a_rollback_takes_back_a_move_only_before_it_has_happened(patches):
    fleet = patching(MOVE) if patches else HeldFleet(planned, onFailure="Rollback").commit(**MOVE)
    fleet.targets["b"].fail("b-db-sync")
    fleet.run(until=lambda: "DBSyncFailed" in fleet.message).targets["b"].fail()
    assert fleet.run().states == {"a": "Kept", "b": "Restored", "c": "Waiting"}
    assert [on_the_new_server(fleet, name) for name in "abc"] == [True, False, False]
    assert "would move its database" in fleet.message
    assert any("a of wave canary" in event.message and "database moves" in event.message for event in fleet.events)


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("option", [{"password": "hunter2"}, {"url": "https://me:hunter2@dns"}], ids=str)
def test_a_credential_that_a_patch_removes_stays_out_of_the_status_and_is_restored(option, readable):
    fleet = patching({"extraConfig": {"designate": None}, **DEBUG})
    before = fleet.commit(extraConfig={"designate": option}).targets["a"].run().resource["spec"]
    if not readable:
        fleet.read = lambda address: "the cluster is down"
    fleet.run(until=lambda: fleet.states["a"] == "Passed").annotate(ABORT, "rollback").run()
    assert "hunter2" not in repr((fleet.rollout, fleet.events))
    assert fleet.states["a"] == ("Restored" if readable else "Kept")
    assert (fleet.targets["a"].resource["spec"] == before) == readable


def test_a_login_in_a_url_stays_out_of_the_stored_undo():
    target, patch = neutron("minimal", keystoneEndpoint="https://me:hunter2@keystone").resource, {"spec": PLAIN_URL}
    whole = fields.undo_of(target, patch)
    assert "hunter2" in whole and "hunter2" not in (stored := fields.without_credentials(whole))
    assert json.loads(fields.completed(stored, target, patch)) == json.loads(whole)


@pytest.mark.parametrize(("spec", "state"), [(quota(1), "Restored"), (MOVE, "Kept"), (RELEASE_2, "Kept")], ids=str)
def test_where_the_revisions_cannot_be_read_the_targets_operator_judges_the_rollback(spec, state):
    fleet = HeldFleet(planned, onFailure="Rollback").commit(**spec)
    fleet.failing, read = {"a"}, fleet.read
    fleet.read = lambda address: "the cluster is down" if address.kind == SECRET else read(address)
    assert fleet.run().states["a"] == state and fleet.targets["a"].ready
    assert on_the_new_server(fleet, "a") == (spec == MOVE)
