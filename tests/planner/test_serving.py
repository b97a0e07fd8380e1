"""`Serving` says whether users are served, whatever the steps wait for."""

import pytest

from components.plan.view import Probe
from components.serving.verdict import NO_OUTAGE
from crds.annotations import BACK_UP
from kube.kinds import DAEMON_SET, DEPLOYMENT, POD, SECRET
from kube.objects import condition, timestamp
from tests.planner.bench import agent, neutron
from tests.planner.dumps import backed_up
from tests.planner.scenarios import API, seeing
from tests.support.examples import RELEASE_2, ROOT, patched
from tests.support.kstatus import verdict

AGENT = "agent-metadata-agent"
WAITS = {
    "nothing": lambda bench: bench,
    "a parked approval": lambda bench: bench.edit(approvals=["Expand"], **RELEASE_2),
    "a held edit": lambda bench: bench.edit(changePolicy="Held").run().edit(logging={"debug": True}),
    "a missing Secret": lambda bench: bench.remove(SECRET, "neutron-keystone"),
    "an invalid spec": lambda bench: bench.edit(openStackRelease="2020.1"),
    "a failed migration": lambda bench: bench.fail("neutron-db-expand").edit(**RELEASE_2),
    "a suspension": lambda bench: bench.edit(suspend=True, logging={"debug": True}),
}
FAULTS = {
    "KeystoneUnavailable": Probe(503, to_token=True),
    "DatabaseUnavailable": Probe(401, to_token=True, database="error 2003"),
    "APINotAnswering": Probe(failure="timeout"),
}


def without_api_pods(bench):
    return bench.hang(API).change(*API, status={"readyReplicas": 0})


@pytest.mark.parametrize("wait", WAITS)
def test_it_is_judged_wherever_the_steps_stop(wait):
    bench = WAITS[wait](neutron().run()).run()
    assert bench.says("Serving")[:2] == ("True", "Serving")
    for reason, probe in FAULTS.items():
        assert seeing(bench, api_root=probe).run().says("Serving")[:2] == ("False", reason)
        assert bench.writes == [] and bench.plan().status == bench.status
    assert without_api_pods(bench).run().reason("Serving") == "NoAPIPod"


def test_it_needs_neither_a_status_nor_a_valid_spec():
    bench = neutron().run().edit(openStackRelease="2020.1")
    del bench.resource["status"]
    assert bench.run().reason("Serving") == "Serving"
    del without_api_pods(bench).resource["status"]
    assert bench.run().reason("Serving") == "NoAPIPod"


def test_it_stands_outside_ready_and_kstatus():
    bench = seeing(neutron().run(), api_root=FAULTS["DatabaseUnavailable"]).run()
    assert bench.ready and verdict(bench.resource) == "Current" and "error 2003" in bench.says("Serving")[2]


@pytest.mark.parametrize("probe", [None, Probe(failure="timeout", doubted=True)])
def test_without_a_sure_answer_it_stays_as_it_was_or_is_unknown(probe):
    bench = seeing(neutron().run().remove(SECRET, "neutron-keystone").run(), api_root=probe)
    before = condition(bench.resource, "Serving")
    assert condition(bench.run().resource, "Serving") == before
    del bench.resource["status"]
    assert bench.run().says("Serving")[:2] == ("Unknown", "NotAsked")


@pytest.mark.parametrize("make", [neutron, agent])
def test_it_is_unknown_while_the_cluster_cannot_be_read(make):
    bench = make("minimal", targetClusterRef={"name": "far"}).run()
    bench.view.unreadable = {(DEPLOYMENT, "neutron"), (DAEMON_SET, AGENT)}
    assert bench.run().says("Serving")[:2] == ("Unknown", "TargetClusterUnavailable")
    bench.view.unreadable, bench.view.clusters = set(), {""}
    assert bench.run().says("Serving")[:2] == ("Unknown", "TargetClusterUnavailable")


def test_a_proxy_that_refuses_the_operator_is_no_outage():
    assert seeing(neutron(), api_root=Probe(403)).run().says("Serving")[:2] == ("Unknown", "NotAsked")


def test_it_says_when_the_pods_cannot_be_asked_about_the_database():
    status, _, message = seeing(neutron(), api_root=Probe(401, to_token=True, database=None)).run().says("Serving")
    assert status == "True" and "cannot be asked about the database" in message


def test_an_install_and_a_restore_are_no_outage_but_a_failed_restore_is():
    assert neutron().hang(API).run().says("Serving")[:2] == ("False", "NotInstalled")
    assert agent().hang(AGENT).run().says("Serving")[:2] == ("False", "NotInstalled")
    loading = backed_up().annotate({BACK_UP: "1"}).run().hang("neutron-db-restore").ask_for_restore().run()
    assert loading.says("Serving")[:2] == ("False", "StoppedForRestore")
    assert loading.hang().fail("neutron-db-restore").run().reason("Serving") == "NoAPIPod"


def with_pods(desired, counted, *pods):
    """Each pod is its node, whether it is ready, and its age in seconds."""
    bench = agent().run().hang(AGENT)
    labels = bench.get(DAEMON_SET, AGENT)["spec"]["selector"]["matchLabels"]
    for number, (node, ready, age) in enumerate(pods):
        bench.add_pod(name := f"pod-{number}", labels, creationTimestamp=timestamp(bench.view.now - age))
        status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
        bench.put(patched(bench.get(POD, name), {"spec": {"nodeName": node}, "status": status}))
    return bench.change(DAEMON_SET, AGENT, status={"desiredNumberScheduled": desired, "numberReady": counted}).run()


def test_an_agent_names_the_nodes_that_it_does_not_serve():
    bench = with_pods(4, 1, ("a", True, 900), ("c", False, 900), ("b", False, 5))
    assert bench.says("Serving") == (
        "False",
        "NodesNotServed",
        "No ready pod on b, c, nor on 1 node that has no pod at all",
    )
    assert with_pods(1, 0, ("a", False, 900), ("a", True, 5)).reason("Serving") == "Serving"
    emptied = with_pods(1, 1).change(DAEMON_SET, AGENT, status={"desiredNumberScheduled": 0, "numberReady": 0})
    assert emptied.run().reason("Serving") == "NodesNotServed"


def test_a_pod_that_has_just_started_is_no_outage_for_a_minute():
    bench = with_pods(2, 1, ("a", True, 900), ("b", False, 5))
    assert bench.says("Serving") == ("False", "PodsStarting", "No ready pod on b") and bench.plan().after
    bench.view.now += 60
    assert bench.run().reason("Serving") == "NodesNotServed"


def test_the_manual_explains_each_reason():
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    assert all(f"`{reason}`" in manual for reason in (*FAULTS, *NO_OUTAGE, "NoAPIPod", "NodesNotServed", "NotAsked"))
