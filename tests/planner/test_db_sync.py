"""db-sync runs for another image or another database, and for no other edit."""

import pytest

from kube.kinds import JOB
from tests.planner.bench import neutron

SYNC = "neutron-db-sync"
CONFIG = {"extraConfig": {"quotas": {"quota_network": "200"}}}


def jobs(bench):
    return [write for write in bench.run().writes if " Job " in write]


@pytest.mark.parametrize("example", ["minimal", "cobaltcore"])
@pytest.mark.parametrize(
    "edit",
    [CONFIG, {"logging": {"debug": True}}, {"podLabels": {"team": "net"}}, {"jobs": {"priorityClassName": "low"}}],
)
def test_an_edit_runs_no_job(example, edit):
    bench = neutron(example).run()
    job = bench.get(JOB, SYNC)
    assert jobs(bench.edit(**edit)) == []
    assert bench.ready and bench.get(JOB, SYNC) == job


def test_a_config_edit_reaches_the_api_in_its_first_run():
    planned = neutron().run().edit(**CONFIG).plan()
    assert "Deployment neutron" in [str(child.id) for child in planned.pending]


@pytest.mark.parametrize(
    "edit",
    [
        {"image": {"tag": "2026.1-p1"}},
        {"database": {"host": "other.example"}},
        {"database": {"port": 3307}},
        {"database": {"database": "other"}},
    ],
)
def test_another_image_or_database_runs_it_with_the_config_of_then(edit):
    bench = neutron("minimal").run().edit(**CONFIG).run()
    assert jobs(bench.edit(**edit)) == [f"replace Job {SYNC}"]
    assert bench.pod(SYNC, JOB)["volumes"][0] == bench.pod()["volumes"][0]


def test_a_job_that_is_deleted_by_hand_runs_again():
    bench = neutron().run().edit(**CONFIG).run()
    assert jobs(bench.remove(JOB, SYNC)) == [f"declare Job {SYNC}"]


def test_a_job_that_has_expired_is_not_missed_by_an_edit():
    bench = neutron().run().change(JOB, SYNC, spec={"ttlSecondsAfterFinished": 0}).run()
    assert jobs(bench.remove(JOB, SYNC).edit(**CONFIG)) == [] and bench.ready


def test_the_way_back_from_an_image_whose_job_failed_runs_it():
    bench = neutron().run().fail(SYNC).edit(image={"tag": "2026.1-p1"}).run()
    assert jobs(bench.fail().edit(image={"tag": "2026.1"}, **CONFIG)) == [f"replace Job {SYNC}"] and bench.ready


def test_an_edit_runs_a_failed_job_again():
    bench = neutron().fail(SYNC).run()
    assert jobs(bench.fail().edit(**CONFIG)) == [f"replace Job {SYNC}"] and bench.ready
