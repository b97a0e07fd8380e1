"""A deleted agent leaves the shared secret that a neighbour still runs on."""

from components.plan.ownership import Owner
from kube.blocking import run
from kube.kinds import AGENT, SECRET
from reconcile_loop.controllers.sweep import unused_mirrors
from tests.planner.bench import agent
from tests.support import examples

MIRROR = {"metadata": {"labels": {"neutron.openstack.c5c3.io/metadata-shared-secret-mirror": "true"}}}


def naming(secret):
    return {"novaMetadata": {"sharedSecretRef": {"name": secret}}}


def test_a_held_edit_keeps_the_mirror_of_the_revision_in_force(sandbox, namespace):
    mirrors = [examples.patched(examples.secret(name, shared_secret="x"), MIRROR) for name in ("old", "new", "spare")]
    bench = agent("minimal", changePolicy="Held", **naming("old")).put(*mirrors).run().edit(**naming("new")).run()
    stored = bench.get(SECRET, "revisions.neutronmetadataagent.agent")
    sandbox.apply([*mirrors, stored | {"metadata": {"name": stored["metadata"]["name"]}}], namespace)
    (neighbour,) = sandbox.apply(examples.agent("minimal", changePolicy="Held", **naming("new")), namespace)
    status = {"revisions": bench.status["revisions"]}
    sandbox.client.patch(AGENT, namespace, "agent", {"status": status}, subresource="status")

    client = sandbox.client.asynchronous
    assert [each["metadata"]["name"] for each in run(unused_mirrors(client, client, Owner.of(neighbour)))] == ["spare"]
