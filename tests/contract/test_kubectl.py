"""What people and autoscalers do to the children by hand ends in a quiet, correct state."""

import itertools
import json

import pytest

from kube.kinds import DEPLOYMENT, HPA, POD, SECRET, SERVICE
from sandbox.waiting import until

WORKER = "neutron-periodic-workers"


def settle(cloud, name="neutron"):
    cloud.kubectl("rollout", "status", f"deployment/{name}", "--timeout=120s")
    cloud.ready()
    cloud.quiet()


def content(obj):
    return obj.get("spec") or obj["data"]


def replicas(cloud):
    return cloud.get(DEPLOYMENT)["spec"]["replicas"]


def test_autoscaling_takes_the_replica_count_over_and_hands_it_back(installed):
    cloud = installed
    earlier = len(cloud.sandbox.kubelet.history(cloud.namespace, owner="neutron"))
    cloud.edit(autoscaling={"minReplicas": 1, "maxReplicas": 6, "targetCPUUtilization": 80})
    settle(cloud)
    assert cloud.get(HPA) and replicas(cloud) == 2

    runs = cloud.operator.runs()
    cloud.kubectl("scale", "deployment/neutron", "--replicas=4")  # the subresource that an HPA writes
    settle(cloud)
    assert (replicas(cloud), cloud.operator.runs()) == (4, runs)

    cloud.edit(deployment={"preStopSleepSeconds": 6})
    settle(cloud)
    assert replicas(cloud) == 4 and cloud.operator.runs() > runs

    cloud.edit(autoscaling=None)
    until(lambda: replicas(cloud) == 2, "the count of the spec")
    settle(cloud)
    assert not cloud.get(HPA)
    history = cloud.sandbox.kubelet.history(cloud.namespace, owner="neutron")[earlier:]
    changes = ({"started": 1, "terminating": -1}.get(event.action, 0) for event in history)
    assert min(itertools.accumulate(changes, initial=2)) == 2


def test_kubectl_scales_a_neutron_within_its_rules(installed):
    cloud = installed
    revisions = cloud.status()["revisions"]

    def refusal(count):
        return cloud.shell(f"kubectl scale -n openstack neutron/neutron --replicas={count} 2>&1", check=1)

    cloud.kubectl("scale", "neutron/neutron", "--current-replicas=2", "--replicas=3")
    settle(cloud)
    scale = json.loads(cloud.shell("kubectl get -n openstack neutron/neutron --subresource=scale -o json"))["status"]
    assert replicas(cloud) == scale["replicas"] == 3 and cloud.status()["revisions"] == revisions
    assert len(cloud.client.list(POD, cloud.namespace, labels=scale["selector"])) == 3

    cloud.edit(suspend=True, autoscaling={"maxReplicas": 3, "targetCPUUtilization": 80})
    assert "greater than or equal to 1" in refusal(0) and "maxReplicas must be" in refusal(4)
    for fewest in (2, "60%"):
        cloud.edit(podDisruptionBudget={"minAvailable": fewest})
        assert "no voluntary eviction" in refusal(2)
    cloud.edit(suspend=None, autoscaling=None, podDisruptionBudget=None, deployment={"replicas": 2})
    settle(cloud)


def test_a_rollout_restart_costs_no_run_and_no_later_run_undoes_it(installed):
    cloud = installed
    runs, earlier = cloud.operator.runs(), len(cloud.pod_starts())
    cloud.kubectl("rollout", "restart", "deployment/neutron")
    settle(cloud)
    template = cloud.get(DEPLOYMENT)["spec"]["template"]
    assert "kubectl.kubernetes.io/restartedAt" in template["metadata"]["annotations"]
    assert cloud.operator.runs() == runs

    for strategy in ({"type": "Recreate"}, None):
        cloud.edit(deployment={"strategy": strategy})
        settle(cloud)
        assert cloud.get(DEPLOYMENT)["spec"]["strategy"]["type"] == ("Recreate" if strategy else "RollingUpdate")
    assert cloud.get(DEPLOYMENT)["spec"]["template"] == template
    assert cloud.pod_starts()[earlier:] == ["neutron", "neutron"]


def port(**fields):
    return json.dumps({"spec": {"ports": [{"port": 9696, "targetPort": 9696, **fields}]}})


@pytest.mark.parametrize(
    ("kind", "name", "arguments"),
    [
        (DEPLOYMENT, "neutron", ["scale", "--replicas=5"]),
        (DEPLOYMENT, "neutron", ["set", "image", "neutron-api=example.com/other:1"]),
        (DEPLOYMENT, "neutron", ["set", "env", "OS_NEUTRON_CONFIG_DIR=/elsewhere", "OS_DEFAULT__TRANSPORT_URL-"]),
        (DEPLOYMENT, "neutron", ["set", "env", "OS_DATABASE__CONNECTION=sqlite://"]),
        (SERVICE, "neutron", ["patch", "--type=merge", f"--patch={port(port=8080)}"]),
        (SERVICE, "neutron", ["patch", "--type=merge", f"--patch={port(targetPort=8080)}"]),
        (SECRET, "neutron-ovn-client", ["patch", '--patch={"stringData": {"ca.crt": "other", "extra": "1"}}']),
    ],
    ids=["scale", "set image", "set env", "set env over a Secret", "port", "target port", "Secret keys"],
)
def test_a_change_to_what_the_spec_decides_is_undone_in_one_run(installed, kind, name, arguments):
    cloud = installed
    before, uids, runs = content(cloud.get(kind, name)), cloud.uids(), cloud.operator.runs()
    verb = 2 if arguments[0] == "set" else 1
    cloud.kubectl(*arguments[:verb], f"{kind.plural}/{name}", *arguments[verb:])
    until(lambda: cloud.operator.runs() > runs, "a run")
    settle(cloud)
    assert content(cloud.get(kind, name)) == before
    assert (cloud.uids(), cloud.operator.runs()) == (uids, runs + 1)


def test_a_variable_that_the_spec_says_nothing_about_is_left_alone(installed):
    cloud = installed
    runs = cloud.operator.runs()
    cloud.kubectl("set", "env", f"deployment/{WORKER}", "HTTPS_PROXY=http://proxy.example:3128")
    settle(cloud, WORKER)
    (container,) = cloud.get(DEPLOYMENT, WORKER)["spec"]["template"]["spec"]["containers"]
    assert "HTTPS_PROXY" in [entry["name"] for entry in container["env"]]
    assert cloud.operator.runs() == runs
