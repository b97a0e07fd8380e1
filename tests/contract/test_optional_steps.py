"""The main paths of the steps that the examples leave out, on a real control plane."""

import pytest

from kube.kinds import AGENT, CRON_JOB, DEPLOYMENT, HPA, HTTP_ROUTE, NETWORK_POLICY, NEUTRON, SECRET, VPA
from sandbox.kubelet.simulated import owned_by
from sandbox.waiting import until
from tests.support import examples

BLOCKS = {
    "ovnDBSync": {"schedule": "0 0 29 2 *"},
    "gateway": {"hostname": "neutron.example.com", "parentRef": {"name": "edge"}},
    "networkPolicy": {"ingress": [{"namespaceSelector": {}}], "additionalEgress": [{"ports": [{"port": 8774}]}]},
    "autoscaling": {"maxReplicas": 4, "targetCPUUtilization": 80, "behavior": {"scaleDown": {"selectPolicy": "Min"}}},
    "workers": {"deployment": {"replicas": 1, "verticalAutoscaling": {"updateMode": "Off"}}},
}
AGENT_BLOCKS = {"messaging": {"secretRef": {"name": "neutron-broker"}}, "verticalAutoscaling": {"updateMode": "Off"}}
OPTIONAL_KINDS = (CRON_JOB, HPA, HTTP_ROUTE, NETWORK_POLICY, VPA)


@pytest.fixture(scope="module")
def full(shared_cloud):
    """It also has a password that needs the escaped copy."""
    cloud = shared_cloud
    cloud.apply(examples.inputs(), examples.secret("neutron-keystone", password="pa$$word"))
    with cloud.sandbox.neighbours.pause(cloud.namespace, HTTP_ROUTE):
        cloud.apply(examples.neutron(**BLOCKS), examples.agent(**AGENT_BLOCKS))
        cloud.shows("HTTPRouteReady", "HTTPRouteNotAccepted", timeout=120)
        cloud.shows("NetworkPolicyReady", "NetworkPolicyReady")
    until(lambda: cloud.get(DEPLOYMENT)["status"].get("readyReplicas") == 2, "the autoscaler's minimum", 120)
    cloud.ready()
    cloud.ready(AGENT)
    cloud.quiet()
    return cloud


def reasons(cloud):
    types = ("OVNDBSyncReady", "HTTPRouteReady", "HPAReady", "VPAReady", "NetworkPolicyReady")
    return [cloud.conditions()[type_]["reason"] for type_ in types]


def test_a_failed_ovn_sync_is_reported_until_a_later_run_succeeds(full):
    with full.sandbox.kubelet.fail(full.namespace, owned_by("run-1")):
        full.kubectl("create", "job", "run-1", "--from=cronjob/neutron-ovn-db-sync")
        assert "Job run-1 failed" in full.shows("OVNDBSyncReady", "OVNDBSyncJobFailed")["message"]
    assert full.conditions()["Ready"]["status"] == "False"
    full.kubectl("create", "job", "run-2", "--from=cronjob/neutron-ovn-db-sync")
    full.ready()
    assert [event["count"] for event in full.events("OVNDBSyncJobFailed")] == [1]
    for result in ("failed", "succeeded"):
        assert full.operator.metric("neutron_operator_ovn_db_sync_total", result=result) == 1


def test_a_healthy_answer_is_reused_and_a_bad_one_is_not(full):
    kubelet = full.sandbox.kubelet

    def probes():
        return sum((request.namespace, request.path) == (full.namespace, "/") for request in kubelet.requests)

    with kubelet.answer(full.namespace, 503):
        full.operator.restart()
        assert full.shows("NeutronAPIReady", "APIUnhealthy")["message"] == "Neutron API returned HTTP 503: {}"
    full.ready()
    before = probes()
    for number in range(5):
        full.edit(cache={"replicas": number + 1})
        full.ready()
    assert probes() <= before + 1  # the one is for a machine so slow that the answer expires


def test_a_refused_child_turns_its_own_condition_false_and_nothing_is_lost(full):
    before, started = full.uids(), full.pod_starts()
    term = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "not a label"}]}
    full.edit(deployment={"affinity": {"podAntiAffinity": term}})
    assert "topologyKey: Invalid value" in full.shows("DeploymentReady", "ApplyFailed")["message"]
    assert full.operator.metric("neutron_operator_reconcile_errors_total", sub_reconciler="Deployment")
    full.edit(deployment={"affinity": None})
    full.ready()
    assert (full.uids(), full.pod_starts()) == (before, started)


def test_a_suspended_resource_writes_nothing_until_it_is_resumed(full):
    full.quiet()
    before, runs = full.writes(), full.operator.runs()
    full.edit(suspend=True, deployment={"replicas": 3})
    assert "withheld: " in full.shows("Suspended", "Suspended")["message"]
    full.quiet()
    assert (full.writes(), full.operator.runs()) == (before, runs)
    full.edit(suspend=None)
    full.ready()
    assert full.get(HPA)["spec"]["minReplicas"] == 3 and "Suspended" not in full.conditions()


def test_removing_a_block_removes_its_child(full):
    assert reasons(full) == ["OVNDBSyncScheduled", "HTTPRouteAccepted", "HPAReady", "VPAReady", "NetworkPolicyReady"]
    assert [len(full.list(kind)) for kind in OPTIONAL_KINDS] == [1, 1, 1, 1, 3]
    derived = {("Secret", "agent-transport-url"), ("Secret", "neutron-escaped-credentials")}
    assert derived <= set(full.children())

    full.edit(NEUTRON, **dict.fromkeys(BLOCKS) | {"workers": {"deployment": {"verticalAutoscaling": None}}})
    full.edit(AGENT, **dict.fromkeys(AGENT_BLOCKS))
    full.patch(SECRET, "neutron-keystone", {"stringData": {"password": "plain"}})
    until(lambda: not derived & set(full.children()), "the derived Secrets to go", 120)
    full.ready()
    full.ready(AGENT)
    assert all(reason.endswith("NotRequired") for reason in reasons(full))
    assert not any(full.list(kind) for kind in OPTIONAL_KINDS)
    assert len(full.list(DEPLOYMENT)) == 3
