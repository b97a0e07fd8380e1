import pytest

from components.forecast import forecast
from components.neutron.database.backup.manifests import SCRIPTS, script
from components.neutron.database.backup.state import unfinished_request
from components.plan.child import ChildId, pod_spec
from components.urns import child_address
from components.workloads.pod_states import JOB_NAME
from crds.annotations import BACK_UP, INSPECT_BACKUPS
from crds.values.dump_request import DumpRequest
from kube.kinds import CLAIM, CRON_JOB, JOB, POD, SECRET
from kube.objects import condition, timestamp
from neutron_base.errors import UserError
from neutronctl.backup.asking import BackupClient
from tests.planner import accidents
from tests.planner.bench import neutron
from tests.planner.dumps import BACKUP, JOB_OF_BACKUP, SCHEDULED, backed_up, claim, variables
from tests.support.examples import RELEASE_1, RELEASE_2, SECRET_VALUES

UPGRADE = ["expand", "migrate", "contract", "sync"]
PATCHED = {"image": {"tag": "2026.1-p1"}}
EXTERNAL = {"clusterRef": None, "host": "sql.example.com"}


def suspended(bench):
    return bench.get(CRON_JOB, JOB_OF_BACKUP)["spec"]["suspend"]


def test_adding_and_removing_the_block_touches_only_the_cron_job():
    bench = neutron().put(claim()).run()
    assert bench.edit(backup=SCHEDULED).run().writes == [f"declare CronJob {JOB_OF_BACKUP}"]
    assert bench.ready and bench.run().writes == []
    assert bench.edit(backup=None).run().writes == [f"drop CronJob {JOB_OF_BACKUP}"]
    assert condition(bench.resource, "BackupReady") is None


def test_an_install_and_a_new_config_need_no_backup():
    assert backed_up(logging={"debug": True}).dumps == {}


@pytest.mark.parametrize(("edit", "migrations"), [(RELEASE_2, UPGRADE), (PATCHED, ["sync"])])
def test_one_backup_of_the_old_schema_comes_before_a_new_image(edit, migrations):
    bench = backed_up(**edit)
    assert bench.ready and bench.started() == ["backup", *migrations]
    assert (bench.dumps["dump-1"]["RELEASE"], bench.dumps["dump-1"]["EXPANDED_TO"]) == ("2026.1", "")
    assert bench.dumps["dump-1"]["IMAGE"].endswith(":2026.1")
    assert bench.status["backup"]["lastSuccessTime"] == timestamp(bench.view.now)


def test_a_moved_database_is_dumped_before_it_is_migrated():
    bench = (
        neutron(database=EXTERNAL, backup=BACKUP).put(claim()).run().edit(database={"host": "new.example.com"}).run()
    )
    assert next(write for write in bench.writes if " Job " in write) == f"declare Job {JOB_OF_BACKUP}"
    assert variables(bench.get(JOB, JOB_OF_BACKUP))["DB_HOST"] == "new.example.com"


def test_the_backup_follows_the_approval_and_each_attempt_has_its_own():
    bench = backed_up(approvals=["Expand"], **RELEASE_2)
    assert bench.started() == []
    assert accidents.approve(bench).fail("neutron-db-expand").run().started() == ["backup", "expand"]
    assert bench.remove(JOB, JOB_OF_BACKUP).run().started() == []
    bench.edit(**RELEASE_1).run().fail().edit(**RELEASE_2).run()
    assert accidents.approve(bench).run().started() == ["backup", *UPGRADE]
    assert bench.dumps["dump-2"]["EXPANDED_TO"] == "2026.2"


def test_a_backup_that_ends_after_an_abort_does_not_count_for_the_next_attempt():
    bench = backed_up().hang(JOB_OF_BACKUP).edit(**RELEASE_2).run().edit(**RELEASE_1).run().hang().run()
    assert bench.edit(**RELEASE_2).run().started() == ["backup", *UPGRADE]


@pytest.mark.parametrize(
    "correct",
    [
        lambda bench: bench.put(claim("bigger")).edit(backup={"claimName": "bigger"}),
        lambda bench: bench.edit(backup={"image": {"tag": "11.4"}}),
        lambda bench: bench.change(SECRET, "neutron-db", stringData={"username": "u", "password": "next"}),
        lambda bench: bench.remove(JOB, JOB_OF_BACKUP),
        lambda bench: bench.annotate({BACK_UP: "again"}),
    ],
)
def test_a_failed_backup_holds_the_migration_until_it_is_corrected(correct):
    bench = backed_up()
    bench.errors[JOB_OF_BACKUP] = "cannot write to claim dumps: No space left on device"
    assert bench.edit(**RELEASE_2).run().started() == ["backup"]
    assert bench.reason("DatabaseReady") == "BackupFailed" and "No space left" in bench.says("DatabaseReady")[2]
    assert [event.reason for event in bench.events].count("BackupFailed") == 1
    bench.errors.clear()
    assert bench.run().started() == []
    assert correct(bench).run().started() == ["backup", *UPGRADE]


def test_a_stuck_backup_names_its_pods_trouble_and_gives_way_to_a_corrected_one():
    bench = backed_up().hang(JOB_OF_BACKUP).edit(**RELEASE_2).run()
    waiting = {"name": "db-backup", "state": {"waiting": {"reason": "ErrImagePull", "message": "no such tag"}}}
    bench.add_pod("stuck", {JOB_NAME: JOB_OF_BACKUP}, containers=[waiting]).run()
    assert "ErrImagePull: no such tag" in bench.says("DatabaseReady")[2]
    assert bench.edit(backup={"image": {"tag": "11.4"}}).run().writes == [f"drop Job {JOB_OF_BACKUP}"]
    assert bench.remove(POD, "stuck").hang().run().started() == ["backup", *UPGRADE]


def test_a_missing_claim_is_named_at_once_and_ends_a_forecast():
    bench = backed_up(backup={"claimName": "absent"})
    assert bench.ready and bench.reason("BackupReady") == "BackupClaimMissing"
    expected = forecast(bench.edit(**RELEASE_2).resource, bench.view, bench.settings)
    assert expected.stop.reason == "BackupClaimMissing" and "openstack/absent" in expected.stop.message
    assert bench.hang(JOB_OF_BACKUP).run().reason("DatabaseReady") == "BackupClaimMissing"


def test_without_the_right_to_list_pods_a_failure_says_so():
    bench = backed_up().fail(JOB_OF_BACKUP)
    bench.view.listed = lambda *arguments: None
    assert "may not list pods" in bench.edit(**RELEASE_2).run().says("DatabaseReady")[2]


@pytest.mark.parametrize(
    "parked", [{}, {"approvals": ["Expand"], **RELEASE_2}, {"serviceUser": {"secretRef": {"name": "absent"}}}]
)
def test_a_request_is_served_once_also_while_an_edit_waits(parked):
    bench = backed_up(**parked).fail(JOB_OF_BACKUP).annotate({BACK_UP: "1"}).run()
    assert bench.ready == (not parked) and unfinished_request(bench.status).reason == "BackupFailed"
    assert bench.fail().remove(JOB, JOB_OF_BACKUP).run().started() == ["backup"]
    assert bench.status["backup"]["request"] == "1" and unfinished_request(bench.status) is None
    assert accidents.restore(bench).run().started() == []
    assert bench.annotate({BACK_UP: "2"}).run().status["backup"]["lastDump"]["name"] == "dump-2"


def test_a_request_waits_for_a_migration_and_prunes_nothing_that_leads_back():
    bench = backed_up().hang("neutron-db-expand").edit(**RELEASE_2).run()
    assert bench.annotate({BACK_UP: "1"}).run().started() == []
    assert bench.hang().fail("neutron-db-contract").run().status["backup"]["request"] == "1"
    assert bench.dumps["dump-2"]["PROTECTED"] == "dump-1"


def test_the_schedule_pauses_for_a_migration_which_waits_for_a_scheduled_run():
    bench = backed_up(backup=SCHEDULED).start_scheduled("nightly").remove(JOB, "neutron-db-sync").run()
    assert suspended(bench) and bench.started() == []
    assert "the scheduled backup nightly" in bench.says("DatabaseReady")[2]
    assert bench.start_scheduled("nightly", "Complete").run().ready and not suspended(bench)
    assert bench.status["backup"]["lastSuccessTime"] == timestamp(bench.view.now)


def test_the_schedule_follows_the_spec_in_force_and_the_schema():
    bench = backed_up(backup=SCHEDULED).edit(backup={"keep": 1}, approvals=["Expand"], **RELEASE_2).run()
    bench.remove(CRON_JOB, JOB_OF_BACKUP).run()
    given = variables(bench.get(CRON_JOB, JOB_OF_BACKUP))
    assert (given["KEEP"], given["RELEASE"], suspended(bench)) == ("3", "2026.1", False)
    accidents.approve(bench).fail("neutron-db-contract").run()
    given = variables(bench.get(CRON_JOB, JOB_OF_BACKUP))
    assert (given["KEEP"], given["RELEASE"], given["PROTECTED"], suspended(bench)) == ("1", "2026.2", "dump-1", False)


def test_a_failed_scheduled_run_shows_until_the_next_succeeds():
    bench = backed_up(backup=SCHEDULED).start_scheduled("first", "Failed").run()
    assert bench.ready and bench.reason("BackupReady") == "BackupFailed"
    assert bench.start_scheduled("second", "Complete").run().says("BackupReady")[0] == "True"


def test_the_claim_is_listed_on_request():
    bench = backed_up(**RELEASE_2).annotate({INSPECT_BACKUPS: "#1"}).run()
    assert [dump["name"] for dump in bench.status["backup"]["inspection"]["dumps"]] == ["dump-1"]
    bench.remove(CLAIM, "dumps").annotate({INSPECT_BACKUPS: "#2"}).run()
    assert "openstack/dumps" in bench.status["backup"]["inspection"]["error"]


def test_a_report_is_not_read_from_a_list_of_pods_that_is_older_than_the_jobs_end():
    bench = backed_up().annotate({BACK_UP: "1"})
    bench.step()
    finished = bench.get(POD, JOB_OF_BACKUP)
    bench.add_pod(JOB_OF_BACKUP, {JOB_NAME: JOB_OF_BACKUP}, "Running").run()
    assert bench.put(finished).run().status["backup"]["lastDump"]["name"] == "dump-1"


def test_no_manifest_holds_a_password_or_anything_that_kubernetes_expands():
    bench = backed_up(region="$(MYSQL_PWD)", backup=SCHEDULED)
    pod = pod_spec(bench.get(CRON_JOB, JOB_OF_BACKUP))
    assert not any(value in repr(pod) for value in SECRET_VALUES)
    assert "$" not in repr(pod["containers"][0]["env"])
    assert not any("$$" in script(name) for name in SCRIPTS)


def test_each_region_is_a_cloud_of_its_own():
    regions = ["RegionOne", "eu-west", "eu_west", "eu west", "東京", "大阪", "r" * 64, "r" * 65, "r" * 66]
    given = [variables(backed_up(region=each, backup=SCHEDULED).get(CRON_JOB, JOB_OF_BACKUP)) for each in regions]
    assert len({DumpRequest(each["CLOUD"]).checked() for each in given}) == len(regions)
    assert [each["CLOUD"] for each in given[:2]] == ["openstack_neutron_RegionOne", "openstack_neutron_eu-west"]
    assert [each["FORMER_CLOUD"] for each in given[2:5:2]] == ["openstack_neutron_eu-west", "openstack_neutron_--"]


def test_the_commands_go_by_the_revision_that_the_operator_works_from():
    held = neutron(changePolicy="Held").put(claim()).run().edit(backup=BACKUP).run()
    with pytest.raises(UserError, match="not accepted; run `neutronctl accept -n openstack neutron` first"):
        BackupClient(None, held.resource, 0)
    with pytest.raises(UserError, match="is in a spec that is refused"):
        BackupClient(None, held.edit(changePolicy=None, backup={"schedule": "never"}).run().resource, 0)
    removing = backed_up(changePolicy="Held").edit(backup=None).run().annotate({BACK_UP: "1"}).run()
    assert BackupClient(None, removing.resource, 0).status("backup")["request"] == "1"


def test_the_urns_are_frozen():
    owner = backed_up().plan().owner.key
    for kind in (JOB, CRON_JOB):
        tokens = f"neutron:index:Neutron$neutron:index:Database$kubernetes:batch/v1:{kind.name}"
        urn = child_address(owner, ChildId(kind, JOB_OF_BACKUP)).urn("p", "s")
        assert urn == f"urn:pulumi:s::p::{tokens}::openstack/{JOB_OF_BACKUP}"
