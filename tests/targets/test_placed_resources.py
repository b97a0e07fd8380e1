"""A Neutron and an agent on a target, from install to deletion."""

from kube.kinds import AGENT, DATABASE, DEPLOYMENT, HPA, NEUTRON, OVN_CENTRAL, SECRET, SERVICE
from sandbox.cluster import SERVICE_ACCOUNT
from sandbox.waiting import until
from tests.support import examples
from tests.support.certificates import identity
from tests.support.cli import neutronctl
from tests.targets.placing import MANAGED, PLACED

HPA_SPEC = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "other"}, "maxReplicas": 2}
NAMESAKE = {"apiVersion": HPA.api_version, "kind": HPA.name, "metadata": {"name": "neutron"}, "spec": HPA_SPEC}


def test_install_drift_new_credentials_and_deletion(placing):
    cloud, there = placing, placing.there
    there.apply(NAMESAKE)
    cloud.place(agent=True, database=MANAGED)

    assert not cloud.children()
    for obj in there.children().values():
        assert obj["metadata"]["labels"]["openstack.c5c3.io/owner-namespace"] == cloud.namespace
        assert "ownerReferences" not in obj["metadata"]
    assert any(request.namespace == cloud.namespace for request in cloud.target.kubelet.requests)
    where = ("--kubeconfig", cloud.sandbox.kubeconfig, "-n", cloud.namespace, "--clusters-namespace", cloud.namespace)
    assert "passed" in neutronctl("check", "neutron", *where).stdout
    assert there.pod_starts()[-1].startswith("neutron-check-")

    pods = there.pod_starts()
    there.delete(SERVICE)
    there.patch(DEPLOYMENT, "neutron", {"spec": {"strategy": {"rollingUpdate": {"maxSurge": 5}}}})
    until(lambda: there.get(SERVICE), "the Service to come back")
    until(lambda: there.get(DEPLOYMENT)["spec"]["strategy"]["rollingUpdate"]["maxSurge"] == 1, "the repair")
    cloud.ready()
    cloud.quiet()

    written, uids = there.writes(), there.uids()
    cloud.register("second")
    cloud.target.client.delete(SERVICE_ACCOUNT, "default", f"{cloud.namespace}-first")
    cloud.quiet()
    cloud.deregister()
    assert cloud.shows("SecretsReady", "TargetClusterUnavailable")["message"] == "cluster not found"
    cloud.register("second")
    cloud.ready()
    assert there.writes() == written
    cloud.edit(podDisruptionBudget={"maxUnavailable": 1})  # a run with the new token
    cloud.ready()
    assert (there.uids(), there.pod_starts()) == (uids, pods)

    cloud.edit(autoscaling={"maxReplicas": 3, "targetCPUUtilization": 80})
    refusal = f"refusing to adopt pre-existing HorizontalPodAutoscaler {cloud.namespace}/neutron: it was not created"
    assert cloud.shows("HPAReady", "ApplyFailed")["message"].startswith(refusal)

    for kind in (NEUTRON, AGENT):
        cloud.delete(kind)
    cloud.gone(NEUTRON)
    cloud.gone(AGENT)
    assert not there.children() and not there.get(DATABASE)
    assert there.sandbox.neighbours.server(cloud.namespace).schemas == {"neutron"}
    assert there.get(HPA)["spec"]["scaleTargetRef"]["name"] == "other"
    assert len(there.list(SECRET)) == len(examples.inputs())


def test_the_ovn_identity_is_mirrored_from_another_cluster_and_follows_it(placing):
    cloud, there = placing, placing.there
    cloud.apply([obj for obj in examples.inputs("cobaltcore") if obj["metadata"]["name"] in ("ovn", "ovn-client")])
    cloud.apply(examples.neutron(ovn={"external": None, "centralRef": {"name": "ovn"}}, **PLACED))
    assert "externallyReachable" in cloud.shows("OVNEndpointsReady", "OVNEndpointsPending")["message"]

    outside = {name: {"dbAddress": "ssl:198.51.100.1:6641"} for name in ("northbound", "southbound")}
    cloud.patch(OVN_CENTRAL, "ovn", {"status": outside}, subresource="status")
    cloud.ready()
    renewed = cloud.patch(SECRET, "ovn-client", {"stringData": identity()})
    until(lambda: there.get(SECRET, "neutron-ovn-client")["data"] == renewed["data"], "the mirror to follow")


def test_a_registration_that_cannot_serve_the_resource_says_so(placing):
    cloud = placing
    cloud.register(namespaces="another")
    cloud.apply(examples.neutron(**PLACED))
    assert "unknown namespace for the cache" in cloud.shows("SecretsReady", "WaitingForDBCredentials")["message"]

    cloud.patch(SECRET, "site-b", {"metadata": {"labels": None}})
    cloud.shows("SecretsReady", "TargetClusterUnavailable")
    assert not cloud.there.children()
