"""What Flux makes of each kind, with no expressions of its own."""

import pytest

from components.planner import blocked
from crds.annotations import BACK_UP
from kube.kinds import DEPLOYMENT
from kube.objects import condition
from tests.planner.bench import agent, neutron
from tests.planner.dumps import backed_up
from tests.planner.scenarios import FALSE
from tests.rollouts.held_fleet import HeldFleet, for_the_cluster, held_rollout, identified, quota
from tests.support.examples import RELEASE_2
from tests.support.kstatus import verdict

DEBUG = {"logging": {"debug": True}}


@pytest.mark.parametrize("make", [neutron, agent])
def test_healthy_held_and_refused(make):
    bench = make("minimal", changePolicy="Held").run()
    assert verdict(bench.resource) == "Current"
    assert bench.edit(**DEBUG).run().ready and verdict(bench.resource) == "InProgress"
    assert verdict(bench.edit(openStackRelease="2020.1").run().resource) == "Failed"
    assert verdict(bench.edit(openStackRelease="2026.1", changePolicy="Immediate").run().resource) == "Current"


def test_new_pods_that_never_start_beside_old_ones_that_serve():
    bench = neutron("minimal").run().hang("neutron")
    serving = bench.get(DEPLOYMENT)["status"]
    generation = bench.edit(**DEBUG).run().get(DEPLOYMENT)["metadata"]["generation"]
    bench.change(DEPLOYMENT, "neutron", status=serving | {"observedGeneration": generation, "updatedReplicas": 0})
    assert bench.run().ready and verdict(bench.resource) == "InProgress"
    assert verdict(FALSE["RolledOut", "ProgressDeadlineExceeded"]().run().resource) == "Failed"


def test_a_failed_migration_stalls_until_it_is_reverted():
    bench = neutron("minimal").run().fail("neutron-db-expand").edit(**RELEASE_2).run()
    assert verdict(bench.resource) == "Failed" and bench.reason("Stalled") == "ExpandFailed"
    assert verdict(bench.edit(openStackRelease="2026.1", image={"tag": "2026.1"}).run().resource) == "Current"


def test_a_failed_backup_stalls_only_what_waits_for_it():
    bench = backed_up().fail("neutron-db-backup").annotate({BACK_UP: "again"}).run()
    assert bench.reason("BackupReady") == "BackupFailed" and verdict(bench.resource) == "Current"
    assert verdict(bench.hang("neutron").edit(**DEBUG).run().resource) == "InProgress"
    assert verdict(bench.hang().run().edit(**RELEASE_2).run().resource) == "Failed"


def test_a_resource_that_is_not_planned_at_all():
    resource = neutron("minimal").run().resource
    assert verdict(resource | {"status": blocked(resource, 0, "TargetClusterChanged", "moved").status}) == "Failed"


@pytest.mark.parametrize("scoped", [lambda document: document, for_the_cluster], ids=["namespace", "cluster"])
def test_a_rollout(scoped):
    fleet = HeldFleet(document=scoped(identified(held_rollout()))).run()
    assert verdict(fleet.rollout) == "Current"
    fleet.commit(**quota(1)).run(until=lambda: fleet.asked).failing = {"b"}
    assert verdict(fleet.rollout) == "InProgress" and condition(fleet.rollout, "Reconciling")
    assert verdict(fleet.run().rollout) == "Failed"
    fleet.failing = set()
    assert verdict(fleet.commit(**quota(2)).run().rollout) == "Current"


def test_a_rollout_that_ended_under_an_earlier_operator():
    fleet = HeldFleet(repeat=False).commit(**quota(1))
    fleet.failing = {"a"}
    status = fleet.run().rollout["status"]
    status["conditions"] = [entry for entry in status["conditions"] if entry["type"] != "Stalled"]
    assert verdict(fleet.run().rollout) == "Failed"
