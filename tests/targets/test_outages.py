"""A target that is down, or that accepts connections and never answers, holds up nobody else."""

from kube.kinds import DEPLOYMENT
from sandbox.waiting import until
from tests.support import examples
from tests.targets.placing import PLACED


def reachable(cloud):
    return cloud.operator.metric("neutron_operator_cluster_reachable", cluster="site-b")


def test_the_others_converge_and_the_target_catches_up(placing):
    cloud, target = placing, placing.target
    cloud.apply(examples.inputs(), examples.neutron(metadata={"name": "local"}), examples.agent(**PLACED))
    cloud.place()
    cloud.ready(name="local")
    uids = cloud.there.uids()

    outages = {3: (target.freeze, target.thaw), 4: (target.stop_api_server, target.start_api_server)}
    for replicas, (begin, end) in outages.items():
        begin()
        try:
            for name in ("neutron", "local"):
                cloud.edit(name=name, deployment={"replicas": replicas})
            cloud.ready(name="local")
            assert cloud.get(DEPLOYMENT, "local")["status"]["readyReplicas"] == replicas
            until(lambda: not reachable(cloud), "the gauge to show the outage")
            assert cloud.shows("Ready", "NotAllReady")["status"] == "False"
            assert cloud.shows("Serving", "TargetClusterUnavailable")["status"] == "Unknown"
            said = cloud.shows("RolledOut", "TargetClusterUnavailable")["message"]
            assert target.client.credentials.server in said and "***" not in str(cloud.status())
            assert cloud.operator.healthy()
        finally:
            end()
        cloud.ready()
        assert cloud.there.get(DEPLOYMENT)["status"]["readyReplicas"] == replicas
        assert reachable(cloud)
    assert cloud.there.uids() == uids
