"""What `status`, `rollout list` and `undo` say of resources under the planner."""

import pytest

from components.plan.ownership import Owner
from components.plan.view import Namespace
from components.revisions.record import Records
from crds.annotations import ACCEPT, COMMIT
from kube.kinds import DEPLOYMENT, SECRET
from neutron_base.errors import UserError
from neutronctl.revisions import undo
from neutronctl.rollout.progress import listing
from neutronctl.status import details, overview, revisions, summary
from neutronctl.status.reading import Reading, Region
from tests.planner.bench import neutron
from tests.planner.dumps import JOB_OF_BACKUP, SCHEDULED, backed_up
from tests.planner.scenarios import ELSEWHERE, seeing, upgrading
from tests.rollouts.held_fleet import HeldFleet, identified, planned, quota
from tests.rollouts.rollouts import CANARY, REST, rollout
from tests.support import examples
from tests.support.examples import RELEASE_2


def read(bench, *rollouts):
    turns = revisions.turns_by_uid(rollouts).get(bench.resource["metadata"]["uid"], [])
    return Reading(bench.resource, workload=bench.get(DEPLOYMENT, bench.resource["metadata"]["name"]), turns=turns)


def shown(bench, *rollouts):
    return details.draw(read(bench, *rollouts), bench.view.now + 240).plain


def row(bench, *rollouts):
    table = overview.draw([Region("", readings=[read(bench, *rollouts)])], bench.view.now + 240).plain
    return " ".join(table.partition("\n")[2].split())


def test_a_wait_is_no_outage_and_each_missing_input_has_its_line():
    bench = neutron().run().remove(SECRET, "neutron-db").remove(SECRET, "ovn-client").run()
    lines = shown(bench).splitlines()
    assert lines[0] == "Neutron openstack/neutron serves, with 2 of 2 API pods ready, since 2027-01-15T08:00:00Z (4m)"
    assert lines[3].startswith("Waiting for Secrets: WaitingForDBCredentials, since ")
    assert "neutron-db" in lines[4] and "ovn-client" in lines[5]
    assert [each.split()[1] for each in lines[8:]] == ["SecretsReady"]
    assert row(bench) == "openstack neutron Neutron (local) True 2/2 4m False 2026.1 Secrets: WaitingForDBCredentials"


def test_steps_that_the_spec_does_not_ask_for_are_left_out():
    said = shown(neutron().run())
    assert "DatabaseSynced" in said and "NotRequired" not in said and "Waiting" not in said


@pytest.mark.parametrize("operator", ["reports it", "is down", "is older"])
def test_no_ready_pod_is_an_outage_whatever_the_operator_says(operator):
    bench = neutron().run().hang("neutron")
    bench.change(DEPLOYMENT, "neutron", status={"readyReplicas": 0, "availableReplicas": 0})
    if operator == "reports it":
        bench.run()
    elif operator == "is older":
        bench.status["conditions"] = [each for each in bench.status["conditions"] if each["type"] != "Serving"]
    assert shown(bench).startswith("Neutron openstack/neutron DOES NOT SERVE, with 0 of 2 API pods ready")
    assert " False 0/2 " in row(bench) and "openstack/neutron does not serve: " in row(bench)


def test_a_lost_target_is_the_whole_answer():
    bench = seeing(neutron(**ELSEWHERE).run(), clusters={""}).run()
    said = shown(bench)
    assert "may or may not serve" in said and "Waiting for TargetClusterUnavailable" in said
    assert "True" not in said and "RolloutInProgress" not in said and "Secrets" not in said


def test_a_trouble_outside_ready_shows_in_both_views():
    bench = backed_up(backup=SCHEDULED).start_scheduled(f"{JOB_OF_BACKUP}-1", "Failed").run()
    assert bench.ready and row(bench).endswith("(BackupFailed)") and "Also BackupReady: BackupFailed" in shown(bench)


def test_a_rolled_back_revision_shows_with_its_rollout_and_commit_also_in_later_rounds():
    fleet = HeldFleet(planned, waves=(CANARY, REST), onFailure="Rollback").run()
    for bench in fleet.targets.values():
        bench.annotate({COMMIT: "4f2a9c1d07e3" + "0" * 28})
    canary = fleet.targets["a"].fail("a-db-expand")
    fleet.commit(**RELEASE_2).run()
    setback = f"revision {canary.status['revisions']['requested']} failed at ExpandFailed and was taken back"
    origin = "(rollout fleet: RolledBack, commit 4f2a9c1d07e3)"
    assert row(canary, fleet.rollout).endswith(f"ChangeHeld; {setback} {origin}")
    assert row(fleet.targets["b"], fleet.rollout).endswith(f"ChangeHeld {origin}")
    assert "`neutronctl rollout status -n openstack fleet`" in shown(canary, fleet.rollout)
    (listed,) = summary.of_all([Region("", readings=[read(canary, fleet.rollout)])])["resources"]
    assert (listed["failure"], listed["rollout"]["phase"], listed["serving"]) == ("ExpandFailed", "RolledBack", True)

    created = examples.patched(fleet.rollout, {"metadata": {"creationTimestamp": "2027-01-15T05:00:00Z"}})
    said = " ".join(listing([created], fleet.now).plain.splitlines()[1].split())
    assert said.startswith("openstack fleet RolledBack 1 - 0/3 3h Neutron/a: ExpandFailed")

    assert setback in row(canary, fleet.commit(["b"], **quota(1)).run().rollout)
    assert "failed" not in row(canary.edit(**quota(2)).run(), fleet.rollout)


def test_a_patch_that_was_rolled_back_shows_until_the_next_edit():
    document = rollout("patch", waves=(CANARY, REST), onFailure="Rollback")
    document["spec"]["patches"] = {"Neutron": {"spec": RELEASE_2}}
    fleet = HeldFleet(lambda *place: planned(*place).edit(changePolicy=None).run(), identified(document))
    canary = fleet.targets["a"].fail("a-db-expand")
    fleet.run()
    assert row(canary, fleet.rollout).endswith(
        "a patch failed at ExpandFailed and was taken back (rollout patch: RolledBack)"
    )
    assert row(fleet.targets["b"], fleet.rollout).endswith("True 2026.1")
    assert row(canary.edit(**quota(1)).run(), fleet.rollout).endswith("True 2026.1")


def test_a_failed_revision_that_was_undone_by_hand_shows_too():
    bench = upgrading().fail("neutron-db-expand").run()
    bench.annotate({ACCEPT: f"{bench.status['revisions']['inForce']}#back"}).run()
    assert row(bench).endswith("failed at ExpandFailed and was taken back")
    assert "It failed at ExpandFailed" in bench.says("RolledOut")[2]


def test_undo_after_an_upgrade_points_to_restore():
    bench = upgrading().run()
    records = Records(Owner.of(bench.resource), Namespace(bench.view, "", "openstack"))
    with pytest.raises(UserError, match="`neutronctl restore` goes back to a backup"):
        undo.chosen(bench.resource, records, None)
