"""Conditions quote what pods say, and a Job that cannot start keeps no other out."""

import pytest

from components.workloads.pod_states import JOB_NAME
from kube.kinds import DAEMON_SET, DEPLOYMENT, JOB, POD
from tests.planner.bench import agent, neutron
from tests.planner.scenarios import past_deadline, upgrading
from tests.support.examples import RELEASE_1, RELEASE_2

WORKER = "neutron-periodic-workers"


def waiting(name, reason, message="", **more):
    return {"name": name, "state": {"waiting": {"reason": reason, "message": message}}, **more}


def crashing(name, message=""):
    ended = {"terminated": {"exitCode": 1, "reason": "Error", "message": message}}
    return waiting(name, "CrashLoopBackOff", "back-off 20s", restartCount=2, lastState=ended)


def labels_of(bench, kind, name):
    return bench.get(kind, name)["spec"]["template"]["metadata"]["labels"]


@pytest.mark.parametrize("reason", ["ErrImagePull", "InvalidImageName", "CreateContainerConfigError"])
@pytest.mark.parametrize(("make", "job"), [(neutron, "db-sync"), (upgrading, "db-expand")])
def test_a_job_that_never_started_is_named_and_replaced_once_its_pod_is_gone(make, job, reason):
    bench = make().hang(f"neutron-{job}").run()
    bench.add_pod("stuck", {JOB_NAME: f"neutron-{job}"}, containers=[waiting(job, reason, "no such image")]).run()
    assert f"pod stuck: {reason}: no such image" in bench.says("DatabaseReady")[2] and bench.writes == []
    assert bench.plan().after == 1

    bench.hang(f"neutron-{job}").edit(image={"repository": "registry.example.com/neutron"}).run()
    assert bench.get(JOB, f"neutron-{job}") is None
    assert bench.hang().remove(POD, "stuck").run().ready


def test_a_job_whose_pods_cannot_be_made_is_replaced():
    bench = neutron().hang("neutron-db-sync").run().change(JOB, "neutron-db-sync", status={"ready": 0})
    assert "drop Job neutron-db-sync" in bench.edit(jobs={"priorityClassName": "other"}).run().writes


def test_a_job_that_runs_is_left_alone():
    bench = neutron().hang("neutron-db-sync").run()
    running = {"name": "db-sync", "state": {"running": {}}}
    bench.add_pod("busy", {JOB_NAME: "neutron-db-sync"}, "Running", [running])
    assert not any("Job" in write for write in bench.edit(image={"tag": "2026.1-p1"}).run().writes)


def test_no_migration_starts_beside_the_pod_of_an_aborted_one():
    bench = upgrading().hang("neutron-db-expand").run()
    bench.add_pod("slow", {JOB_NAME: "neutron-db-expand"}, "Running", deletionTimestamp="2027-01-15T08:00:30Z")
    bench.hang().edit(**RELEASE_1).run().edit(**RELEASE_2).run()
    assert bench.get(JOB, "neutron-db-expand") is None
    assert "waiting for pod slow to end" in bench.says("DatabaseReady")[2]
    assert bench.remove(POD, "slow").run().status["installedRelease"] == "2026.2"


def test_the_agents_condition_has_the_gates_last_line():
    bench = agent().hang("agent-metadata-agent").run()
    gate = crashing("wait-for-chassis", "waiting\ncannot read the local Open vSwitch database: Permission denied\n")
    bench.add_pod("one", labels_of(bench, DAEMON_SET, "agent-metadata-agent"), init=[gate]).run()
    assert bench.says("DaemonSetReady")[2].endswith("Open vSwitch database: Permission denied")


def test_a_worker_that_is_ready_only_between_crashes_has_not_rolled_out():
    bench = neutron().run().hang(WORKER).change(DEPLOYMENT, WORKER, status={"availableReplicas": 0})
    bench.add_pod("new", labels_of(bench, DEPLOYMENT, WORKER), "Running", [crashing("w", "password=hunter22")]).run()
    state, _, message = bench.says("RolledOut")
    assert state == "False" and "w exited with 1" in message and "hunter22" not in message


def test_a_missed_progress_deadline_is_one_warning_with_the_pods_reason():
    bench = neutron().run().hang(WORKER).change(DEPLOYMENT, WORKER, status={"replicas": 2})
    bench.add_pod("new", labels_of(bench, DEPLOYMENT, WORKER), containers=[waiting("w", "ImagePullBackOff")])
    (event,) = (each for each in past_deadline(bench, WORKER).run().run().events if each.type == "Warning")
    assert bench.ready and event.reason == "ProgressDeadlineExceeded" and "ImagePullBackOff" in event.message


def test_a_pod_that_cannot_read_its_config_is_quoted_without_a_secret():
    inline = {"designate": {"password": "inline-value"}}
    bench = neutron("minimal").run().hang("neutron").edit(extraConfig=inline).run()
    known = bench.secret("neutron-keystone")["password"]
    log = f"Traceback:\n  File x\noslo_config.cfg.ParseError: at '{known}', 'inline-value'\ngoodbye to uWSGI.\n"
    bench.add_pod("new", labels_of(bench, DEPLOYMENT, "neutron"), containers=[crashing("neutron-api", log)]).run()
    assert bench.says("RolledOut")[2].endswith("oslo_config.cfg.ParseError: at '***', '***'")
