"""While an edit waits, is refused or has failed, the cloud is kept up from the spec in force."""

import pytest

from components.forecast import forecast
from components.revisions.record import content_of
from crds.annotations import ACCEPT
from kube.kinds import CONFIG_MAP, CRON_JOB, DAEMON_SET, DEPLOYMENT, SECRET, SERVICE
from tests.planner.accidents import lose_records, lose_status
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.scenarios import API, release
from tests.support.examples import RELEASE_2, secret

WORKER = "neutron-periodic-workers"
DEBUG = {"logging": {"debug": True}}
STOPS = {
    "parked": lambda bench: bench.edit(approvals=["Expand"], **RELEASE_2, **DEBUG),
    "parked image": lambda bench: bench.edit(approvals=["DBSync"], image={"tag": "2026.1-p1"}),
    "failed": lambda bench: bench.fail("neutron-db-expand").edit(**RELEASE_2, **DEBUG),
    "hanging": lambda bench: bench.hang("neutron-db-expand").edit(**RELEASE_2),
    "failed image": lambda bench: bench.fail("neutron-db-sync").edit(image={"tag": "2026.1-p1"}, **DEBUG),
    "refused": lambda bench: bench.edit(**release("2027.1"), **DEBUG),
    "invalid": lambda bench: bench.edit(keystoneEndpoint="keystone"),
    "missing input": lambda bench: bench.edit(serviceUser={"secretRef": {"name": "absent"}}),
}


def rotate(bench):
    return bench.put(secret("neutron-broker", transport_url="rabbit://neutron:rotated@broker/"))


def digests(bench, name):
    return bench.get(DEPLOYMENT, name)["spec"]["template"]["metadata"]["annotations"]


@pytest.mark.parametrize("stop", STOPS)
def test_repairs_and_rotations_go_on(stop):
    bench = neutron("minimal", ovnDBSync={"syncMode": "repair"}).run()
    pods, before = (
        [bench.pod(), bench.pod(WORKER), bench.pod("neutron-ovn-db-sync", CRON_JOB)],
        digests(bench, "neutron"),
    )
    assert not any("Deployment" in write or "CronJob" in write for write in STOPS[stop](bench).run().writes)

    for lost in ((DEPLOYMENT, WORKER), (SERVICE, "neutron"), (CRON_JOB, "neutron-ovn-db-sync")):
        bench.remove(*lost)
    rotate(bench).run()
    assert [bench.pod(), bench.pod(WORKER), bench.pod("neutron-ovn-db-sync", CRON_JOB)] == pods and bench.get(SERVICE)
    assert before != digests(bench, "neutron") == digests(bench, WORKER)
    assert "rotated" in bench.secret("neutron-transport-url")["transport_url"]
    assert not bench.ready and bench.says("RolledOut")[0] == "False" and bench.run().writes == []


@pytest.mark.parametrize("held", [API, "neutron-db-contract"], ids=str)
def test_late_in_an_upgrade_upkeep_has_the_new_image(held):
    bench = neutron("minimal").run().hang(held).edit(**RELEASE_2).run().remove(DEPLOYMENT, WORKER).run()
    assert bench.pod(WORKER)["containers"][0]["image"].endswith(":2026.2")


@pytest.mark.parametrize("edit", [DEBUG, {"image": {"tag": "2026.1-p1"}}, RELEASE_2], ids=str)
def test_an_edit_with_a_rotation_restarts_the_pods_once(edit):
    assert rotate(neutron("minimal").run().edit(**edit)).run().writes.count("declare Deployment neutron") == 1


def test_an_agent_is_kept_up_too():
    bench = agent().run().edit(chassisRef={"name": "absent"}).run().remove(DAEMON_SET, "agent-metadata-agent").run()
    assert bench.get(DAEMON_SET, "agent-metadata-agent") and not bench.ready


@pytest.mark.parametrize(("more", "kept_up"), [({}, True), (DEBUG, False)])
def test_an_upgrade_that_an_earlier_release_parked_is_kept_up_if_its_spec_can_be_told(more, kept_up):
    bench = released(released(neutron("minimal")).edit(approvals=["Expand"], **RELEASE_2, **more))
    assert not any("Deployment" in write for write in lose_records(lose_status(bench)).run().writes)
    assert bool(bench.remove(DEPLOYMENT, WORKER).run().get(DEPLOYMENT, WORKER)) == kept_up


def history(bench):
    return content_of(bench.get(CONFIG_MAP, "record.neutron.neutron"))["history"]


def test_ten_revisions_are_kept_and_only_a_secret_holds_them():
    bench = neutron("minimal").run()
    for seconds in range(1, 13):
        bench.edit(deployment={"preStopSleepSeconds": seconds}).run()
    assert [entry["result"] for entry in history(bench)] == ["RolledOut"] * 10
    assert set(bench.get(SECRET, "revisions.neutron.neutron")["data"]) == {
        entry["revision"] for entry in history(bench)
    }

    bench.edit(keystoneEndpoint="invalid", extraConfig={"designate": {"password": "hunter22"}}).run()
    bench.edit(keystoneEndpoint="http://keystone/v3").run()
    assert "hunter22" not in repr((bench.status, bench.get(CONFIG_MAP, "record.neutron.neutron")))


def test_an_earlier_revision_can_be_put_in_force_until_the_next_edit():
    bench = neutron("minimal").run()
    first, pod = bench.status["revisions"]["inForce"], bench.pod()
    bench.edit(**DEBUG).run().annotate({ACCEPT: f"{first}#1"}).run().run()
    assert bench.pod() == pod and bench.ready and bench.reason("RolledOut") == "ChangeHeld"
    assert bench.edit(region="other").run().reason("RolledOut") == "RolloutComplete"


def test_a_forecast_goes_on_until_what_the_earlier_revision_needed_is_gone():
    bench = neutron(deployment={"replicas": 4}).run().edit(deployment={"replicas": 2})
    foreseen = [f"declare {child.id}" for child in forecast(bench.resource, bench.view, bench.settings).net_writes]
    assert foreseen == bench.run().writes == ["declare Deployment neutron", "declare User neutron"]


def test_a_worker_is_repaired_while_the_api_is_down_and_the_status_is_lost():
    bench = neutron().run().hang("neutron").remove(DEPLOYMENT, "neutron").run()
    bench.resource["status"] = {}
    assert bench.remove(DEPLOYMENT, "neutron-periodic-workers").run().get(DEPLOYMENT, "neutron-periodic-workers")
