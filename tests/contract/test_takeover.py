"""Taking over what the Go operator left running."""

import hashlib
from itertools import product
from pathlib import Path
from string import Template

import yaml

from kube.client import path_of
from kube.kinds import AGENT, CRON_JOB, DEPLOYMENT, HTTP_ROUTE, JOB, NEUTRON, SQL_KINDS, kind_of
from sandbox.waiting import until
from tests.support import examples
from tests.support.cloud import Cloud
from tests.support.examples import patched, secret

SPEC = {
    "region": "RegionOne",
    "nova": {"serviceUser": {"secretRef": {"name": "neutron-nova"}}},
    "database": {
        "tls": {
            "mode": "require",
            "caBundleSecretRef": {"name": "db-ca"},
            "clientCertSecretRef": {"name": "db-client"},
        }
    },
    "messaging": {"tls": {"caBundleSecretRef": {"name": "broker-ca"}}},
    "deployment": {"nodeSelector": {"kubernetes.io/os": "linux"}},
    "ovnDBSync": {"suspend": True},
    "gateway": {
        "hostname": "neutron.example.com",
        "parentRef": {"name": "edge", "namespace": "ingress"},
        "annotations": {"example.com/team": "network"},
    },
    "networkPolicy": {"ingress": [{"namespaceSelector": {}}]},
    "extraConfig": {"quotas": {"quota_network": "200"}, "ovn": {"enable_distributed_floating_ip": "true"}},
}
INPUTS = [
    secret("neutron-nova", password="example-nova-password"),
    *(secret(name, **{"ca.crt": "authority"}) for name in ("db-ca", "broker-ca")),
    secret("db-client", **{"tls.crt": "certificate", "tls.key": "key"}),
]


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def framed(data):
    return sha256("".join(f"{len(k)}:{k}={len(v.encode())}:{v}\n" for k, v in sorted(data.items())))


def left_by_go(name, namespace):
    text = Template((Path(__file__).parent / "go_operator" / f"{name}.yaml").read_text())
    config, *others = yaml.safe_load(text.safe_substitute(namespace=namespace))["created"]
    values = {key: value for obj in others for key, value in obj.get("stringData", {}).items()}
    digests = {
        "config": framed(config["data"])[:8],
        "database": sha256(values.pop("connection", "")),
        "broker": sha256(values.pop("transport_url", "")),
        "ovn": framed(values),
        "keystone": sha256("example-keystone-password"),
        "nova": sha256("example-nova-password"),
        "metadata": sha256("example-metadata-secret"),
    }
    return yaml.safe_load(text.safe_substitute(digests, namespace=namespace))


def write_as_go(cloud, owner):
    """Returns the kind and name of each child."""
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid}
    marks = {
        "namespace": cloud.namespace,
        "ownerReferences": [{**reference, "controller": True, "blockOwnerDeletion": True}],
    }
    children = left_by_go(name, cloud.namespace)
    for obj in children["created"]:
        path = path_of(kind_of(obj), cloud.namespace)
        cloud.client.request("POST", path, body=patched(obj, {"metadata": marks}), params={"fieldManager": "manager"})
    for obj in children["applied"]:
        cloud.client.apply(patched(obj, {"metadata": marks}), "cobaltcore-operator")
    return [(kind_of(obj), obj["metadata"]["name"]) for group in children.values() for obj in group]


def essence(obj):
    return obj["metadata"]["uid"], obj.get("spec"), obj.get("data")


def test_children_are_adopted_without_a_restart_and_are_then_ours_to_change(sandbox, namespace):
    cloud = Cloud(sandbox, namespace)
    metadata = {"annotations": None, "finalizers": ["neutron.openstack.c5c3.io/finalizer"]}
    status = {"installedRelease": "2026.1", "installedImage": "ghcr.io/c5c3/neutron:2026.1", "observedGeneration": 1}
    cloud.apply(examples.inputs("cobaltcore"), INPUTS)
    owners = cloud.apply(
        examples.neutron("cobaltcore", metadata, **SPEC) | {"status": status}, examples.agent("cobaltcore")
    )
    children = [child for owner in owners for child in write_as_go(cloud, owner)]
    until(lambda: len(cloud.pod_starts()) == 7, "two API pods, two workers, two agents and the Job's pod")
    before = {child: essence(cloud.get(*child)) for child in children}

    with cloud:
        cloud.ready()
        cloud.ready(AGENT)
        cloud.quiet()
        config, *_ = cloud.get(JOB, "neutron-db-sync")["spec"]["template"]["spec"]["volumes"]
        of_the_jobs = ("ConfigMap", config["configMap"]["name"])
        assert set(cloud.children()) == {(kind.name, name) for kind, name in children} | {of_the_jobs}
        changed = {child for child in children if essence(cloud.get(*child)) != before[child]}
        assert changed == {
            (JOB, "neutron-db-sync"),
            (CRON_JOB, "neutron-ovn-db-sync"),
            *product(SQL_KINDS, ["neutron"]),
        }
        assert cloud.pod_starts()[7:] == ["neutron-db-sync"]
        for owner in (NEUTRON, AGENT):
            assert cloud.status(owner)["pendingRestarts"]

        cloud.edit(NEUTRON, nova=None, ovnDBSync=None, deployment={"nodeSelector": None}, gateway={"annotations": None})
        cloud.ready()
        template = cloud.get(DEPLOYMENT)["spec"]["template"]
        assert "nodeSelector" not in template["spec"]
        assert "OS_NOVA__PASSWORD" not in [entry["name"] for entry in template["spec"]["containers"][0]["env"]]
        assert "neutron.c5c3.io/nova-notifier-hash" not in template["metadata"]["annotations"]
        assert "example.com/team" not in cloud.get(HTTP_ROUTE)["metadata"]["annotations"]
        assert not cloud.list(CRON_JOB)
