"""An agent's pods are replaced by overlap, and the conditions say what holds a node up."""

import pytest

from components.forecast import forecast
from components.workloads.containers import main_container
from kube.kinds import DAEMON_SET
from kube.objects import timestamp
from neutronctl.preview.wording import impact
from stacks.preview.builder import build_report
from stacks.preview.dry_run import DryRun
from stacks.preview.report import Preview
from tests.planner.bench import agent
from tests.planner.released import released
from tests.planner.test_agent_rollout import NAME, on_nodes, on_three_nodes

OVERLAP = {"maxSurge": 1, "maxUnavailable": 0}
MISSING = "no haproxy for the networks red, blue"


def previewed(bench):
    preview = Preview("NeutronMetadataAgent", "openstack", "agent", None, exists=True)
    build_report(preview, forecast(bench.resource, bench.view, bench.settings), DryRun(), bench.resource, bench.view)
    return preview


def rolling(bench):
    return bench.get(DAEMON_SET, NAME)["spec"]["updateStrategy"]["rollingUpdate"]


def add_pod(bench, name, status, **spec):
    labels = bench.get(DAEMON_SET, NAME)["spec"]["selector"]["matchLabels"]
    metadata = {"name": name, "uid": name, "labels": labels, "creationTimestamp": timestamp(bench.view.now)}
    return bench.put({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})


def add_event(bench, uid, reason, message, age=0):
    event = {"involvedObject": {"uid": uid}, "reason": reason, "lastTimestamp": timestamp(bench.view.now - age)}
    return bench.put(
        {"apiVersion": "v1", "kind": "Event", "metadata": {"name": f"{uid}.{age}"}, "message": message} | event
    )


def halted():
    """Its one node has the old pod, and the DaemonSet's controller has seen an edit."""
    bench = on_nodes(agent().run(), 1).hang(NAME).edit(metadataWorkers=9).run()
    seen = bench.get(DAEMON_SET, NAME)["metadata"]["generation"]
    status = {"observedGeneration": seen, "currentNumberScheduled": 1, "updatedNumberScheduled": 0}
    bench.change(DAEMON_SET, NAME, status=status)
    return add_pod(bench, "old", {"conditions": [{"type": "Ready", "status": "True"}]}, nodeName="a")


def messages(bench):
    return [bench.run().says(type_)[2] for type_ in ("Ready", "DaemonSetReady", "RolledOut")]


@pytest.mark.parametrize("rendering", [1, 2])
def test_a_running_agent_is_left_alone_and_its_first_restart_overlaps(rendering):
    bench = released(agent(), rendering)
    assert bench.run().writes == [] and rolling(bench) == {"maxUnavailable": 1}
    assert bench.edit(metadataWorkers=9).run().writes.count(f"declare DaemonSet {NAME}") == 1
    assert rolling(bench) == OVERLAP and "preStop" in main_container(bench.get(DAEMON_SET, NAME))["lifecycle"]


@pytest.mark.parametrize("own", [{"maxUnavailable": 2}, {"maxSurge": "10%", "maxUnavailable": 0}], ids=str)
def test_the_users_strategy_wins_in_every_rendering(own):
    bench = released(agent(updateStrategy={"rollingUpdate": own}), 2)
    assert bench.run().writes == [] and rolling(bench) == rolling(bench.edit(metadataWorkers=9).run()) == own


def test_no_host_port_keeps_a_second_pod_off_the_node():
    assert "ports" not in main_container(agent().run().get(DAEMON_SET, NAME))


@pytest.mark.parametrize(
    ("own", "ready", "expected"),
    [
        (None, 3, [(3, True)]),
        (None, 2, [(2, True), (1, False)]),
        ({"maxSurge": "10%", "maxUnavailable": 0}, 3, [(3, True)]),
        ({"maxSurge": "0%", "maxUnavailable": 1}, 3, [(3, False)]),
    ],
)
def test_a_preview_says_on_how_many_nodes_metadata_stops(own, ready, expected):
    bench = on_three_nodes(updateStrategy=own and {"rollingUpdate": own})
    preview = previewed(bench.change(DAEMON_SET, NAME, status={"numberReady": ready}).edit(metadataWorkers=9))
    assert [(each.pods, each.overlap) for stage in preview.stages for each in stage.pods] == expected
    said = [("Metadata stops" in text, warns) for text, warns in impact(preview) if NAME in text]
    assert said == [(not overlap, not overlap) for _, overlap in expected]


def test_a_pod_that_stays_behind_names_its_networks():
    running = {"name": "metadata-agent", "state": {"running": {"startedAt": timestamp(halted().view.now)}}}
    bench = add_pod(halted(), "new", {"containerStatuses": [running]}, nodeName="a")
    assert not any("pod new" in message for message in messages(bench))
    bench.view.now += 60
    assert all("pod new on a is not ready: `kubectl describe pod`" in message for message in messages(bench))

    add_event(bench, "new", "Unhealthy", "Readiness probe failed: the agent has not opened its socket", 50)
    add_event(bench, "new", "Unhealthy", f"(combined from similar events): Readiness probe failed: {MISSING}\n", 5)
    add_event(bench, "other", "Unhealthy", "Readiness probe failed: no haproxy for the networks green")
    assert all(message.endswith(f"pod new on a is not ready: {MISSING}; old serves on") for message in messages(bench))
    assert "1 of 1 nodes run a ready pod, and 1 of 1 nodes is behind" in bench.says("DaemonSetReady")[2]


@pytest.mark.parametrize("node", ["a", "b"])
def test_a_node_without_room_for_both_pods_is_named_with_what_to_do(node):
    refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "1 Insufficient memory"}
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    for message in messages(add_pod(halted(), "new", {"conditions": [refused]}, affinity=affinity)):
        assert "Insufficient memory" in message
        assert ("old serves on, since a has no room for both pods. Make room" in message) == (node == "a")


def test_so_is_a_quota_without_room():
    bench = halted()
    said = 'Error creating: pods "new" is forbidden: exceeded quota: small, requested: pods=1'
    add_event(bench, bench.get(DAEMON_SET, NAME)["metadata"]["uid"], "FailedCreate", said)
    assert all("exceeded quota: small" in each and "Raise the quota by one pod" in each for each in messages(bench))
