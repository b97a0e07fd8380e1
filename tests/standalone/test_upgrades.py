"""One update does a whole upgrade, and the next goes on from wherever one stopped."""

import re
import shlex
import signal

import psutil
import pytest

from kube.kinds import DEPLOYMENT, JOB, PDB, SECRET
from sandbox.kubelet.simulated import has_image, owned_by
from sandbox.waiting import until
from tests.standalone.stack import UP
from tests.support import examples
from tests.support.examples import RELEASE_2


@pytest.fixture
def installed(stack, site):
    site.apply(examples.inputs())
    stack.declare(examples.neutron())
    stack.up()
    return stack


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_aborted_upgrade_and_then_a_whole_one(installed, site):
    stack, kubelet = installed, site.sandbox.kubelet
    stack.declare(examples.neutron(**RELEASE_2))
    with kubelet.fail(site.namespace, owned_by("neutron-db-migrate")):
        assert "MigrateFailed: Migrate job neutron-db-migrate failed" in stack.up(fails=True)
    assert (site.record()["installedRelease"], site.record()["upgradePhase"]) == ("2026.1", "Migrating")

    starts = site.pod_starts()
    stack.declare(examples.neutron())
    assert "aborted: spec release reverted" in stack.up()
    assert [job["metadata"]["name"] for job in site.list(JOB)] == ["neutron-db-sync"]
    assert "upgradePhase" not in site.record()
    assert site.pod_starts() == starts

    stack.declare(examples.neutron(**RELEASE_2))
    seen = len(site.history())
    with kubelet.linger(site.namespace, has_image(":2026.1")):
        running = stack.start(*UP)
        for line in running.stdout:
            if "Waiting for the old pods" in line:
                break
        assert site.record()["upgradePhase"] == "RollingUpdate"
        assert not site.get(JOB, "neutron-db-contract")
    stack.finish(running)
    events = site.history()[seen:]
    started = list(dict.fromkeys(event.owner for event in events if event.action == "started"))
    assert started[:3] == ["neutron-db-expand", "neutron-db-migrate", "neutron"]
    assert started[5:] == ["neutron-db-contract", "neutron-db-sync"]
    contract = next(event.time for event in events if event.owner == "neutron-db-contract")
    gone = [event.time for event in events if event.action == "deleted" and event.owner_kind == "Deployment"]
    assert len(gone) == 4 and max(gone) < contract
    assert stack.outputs()["neutrons"][f"{site.namespace}/neutron"]["release"] == "2026.2"

    # The cluster knows the release, so a downgrade is refused even when the state is lost.
    stack.pulumi("stack", "rm", "--yes", "--force")
    stack.create().declare(examples.neutron())
    assert "downgrade from 2026.2 to 2026.1 is not supported" in stack.refused()


def test_a_held_edit_and_a_bad_certificate_are_warnings(installed, site):
    edit, written = {"changePolicy": "Held", "podDisruptionBudget": {"maxUnavailable": 2}}, site.writes()
    installed.declare(examples.neutron(**edit))
    site.patch(SECRET, "ovn-client", {"stringData": {"tls.crt": "garbage"}})
    said = installed.up()
    annotation, revision = re.search(r'ChangeHeld: .* set the annotation (\S+) to "(\w+)"', said).groups()
    assert site.writes() == written and "No pod rolls for it" in said

    installed.declare(examples.neutron(metadata={"annotations": {annotation: revision}}, **edit))
    assert "ChangeHeld" not in installed.up()
    assert site.get(PDB, "neutron")["spec"]["maxUnavailable"] == 2

    installed.declare(examples.neutron(database={"port": 3307}))
    said = installed.pulumi("preview")
    assert "The database moves from" in said and "No pod rolls for it" in said


def test_a_failure_a_kill_and_an_approval_are_each_resumed(installed, site):
    stack, kubelet = installed, site.sandbox.kubelet
    stack.declare(examples.neutron(approvals=["Contract"], **RELEASE_2))
    stack.configure(approvals={f"{site.namespace}/neutron": {"contract": "ghcr.io/c5c3/neutron:2026.1"}})
    with kubelet.fail(site.namespace, owned_by("neutron-db-expand")):
        assert "ExpandFailed" in stack.up(fails=True)
    failed = site.get(JOB, "neutron-db-expand")["metadata"]["uid"]

    with kubelet.hang(site.namespace, owned_by("neutron-db-migrate")):
        running = stack.start(*UP)
        until(lambda: "neutron-db-migrate" in site.pod_starts(), "the migrate Job to start", 120)
        left = psutil.Process(running.pid).children(recursive=True)
        programs = [process for process in left if "python-exec" in " ".join(process.cmdline())]
        running.send_signal(signal.SIGKILL)
        try:
            until(lambda: programs and all(map(ended, programs)), "the program to end with its CLI")
        finally:
            for process in left:
                if not ended(process):
                    process.kill()
        stack.finish(running, fails=True)
    assert site.get(JOB, "neutron-db-expand")["metadata"]["uid"] != failed
    stack.pulumi("cancel", "--yes")

    # The approval that is there names another image.
    output = stack.up(fails=True)
    assert site.pod_starts().count("neutron-db-migrate") == 1
    assert site.get(DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]["image"].endswith(":2026.2")
    assert (site.record()["upgradePhase"], site.get(JOB, "neutron-db-contract")) == ("Contracting", None)

    stack.pulumi(*shlex.split(re.search(r"Contract with \S+:2026.2 waits for approval; run `pulumi (.*?)`", output)[1]))
    stack.up()
    assert site.record()["installedRelease"] == "2026.2"
    assert site.pod_starts()[-2:] == ["neutron-db-contract", "neutron-db-sync"]
