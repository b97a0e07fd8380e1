import base64
import contextlib
import copy
import re

import yaml

from kube.client import JSON_PATCH
from kube.kinds import CRD, DEPLOYMENT, OVN_CENTRAL, SECRET, Kind
from tests.delivery.clusters import OPERATOR
from tests.support import examples

CLUSTER_ROLE = Kind("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", namespaced=False)
MUTATING = Kind("admissionregistration.k8s.io/v1", "", "mutatingwebhookconfigurations", namespaced=False)


@contextlib.contextmanager
def edited(cluster, kind, namespace, name, path, change):
    """For the length of the block, the value at a JSON pointer is `change` of itself."""
    value = cluster.client.get(kind, namespace, name)
    for step in path.split("/")[1:]:
        value = value[int(step) if step.isdigit() else step]

    def put(new):
        cluster.client.patch(
            kind, namespace, name, [{"op": "add", "path": path, "value": new}], patch_type=JSON_PATCH, manager="helm"
        )

    put(change(copy.deepcopy(value)))
    try:
        yield
    finally:
        put(value)


def findings(output):
    """Each finding's level and text, with its fix."""
    return re.findall(r"^(ok|warn|FAIL) +(.*(?:\n +fix: .*)?)", output, re.MULTILINE)


def finding(output, level, *words):
    [found] = [text for seen, text in findings(output) if seen == level and all(word in text for word in words)]
    return found


def test_a_fresh_installation_passes_every_check(site):
    output = site.follow("The operator", 1).stdout

    subjects = ["toolchain", "management", "CRDs", "operator", "RBAC", "webhooks", "cluster site-b"]
    assert [(level, text.partition(":")[0]) for level, text in findings(output)] == [("ok", each) for each in subjects]


def test_each_fault_of_the_installation_is_named_with_its_fix(site):
    cluster = site.management

    def without(key):
        return lambda block: {name: value for name, value in block.items() if name != key}

    spec_fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
    with (
        edited(cluster, CRD, None, "neutrons.neutron.openstack.c5c3.io", spec_fields, without("suspend")),
        edited(
            cluster,
            CLUSTER_ROLE,
            None,
            OPERATOR[1],
            "/rules",
            lambda rules: [r for r in rules if r["apiGroups"] != ["batch"]],
        ),
        edited(cluster, MUTATING, None, "neutron-operator-mutating", "/webhooks/1/clientConfig", without("caBundle")),
    ):
        output = site.shell("neutronctl doctor", status=1).stdout

    assert "fix: neutronctl crds | kubectl apply" in finding(output, "FAIL", "CRDs", "lacks spec.suspend")
    assert "helm upgrade" in finding(output, "FAIL", "RBAC", "patch, delete jobs.batch")
    assert "install cert-manager" in finding(output, "FAIL", "webhooks", "every edit of a resource is refused")


def test_each_fault_of_a_target_is_named(site):
    cluster = site.management
    good = cluster.client.get(SECRET, "c5c3-clusters", "site-b")

    def register(name, user=None, server=None, namespaces="openstack"):
        kubeconfig = yaml.safe_load(base64.b64decode(good["data"]["kubeconfig"]))
        kubeconfig["users"][0]["user"] = user or kubeconfig["users"][0]["user"]
        kubeconfig["clusters"][0]["cluster"] |= {"server": server} if server else {}
        secret = examples.secret(name, kubeconfig=yaml.safe_dump(kubeconfig), namespaces=namespaces)
        secret["metadata"]["labels"] = good["metadata"]["labels"]
        cluster.apply(secret, "unhealthy")

    register("revoked", user={"token": "a-revoked-token"})
    register("from-a-file", user={"tokenFile": "token"})
    register("down", server=f"https://127.0.0.1:{cluster.processes.reserve_port()}")
    register("too-wide", namespaces="openstack,default")
    for name in ("too-wide", "unknown"):
        cluster.apply(examples.neutron(metadata={"name": name}, targetClusterRef={"name": name}), "elsewhere")

    output = site.shell("neutronctl doctor --clusters-namespace unhealthy", status=1).stdout
    site.delete_resources()

    assert "neutronctl cluster add revoked" in finding(output, "FAIL", "refuses the registered credentials")
    finding(output, "FAIL", "cluster from-a-file", "tokenFile")
    finding(output, "FAIL", "cluster down", "cannot reach")
    finding(output, "FAIL", "cluster too-wide", "in the namespace default, the operator may not")
    finding(output, "FAIL", "cluster too-wide", "Neutron elsewhere/too-wide is in a namespace that is not registered")
    finding(output, "FAIL", "cluster unknown", "not registered, but named by Neutron elsewhere/unknown")
    assert "a-revoked-token" not in output


def test_what_flux_would_undo_and_a_foreign_ovn_central_are_warnings_whose_fixes_work(site):
    cluster = site.management
    central = next(obj for obj in examples.inputs("cobaltcore") if obj["kind"] == OVN_CENTRAL.name)
    cluster.apply(examples.patched(central, {"metadata": {"namespace": "ovn"}}), "ovn")
    neutron = examples.neutron("cobaltcore", {"namespace": "ovn-user"}, suspend=True)
    neutron["spec"]["ovn"]["centralRef"]["namespace"] = "ovn"
    site.shell("kubectl create namespace ovn-user")
    cluster.client.apply(neutron, "kustomize-controller")
    label = "kubectl label -n ovn-user neutron neutron"
    site.shell(f"{label} wave=first")

    output = site.shell("neutronctl doctor --strict", status=1).stdout
    undone = finding(output, "warn", "Flux", "Neutron ovn-user/neutron: metadata.labels.wave\n")
    site.shell(finding(output, "warn", "does not allow the namespace ovn-user").partition("fix: ")[2])
    site.shell(f"{label} wave- && {label} wave=first {undone.split()[-1]}")

    assert "warn" not in dict(findings(site.shell("neutronctl doctor --strict").stdout))
    site.delete_resources()


def test_a_resource_outside_every_shard_is_named(site):
    cluster = site.management
    for name, labels in (("east", {"region": "east"}), ("stray", {})):
        cluster.apply(examples.neutron(metadata={"name": name, "labels": labels}, suspend=True), "sharded")

    args = "/spec/template/spec/containers/0/args"
    with edited(cluster, DEPLOYMENT, *OPERATOR, args, lambda given: [*given, "--shard-selector=region=east"]):
        output = site.shell("neutronctl doctor", status=1).stdout
    site.delete_resources()

    assert finding(output, "FAIL", "shards").startswith("shards: no shard serves Neutron sharded/stray")


def test_a_bare_cluster_a_weak_user_and_a_bad_context_are_told_apart(site, tmp_path):
    bare = site.shell("neutronctl doctor --context site-b", status=1).stdout
    finding(bare, "FAIL", "neutrons.neutron.openstack.c5c3.io is not installed")
    finding(bare, "warn", "install the neutron-operator chart")

    (tmp_path / "weak").write_text(site.management.kubeconfig_for("default", "weak"))
    finding(site.shell(f"neutronctl doctor --kubeconfig {tmp_path}/weak").stdout, "warn", "CRDs: not checked")

    finding(site.shell("neutronctl doctor --context absent", status=1).stdout, "FAIL", "management", "absent")
