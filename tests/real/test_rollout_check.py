"""The built-in check, run as a rollout runs it."""

import pytest

from crds.annotations import CHECK_LABEL
from kube.kinds import AGENT, JOB, NEUTRON, ROLLOUT
from kube.objects import is_true
from sandbox.real.cloud import NAME, manifest, release_fields
from tests.real.checking import failed_in, states_in
from tests.support.examples import patched

pytestmark = pytest.mark.real


def test_a_rollout_stops_at_a_canary_whose_northd_is_stopped(cloud):
    client, observer, namespace = cloud.sandbox.client, cloud.observer, cloud.namespace
    spec = client.patch(NEUTRON, namespace, NAME, {"metadata": {"labels": {"fleet": "a", "ring": "canary"}}})["spec"]
    # The later wave has an agent on no node, which costs no pod.
    chassis = {"nodeSelector": {"none": "true"}, "southbound": "tcp:127.0.0.1:6642"}
    later = manifest(AGENT, "later", spec=release_fields(spec["openStackRelease"]) | {"chassis": chassis})
    cloud.apply(patched(later, {"metadata": {"labels": {"fleet": "a"}}}))
    observer.wait(lambda: is_true(client.get(AGENT, namespace, "later")), "the later wave's target")
    canary = {"name": "canary", "selector": {"matchLabels": {"ring": "canary"}}, "checks": [{"builtIn": True}]}
    patches = {"Neutron": {"spec": {"region": spec["region"]}}, AGENT.name: {"spec": {"logging": {"debug": True}}}}
    rollout = {"selector": {"matchLabels": {"fleet": "a"}}, "patches": patches, "waves": [canary, {"name": "rest"}]}

    def ended():
        status = client.get(ROLLOUT, namespace, "fleet").get("status", {})
        return status.get("phase") in ("Succeeded", "Failed") and status

    with cloud.ovn.northd.frozen():
        cloud.apply(manifest(ROLLOUT, "fleet", spec=rollout))
        status = observer.wait(ended, "the rollout to end")

    (job,) = client.list(JOB, namespace, labels=CHECK_LABEL)
    report = observer.log(*observer.pods(job["metadata"]["name"]))
    assert status["phase"] == "Failed" and "the part northd does not work" in status["message"], (status, report)
    assert failed_in(report) == ["northd"] and states_in(report)["api"] == "ok", report
    assert [target["state"] for target in status["targets"]] == ["Failed", "Waiting"]
    assert client.get(AGENT, namespace, "later")["metadata"]["generation"] == 1
    for kind, name in ((ROLLOUT, "fleet"), (JOB, job["metadata"]["name"]), (AGENT, "later")):
        client.delete(kind, namespace, name)
