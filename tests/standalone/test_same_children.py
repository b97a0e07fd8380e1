"""A stack and the operator make the same children of the same resources."""

import json
import re

from kube.kinds import AGENT
from kube.managed_fields import owned_part
from tests.standalone.stack import Stack
from tests.support import examples

OWNERSHIP = ("openstack.c5c3.io/owner-", "neutron.c5c3.io/stack")
# The hash covers the marks of ownership.
BOOKKEEPING = ("pulumi.com/", "neutron.c5c3.io/manifest-hash")
PULL_SECRETS = [{"name": "registry"}]


def declared(site):
    children = {}
    for key, live in site.children().items():
        part = owned_part(live)
        metadata = part.pop("metadata")
        for name, aside in (("labels", OWNERSHIP), ("annotations", BOOKKEEPING)):
            part[name] = {key: value for key, value in metadata.get(name, {}).items() if not key.startswith(aside)}
        # Each resource has a key of its own, so the digests of the same credentials differ.
        children[key] = json.loads(re.sub(r'(neutron.c5c3.io/[a-z-]+-hash": ")[0-9a-f]{64}', r"\1", json.dumps(part)))
    return children


def test_a_stack_and_the_operator_make_the_same_children_with_every_field_that_needs_no_crd(tmp_path, cloud, bare_site):
    policy = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "policy"}, "data": {"policy.yaml": "{}"}}
    neutron = examples.neutron(
        imagePullSecrets=PULL_SECRETS,
        extraMounts=[{"mountPath": "/etc/policy", "configMapRef": {"name": "policy"}}],
        approvals=["DBSync"],
        ovnDBSync={"schedule": "0 0 29 2 *"},
        autoscaling={"minReplicas": 1, "maxReplicas": 4, "targetCPUUtilization": 80},
        networkPolicy={"ingress": [{"namespaceSelector": {"matchLabels": {"team": "cloud"}}}]},
    )
    agent = examples.agent(imagePullSecrets=PULL_SECRETS)
    cloud.apply(examples.inputs(), policy, neutron, agent)

    stack = Stack(tmp_path, bare_site).create()
    stack.declare(neutron, agent)
    bare_site.apply(examples.inputs())
    assert "policy" in stack.refused().partition("error:")[2]
    bare_site.apply(policy)
    stack.up()

    cloud.ready()
    cloud.ready(AGENT)
    ours = declared(bare_site)
    assert ours == declared(cloud)
    assert {"CronJob", "HorizontalPodAutoscaler", "NetworkPolicy", "DaemonSet"} < {kind for kind, _ in ours}
    for key in (("Job", "neutron-db-sync"), ("Deployment", "neutron"), ("DaemonSet", "agent-metadata-agent")):
        assert ours[key]["spec"]["template"]["spec"]["imagePullSecrets"] == PULL_SECRETS
