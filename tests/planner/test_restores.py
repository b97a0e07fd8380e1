import copy

import pytest

from components.forecast import forecast
from components.neutron.database.backup.state import unfinished_request
from components.neutron.database.job_guards import Finding
from components.plan.digests import digest
from components.workloads.pod_states import JOB_NAME
from crds.annotations import ACCEPT, BACK_UP, CREDENTIALS_HASH, POD_SPEC_HASH, RESTORE
from kube.kinds import CLAIM, CRON_JOB, DEPLOYMENT, HPA, JOB, POD
from kube.objects import annotation
from stacks.preview import risks
from tests.planner import accidents
from tests.planner.dumps import BACKUP, JOB_OF_BACKUP, SCHEDULED, BenchWithDumps, backed_up, claim, variables
from tests.support import examples
from tests.support.examples import RELEASE_1, RELEASE_2

RESTORE_JOBS = ["check", "backup", "restore", "ovnsync", "sync"]
EVERYTHING = {
    "backup": SCHEDULED,
    "ovnDBSync": {"syncMode": "repair"},
    "autoscaling": {"maxReplicas": 3, "targetCPUUtilization": 80},
    "rpc": {},
}
LOAD = "neutron-db-restore"


def going_back(**spec):
    return backed_up(**spec).edit(**RELEASE_2).run().edit(**RELEASE_1).ask_for_restore()


def phase(bench):
    return bench.status["restore"]["phase"]


def is_back(bench):
    back = (bench.status["installedRelease"], set(bench.running()), bench.loaded) == ("2026.1", {"2026.1"}, ["dump-1"])
    return back and bench.ready and bench.reason("Restored") == "RestoreComplete"


def test_it_leads_back_from_a_finished_upgrade_which_can_then_be_made_again():
    bench = going_back().run()
    assert is_back(bench) and bench.started() == RESTORE_JOBS
    assert bench.status["restore"]["undo"] == "dump-2"
    assert (bench.dumps["dump-2"]["RELEASE"], bench.dumps["dump-2"]["KEEP"]) == ("2026.2", "")
    assert bench.edit(**RELEASE_2).run().started() == [] and bench.running() == ["2026.1"] * 3
    assert "A restore went back from this image. Expand with" in bench.says("DatabaseReady")[2]
    assert accidents.approve(bench).run().started() == ["backup", "expand", "migrate", "contract", "sync"]
    assert "wentBackFrom" not in bench.status["restore"]


def forget_going_back(bench):
    """As release 0.1.0 left it."""
    del bench.status["restore"]["wentBackFrom"]
    bench.status["recordVersion"] += 1
    return bench


@pytest.mark.parametrize("failing", ["", "neutron-db-migrate", "neutron-db-contract", "neutron-db-sync"])
@pytest.mark.parametrize(
    "then", [accidents.lose_status, forget_going_back, lambda bench: bench.ask_for_restore("dump-1#2").run()]
)
def test_the_release_that_a_restore_left_waits_for_an_approval(failing, then):
    bench = backed_up().fail(failing).edit(**RELEASE_2).run().fail().edit(**RELEASE_1).ask_for_restore().run()
    then(bench).edit(openStackRelease="2026.2", image={"repository": "mirror.example.com/neutron", "tag": "2026.2"})
    if then is forget_going_back:
        bench.edit(image={"repository": backed_up().resource["spec"]["image"]["repository"]})
    assert bench.run().started() == [] and bench.reason("DatabaseReady") == "AwaitingApproval"
    assert bench.running() == ["2026.1"] * 3


def test_a_dump_between_contract_and_db_sync_names_the_new_image():
    bench = backed_up(backup=SCHEDULED).fail("neutron-db-sync").edit(**RELEASE_2).run().annotate({BACK_UP: "1"}).run()
    for given in (bench.dumps["dump-2"], variables(bench.get(CRON_JOB, JOB_OF_BACKUP))):
        assert (given["RELEASE"], given["IMAGE"].rpartition(":")[2]) == ("2026.2", "2026.2")
    assert bench.fail().ask_for_restore("dump-2").run().ready and bench.loaded == ["dump-2"]


def test_so_does_the_dump_of_the_next_upgrade_if_that_db_sync_never_succeeded():
    bench = backed_up().fail("neutron-db-sync").edit(**RELEASE_2).run()
    given = bench.edit(openStackRelease="2027.1", image={"tag": "2027.1"}).run().dumps["dump-2"]
    assert (given["RELEASE"], given["IMAGE"].rpartition(":")[2]) == ("2026.2", "2026.2")


@pytest.mark.parametrize("header", [{"IMAGE": "registry.example.com/neutron:2026.1"}, {"RELEASE": "", "IMAGE": ""}])
def test_a_dump_whose_header_says_too_little_is_restored_with_the_spec(header):
    bench = backed_up(**RELEASE_2).annotate({BACK_UP: "1"}).run().annotate({BACK_UP: "2"}).run()
    bench.dumps["dump-2"] |= header
    assert bench.ask_for_restore("dump-2").run().ready and bench.loaded == ["dump-2"]
    assert bench.running() == ["2026.2"] * 3 and bench.status["installedRelease"] == "2026.2"


def taken_over():
    """A first install of 2026.2 has dumped and migrated the schema of 2026.1 that it found."""
    bench = BenchWithDumps(examples.neutron("cobaltcore", backup=BACKUP, **RELEASE_2), examples.inputs("cobaltcore"))
    accidents.approve(bench.put(claim()).find(Finding.OLDER).run()).run()
    assert bench.ready and (bench.dumps["dump-1"]["RELEASE"], bench.dumps["dump-1"]["IMAGE"]) == ("", "")
    return bench


def test_ovn_follows_a_dump_of_an_unknown_release_only_once_the_image_fits_it():
    bench = taken_over().ask_for_restore().run()
    assert bench.started() == ["check", "backup", "restore", "sync"] and bench.running() == []
    assert bench.reason("Restored") == "AwaitingApproval" and "names no image" in bench.says("Restored")[2]
    assert accidents.approve(approved := copy.deepcopy(bench)).run().started() == ["backup", "sync", "ovnsync"]
    assert approved.ready and approved.dumps["dump-3"]["RELEASE"] == ""
    assert is_back(bench.find(None).edit(**RELEASE_1).run()) and bench.started() == ["sync", "ovnsync"]
    assert bench.edit(**RELEASE_2).run().reason("DatabaseReady") == "AwaitingApproval"


def test_a_dump_that_does_not_say_that_it_is_expanded_restores_all_the_same():
    bench = going_back().find(Finding.NEWER).run()
    assert is_back(bench) and bench.status["schema"]["expandedTo"] == "2026.2"
    assert "SchemaNewerThanImage" not in [event.reason for event in bench.events]


def test_its_jobs_show_no_secret_and_the_repair_reads_the_secret_options():
    bench = going_back(extraConfig={"nova": {"passcode": "Tr0ub4dor"}}).run()
    plain = digest(bench.secret("neutron-db-connection")["connection"].encode())
    jobs = [bench.get(JOB, f"neutron-db-{each}") for each in RESTORE_JOBS]
    assert len({annotation(job, CREDENTIALS_HASH) for job in jobs}) == 1 and plain not in str(jobs)
    assert {"secret-options", "tmp"} <= {each["name"] for each in bench.pod("neutron-db-ovnsync", JOB)["volumes"]}


def external(**spec):
    resource = examples.neutron("cobaltcore", backup=BACKUP, database={"clusterRef": None, "host": "old"}, **spec)
    return BenchWithDumps(resource, examples.inputs("cobaltcore")).put(claim()).run().annotate({BACK_UP: "1"}).run()


def refused(bench):
    return bench.ask_for_restore("dump-9").run()


def cancelled(bench):
    return bench.hang("neutron-db-check").ask_for_restore().run().hang().annotate({RESTORE: None}).run()


def templates(bench):
    return [obj["spec"] for key, obj in bench.view.objects.items() if key[1] in (DEPLOYMENT, CRON_JOB)]


@pytest.mark.parametrize("end", [refused, cancelled])
@pytest.mark.parametrize("edit", [{"database": {"host": "new"}}, {"image": {"tag": "2026.1-p1"}}, RELEASE_2], ids=str)
def test_the_edit_of_a_restore_that_did_not_happen_waits_for_an_approval(edit, end):
    bench = external(ovnDBSync={"syncMode": "repair"})
    before, url = templates(bench), bench.secret("neutron-db-connection")
    assert accidents.lose_status(end(bench.edit(**edit))).run().reason("DatabaseReady") == "AwaitingApproval"
    assert (templates(bench), bench.secret("neutron-db-connection")) == (before, url)
    assert "The restore that came with this spec was" in bench.says("DatabaseReady")[2]
    assert accidents.approve(bench).run().ready and templates(bench) != before and "edit" not in bench.status["restore"]


def test_a_corrected_restore_needs_no_approval_and_nor_does_a_later_edit():
    bench = refused(external().edit(database={"host": "new"}))
    assert bench.ask_for_restore().run().ready and "@new" in bench.secret("neutron-db-connection")["connection"]
    bench = refused(bench.edit(database={"host": "newer"})).edit(database={"host": "new"}).run()
    assert bench.ready and refused(bench).edit(**RELEASE_2).run().ready


def test_pods_stay_on_their_database_until_an_upgrade_that_moved_halfway_rolls_them():
    bench = external().hang("neutron-db-migrate").edit(**RELEASE_2).run().edit(database={"host": "new"})
    assert "declare Secret neutron-db-connection" not in bench.hang().fail("neutron-db-migrate").run().writes
    assert bench.reason("DatabaseReady") == "MigrateFailed"
    assert "declare Secret neutron-db-connection" not in refused(bench).writes
    assert "@old" in bench.secret("neutron-db-connection")["connection"]


def test_a_dump_is_checked_again_for_another_database():
    bench = external().hang(JOB_OF_BACKUP).ask_for_restore().run().hang()
    bench.errors["neutron-db-check"] = "dump-1 needs a collation"
    assert bench.edit(database={"host": "new"}).run().reason("Restored") == "RestoreRefused" and not bench.loaded


def test_a_restore_that_is_cancelled_while_it_stops_starts_the_pods_on_their_old_database():
    bench = external(ovnDBSync={}).start_ovn_sync("run").edit(database={"host": "new"}).ask_for_restore().run()
    assert bench.running() == []
    assert len(bench.annotate({RESTORE: None}).run().running()) == 3
    assert "@old" in bench.secret("neutron-db-connection")["connection"]


@pytest.mark.parametrize("end", [refused, cancelled])
def test_a_new_resource_whose_restore_did_not_happen_installs_nothing(end):
    resource = examples.neutron("cobaltcore", backup=BACKUP, ovnDBSync={"syncMode": "repair"})
    bench = end(BenchWithDumps(resource, examples.inputs("cobaltcore")).put(claim()))
    assert templates(bench.edit(**RELEASE_2).run()) == [] and not bench.get(JOB, "neutron-db-sync")
    assert accidents.approve(bench).run().ready


def test_it_overwrites_no_database_that_a_held_edit_leaves():
    bench = external(changePolicy="Held").edit(database={"host": "new"}).ask_for_restore().run()
    assert bench.reason("DatabaseReady") == "RestoreAwaitingSpec" and bench.started() == []
    assert bench.annotate({ACCEPT: bench.status["revisions"]["requested"]}).run().ready
    assert variables(bench.get(JOB, LOAD))["DB_HOST"] == "new"


@pytest.mark.parametrize("trouble", ["hang", "fail"])
def test_a_job_of_an_earlier_operator_neither_ends_nor_runs_again(trouble):
    bench = getattr(going_back(region="eu_west"), trouble)(LOAD).run()
    job = bench.get(JOB, LOAD)
    assert job["spec"].pop("podReplacementPolicy") == "Failed"
    (main,), given = job["spec"]["template"]["spec"]["containers"], variables(job)
    former = {"CLOUD": given["FORMER_CLOUD"], "OF_CLOUD": given["FORMER_CLOUD"]}
    env = (each | {"value": former[each["name"]]} if each["name"] in former else each for each in main["env"])
    main |= {"command": ["/bin/sh", "-c", "earlier"], "env": [each for each in env if each["name"] != "FORMER_CLOUD"]}
    job["metadata"]["annotations"][POD_SPEC_HASH] = "earlier"
    assert bench.run().writes == []
    assert bench.edit(backup={"image": {"tag": "11.4"}}).hang().fail().run().loaded == ["dump-1"]


def test_it_leads_back_from_a_half_contracted_upgrade():
    bench = backed_up().fail("neutron-db-contract").edit(**RELEASE_2).run()
    assert is_back(bench.edit(**RELEASE_1).ask_for_restore().run()) and "upgradePhase" not in bench.status


def test_a_dump_of_an_expanded_schema_gets_no_db_sync_which_could_only_fail():
    bench = backed_up().fail("neutron-db-migrate").edit(**RELEASE_2).run().annotate({BACK_UP: "1"}).run()
    bench.fail().remove(JOB, "neutron-db-migrate").run().edit(**RELEASE_1).ask_for_restore("dump-2").run()
    assert bench.ready and "sync" not in bench.started() and bench.status["schema"]["expandedTo"] == "2026.2"


def test_everything_stops_before_the_load_and_starts_after_it():
    bench = going_back(**EVERYTHING)
    labels = bench.get(DEPLOYMENT)["spec"]["template"]["metadata"]["labels"]
    bench.add_pod("slow", labels, "Running", deletionTimestamp="2027-01-15T08:00:00Z").start_ovn_sync("run").run()
    assert bench.running() == [] and not bench.get(HPA) and bench.says("DeploymentReady")[0] == "False"
    assert all(bench.get(CRON_JOB, name)["spec"]["suspend"] for name in (JOB_OF_BACKUP, "neutron-ovn-db-sync"))
    assert "Job run to stop" in bench.says("DatabaseReady")[2]
    assert "pod slow to stop" in bench.remove(JOB, "run").run().says("DatabaseReady")[2] and not bench.loaded
    assert is_back(bench.remove(POD, "slow").run()) and len(bench.running()) == 4 and bench.get(HPA)
    assert not any(bench.get(CRON_JOB, name)["spec"]["suspend"] for name in (JOB_OF_BACKUP, "neutron-ovn-db-sync"))


def test_with_the_newer_release_in_the_spec_it_waits_and_stops_nothing():
    bench = backed_up(**RELEASE_2).annotate({BACK_UP: "1"}).run().edit(backup=SCHEDULED).ask_for_restore().run()
    assert bench.reason("DatabaseReady") == "RestoreAwaitingSpec" and bench.running() == ["2026.2"] * 3
    assert "set spec.openStackRelease to 2026.1 and spec.image to" in bench.says("DatabaseReady")[2]
    assert is_back(bench.edit(**RELEASE_1).run())


def test_the_schedule_does_not_prune_the_dump_of_a_restore_that_waits():
    bench = backed_up(backup=SCHEDULED, **RELEASE_2).ask_for_restore().run()
    assert variables(bench.get(CRON_JOB, JOB_OF_BACKUP))["PROTECTED"] == "dump-1"


def test_a_spec_that_git_puts_back_at_any_pass_never_runs_on_the_old_schema():
    start = going_back(**EVERYTHING)
    while start.step() and phase(start) != "Complete":
        bench = copy.deepcopy(start).edit(**RELEASE_2).run()
        assert bench.reason("DatabaseReady") == "RestoreAwaitingSpec"
        assert bench.running() == ([] if bench.loaded else ["2026.2"] * 4)
        assert is_back(bench.edit(**RELEASE_1).run())
        start.plans.clear()


def crash_before_the_children(bench):
    planned = bench.plan()
    bench.resource["status"] = planned.status
    bench.put_records(planned)


@pytest.mark.parametrize("accident", [accidents.lose_status, accidents.restore, crash_before_the_children])
def test_it_goes_on_after_an_accident_at_any_pass(accident):
    start = going_back(backup=SCHEDULED)
    while start.step():
        start.plans.clear()
        accident(bench := copy.deepcopy(start))
        assert is_back(bench.run())


@pytest.mark.parametrize("failing", [LOAD, "neutron-db-ovnsync"])
def test_without_its_record_a_restore_that_has_overwritten_starts_nothing(failing):
    bench = going_back().fail(failing).run().annotate({RESTORE: None})
    accidents.lose_status(accidents.lose_records(bench)).fail().run()
    assert bench.running() == [] and bench.reason("DatabaseReady") == "RestoreFailed"
    assert bench.ask_for_restore("dump-1#2").run().ready and bench.running() == ["2026.1"] * 3


def test_a_new_resource_can_start_from_a_dump():
    bench = BenchWithDumps(examples.neutron("cobaltcore", backup=BACKUP), examples.inputs("cobaltcore")).put(claim())
    bench.dumps = backed_up(**RELEASE_2).dumps
    assert is_back(bench.ask_for_restore().run())


def test_a_request_is_carried_out_once():
    bench = going_back().run().ask_for_restore("dump-1#2").run()
    bench.carried_out.clear()
    for value in (None, "dump-1#2", "dump-1#1"):
        assert accidents.restore(bench.annotate({RESTORE: value}).run()).run().ready
    assert bench.loaded == ["dump-1"] * 2


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda bench: bench.remove(CLAIM, "dumps"), "PersistentVolumeClaim openstack/dumps"),
        (lambda bench: bench.edit(backup=None), "spec.backup is not set"),
        (lambda bench: bench.ask_for_restore("dump-9"), "has no dump dump-9"),
        (lambda bench: bench.ask_for_restore("../etc/passwd"), "is no dump's name"),
        (lambda bench: bench.ask_for_restore("dump-1?force"), "is not understood"),
        (lambda bench: bench.errors.update({"neutron-db-check": "dump-1 is truncated"}), "is truncated"),
        (lambda bench: bench.errors.update({JOB_OF_BACKUP: "No space left on device"}), "No space left"),
        (lambda bench: setattr(bench.view, "listed", lambda *arguments: None), "may not list pods"),
    ],
)
def test_bad_input_is_refused_for_good_before_anything_stops(spoil, cause):
    bench = backed_up().annotate({BACK_UP: "1"}).run().ask_for_restore()
    spoil(bench)
    assert not any("Deployment" in write for write in bench.run().writes)
    assert bench.ready and cause in bench.says("Restored")[2] and unfinished_request(bench.status).kind == "failed"
    bench.errors.clear()
    assert bench.run().writes == [] and not bench.loaded


def test_it_can_go_without_a_dump_of_what_is_there():
    bench = going_back().fail(JOB_OF_BACKUP).ask_for_restore("dump-1?backup=no").run()
    assert is_back(bench) and "backup" not in bench.started()


def test_removing_the_annotation_cancels_until_the_load_begins():
    bench = backed_up(ovnDBSync={}).annotate({BACK_UP: "1"}).run().start_ovn_sync("run").ask_for_restore().run()
    assert bench.running() == []
    assert bench.annotate({RESTORE: None}).run().ready and len(bench.running()) == 3 and not bench.loaded
    assert is_back(going_back().hang(LOAD).run().annotate({RESTORE: None}).hang().run().ask_for_restore().run())


def test_after_a_failed_load_nothing_starts_until_a_restore_succeeds():
    bench = going_back().fail(LOAD).run()
    assert bench.reason("DatabaseReady") == "RestoreFailed"
    bench.fail().remove(DEPLOYMENT, "neutron-periodic-workers").ask_for_restore("dump-9").run()
    assert bench.reason("DatabaseReady") == "RestoreFailed" and bench.running() == []
    assert bench.edit(serviceUser={"secretRef": {"name": "absent"}}).run().running() == []
    bench.edit(serviceUser={"secretRef": {"name": "neutron-keystone"}}).ask_for_restore("dump-1#2").run()
    assert is_back(bench) and bench.status["restore"]["undo"] == "dump-2" and len(bench.dumps) == 2


def test_it_waits_for_a_migration_that_runs():
    bench = backed_up().hang("neutron-db-contract").edit(**RELEASE_2).run().edit(**RELEASE_1).ask_for_restore()
    bench.add_pod("contracting", {JOB_NAME: "neutron-db-contract"}, "Running").run()
    assert bench.started() == ["check"] and len(bench.running()) == 3
    assert is_back(bench.remove(POD, "contracting").hang().run())


def test_a_forecast_gets_through_it():
    bench = going_back(**EVERYTHING)
    bench.add_pod("api", bench.get(DEPLOYMENT)["spec"]["template"]["metadata"]["labels"], "Running")
    expected, runs = forecast(bench.resource, bench.view, bench.settings), []
    for stage in expected.stages:
        runs += risks.job_runs(stage.plan, runs)

    assert expected.stop is None and expected.resource["status"]["restore"]["phase"] == "Complete"
    assert [run.name.rpartition("-")[2] for run in runs] == RESTORE_JOBS
    assert "overwritten" in risks.irreversible(expected.plan, runs)
    refused = forecast(bench.remove(CLAIM, "dumps").resource, bench.view, bench.settings)
    assert "openstack/dumps" in risks.refusals(bench.resource, refused.resource)[0]
