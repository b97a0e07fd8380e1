"""The releases' files at work: which jumps are made, their traps, and the maintenance worker's pass."""

import pytest

from components.judge import judge
from components.neutron.database.job_guards import Finding
from components.neutron.maintenance import awaited_by
from components.plan.view import MANAGEMENT
from components.revisions.revision import revision_of
from components.rollouts.preconditions import against_rollback
from components.workloads.pod_states import JOB_NAME
from crds import admission, releases
from crds.annotations import BACK_UP, OPERATOR_SETTINGS
from crds.config import catalog
from crds.values.release import parse
from kube.kinds import JOB
from neutronctl.importing.config_files import effective
from neutronctl.preview.wording import impact
from stacks.preview.previewer import preview
from tests.planner.accidents import approve, lose_records, lose_status
from tests.planner.bench import agent, neutron
from tests.planner.dumps import BACKUP, BenchWithDumps, claim
from tests.planner.released import released
from tests.planner.scenarios import API, GATEWAY, release
from tests.support import examples
from tests.support.examples import RELEASE_2, patched, secret

OLD, NEW = release("2025.1"), release("2026.1")
EXPAND = "neutron-db-expand"
FROM_SECRET = {"section": "DEFAULT", "option": "service_plugins", "secretKeyRef": {"name": "plugins", "key": "value"}}


def plugins(names):
    return {"extraConfig": {"DEFAULT": {"service_plugins": names}}}


RANGES, NO_RANGES = plugins("ovn-router, network_segment_range"), plugins("ovn-router")


def runs(bench, name):
    return bench.ready and bench.status["installedRelease"] == name and "upgradePhase" not in bench.status


def said(bench):
    return bench.says("DatabaseReady")[2]


def trapped(*hanging):
    return approve(neutron(**OLD, **RANGES).run().edit(**NEW).run()).hang(*hanging).run()


@pytest.mark.parametrize("name", [str(each) for each in releases.known()])
def test_each_release_knows_the_options_that_we_write(name):
    known = catalog.load(parse(name))
    ours = neutron(gateway=GATEWAY, rpc={}, **release(name)).run()
    newest = neutron(gateway=GATEWAY, rpc={}, **RELEASE_2).run()
    assert ours.ready and agent(**release(name)).run().ready
    files = [(file, text) for file, text in ours.files().items() if file in ("neutron.conf", "ml2_conf.ini")]
    assert all(text == newest.files()[file] for file, text in files), "so an upgrade changes no option"
    unknown = {option for option, value in effective(files, known).items() if not value.option}
    assert unknown <= {("DEFAULT", "api_workers")}  # 2026.2 ignores it


def test_a_warning_finds_an_option_by_its_name_in_an_older_release():
    resource = examples.neutron("minimal", extraConfig={"ml2": {"tenant_network_types": "geneve,vlan"}}, **OLD)
    assert any("must be in [ml2] type_drivers" in each.text for each in admission.review(resource).cautions)


@pytest.mark.parametrize("path", [("2025.1", "2026.1", "2026.2", "2027.1", "2027.2"), ("2025.1", "2025.2", "2026.1")])
def test_a_path_is_taken_unasked(path):
    bench = neutron(**release(path[0])).run()
    for name in path[1:]:
        assert runs(bench.edit(**release(name)).run(), name)


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("2025.1", "2026.2", "first to 2026.1, then to 2026.2"),
        ("2025.2", "2026.2", "first to 2026.1, then to 2026.2"),
        ("2026.1", "2027.1", "first to 2026.2, then to 2027.1"),
        ("2025.1", "9999.1", "then to 2027.2, then to 2028.1, and so on"),
    ],
)
def test_another_jump_is_refused_with_the_path(old, new, path):
    bench = neutron(**release(old)).run().edit(**release(new)).run()
    assert (bench.reason("DatabaseReady"), bench.writes) == ("UpgradePathInvalid", []) and said(bench).endswith(path)


def test_after_an_abort_no_upgrade_falls_short_of_the_schema():
    bench = neutron(**OLD).run().hang(API).edit(**NEW).run().hang().edit(**OLD).run()
    assert runs(bench, "2025.1")
    assert bench.edit(**release("2025.2")).run().reason("DatabaseReady") == "UpgradePathInvalid"
    assert said(bench).endswith("ask for 2026.1") and runs(bench.edit(**NEW).run(), "2026.1")


@pytest.mark.parametrize("hanging", [EXPAND, API, "neutron-ovn-maintenance-worker", "neutron-db-contract"], ids=str)
def test_the_children_alone_tell_of_a_skip_level_upgrade(hanging):
    bench = lose_records(lose_status(neutron(**OLD).run().hang(hanging).edit(**NEW).run())).run()
    assert (bench.status["installedRelease"], bench.status["targetRelease"]) == ("2025.1", "2026.1")
    assert runs(bench.hang().run(), "2026.1")


@pytest.mark.parametrize(
    ("old", "before", "after", "waits"),
    [
        ("2025.1", RANGES, {}, True),
        ("2025.2", RANGES, {}, True),
        ("2025.1", RANGES, NO_RANGES, True),
        ("2025.1", plugins("neutron.services.network_segment_range.plugin.NetworkSegmentRangePlugin"), {}, True),
        ("2025.1", {"extraConfigFrom": [FROM_SECRET]}, {}, True),
        ("2025.1", {}, RANGES, False),
        ("2025.1", RANGES, release("2025.2"), False),
        ("2026.1", RANGES, RELEASE_2, False),
    ],
)
def test_an_upgrade_with_no_abort_waits_for_an_approval(old, before, after, waits):
    bench = neutron(**release(old), **before).put(secret("plugins", value="ovn-router")).run()
    bench.edit(**NEW | after).run()
    if waits:
        assert said(bench).startswith("This upgrade has no abort") and not bench.get(JOB, EXPAND)
        approve(bench).run()
    assert runs(bench, (NEW | after)["openStackRelease"])


def with_dumps(**spec):
    return BenchWithDumps(examples.neutron("cobaltcore", **spec), [*examples.inputs("cobaltcore"), claim()]).run()


def test_a_backup_does_in_place_of_the_approval():
    bench = with_dumps(**OLD, **RANGES).edit(**NEW).run()
    assert runs(bench.edit(backup=BACKUP).run(), "2026.1") and bench.started()[:2] == ["backup", "expand"]


def test_only_a_dump_from_before_expand_leads_back():
    bench = with_dumps(backup=BACKUP, **OLD, **RANGES).hang(API).edit(**NEW).run().annotate({BACK_UP: "1"}).run()
    assert [each["EXPANDED_TO"] for each in bench.dumps.values()] == ["", "2026.1"]
    bench.hang().edit(**OLD).ask_for_restore("dump-2#1").run()
    assert "name a dump from before the upgrade" in said(bench) and not bench.loaded
    assert runs(bench.ask_for_restore("dump-1#2").run(), "2025.1")


@pytest.mark.parametrize("backup", [{}, {"backup": BACKUP}])
def test_a_preview_says_that_there_is_no_abort(backup):
    bench = with_dumps(**OLD, **RANGES, **backup).annotate({OPERATOR_SETTINGS: "{}"})
    bench.view.add([bench.resource], MANAGEMENT)
    (result,) = preview([patched(bench.resource, {"spec": NEW})], bench.view, dry_run=False)
    text = " ".join(line for line, _ in impact(result))
    assert "This upgrade has no abort, because pods of 2025.1 cannot start" in text and "aborts the" not in text
    assert "once Expand has started, only a database backup leads back to 2025.1" in text


def running(bench, container, key="containers"):
    return bench.add_pod("expand", {JOB_NAME: EXPAND}, **{key: [{"name": container, "state": {"running": {"a": 1}}}]})


@pytest.mark.parametrize(
    "begun",
    [
        lambda: running(trapped(EXPAND), "db-expand").run(),
        lambda: approve(neutron(**OLD, **RANGES).run().edit(**NEW).run()).fail(EXPAND).run(),
        lambda: approve(neutron(**OLD, **RANGES).run().edit(**NEW).run()).fail(EXPAND).run().remove(JOB, EXPAND),
        lambda: trapped(API),
        lambda: lose_records(lose_status(trapped("neutron-db-migrate"))).run(),
    ],
    ids=["running", "failed", "failed and deleted", "rolling", "no record"],
)
def test_once_expand_has_run_every_way_back_is_refused(begun):
    bench = begun()
    earlier = patched(bench.resource, {"spec": OLD})
    assert "cannot be aborted: pods of 2025.1 cannot start" in against_rollback(earlier)
    assert judge(None, revision_of(earlier).spec, bench.status).objection.reason == "DowngradeNotSupported"
    bench.edit(**OLD).run()
    assert (bench.reason("DatabaseReady"), bench.status["targetRelease"]) == ("DowngradeNotSupported", "2026.1")


def test_until_expand_runs_the_abort_is_open():
    parked = neutron(**OLD, **RANGES).run().edit(**NEW).run()
    never_started = trapped(EXPAND).add_pod("expand", {JOB_NAME: EXPAND}).run()
    for bench in (parked, never_started):
        assert not against_rollback(patched(bench.resource, {"spec": OLD}))
        assert runs(bench.edit(**OLD).run(), "2025.1") and "expandedTo" not in bench.status["schema"]


def test_an_abort_without_the_plugin_is_open_and_the_plugin_cannot_come_back():
    bench = trapped(API).hang().edit(**OLD, **NO_RANGES).run()
    assert runs(bench, "2025.1")
    assert bench.edit(**RANGES).run().reason("DatabaseReady") == "DowngradeNotSupported"
    assert not any("Deployment" in write for write in bench.writes)


def without_a_pass(**spec):
    bench = neutron(**spec).run()
    bench.finding = lambda job: Finding.NO_PASS if awaited_by(job) else None
    return bench.edit(**RELEASE_2).run()


def test_expand_waits_for_the_pass_of_the_installed_release():
    bench = neutron(**OLD).run().edit(**NEW).run()
    assert awaited_by(bench.get(JOB, EXPAND)) == "2025.1"
    bench.hang(EXPAND).edit(**RELEASE_2).run()
    assert awaited_by(bench.get(JOB, EXPAND)) == "2026.1" and bench.run().writes == []
    assert said(running(bench, "await-maintenance", "init").run()).endswith("maintenance worker to finish a pass")


def test_no_pass_is_awaited_of_an_earlier_rendering_or_of_a_release_without_a_file():
    for bench, name in ((released(neutron(), 2), "2026.2"), (neutron(**release("2027.1")), "2027.2")):
        assert runs(bench.run().edit(**release(name)).run(), name) and awaited_by(bench.get(JOB, EXPAND)) == ""


@pytest.mark.parametrize("approvals", [[], ["Expand"]])
def test_without_a_pass_it_takes_an_approval_of_its_own(approvals):
    bench = without_a_pass(approvals=approvals)
    if approvals:
        approve(bench).run()
    assert bench.reason("DatabaseReady") == "AwaitingApproval" and "has not finished a pass" in said(bench)
    assert bench.run().writes == [] and "ExpandFailed" not in [event.reason for event in bench.events]
    assert runs(approve(bench).run(), "2026.2")
    assert "has not finished a pass" in said(bench.edit(approvals=[], **release("2027.1")).run())


def test_without_a_pass_one_can_wait_again_or_abort():
    assert runs(without_a_pass().find(None).remove(JOB, EXPAND).run(), "2026.2")
    bench = without_a_pass().edit(**NEW).run()
    assert runs(bench, "2026.1") and "expandedTo" not in bench.status["schema"]
