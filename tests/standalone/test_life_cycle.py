"""A stack from its first update to `destroy`, on a cluster with no CRD at all."""

import base64

from kube.kinds import CONFIG_MAP, CRD, DAEMON_SET, DEPLOYMENT, HPA, PDB, SECRET
from sandbox.waiting import until
from tests.standalone.stack import Stack
from tests.support import examples

WORKLOADS = {"neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker"}


def test_install_change_repair_and_destroy(tmp_path, bare_site):
    site, stack = bare_site, Stack(tmp_path, bare_site).create()
    assert not site.client.list(CRD)
    scaling = {"minReplicas": 2, "maxReplicas": 4, "targetCPUUtilization": 80}
    stack.declare(examples.agent(), examples.neutron(autoscaling=scaling))

    # The agent runs last, and yet its missing input keeps the Neutron from being installed.
    site.apply(examples.inputs()[:-1])
    assert f"Secret {site.namespace}/nova-metadata does not exist" in stack.refused()
    assert all(entry["type"].startswith("pulumi:") for entry in stack.state())

    site.apply(examples.inputs())
    foreseen = stack.preview()
    assert not site.children()
    stack.up()
    records = {("ConfigMap", "stack-record.neutron.neutron"), ("ConfigMap", "stack-record.neutronmetadataagent.agent")}
    assert foreseen == dict.fromkeys({*site.children(), *records}, "create")
    events = [(event.action, event.owner) for event in site.history()]
    assert events[:3] == [("started", "neutron-db-sync"), ("succeeded", "neutron-db-sync"), ("started", "neutron")]
    until(lambda: site.get(DEPLOYMENT)["status"]["readyReplicas"] == 2, "the autoscaler's minimum")
    assert site.get(DAEMON_SET, "agent-metadata-agent")["status"]["numberReady"] == 2
    installed = {"release": "2026.1", "image": "ghcr.io/c5c3/neutron:2026.1"}
    endpoint = f"http://neutron.{site.namespace}.svc.cluster.local:9696"
    assert stack.outputs() == {
        "neutrons": {f"{site.namespace}/neutron": installed | {"endpoint": endpoint}},
        "agents": {f"{site.namespace}/agent": installed},
    }

    written = site.writes()
    stack.pulumi("up", "--yes", "--expect-no-changes")
    assert site.writes() == written

    # New config, and an autoscaler that has to go before the count is ours: the Deployment is written twice.
    changed = examples.neutron(extraConfig={"DEFAULT": {"dhcp_lease_duration": "600"}}, deployment={"replicas": 3})
    stack.declare(examples.agent(), changed)
    starts = len(site.pod_starts())
    foreseen = stack.preview()
    assert ("Job", "neutron-db-sync") not in foreseen
    assert foreseen["HorizontalPodAutoscaler", "neutron"] == "delete"
    stack.up()
    now = site.writes()
    assert set(foreseen) == {key for key in {*now, *written} if now.get(key) != written.get(key)}
    assert set(site.pod_starts()[starts:]) == {*WORKLOADS}
    assert (site.get(HPA), site.get(DEPLOYMENT)["status"]["readyReplicas"]) == (None, 3)

    # The planner reads the cluster, so drift is repaired with or without a refresh.
    site.delete(PDB)
    stack.pulumi("refresh", "--yes", "--skip-preview")
    assert not any("PodDisruptionBudget" in entry["type"] for entry in stack.state())
    site.patch(DEPLOYMENT, "neutron", {"spec": {"replicas": 1}})
    site.delete(SECRET, "neutron-ovn-client")
    stack.up()
    assert site.writes().keys() == now.keys()
    assert site.get(DEPLOYMENT)["status"]["readyReplicas"] == 3

    on_disk = "".join(path.read_text() for path in stack.backend.rglob("*") if path.is_file())
    derived = [
        value for (kind, _), obj in site.children().items() if kind == "Secret" for value in obj["data"].values()
    ]
    plain = examples.SECRET_VALUES
    for value in (*plain, *derived, *(base64.b64encode(value.encode()).decode() for value in plain)):
        assert value not in on_disk + stack.said

    stack.pulumi("destroy", "--yes", "--skip-preview")
    assert not site.children()
    assert not [obj for obj in site.list(CONFIG_MAP) if obj["metadata"]["name"].startswith("stack-record")]
    assert len(site.list(SECRET)) == len(examples.inputs())
