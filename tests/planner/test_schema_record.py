"""The installed release outlives the status, and no image reaches the schema round its gate."""

import pytest

from components.plan.child import Verdict
from kube.kinds import CONFIG_MAP, DATABASE, DEPLOYMENT, JOB, SQL_KINDS
from tests.planner.accidents import approve, lose_records, lose_status, restore
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.scenarios import API, RIVAL, upgrading
from tests.support.examples import RELEASE_1, RELEASE_2

LOSSES = pytest.mark.parametrize(
    "lose",
    [lose_status, lose_records, restore, lambda b: lose_records(lose_status(b)), lambda b: lose_records(restore(b))],
    ids=["status", "record", "restore", "status and record", "restore without a record"],
)


def jobs_run(bench):
    return [write.rpartition("neutron-")[2] for write in bench.writes if "Job" in write and "drop" not in write]


def image(bench, name="neutron"):
    return bench.pod(name)["containers"][0]["image"].rpartition(":")[2]


def digest(digit):
    return {"image": {"tag": None, "digest": f"sha256:{digit * 64}"}}


@LOSSES
def test_a_parked_upgrade_stays_parked(lose):
    bench = upgrading(approvals=["Expand"]).run()
    before = bench.get(JOB, "neutron-db-sync")["spec"]
    lose(bench).run()
    assert (bench.reason("DatabaseReady"), image(bench)) == ("AwaitingApproval", "2026.1")
    assert (
        bench.children(JOB) in ([], ["neutron-db-sync"])
        and (bench.get(JOB, "neutron-db-sync") or {"spec": before})["spec"] == before
    )
    assert approve(bench).run().status["installedRelease"] == "2026.2"


@LOSSES
def test_a_downgrade_stays_refused(lose):
    bench = lose(upgrading().run()).edit(**RELEASE_1).run()
    assert (bench.reason("DatabaseReady"), image(bench)) == ("DowngradeNotSupported", "2026.2")


@pytest.mark.parametrize("held", ["neutron-db-expand", "neutron-db-migrate", API, "neutron-db-contract"], ids=str)
def test_without_record_and_status_the_children_say_how_far_an_upgrade_has_come(held):
    bench = upgrading().hang(held).run()
    phase = bench.status["upgradePhase"]
    status = lose_records(lose_status(bench)).run().status
    assert (status["installedRelease"], status["upgradePhase"]) == ("2026.1", phase)
    assert bench.hang().run().ready and "neutron-db-contract" in bench.children(JOB)


def test_an_image_of_unknown_release_is_not_taken_for_an_empty_schema():
    bench = lose_records(lose_status(neutron(**digest("a")).run())).edit(**digest("b")).run()
    assert bench.reason("DatabaseReady") == "AwaitingApproval" and not jobs_run(bench)
    assert approve(bench).run().ready


@pytest.mark.parametrize("make", [neutron, agent])
def test_a_restored_resource_adopts_its_children(make):
    bench = make().run().edit(logging={"debug": True}).run()
    children = [child for child in bench.plan().children if child.kind != JOB]
    specs = [bench.get(*child).get("spec") for child in children]
    assert restore(bench).run().ready and set(bench.plan().children) == set(children)
    assert [bench.get(*child).get("spec") for child in children] == specs


def test_a_released_install_gets_its_record_with_no_write_to_a_child():
    bench = lose_records(released(neutron()))
    for added in ("schema", "revisions", "recordVersion"):
        del bench.status[added]
    assert (
        bench.run().writes == [] and lose_status(bench).run().status["schema"]["database"] == "MariaDB mariadb/neutron"
    )


def test_a_damaged_record_is_written_again():
    bench = neutron().run().change(CONFIG_MAP, "record.neutron.neutron", data={"record": '{"schema": 1}'})
    assert bench.run().ready and bench.plan().records == []


@pytest.mark.parametrize("trouble", ["fail", "hang"])
@pytest.mark.parametrize(
    "then", [lambda bench: bench, lambda bench: lose_status(bench.remove(JOB, "neutron-db-contract"))]
)
def test_there_is_no_abort_once_contract_has_started(trouble, then):
    bench = then(getattr(upgrading(), trouble)("neutron-db-contract").run()).edit(**RELEASE_1).run()
    assert "contract has started" in bench.says("DatabaseReady")[2] and image(bench) == "2026.2"


def test_an_abort_works_while_contract_is_parked_and_the_old_image_leaves_the_expanded_schema_alone():
    bench = upgrading(approvals=["Contract"]).run().edit(logging={"debug": True}, **RELEASE_1).run()
    assert bench.ready and image(bench) == "2026.1" and not jobs_run(bench)


def test_an_approval_is_used_once():
    bench = approve(upgrading(approvals=["Expand", "Contract"]).run()).run()
    first = dict(bench.resource["metadata"]["annotations"])
    for _ in range(2):
        bench.edit(**RELEASE_1).run().edit(**RELEASE_2).run()
        assert (bench.status["upgradePhase"], jobs_run(bench)) == ("Expanding", [])
        assert bench.annotate(first).run().status["upgradePhase"] == "Expanding"
        assert approve(bench).run().status["upgradePhase"] == "Contracting"


def test_an_approval_of_one_patch_image_does_not_release_the_next():
    bench = neutron().run().edit(approvals=["DBSync"], image={"tag": "2026.1-p1"}).run()
    assert (bench.reason("DatabaseReady"), image(bench)) == ("AwaitingApproval", "2026.1")
    assert approve(bench).run().ready and image(bench) == "2026.1-p1"

    synced = bench.get(JOB, "neutron-db-sync")
    bench.edit(image={"tag": "2026.1-p2"}).run()
    assert (bench.reason("DatabaseReady"), image(bench)) == ("AwaitingApproval", "2026.1-p1")
    assert bench.get(JOB, "neutron-db-sync") == synced


def test_another_image_in_mid_upgrade_needs_its_own_approval():
    bench = approve(upgrading(approvals=["Expand", "Contract"]).run()).run().edit(image={"tag": "2026.2-p1"}).run()
    assert (bench.status["upgradePhase"], image(bench)) == ("Expanding", "2026.2")


def test_the_digest_of_an_earlier_release_is_refused():
    bench = neutron(**digest("a")).run().edit(openStackRelease="2026.2", **digest("b")).run().edit(**digest("a")).run()
    assert bench.reason("DatabaseReady") == "ImageReleaseMismatch" and bench.writes == []


def test_an_abort_that_keeps_the_new_digest_runs_no_db_sync_with_it():
    bench = neutron(approvals=["Expand"], **digest("a")).run().edit(openStackRelease="2026.2", **digest("b")).run()
    assert bench.edit(openStackRelease="2026.1").run().reason("DatabaseReady") == "AwaitingApproval"
    assert bench.writes == []


@pytest.mark.parametrize("move", [{"host": "other.example.com"}, {"port": 3307}, {"database": "other"}], ids=str)
def test_nothing_rolls_until_another_database_has_been_migrated(move):
    bench = neutron("minimal").run()
    url, template = bench.secret("neutron-db-connection"), bench.get(DEPLOYMENT)["spec"]
    bench.fail("neutron-db-sync").edit(database=move).run()
    assert (bench.secret("neutron-db-connection"), bench.get(DEPLOYMENT)["spec"]) == (url, template)
    source = bench.pod("neutron-db-sync", JOB)["containers"][0]["env"][0]["valueFrom"]["secretKeyRef"]["name"]
    moved = bench.secret(source)
    assert moved != url

    bench.fail().remove(JOB, "neutron-db-sync").run()
    assert bench.ready and bench.secret("neutron-db-connection") == moved and jobs_run(bench) == ["db-sync"]
    assert source not in bench.children()


@pytest.mark.parametrize("move", [{"clusterRef": {"name": "other"}}, {"database": "other"}], ids=str)
def test_a_managed_database_does_not_move(move):
    bench = neutron().run().edit(database=move).run()
    assert bench.reason("DatabaseReady") == "DatabaseMoveRefused" and bench.writes == []


def test_a_schema_has_one_neutron():
    assert not neutron().put(RIVAL).run().get(DATABASE)


def test_the_schema_stays_whoever_deletes_its_objects():
    bench = neutron(metadata={"annotations": None}).run()
    assert [bench.get(kind)["spec"]["cleanupPolicy"] for kind in SQL_KINDS] == ["Skip"] * 3
    assert bench.remove(DATABASE, "neutron").run().ready and bench.writes == ["declare Database neutron"]


@pytest.mark.parametrize(("ttl", "again"), [({"ttlSecondsAfterFinished": 60}, []), ({}, ["db-sync"])])
def test_a_db_sync_runs_again_when_deleted_by_hand_but_not_when_it_expires(ttl, again):
    bench = neutron().run().change(JOB, "neutron-db-sync", spec=ttl).run().remove(JOB, "neutron-db-sync").run()
    assert bench.ready and jobs_run(bench) == again


def test_a_policy_that_rewrites_images_causes_no_approval():
    bench = upgrading(approvals=["DBSync"])
    for _ in range(30):
        bench.step()
        for child in bench.plans[-1].pending:
            for container in (
                bench.pod(child.id.name, JOB)["containers"]
                if child.id.kind == JOB and child.verdict is not Verdict.DROP
                else ()
            ):
                container["image"] = f"mirror.example.com/{container['image']}"
    assert bench.ready and bench.status["installedImage"].endswith("2026.2")
