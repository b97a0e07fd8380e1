"""A new operator restarts nothing, and a workload that restarts anyway gets the newest rendering."""

import pytest

from components.plan.child import pod_spec
from components.workloads.rendering import NEWEST, pending_lines, rendering_of
from crds.annotations import RESTART
from kube.kinds import DAEMON_SET, DEPLOYMENT
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.scenarios import API
from tests.support.examples import RELEASE_2, secret

WORKERS = ["neutron-ovn-maintenance-worker", "neutron-periodic-workers"]
AGENT = "agent-metadata-agent"


def pending(bench):
    return [entry["name"] for entry in bench.status.get("pendingRestarts", ())]


def templates(bench):
    return {name: bench.get(DEPLOYMENT, name)["spec"]["template"] for name in ("neutron", *WORKERS)}


def test_a_new_workload_has_the_newest_rendering():
    bench = neutron().run()
    assert rendering_of(bench.get(DEPLOYMENT)) == NEWEST and not pending(bench)
    assert "unix_signal:15 gracefully_kill_them_all" in bench.pod()["containers"][0]["command"]


@pytest.mark.parametrize("release", [{}, RELEASE_2], ids=["2026.1", "2026.2"])
def test_every_pod_can_write_to_tmp(release):
    for bench in (neutron(ovnDBSync={}, rpc={}, **release).run(), agent(**release).run()):
        pods = [pod for child in bench.plan().children if (pod := pod_spec(bench.get(*child)))]
        mounts = [[each["mountPath"] for each in pod["containers"][0]["volumeMounts"]] for pod in pods]
        assert pods and all(paths.count("/tmp") == 1 for paths in mounts)


def test_the_status_says_which_restarts_mend_a_fault_or_a_leak():
    lines = pending_lines(released(neutron(), 2).run().status)
    assert lines[0].startswith("Deployment neutron mends a leak: tokens in memcached are encrypted")
    assert lines[1].startswith("Deployment neutron mends a fault: a request's body may exceed 10 KiB")
    assert lines[-1].startswith("Deployment neutron-periodic-workers: pods can write to /tmp; ")


def test_the_status_names_what_is_pending():
    bench = released(neutron()).run()
    assert bench.ready and bench.reason("RolledOut") == "RolloutComplete" and pending(bench) == ["neutron", *WORKERS]
    assert "requests in flight finish when a pod stops" in bench.status["pendingRestarts"][0]["changes"]


@pytest.mark.parametrize(
    "edit",
    [
        {"deployment": {"replicas": 5}},
        {"deployment": {"strategy": {"type": "Recreate"}}},
        {"autoscaling": {"maxReplicas": 4, "targetCPUUtilization": 80}},
        {"workers": {"deployment": {"replicas": 2}}},
    ],
    ids=str,
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_an_edit_that_restarts_nothing_keeps_the_rendering(edit, mirrored):
    bench = released(neutron())
    for name in ("neutron", *WORKERS) if mirrored else ():
        (main,) = bench.pod(name)["containers"]
        main["image"] = f"mirror.example.com/{main['image']}"
    bench.edit(**edit).run()
    assert pending(bench) == ["neutron", *WORKERS] and not any("Job" in write for write in bench.writes)


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda bench: bench.edit(deployment={"nodeSelector": {"a": "c"}}), WORKERS),
        (lambda bench: bench.edit(deployment={"nodeSelector": None}), WORKERS),
        (lambda bench: bench.remove(*API), WORKERS),
        (lambda bench: bench.put(secret("neutron-keystone", password="rotated")), []),
        (lambda bench: bench.edit(logging={"debug": True}), []),
        (lambda bench: bench.edit(**RELEASE_2), []),
        (lambda bench: bench.annotate({RESTART: "1"}), []),
    ],
    ids=["changed field", "removed field", "deleted", "rotation", "config", "upgrade", "asked"],
)
def test_a_workload_that_restarts_anyway_gets_the_newest_in_one_write(change, left):
    bench = change(released(neutron(deployment={"nodeSelector": {"a": "b"}}))).run()
    assert bench.ready and pending(bench) == left and bench.writes.count("declare Deployment neutron") == 1


def test_each_request_restarts_once_and_taking_it_back_restarts_nothing():
    bench = released(neutron()).annotate({RESTART: "1"}).run()
    assert not any("Job" in write for write in bench.writes)
    first = templates(bench)
    assert bench.annotate({RESTART: None}).run().writes == []
    assert all(first[name] != now for name, now in templates(bench.annotate({RESTART: "2"}).run()).items())


def test_an_agent_that_has_never_been_ready_gets_the_newest_at_once():
    bench = released(agent().hang(AGENT))
    bench.change(DAEMON_SET, AGENT, status={"observedGeneration": 1, "desiredNumberScheduled": 2})
    assert bench.run().pod(AGENT, DAEMON_SET)["initContainers"][0]["securityContext"]["runAsUser"] == 0


def test_workers_that_have_never_been_ready_get_the_newest_at_once():
    bench = released(neutron().hang(*WORKERS))
    for name in WORKERS:
        bench.change(DEPLOYMENT, name, status={"observedGeneration": 1, "replicas": 1})
    assert pending(bench.run()) == ["neutron"]


def test_an_outage_is_no_reason():
    bench = released(neutron()).hang(API)
    bench.change(*API, status={"readyReplicas": 0, "conditions": []})
    assert bench.run().writes == [] and not bench.ready

    bench = released(agent().hang(AGENT))
    bench.change(DAEMON_SET, AGENT, status={"observedGeneration": 1, "desiredNumberScheduled": 2, "numberReady": 1})
    assert bench.run().change(DAEMON_SET, AGENT, status={"numberReady": 0}).run().writes == []


def test_an_agent_keeps_the_script_of_another_operator():
    bench = released(agent())
    live = bench.get(DAEMON_SET, AGENT)
    pod_spec(live)["initContainers"][0]["command"][2] = "their script"
    del live["metadata"]["annotations"]
    template = live["spec"]["template"]
    assert bench.run().get(DAEMON_SET, AGENT)["spec"]["template"] == template
