"""Failure, retry, a changed target and an abort, in each phase."""

import pytest

from kube.kinds import DEPLOYMENT, JOB, POD, SECRET
from tests.planner.bench import neutron
from tests.planner.scenarios import API, release, upgrading
from tests.support.examples import RELEASE_1, RELEASE_2, secret

JOBS = {"Expanding": "neutron-db-expand", "Migrating": "neutron-db-migrate", "Contracting": "neutron-db-contract"}
HOLDS = JOBS | {"RollingUpdate": API}


def upgraded(bench):
    return bench.ready and bench.status["installedRelease"] == "2026.2" and "upgradePhase" not in bench.status


def test_the_order_of_writes():
    assert [write for write in upgrading().run().writes if "ConfigMap" not in write] == [
        "declare Job neutron-db-expand",
        "declare Job neutron-db-migrate",
        "declare Deployment neutron",
        "declare Deployment neutron-periodic-workers",
        "declare Deployment neutron-ovn-maintenance-worker",
        "declare Job neutron-db-contract",
        "replace Job neutron-db-sync",
    ]


@pytest.mark.parametrize("phase", JOBS)
@pytest.mark.parametrize(
    "retry",
    [
        lambda bench, job: bench.remove(JOB, job),
        lambda bench, job: bench.put(secret("neutron-db", username="neutron", password="corrected")),
        lambda bench, job: bench.edit(image={"tag": "2026.2-fixed"}),
    ],
    ids=["deleted Job", "new password", "new image"],
)
def test_a_failed_job_stays_failed_until_something_changes(phase, retry):
    bench = upgrading().fail(JOBS[phase]).run()
    assert (bench.status["upgradePhase"], bench.run().writes) == (phase, [])
    assert [event.reason for event in bench.events].count(bench.reason("DatabaseReady")) == 1

    assert upgraded(retry(bench.fail(), JOBS[phase]).run())


@pytest.mark.parametrize("phase", HOLDS)
def test_another_target_is_refused_and_writes_nothing(phase):
    bench = upgrading().hang(HOLDS[phase]).run().edit(**release("2027.1")).run()
    assert (bench.reason("DatabaseReady"), bench.status["upgradePhase"]) == ("UpgradeTargetChanged", phase)
    assert bench.writes == []

    assert upgraded(bench.hang().edit(**RELEASE_2).run())


@pytest.mark.parametrize("phase", ["Expanding", "Migrating", "RollingUpdate"])
def test_after_an_abort_the_next_upgrade_runs_every_job_again(phase):
    bench = upgrading().hang(HOLDS[phase]).run().hang().edit(**RELEASE_1).run()
    assert bench.ready and bench.children(JOB) == ["neutron-db-sync"]
    assert bench.pod()["containers"][0]["image"].endswith(":2026.1")

    assert upgraded(bench.edit(**RELEASE_2).run())
    assert {f"declare Job {job}" for job in JOBS.values()} <= set(bench.writes)


def test_without_a_count_of_terminating_pods_contract_waits_out_the_grace_period():
    worker = "neutron-ovn-maintenance-worker"
    bench = upgrading().hang(worker).run()
    progressing = {"type": "Progressing", "status": "True", "lastUpdateTime": "2027-01-15T08:00:00Z"}
    status = bench.get(DEPLOYMENT, worker)["status"]
    status |= {"observedGeneration": 2, "conditions": [*status["conditions"], progressing]}
    del status["terminatingReplicas"]

    bench.view.now += 29
    assert bench.run().status["upgradePhase"] == "RollingUpdate"
    bench.view.now += 3
    labels = bench.get(DEPLOYMENT, worker)["spec"]["template"]["metadata"]["labels"]
    bench.add_pod("cut-off", labels, "Running", deletionTimestamp="2027-01-15T08:00:30Z")
    assert bench.run().status["upgradePhase"] == "RollingUpdate"
    assert upgraded(bench.remove(POD, "cut-off").run())


def test_a_new_password_runs_a_failed_db_sync_again_but_not_a_finished_one():
    bench = neutron().fail("neutron-db-sync").run().fail()
    assert bench.change(SECRET, "neutron-db", stringData={"username": "neutron", "password": "a"}).run().ready
    bench.change(SECRET, "neutron-db", stringData={"username": "neutron", "password": "b"}).run()
    assert "declare Deployment neutron" in bench.writes and not any("Job" in write for write in bench.writes)
