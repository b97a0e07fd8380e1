"""Whatever is wrong with Pulumi's state or processes, the next edit goes through and nothing is replaced."""

import getpass
import itertools
import json
import shutil
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from kube.kinds import CRON_JOB, JOB, NEUTRON, PDB
from sandbox.waiting import until
from stacks.internals.folders import Passphrase, passphrase_for
from tests.chaos.processes import command_line, end_workers, suspended_run
from tests.support.cloud import Cloud

_budgets = itertools.count(51)


@pytest.fixture(scope="module")
def installed(sandbox):
    with Cloud(sandbox, sandbox.create_namespace("damaged-state")) as cloud:
        cloud.install("cobaltcore", ovnDBSync={"suspend": True})
        yield cloud


@pytest.fixture
def cloud(installed):
    uids, pods = installed.uids(), installed.pod_starts()
    yield installed
    assert (installed.uids(), installed.pod_starts()) == (uids, pods)


def begin_edit(cloud):
    end_workers(cloud.operator)
    budget = f"{next(_budgets)}%"
    cloud.edit(podDisruptionBudget={"maxUnavailable": budget})
    return budget


def goes_through(cloud, budget=None):
    budget = budget or begin_edit(cloud)
    cloud.ready()
    cloud.quiet()
    assert cloud.get(PDB)["spec"]["maxUnavailable"] == budget


def checkpoint(cloud):
    (path,) = cloud.operator.state_dir.glob("backend/.pulumi/stacks/*/*.json")
    return path


def lock(cloud, user):
    """Of a process that has ended."""
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        holder = {"pid": ended.pid, "username": user, "hostname": socket.gethostname()}
    path = cloud.operator.state_dir / "backend/.pulumi/locks/organization/neutron-operator" / checkpoint(cloud).stem
    path.mkdir(parents=True, exist_ok=True)
    (path / "held.json").write_text(json.dumps(holder | {"timestamp": datetime.now(UTC).isoformat()}))
    return path / "held.json"


def test_corrupt_state_is_moved_aside(cloud):
    checkpoint(cloud).write_text("{ cut short")
    goes_through(cloud)
    assert "{ cut short" in [path.read_text() for path in cloud.operator.state_dir.glob("set-aside/*/*.json")]


def test_an_edit_goes_through_on_outdated_state_with_a_pending_operation(cloud):
    old = json.loads(checkpoint(cloud).read_text())
    goes_through(cloud)
    latest = old["checkpoint"]["latest"]
    latest["pending_operations"] = [{"resource": latest["resources"].pop(), "type": "creating"}]
    checkpoint(cloud).write_text(json.dumps(old))
    goes_through(cloud)
    assert not json.loads(checkpoint(cloud).read_text())["checkpoint"]["latest"].get("pending_operations")


def test_the_generated_passphrase_is_in_no_file_and_a_restart_drops_its_state_quietly(cloud):
    budget = begin_edit(cloud)
    cli = suspended_run(cloud.operator)["cli"]
    passphrase = cli.environ()["PULUMI_CONFIG_PASSPHRASE"]
    cli.resume()
    goes_through(cloud, budget)
    folder = cloud.operator.state_dir
    assert not [path for path in folder.rglob("*") if path.is_file() and passphrase.encode() in path.read_bytes()]
    assert passphrase not in cloud.operator.logs()

    aside, warned = list(folder.glob("set-aside/*")), cloud.operator.logs().count("could not be used")
    cloud.operator.restart()
    cloud.quiet()
    assert cloud.operator.runs() == 0
    goes_through(cloud)
    assert list(folder.glob("set-aside/*")) == aside and cloud.operator.logs().count("could not be used") <= warned


@pytest.mark.fast
def test_a_passphrase_that_an_earlier_version_stored_is_used_until_it_is_gone(tmp_path, monkeypatch):
    for name in ("PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE"):
        monkeypatch.delenv(name, raising=False)
    assert passphrase_for(tmp_path).text != passphrase_for(tmp_path).text and not list(tmp_path.iterdir())
    (tmp_path / "passphrase").write_text("p" * 43)
    assert passphrase_for(tmp_path) == Passphrase("p" * 43)


def test_an_edit_goes_through_after_the_passphrase_changed(cloud):
    cloud.operator.env["PULUMI_CONFIG_PASSPHRASE"] = "another"
    cloud.operator.restart()
    goes_through(cloud)


def test_our_own_stale_lock_is_released_and_a_strangers_is_not(cloud):
    ours = lock(cloud, getpass.getuser())
    goes_through(cloud)
    assert not ours.exists()

    theirs, budget = lock(cloud, "somebody-else"), begin_edit(cloud)
    until(lambda: "somebody-else" in cloud.shows("DeploymentReady", "ApplyFailed")["message"], "the holder's name")
    theirs.unlink()
    goes_through(cloud, budget)


def test_a_hung_run_is_killed_and_tried_again(cloud):
    cloud.operator.flags.append("--run-timeout=10s")
    cloud.operator.restart()
    budget = begin_edit(cloud)
    run = suspended_run(cloud.operator)
    until(lambda: not any(map(command_line, run.values())), "its processes to end")
    goes_through(cloud, budget)
    assert cloud.operator.metric("neutron_operator_engine_runs_total", result="succeeded") < cloud.operator.metric(
        "neutron_operator_engine_runs_total"
    )
    cloud.operator.flags.pop()
    cloud.operator.restart()


def test_without_state_an_unwanted_child_still_goes_and_a_changed_job_still_runs(installed):
    job = installed.get(JOB, "neutron-db-sync")["metadata"]["uid"]
    shutil.rmtree(installed.operator.state_dir)
    installed.edit(ovnDBSync=None, image={"tag": "2026.1-p1"})
    installed.ready()
    assert not installed.list(CRON_JOB)
    assert installed.get(JOB, "neutron-db-sync")["metadata"]["uid"] != job
    assert installed.pod_starts().count("neutron-db-sync") == 2


def test_the_stack_of_a_resource_that_vanished_meanwhile_is_removed_and_its_children_are_not(installed):
    installed.quiet()
    installed.operator.stop()
    installed.patch(NEUTRON, "neutron", {"metadata": {"finalizers": None}})
    installed.kubectl("delete", "neutron", "neutron", "--cascade=orphan")
    uids, stack = installed.uids(), checkpoint(installed)

    installed.operator.start()
    until(lambda: not stack.exists(), "the stack to go")
    assert installed.uids() == uids != {}
