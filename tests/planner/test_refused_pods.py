"""Conditions quote why Kubernetes refuses a pod or a Job, and what it ended a Job for."""

import pytest

from components.workloads.pod_states import JOB_NAME
from kube.kinds import CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, POD
from kube.objects import timestamp
from tests.planner.bench import agent, ended, neutron
from tests.planner.dumps import JOB_OF_BACKUP, SCHEDULED, backed_up
from tests.planner.scenarios import API, upgrading

QUOTA = "exceeded quota: none, requested: pods=1, used: pods=0, limited: pods=0"
DEADLINE = {"reason": "DeadlineExceeded", "message": "Job was active longer than specified deadline"}
AGENTS = "agent-metadata-agent"


def refuse(bench, kind, name, said=f'Error creating: pods "x-1" is forbidden: {QUOTA}', ago=0):
    about = {"uid": bench.get(kind, name)["metadata"]["uid"]}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": about}
    return bench.put(
        event | {"reason": "FailedCreate", "message": said, "lastTimestamp": timestamp(bench.view.now - ago)}
    )


def without_pods(bench, job):
    return bench.change(JOB, job, status={"startTime": timestamp(bench.view.now), "ready": 0})


def failed(bench, job, **cause):
    (entry,) = ended("Failed", bench.view.now)["conditions"]
    return bench.change(JOB, job, status={"conditions": [entry | cause]})


@pytest.mark.parametrize(
    ("name", "type_"), [("neutron", "DeploymentReady"), ("neutron-periodic-workers", "WorkersReady")]
)
def test_a_deployments_refusal_is_quoted(name, type_):
    said = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate"}
    status = {"conditions": [said | {"message": f'pods "x-1" is forbidden: {QUOTA}'}]}
    bench = neutron().hang(API._replace(name=name)).run().change(DEPLOYMENT, name, status=status).run()
    for each in (type_, "RolledOut"):
        assert bench.says(each)[2].endswith(f"Kubernetes refuses the pods of Deployment {name}: {QUOTA}")


def test_a_daemon_sets_refusal_is_quoted_alike_at_each_try_and_only_while_a_node_lacks_its_pod():
    bench = agent().hang(AGENTS).run().change(DAEMON_SET, AGENTS, status={"desiredNumberScheduled": 2})
    message = refuse(bench, DAEMON_SET, AGENTS).run().says("DaemonSetReady")[2]
    assert message.endswith(QUOTA)
    again = f'(combined from similar events): Error creating: pods "x-2" is forbidden: {QUOTA}'
    assert refuse(bench, DAEMON_SET, AGENTS, again).run().says("DaemonSetReady")[2] == message
    assert QUOTA not in str(bench.change(DAEMON_SET, AGENTS, status={"updatedNumberScheduled": 2}).run().status)


@pytest.mark.parametrize(("make", "job"), [(neutron, "neutron-db-sync"), (upgrading, "neutron-db-expand")])
def test_a_jobs_refusal_is_quoted_until_it_has_had_a_pod(make, job):
    bench = without_pods(make().hang(job).run(), job)
    assert bench.plan().after == 1
    assert refuse(bench, JOB, job, ago=5).run().says("DatabaseReady")[2].endswith(f"of Job {job}: {QUOTA}")
    assert QUOTA not in bench.add_pod("one", {JOB_NAME: job}, "Failed").run().says("DatabaseReady")[2]


def test_a_job_past_its_deadline_says_so_and_why_it_had_no_pod():
    job = "neutron-db-expand"
    bench = failed(refuse(without_pods(upgrading().hang(job).run(), job), JOB, job), job, **DEADLINE).run()
    _, reason, message = bench.says("DatabaseReady")
    assert reason == "ExpandFailed" and "DeadlineExceeded: Job was active longer" in message and QUOTA in message


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (
            {"reason": "Evicted", "message": "The node was low on memory"},
            "pod one: Evicted: The node was low on memory",
        ),
        (
            {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]},
            "pod one: PreemptionByScheduler",
        ),
        (
            {"containerStatuses": [{"name": "db-sync", "state": {"terminated": {"reason": "OOMKilled"}}}]},
            "pod one: OOMKilled: db-sync ran out of memory",
        ),
        ({}, "job has permanently failed: openstack/neutron-db-sync"),
    ],
)
def test_a_failed_job_names_what_ended_its_pod(status, cause):
    bench = neutron().hang("neutron-db-sync").run().add_pod("one", {JOB_NAME: "neutron-db-sync"}, "Failed")
    failed(bench.change(POD, "one", status=status), "neutron-db-sync", reason="BackoffLimitExceeded").run()
    assert bench.says("DatabaseReady")[2].endswith(cause)


SCHEDULES = [
    (lambda: backed_up(backup=SCHEDULED), JOB_OF_BACKUP, "BackupReady", "start_scheduled"),
    (lambda: neutron(ovnDBSync={}).run(), "neutron-ovn-db-sync", "OVNDBSyncReady", "start_ovn_sync"),
]


@pytest.mark.parametrize(("make", "name", "type_", "start"), SCHEDULES, ids=["backup", "OVN sync"])
def test_a_schedule_reports_a_refused_job_a_refused_pod_and_a_deadline(make, name, type_, start):
    bench = make()
    bench.view.now += bench.plan().after + 24 * 3600
    refuse(bench, CRON_JOB, name, 'Error creating job: jobs.batch "x-1" is forbidden: no more Jobs').run()
    assert bench.says(type_)[0] == "False" and bench.writes == []
    assert bench.says(type_)[2].endswith(f"Kubernetes refuses the Jobs of CronJob {name}: no more Jobs")

    bench.view.now += 1
    bench.change(CRON_JOB, name, status={"lastScheduleTime": timestamp(bench.view.now)})
    assert bench.run().says(type_)[0] == "True"

    refuse(without_pods(getattr(bench.hang("run"), start)("run"), "run"), JOB, "run").run()
    assert bench.says(type_)[0] == "False" and bench.says(type_)[2].endswith(QUOTA)
    assert "DeadlineExceeded" in failed(bench, "run", **DEADLINE).run().says(type_)[2]


def test_a_scheduled_check_that_is_refused_has_not_passed_and_is_no_outage():
    bench = neutron(checkSchedule="*/5 * * * *").run()
    (name,) = bench.children(CRON_JOB)
    bench.view.now += 600
    refuse(bench, CRON_JOB, name).run()
    assert bench.says("CheckPassed")[0] == "False" and bench.says("CheckPassed")[2].endswith(QUOTA)
    assert bench.says("Serving")[0] == "True"
