"""One update backs up, rehearses and upgrades, and one restores. The simulated kubelet runs no script."""

from crds.annotations import RESTORE
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB
from tests.planner.dumps import SCHEDULED, claim
from tests.support import examples
from tests.support.examples import RELEASE_2


def test_an_upgrade_with_a_backup_and_the_way_back(stack, site):
    def jobs_since(seen):
        ended = (event.owner for event in site.history()[seen:] if event.action == "succeeded")
        return [name.removeprefix("neutron-db-") for name in ended]

    site.apply(examples.inputs())
    stack.declare(examples.neutron(backup=SCHEDULED))
    stack.up()
    stack.declare(examples.neutron(backup=SCHEDULED | {"rehearseUpgrades": True}, **RELEASE_2))
    assert "BackupClaimMissing" in stack.refused()

    site.apply([claim()])
    seen = len(site.history())
    stack.up()
    assert jobs_since(seen) == ["backup", "rehearsal", "backup", "expand", "migrate", "contract", "sync"]

    seen = len(site.history())
    stack.declare(examples.neutron(metadata={"annotations": {RESTORE: "before.sql.gz"}}, backup=SCHEDULED))
    assert stack.preview()[JOB.name, "neutron-db-restore"] == "create"
    stack.up()
    assert jobs_since(seen) == ["check", "backup", "restore", "ovnsync", "sync"]
    assert site.record()["installedRelease"] == "2026.1"
    for live in site.list(DEPLOYMENT):
        assert (
            live["status"]["readyReplicas"] and ":2026.1" in live["spec"]["template"]["spec"]["containers"][0]["image"]
        )
    assert not site.get(CRON_JOB, "neutron-db-backup")["spec"]["suspend"]

    before = site.writes()
    stack.up()
    assert site.writes() == before
