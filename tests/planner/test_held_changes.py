"""`changePolicy: Held`, the accept annotation, and what `undo` makes of the revisions."""

from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from crds.annotations import ACCEPT, BACK_UP, RESTORE
from kube.kinds import CONFIG_MAP, DEPLOYMENT
from neutron_base.errors import UserError
from neutronctl.revisions import stored, undo
from tests.planner.accidents import lose_records, lose_status
from tests.planner.bench import agent, neutron
from tests.planner.dumps import backed_up
from tests.support.examples import RELEASE_1, RELEASE_2, secret


def quota(number):
    return {"extraConfig": {"quotas": {"quota_network": str(number)}}}


def held(**spec):
    return neutron("minimal", changePolicy="Held", **quota(0), **spec).run()


def pointer(bench, name):
    return bench.status["revisions"][name]


def accept(bench, revision=None, mark="#1"):
    return bench.annotate({ACCEPT: (revision or pointer(bench, "requested")) + mark}).run()


def runs(bench):
    return int(bench.files()["neutron.conf"].partition("quota_network = ")[2].split()[0])


def records(bench):
    return stored.records_of(bench.resource, bench.view)


@pytest.mark.parametrize("make", [neutron, agent])
def test_the_first_install_goes_ahead_and_an_edit_waits_to_be_accepted(make):
    bench = make("minimal", changePolicy="Held").run()
    assert bench.edit(logging={"debug": True}).run().writes == []
    assert bench.ready and bench.says("RolledOut")[:2] == ("False", "ChangeHeld")
    assert accept(bench).writes and bench.says("RolledOut")[0] == "True"


def test_repairs_and_rotations_go_on_and_events_tell_of_the_wait():
    bench = held().edit(**quota(1)).run().remove(DEPLOYMENT, "neutron")
    bench.put(secret("neutron-broker", transport_url="rabbit://neutron:rotated@broker/")).run()
    assert bench.ready and runs(bench) == 0 and "rotated" in bench.secret("neutron-transport-url")["transport_url"]
    bench.view.now += 24 * 3600
    said = [event.reason for event in bench.run().run().events if event.reason.startswith("ChangeHeld")]
    assert said == ["ChangeHeld", "ChangeHeldTooLong"]


def test_just_the_revision_that_was_seen_is_released():
    bench = held().edit(**quota(1)).run()
    seen = pointer(bench, "requested")
    assert runs(accept(bench.edit(**quota(2)), seen)) == 1 and bench.reason("RolledOut") == "ChangeHeld"


def test_a_bare_value_that_git_applies_again_takes_nothing_back():
    bench = accept(held().edit(**quota(1)).run(), mark="")
    stale = pointer(bench, "accepted")
    assert runs(accept(bench.edit(**quota(2)).run())) == 2
    assert runs(accept(bench, stale, mark="")) == 2


def test_a_request_for_an_unknown_revision_does_not_lie_in_wait():
    coming = pointer(held().edit(**quota(1)).run(), "requested")
    assert runs(accept(held(), coming).edit(**quota(1)).run()) == 0


def test_a_revert_to_what_runs_needs_no_acceptance_and_one_to_an_older_revision_does():
    bench = accept(held().edit(**quota(1)).run())
    assert bench.edit(**quota(2)).run().edit(**quota(1)).run().reason("RolledOut") == "RolloutComplete"
    assert bench.edit(**quota(0)).run().writes == [] and runs(bench) == 1


def test_a_lost_status_releases_nothing_and_repeats_no_request():
    bench = accept(held().edit(**quota(1)).run()).edit(**quota(2)).run()
    before = bench.status["revisions"]
    lose_status(bench)
    assert runs(bench.run()) == 1 and bench.status["revisions"] == before


def test_the_policy_and_suspending_are_never_held():
    bench = accept(held().edit(**quota(1)).run()).edit(suspend=True, **quota(2)).run()
    before = bench.status
    bench.view.now += 60
    assert bench.says("Suspended")[0] == "True" and bench.run().status == before
    assert runs(bench.edit(suspend=False).run()) == 1
    assert runs(bench.edit(changePolicy="Immediate").run()) == 2


def test_a_revision_that_is_accepted_again_has_to_roll_out_again():
    bench = held()
    first = pointer(bench, "accepted")
    accept(bench.hang("neutron-periodic-workers", "neutron").edit(**quota(1)).run())
    assert "rolledOut" not in accept(bench, first).status["revisions"]
    assert pointer(bench.hang().run(), "rolledOut") == first


def test_a_run_of_held_edits_leaves_something_to_go_back_to():
    bench = held()
    first = pointer(bench, "accepted")
    accept(bench.edit(**quota(1)).run())
    for number in range(2, 14):
        bench.edit(**quota(number)).run()
    assert undo.chosen(bench.resource, records(bench), None) == first


def test_undo_goes_further_back_each_time_and_the_release_gate_guards_it():
    bench = neutron("minimal", **quota(0)).run()
    with pytest.raises(UserError, match="no earlier revision"):
        undo.chosen(bench.resource, records(bench), None)
    bench.edit(**quota(1)).run().edit(**quota(2)).run()
    for number in (1, 0):
        assert runs(accept(bench, undo.chosen(bench.resource, records(bench), None))) == number

    old = pointer(bench, "accepted")
    bench.edit(**RELEASE_2).run()
    with pytest.raises(UserError, match="DowngradeNotSupported"):
        undo.chosen(bench.resource, records(bench), None)
    assert accept(bench, old, "#2").reason("DatabaseReady") == "DowngradeNotSupported"
    assert bench.pod()["containers"][0]["image"].endswith(":2026.2")


def test_undo_leads_back_to_a_value_that_only_a_new_spec_may_not_have():
    bench = neutron("minimal", keystoneEndpoint="https://me:pw@keystone").run()
    first = pointer(bench, "accepted")
    assert undo.chosen(bench.edit(keystoneEndpoint="https://keystone").run().resource, records(bench), None) == first


def test_a_command_goes_by_the_accepted_spec():
    bench = agent("minimal", changePolicy="Held").run().edit(updateStrategy={"type": "OnDelete"}).run()
    assert "updateStrategy" not in stored.accepted_spec(bench.resource, bench.view)
    assert "updateStrategy" in stored.accepted_spec(accept(bench).resource, bench.view)


def refusals(bench):
    return [event.message for event in bench.events if event.reason == "AcceptRefused"]


def test_a_value_that_comes_back_is_not_acted_on_again():
    bench = held()
    first = pointer(bench, "accepted")
    assert runs(accept(accept(bench.edit(**quota(1)).run()), first, "#once")) == 0
    for number in range(2, 5):
        accept(bench.edit(**quota(number)).run())
        assert runs(accept(lose_status(bench), first, "#once")) == number
    assert runs(accept(bench, first, "#twice")) == 0


def test_a_bare_value_does_not_fight_an_undo_and_counts_again_for_a_spec_that_comes_back():
    bench = held()
    first, second = pointer(bench, "accepted"), pointer(accept(bench.edit(**quota(1)).run(), mark=""), "accepted")
    assert runs(accept(accept(bench, first), second, mark="")) == 0
    accept(bench.edit(**quota(2)).run(), mark="")
    assert runs(accept(bench.edit(**quota(1)).run(), mark="")) == 1


def moved(**spec):
    bench = neutron("minimal", **spec).run()
    first = pointer(bench, "accepted")
    return accept(bench.edit(database={"host": "new"}).run()), first


@pytest.mark.parametrize("policy", ["Held", "Immediate"])
def test_an_annotation_that_would_move_the_database_back_needs_a_yes(policy):
    bench, first = moved(changePolicy=policy)
    assert accept(bench, first, "#back").writes == [] and "@new:" in bench.secret("neutron-db-connection")["connection"]
    (refusal,) = refusals(bench)
    assert "moves from new:3306/neutron" in refusal and f"{first}#yes" in refusal
    assert "@new:" not in accept(bench, first, "#yes-1").secret("neutron-db-connection")["connection"]
    assert any(event.reason == "ChangeAccepted" and "moves from new" in event.message for event in bench.events)


def test_an_annotation_that_would_upgrade_needs_a_yes_unless_the_spec_asks_for_it():
    bench = held().edit(**RELEASE_2).run()
    upgrade = pointer(bench, "requested")
    assert "upgraded from 2026.1 to 2026.2" in bench.says("RolledOut")[2]
    assert accept(bench.edit(**RELEASE_1).run(), upgrade).writes == [] and refusals(bench)
    assert accept(bench.edit(**RELEASE_2).run(), upgrade, "").status["installedRelease"] == "2026.2"


def test_upkeep_does_not_take_an_undone_move_up_again_when_the_revisions_are_lost():
    bench, first = moved()
    bench.annotate({ACCEPT: f"{first}#yes"})
    while "@new" in bench.secret("neutron-db-connection")["connection"]:
        assert bench.step()
    assert "@new" not in lose_records(bench).run().secret("neutron-db-connection")["connection"]


def test_taking_up_an_upgrade_that_is_being_aborted_needs_a_yes():
    bench = neutron("minimal").run().fail("neutron-db-expand").edit(**RELEASE_2).run()
    upgrade = pointer(bench, "accepted")
    bench.fail().edit(**RELEASE_1).step()
    assert bench.status["upgradePhase"] and stored.judged(bench.resource, records(bench), upgrade).needs_yes
    assert accept(bench, upgrade).status["installedRelease"] == "2026.1" and refusals(bench)


@pytest.mark.parametrize("answer", ["", "n\n", "y\n"])
def test_the_commands_say_what_they_would_do_and_ask(answer):
    bench, first = moved()
    judgement = stored.judged(bench.resource, records(bench), undo.chosen(bench.resource, records(bench), None))
    with CliRunner().isolation(answer) as (said, *_):
        with nullcontext() if answer == "y\n" else pytest.raises(UserError, match="--yes"):
            stored.confirm(judgement, yes=False)
        stored.confirm(judgement, yes=True)
        assert said.getvalue().count(b"The database moves from new") == 2
    assert not stored.judged(accept(bench, first, "#yes").resource, records(bench), first).needs_yes


@pytest.mark.parametrize("edit", [{"database": {"host": "new"}}, RELEASE_2], ids=["move", "upgrade"])
def test_another_edit_does_not_bring_back_an_undone_move_or_upgrade(edit):
    bench = neutron("minimal").run()
    first = pointer(bench, "accepted")
    accept(bench.fail("neutron-db-expand").edit(**edit).run(), first, "#yes").fail()
    assert bench.edit(**quota(1)).run().writes == [] and bench.reason("RolledOut") == "ChangeHeld"
    assert runs(accept(bench)) == 1


def test_an_undo_after_a_restore_would_upgrade_again():
    bench = backed_up().annotate({BACK_UP: "1"}).run().edit(**RELEASE_2).run()
    bench.annotate({RESTORE: "dump-1#1"}).edit(**RELEASE_1).run()
    upgrade = undo.chosen(bench.resource, records(bench), None)
    assert stored.judged(bench.resource, records(bench), upgrade).migrates
    assert accept(bench, upgrade).writes == [] and "upgraded from 2026.1" in refusals(bench)[0]


def forgetting(bench, *, all_of_it):
    return lose_status(lose_records(bench) if all_of_it else bench.remove(CONFIG_MAP, record_of(bench)))


def record_of(bench):
    return f"record.{bench.resource['kind'].lower()}.{bench.resource['metadata']['name']}"


DEBUG = {"logging": {"debug": True}}


@pytest.mark.parametrize("all_of_it", [True, False], ids=["no revisions", "revisions survive"])
@pytest.mark.parametrize(
    ("make", "edit"),
    [
        (agent, DEBUG),
        (neutron, DEBUG),
        (neutron, RELEASE_2),
        (neutron, {"database": {"host": "new"}}),
        (neutron, {"workers": {"deployment": {"resources": {"limits": {"memory": "3Gi"}}}}}),
        (neutron, {"rpc": {}}),
        (neutron, {"ovnDBSync": {"syncMode": "repair"}}),
    ],
)
def test_a_held_edit_stays_held_when_the_status_and_the_record_are_lost(make, edit, all_of_it):
    bench = forgetting(make("minimal", changePolicy="Held").run().edit(**edit).run(), all_of_it=all_of_it)
    assert bench.run().writes == [] and bench.run().reason("RolledOut") == "ChangeHeld"
    assert bench.ready == (not all_of_it or edit == RELEASE_2)
    assert accept(bench).writes and bench.says("RolledOut")[0] == "True"


@pytest.mark.parametrize("make", [neutron, agent])
def test_a_spec_that_runs_is_not_held_when_they_are_lost(make):
    bench = forgetting(make("minimal", changePolicy="Held").run(), all_of_it=True)
    assert bench.run().writes == [] and bench.ready and bench.says("RolledOut")[0] == "True"


def test_an_acceptance_after_the_loss_releases_no_later_edit():
    bench = forgetting(held().edit(**quota(1)).run(), all_of_it=True).run()
    accept(bench.hang("neutron-db-sync")).edit(**quota(2)).run()
    assert runs(bench.hang().run()) == 1


@pytest.mark.parametrize(("edit", "running"), [({}, 0), (quota(2), 2)], ids=["undone", "edited since"])
def test_an_old_undo_counts_after_the_loss_only_if_it_still_stands(edit, running):
    bench = neutron("minimal", **quota(0)).run()
    first = pointer(bench, "accepted")
    accept(bench.edit(**quota(1)).run(), first).edit(**edit).run()
    writes = forgetting(bench, all_of_it=False).run().writes
    # Nothing is left to say that the Job of an earlier config had this database.
    assert writes == ["replace Job neutron-db-sync"] * bool(edit) and runs(bench) == running
