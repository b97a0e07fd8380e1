"""db-sync reads the schema first, and changes one that is in use only when that is approved."""

import pytest

from components.neutron.database.job_guards import CHECK, Finding
from components.plan.child import pod_spec
from crds.annotations import ACCEPTS
from kube.kinds import DEPLOYMENT, JOB
from kube.objects import annotation
from tests.planner import accidents
from tests.planner.bench import neutron
from tests.planner.dumps import BenchWithDumps, backed_up, claim
from tests.planner.released import released
from tests.support import examples
from tests.support.examples import REBUILT, RELEASE_2

SYNC = "neutron-db-sync"
APPROVAL = "neutron.c5c3.io/approve-dbsync"
ELSEWHERE = {"database": {"host": "other.example"}}
CASES = {
    "first install on a used schema": (lambda: neutron("minimal"), Finding.OLDER),
    "newer image under a tag": (lambda: neutron("minimal").run().edit(image={"tag": "main"}), Finding.OLDER),
    "move to an empty schema": (lambda: neutron("minimal").run().edit(**ELSEWHERE), Finding.EMPTY),
    "image after the schema was lost": (lambda: neutron("minimal").run().edit(**REBUILT), Finding.EMPTY),
}


def accepts(bench, name=SYNC):
    return set(annotation(bench.get(JOB, name), ACCEPTS).split(","))


def pods(bench):
    return bench.get(DEPLOYMENT) and (bench.pod(), bench.secret("neutron-db-connection"))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("accident", [lambda bench: bench, accidents.lose_status, accidents.restore])
def test_it_waits_for_an_approval_and_says_what_it_found(case, accident):
    make, finding = CASES[case]
    bench = make().find(finding)
    before = pods(bench)
    accident(bench.run()).run()
    assert bench.reason("DatabaseReady") == "AwaitingApproval" and finding.lower() in bench.says("DatabaseReady")[2]
    assert pods(bench) == before and finding not in accepts(bench)
    assert bench.run().writes == [] and "DBSyncFailed" not in [event.reason for event in bench.events]

    assert accidents.approve(bench).run().ready and finding in accepts(bench)
    assert "check" not in bench.status["schema"] and bench.run().writes == []


def test_first_runs_rebuilt_images_and_true_copies_need_nothing():
    bench = neutron("minimal").find(Finding.EMPTY).run()
    assert bench.ready
    assert bench.find(None).edit(image={"tag": "2026.1-p1"}).run().ready and accepts(bench) == {"Current"}
    assert bench.edit(**ELSEWHERE).run().ready


def test_a_newer_schema_is_refused_whatever_is_approved():
    bench = neutron().find(Finding.NEWER)
    bench.annotate({APPROVAL: "{repository}:{tag}".format(**bench.resource["spec"]["image"])}).run()
    assert bench.reason("DatabaseReady") == "SchemaNewerThanImage" and not bench.get(DEPLOYMENT)
    assert bench.find(None).edit(**RELEASE_2).run().ready


@pytest.mark.parametrize(("finding", "goes_on"), [(Finding.OLDER, True), (Finding.EMPTY, False)])
def test_an_approval_ahead_covers_a_migration_but_not_an_empty_schema(finding, goes_on):
    bench = neutron("minimal", approvals=["DBSync"]).run().find(finding).edit(**ELSEWHERE).run()
    assert accidents.approve(bench).run().ready == goes_on
    assert goes_on or accidents.approve(bench).run().ready


def test_an_approval_counts_once():
    bench = accidents.approve(neutron("minimal").find(Finding.OLDER).run()).run()
    assert bench.ready and not bench.remove(JOB, SYNC).run().ready


def test_deleting_the_job_looks_again_but_its_expiry_does_not():
    bench = neutron("minimal").run().find(Finding.EMPTY).edit(**ELSEWHERE).run()
    assert bench.find(None).remove(JOB, SYNC).run().ready

    bench = neutron("minimal").find(Finding.OLDER).run()
    bench.change(JOB, SYNC, spec={"ttlSecondsAfterFinished": 0}).run().remove(JOB, SYNC)
    assert bench.run().writes == [] and bench.reason("DatabaseReady") == "AwaitingApproval"
    assert accidents.approve(bench).run().ready


def test_taking_the_edit_back_needs_no_approval():
    bench = neutron("minimal").run()
    before, tag = pods(bench), bench.resource["spec"]["image"]["tag"]
    bench.find(Finding.OLDER).edit(image={"tag": "main"}).run()
    assert bench.find(None).edit(image={"tag": tag}).run().ready and pods(bench) == before


def test_a_dump_comes_between_the_approval_and_the_migration():
    resource = examples.neutron("cobaltcore", backup=backed_up().resource["spec"]["backup"])
    bench = BenchWithDumps(resource, [*examples.inputs("cobaltcore"), claim()]).find(Finding.OLDER).run()
    assert not bench.dumps
    accidents.approve(bench.fail(SYNC)).run()
    assert [write for write in bench.writes if "Job" in write] == [
        "declare Job neutron-db-backup",
        f"replace Job {SYNC}",
    ]
    # Another dump would be of a schema that is half migrated, and could push the good one out.
    assert bench.fail().remove(JOB, SYNC).run().ready and len(bench.dumps) == 1


def test_an_upgrade_builds_no_tables_in_a_lost_schema():
    bench = neutron().run().find(Finding.EMPTY).edit(**RELEASE_2).run()
    assert bench.reason("DatabaseReady") == "ExpandFailed" and "empty" in bench.says("DatabaseReady")[2]
    assert "expandedTo" not in bench.edit(**examples.RELEASE_1).run().status["schema"]


def test_a_database_without_tls_is_named():
    bench = neutron().find(Finding.NO_TLS).run()
    assert bench.reason("DatabaseReady") == "DBSyncFailed" and "offers no TLS" in bench.says("DatabaseReady")[2]


def test_no_migration_overlaps_with_its_own_last_pod():
    bench = neutron().run().edit(**RELEASE_2).run()
    jobs = [bench.get(JOB, name) for name in bench.children(JOB)]
    assert [job["spec"]["podReplacementPolicy"] for job in jobs] == ["Failed"] * 4
    checked = [
        job["metadata"]["name"] for job in jobs if pod_spec(job).get("initContainers", [{}])[0].get("name") == CHECK
    ]
    assert checked == ["neutron-db-expand", SYNC]


@pytest.mark.parametrize("rendering", [1, 2])
@pytest.mark.parametrize("state", ["hang", "fail", "end"])
def test_a_job_of_an_earlier_release_is_left_as_it_is(rendering, state):
    bench = neutron()
    released(bench if state == "end" else getattr(bench, state)(SYNC), rendering)
    assert not [write for write in bench.run().writes if "Job" in write]
    assert "initContainers" not in bench.pod(SYNC, JOB)


def test_a_first_db_sync_does_not_count_for_a_database_that_is_named_while_it_runs():
    bench = neutron("minimal").hang(SYNC).run().edit(database={"host": "other"}).run()
    assert f"replace Job {SYNC}" in bench.hang().run().writes and bench.ready
