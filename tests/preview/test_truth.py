"""The objects and pods that a preview names are exactly those that the operator then changes.

Each change is made on top of those before it, in a seeded order. That the forecast agrees with the planner on any
change is tested without a cluster.
"""

from collections import Counter
from random import Random

import pytest

from kube.kinds import POD, kind_of
from sandbox import Sandbox
from sandbox.waiting import until
from tests.planner.scenarios import GATEWAY, VERTICAL
from tests.support import examples
from tests.support.certificates import identity
from tests.support.cloud import Cloud
from tests.support.examples import RELEASE_2, patched, secret
from tests.targets.placing import PLACED
from tests.targets.registering import registration

POLICY = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "policy"}, "data": {"policy.yaml": "{}"}}
MOUNT = {"extraMounts": [{"mountPath": "/etc/policy", "configMapRef": {"name": "policy"}}]}
EXTERNAL = {"northbound": "ssl:192.0.2.11:6641", "southbound": "ssl:192.0.2.21:6642"}

# The patches of the resources' specs, by name, and the inputs among the files.
IN_ANY_ORDER = {
    "more replicas, a budget and a vertical autoscaler": {
        "neutron": {"deployment": {"replicas": 3}, "podDisruptionBudget": {"maxUnavailable": 1}},
        "agent": VERTICAL,
    },
    "config of both, a route, a policy and a schedule": {
        "neutron": {
            "extraConfig": {"quotas": {"quota_network": "200"}},
            "gateway": GATEWAY,
            "networkPolicy": {"ingress": [{"namespaceSelector": {}}]},
            "ovnDBSync": {"suspend": True},
        },
        "agent": {"logging": {"format": "json"}},
    },
    "the workers' memory": {"neutron": {"workers": {"deployment": {"resources": {"limits": {"memory": "1Gi"}}}}}},
    "an extra mount and any OVN": {
        "neutron": MOUNT
        | {"ovn": {"centralRef": None, "external": EXTERNAL | {"clientSecretRef": {"name": "ovn-client"}}}},
        "inputs": [POLICY],
    },
    "rotated passwords": {
        "inputs": [
            secret("neutron-db", username="neutron", password="rotated"),
            secret("neutron-keystone", password="rotated$"),
        ]
    },
    "a renewed OVN certificate": {"inputs": [secret("ovn-client", **identity())]},
    "no change": {"neutron": {}},
}
CHANGES = {
    "a first install": {"neutron": {}, "agent": {}},
    **dict(Random(6).sample(list(IN_ANY_ORDER.items()), len(IN_ANY_ORDER))),
    "a changed file": {"inputs": [POLICY | {"data": {"policy.yaml": '{"get_network": "!"}'}}]},
    "removed blocks": {"neutron": dict.fromkeys(("gateway", "ovnDBSync", "networkPolicy"))},
    "an image that waits for approval": {"neutron": {"approvals": ["DBSync"], "image": {"tag": "2026.1-p1"}}},
    "the approval no longer needed": {"neutron": {"approvals": None}},
    "a held edit, once it is accepted": {"neutron": {"changePolicy": "Held", "podLabels": {"team": "networking"}}},
    "the hold lifted, and fewer replicas": {"neutron": {"changePolicy": None, "deployment": {"replicas": 1}}},
    "an upgrade": dict.fromkeys(("neutron", "agent"), RELEASE_2),
    "a placed install": {"placed": {}},
}


@pytest.fixture(scope="module")
def there(cloud):
    with Sandbox("site-b", crds=False) as target:
        target.apply(examples.inputs(), cloud.namespace)
        cloud.apply(examples.inputs("cobaltcore"), registration("site-b", target.kubeconfig.read_text()))
        yield Cloud(target, cloud.namespace)


@pytest.fixture(scope="module")
def files():
    """The resources as their files have them so far."""
    return {
        "neutron": examples.neutron("cobaltcore"),
        "agent": examples.agent(),
        "placed": examples.neutron(metadata={"name": "placed"}, **PLACED),
    }


def predicted(report):
    objects, started, stopped = {}, Counter(), Counter()
    for stage in (stage for resource in report["resources"] for stage in resource["stages"]):
        for change in stage["objects"]:
            objects.setdefault((change["kind"], change["name"]), []).append(change["action"])
        started.update(job["name"] for job in stage["jobs"])
        for pods in stage["pods"]:
            count = 2 if pods["pods"] is None else pods["pods"]  # the sandbox has two hypervisors
            started[pods["name"]] += count * (pods["action"] != "stop")
            stopped[pods["name"]] += count * (pods["action"] != "start")
    net = {
        key: "delete" if actions[-1] == "delete" else next((a for a in ("create", "replace") if a in actions), "update")
        for key, actions in objects.items()
    }
    return net, +started, +stopped


def happened(before, after, events):
    def action(key):
        if key in before and key in after:
            return "update" if before[key][0] == after[key][0] else "replace"
        return "create" if key in after else "delete"

    objects = {key: action(key) for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    started = Counter(event.owner for event in events if event.action == "started")
    stopped = Counter(event.owner for event in events if event.action == "deleted" and event.owner_kind != "Job")
    return objects, started, stopped


@pytest.mark.parametrize("name", CHANGES)
def test_the_preview_comes_true(cloud, there, files, name):
    change = dict(CHANGES[name])
    inputs, home = change.pop("inputs", []), there if "placed" in change else cloud
    files.update({each: patched(files[each], {"spec": spec}) for each, spec in change.items()})
    arguments = cloud.write(*inputs, *(files[each] for each in change))
    kubelet = home.sandbox.kubelet
    before, earlier = home.writes(), len(kubelet.history(cloud.namespace))

    report = cloud.report(*arguments, check=0 if name == "no change" else 2)
    assert home.writes() == before

    cloud.kubectl("apply", *arguments)
    cloud.quiet()
    for resource in report["resources"]:
        if resource["held"]:
            cloud.shows("RolledOut", "ChangeHeld")
            assert home.writes() == before
            cloud.shell("neutronctl accept -n openstack neutron")
        assert not resource["notValidated"]
        if stop := resource["stop"]:
            assert [cloud.shows(stop["condition"], stop["reason"])["message"]] == stop["messages"]
        else:
            cloud.ready(kind_of(files[resource["name"]]), resource["name"])
    cloud.quiet()
    until(lambda: not any("deletionTimestamp" in pod["metadata"] for pod in home.list(POD)), "the old pods to go")
    assert predicted(report) == happened(before, home.writes(), kubelet.history(cloud.namespace)[earlier:])
