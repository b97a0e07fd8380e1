"""The numbers of pods are no part of a revision: nothing holds them, and nothing takes them back."""

import json
from unittest import mock

import pytest

from components.forecast import forecast
from components.plan.child import Refusal
from components.planner import plan
from components.revisions import revision as revisions
from crds.annotations import ACCEPT, BACK_UP, RESTORE
from kube.kinds import DEPLOYMENT, HPA, PDB, SECRET, USER, VPA
from neutron_base.errors import UserError
from neutronctl.revisions import history, undo
from tests.planner.accidents import lose_records, lose_status
from tests.planner.bench import neutron
from tests.planner.dumps import backed_up
from tests.planner.scenarios import API, VERTICAL
from tests.planner.test_held_changes import DEBUG, accept, pointer, records
from tests.planner.test_spec_in_force import STOPS, WORKER
from tests.rollouts.held_fleet import HeldFleet, planned
from tests.support.examples import RELEASE_1, RELEASE_2, ROOT, patched

AUTOSCALING = {"maxReplicas": 4, "targetCPUUtilization": 80}
COUNTED, COUNTED_DEBUG = (revisions.revision_of(neutron("minimal", **each).resource).counted_id for each in ({}, DEBUG))
WAITS = {
    "nothing": lambda bench: bench,
    "held": lambda bench: bench.edit(changePolicy="Held", **DEBUG),
    "undone": lambda bench: accept(bench.edit(**DEBUG).run(), records(bench).history[0]["revision"]),
    "the API is down": lambda bench: bench.hang(API).remove(*API),
    "an input has gone": lambda bench: bench.remove(SECRET, "neutron-keystone"),
    "no record": lambda bench: lose_status(lose_records(bench.edit(changePolicy="Held", **DEBUG).run())),
    **STOPS,
}


def scale(bench, api, workers=1):
    return bench.edit(deployment={"replicas": api}, workers={"deployment": {"replicas": workers}}).run()


def counts(bench, names=("neutron", WORKER)):
    return [bench.get(DEPLOYMENT, name)["spec"]["replicas"] for name in names]


@pytest.mark.parametrize("wait", WAITS)
def test_scaling_waits_for_nothing_and_changes_nothing_else(wait):
    bench = WAITS[wait](neutron("minimal").run()).run()

    def the_rest():
        return bench.pod(), bench.pod(WORKER), bench.status["revisions"], records(bench).history

    before = the_rest()
    for api, workers in ((5, 2), (1, 1)):
        assert counts(scale(bench, api, workers)) == [api, workers]
        assert {write.split()[1] for write in bench.writes} <= {"Deployment", "PodDisruptionBudget"}
        assert the_rest() == before and bench.run().writes == []


def test_the_status_has_what_the_scale_subresource_reads():
    bench = scale(neutron("minimal").run(), 4)
    labels = bench.get(*API)["spec"]["selector"]["matchLabels"]
    assert bench.status["replicas"] == 4
    assert dict(each.split("=") for each in bench.status["selector"].split(",")) == labels
    placed = neutron("minimal", targetClusterRef={"name": "far"}).run()
    assert placed.status["replicas"] == 2 and "selector" not in placed.status


def test_a_suspended_resource_is_not_scaled():
    assert counts(scale(neutron("minimal").run().edit(suspend=True), 5)) == [2, 1]


def test_an_undo_keeps_the_numbers_and_the_history_does_not_show_them():
    bench = scale(neutron("minimal").run(), 4).edit(**DEBUG).run()
    changes = [entry["changes"] for entry in history.described(bench.resource, records(bench))]
    assert [change["path"] for change in changes[-1]] == ["spec.logging.debug"] and len(changes) == 2
    assert counts(accept(bench, undo.chosen(bench.resource, records(bench), None))) == [4, 1]


def test_a_restore_starts_the_pods_that_the_spec_has_by_then():
    bench = backed_up().annotate({BACK_UP: "1"}).run().edit(**RELEASE_2).run()
    bench.hang("neutron-db-restore").annotate({RESTORE: "dump-1#1"}).edit(**RELEASE_1).run()
    assert bench.status["restore"]["phase"] == "Loading" and counts(scale(bench, 5, 2)) == [0, 0]
    assert counts(bench.hang().run()) == [5, 2]


def test_a_rollout_goes_on_through_a_scaling_and_its_rollback_keeps_it():
    fleet = HeldFleet(planned, onFailure="Rollback")
    canary = fleet.targets["a"].hang("a-db-expand")
    fleet.commit(**RELEASE_2).run(until=lambda: "upgradePhase" in canary.status)
    canary.edit(deployment={"replicas": 5}).hang().fail("a-db-expand")
    assert fleet.run().standing == ("RolledBack", 1) and counts(canary, ["a"]) == [5]


@pytest.mark.parametrize("wait", ["held", "parked", "the API is down"])
def test_an_autoscalers_bounds_are_numbers_too(wait):
    bench = WAITS[wait](neutron("minimal", autoscaling=AUTOSCALING).run()).run()
    for edit, bounds in (({"minReplicas": 5, "maxReplicas": 9}, (5, 9)), ({"minReplicas": None}, (2, 9))):
        spec = bench.edit(autoscaling=edit).run().get(HPA)["spec"]
        assert (spec["minReplicas"], spec["maxReplicas"]) == bounds


def test_a_block_that_a_held_edit_takes_out_keeps_its_last_numbers():
    bench = neutron("minimal", changePolicy="Held", rpc={}, autoscaling=AUTOSCALING).run()
    bench.edit(rpc={"deployment": {"replicas": 5}}, autoscaling={"maxReplicas": 6}).run()
    spec = scale(bench.edit(rpc=None, autoscaling=None), 8).get(HPA)["spec"]
    assert counts(bench, ["neutron-rpc-server"]) == [5] and (spec["minReplicas"], spec["maxReplicas"]) == (6, 6)


def test_a_budget_for_more_pods_does_not_block_a_drain():
    bench = neutron("minimal", changePolicy="Held", deployment={"replicas": 4}, podDisruptionBudget={"minAvailable": 3})
    scale(bench.run().edit(podDisruptionBudget={"minAvailable": 1}), 2)
    assert bench.get(PDB)["spec"]["maxUnavailable"] == 1


@pytest.mark.parametrize("wait", ["nothing", "held", "parked", "invalid"])
def test_the_connection_limit_rises_before_the_pods_come_and_falls_after_they_go(wait):
    bench = WAITS[wait](neutron().run()).run()
    limit = bench.get(USER)["spec"]["maxUserConnections"]
    replicas = counts(bench)
    for numbers, order in (((9, replicas[1]), ["User", "Deployment"]), (replicas, ["Deployment", "User"])):
        kinds = [write.split()[1] for write in scale(bench, *numbers).writes]
        assert [kind for kind in kinds if kind != "PodDisruptionBudget"] == order
    assert bench.get(USER)["spec"]["maxUserConnections"] == limit


@pytest.mark.parametrize("count", ["many", -1, 2**40, [1]])
def test_a_number_that_is_none_changes_nothing(count):
    assert neutron("minimal").run().edit(deployment={"replicas": count}).run().writes == []


def test_a_forecast_shows_the_scaling_beside_a_parked_upgrade():
    bench = STOPS["parked"](neutron("minimal").run()).run().edit(deployment={"replicas": 5})
    assert [child.id for child in forecast(bench.resource, bench.view, bench.settings).net_writes] == [API]


def test_a_vertical_autoscaler_finds_no_scalable_controller_above_its_deployment():
    bench = neutron("minimal", deployment=VERTICAL).run()
    refusal = {"conditions": [{"type": "ConfigUnsupported", "status": "True"}]}
    pod = bench.pod()
    assert bench.change(VPA, "neutron", status=refusal).run().writes == ["declare Deployment neutron"]
    assert [each["controller"] for each in bench.get(*API)["metadata"]["ownerReferences"]] == [False]
    assert bench.change(VPA, "neutron", status=None).run().writes == [] and bench.ready and bench.pod() == pod
    assert counts(scale(bench, 4)) == [4, 1]


def test_the_ids_of_a_released_operator_are_the_counted_ones():
    lines = (ROOT / "tests/upgrading/stored/16dfcc4/objects.jsonl").read_text().splitlines()
    found = [(each, revisions.revision_of(each)) for each in map(json.loads, lines) if each["kind"] == "Neutron"]
    assert all(each["status"]["revisions"]["requested"] == new.id == new.counted_id for each, new in found)
    assert any(new.id != new.plain_id for _, new in found)


def as_counted(bench, *edits):
    """Runs it, and each edit, as the operators did whose revisions had the numbers of pods."""
    read = revisions._revision

    def counting(*arguments):
        found = read(*arguments)
        return found._replace(id=found.counted_id, plain_id=found.counted_id)

    with mock.patch.multiple(revisions, _revision=counting, with_counts_of=lambda resource, spec: spec):
        for edit in ({}, *edits):
            bench.edit(**edit).run()
    return bench


@pytest.mark.parametrize("lose", [lambda bench: bench, lose_status], ids=["with its status", "without"])
def test_a_stored_revision_keeps_its_id(lose):
    bench = as_counted(neutron("minimal", changePolicy="Held"), DEBUG)
    before = records(bench).history
    assert revisions.requested_revision(bench.resource) == COUNTED_DEBUG and lose(bench).run().writes == []
    assert revisions.requested_revision(patched(bench.resource, {"spec": {"deployment": {"replicas": 7}}})) == (
        COUNTED_DEBUG
    )
    scale(bench, 5)
    assert (pointer(bench, "inForce"), pointer(bench, "requested")) == (COUNTED, COUNTED_DEBUG)
    assert records(bench).history == before
    assert pointer(accept(bench, COUNTED_DEBUG, ""), "rolledOut") == COUNTED_DEBUG
    assert pointer(accept(bench.edit(logging=None).run()), "rolledOut") == COUNTED and counts(bench) == [5, 1]


def test_an_annotation_from_before_names_a_revision_that_is_stored_only_now():
    bench = neutron("minimal", changePolicy="Held").run()
    first = pointer(bench, "accepted")
    assert accept(bench.edit(**DEBUG), COUNTED_DEBUG, "").reason("RolledOut") == "RolloutComplete"
    assert undo.chosen(bench.resource, records(bench), COUNTED) == first
    assert pointer(bench.annotate({ACCEPT: f"{COUNTED}#monday"}).run(), "inForce") == first


def test_a_scaling_that_an_earlier_operator_held_goes_ahead():
    bench = as_counted(neutron("minimal", changePolicy="Held"), {"deployment": {"replicas": 5}})
    held = pointer(bench, "requested")
    assert counts(bench.run()) == [5, 1] and bench.reason("RolledOut") == "RolloutComplete"
    with pytest.raises(UserError, match="only in its numbers of pods"):
        undo.chosen(bench.resource, records(bench), held)
    assert pointer(accept(bench, held, "#rollout-1"), "rolledOut") == held == pointer(bench, "requested")


def test_a_number_that_another_controller_keeps_taking_waits_as_its_repair_does():
    bench = neutron("minimal").run()
    live = bench.get(DEPLOYMENT, "neutron-periodic-workers")
    live["spec"]["replicas"] += 1
    for entry in live["metadata"]["managedFields"]:
        entry["fieldsV1"]["f:spec"] = {f"f:{key}": {} for key in live["spec"] if key != "replicas"}
    (repair,) = bench.plan().pending
    waiting = {repair.id: Refusal(repair.fingerprint, "it keeps being changed back")}
    assert plan(bench.resource, bench.view, bench.settings, waiting).pending == []
