"""How an agent rolls out: its `updateStrategy` and `priorityClassName`, and the loss of all its nodes."""

import pytest

from components.forecast import forecast
from kube.kinds import CONFIG_MAP, DAEMON_SET
from stacks.preview import fields
from stacks.preview.pods import pod_changes
from tests.planner.bench import agent

NAME = "agent-metadata-agent"
ON_DELETE = {"type": "OnDelete"}


def on_nodes(bench, number):
    counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
    return bench.change(DAEMON_SET, NAME, status=dict.fromkeys(counts, number)).run()


def on_three_nodes(*example, **spec):
    return on_nodes(agent(*example, **spec).run(), 3)


def mistype(bench, value="ture"):
    """The DaemonSet's controller finds no node for the edit."""
    bench.hang(NAME).edit(chassis={"nodeSelector": {"compute": value}}).run()
    observed = {"observedGeneration": bench.get(DAEMON_SET, NAME)["metadata"]["generation"]}
    return on_nodes(bench.change(DAEMON_SET, NAME, status=observed), 0).hang()


def previewed(bench):
    stages = forecast(bench.resource, bench.view, bench.settings).stages
    changes = (pod_changes(c, fields.differences(c, None), stage.plan) for stage in stages for c in stage.children)
    return [(change.action, change.pods) for each in changes for change in each]


@pytest.mark.parametrize("strategy", [ON_DELETE, {"rollingUpdate": {"maxUnavailable": "10%"}}], ids=str)
def test_both_fields_are_passed_on(strategy):
    spec = agent(updateStrategy=strategy, priorityClassName="system-node-critical").run().get(DAEMON_SET, NAME)["spec"]
    assert (spec["updateStrategy"], spec["template"]["spec"]["priorityClassName"]) == (strategy, "system-node-critical")


def test_under_on_delete_ready_speaks_of_the_pods_and_rolled_out_counts_the_nodes():
    bench = on_three_nodes(updateStrategy=ON_DELETE).edit(image={"tag": "2026.1-p1"})
    assert previewed(bench) == [("wait", 3)]
    assert bench.run().ready and bench.says("RolledOut")[1] == "NodesBehind"
    assert "3 of 3 nodes are behind" in bench.says("RolledOut")[2] and bench.status["installedImage"].endswith("2026.1")

    bench.hang(NAME).change(DAEMON_SET, NAME, status={"updatedNumberScheduled": 1, "numberAvailable": 2})
    assert not bench.run().ready and "2 of 3 nodes are behind" in bench.says("RolledOut")[2]

    bench.change(DAEMON_SET, NAME, status={"updatedNumberScheduled": 3, "numberAvailable": 3}).run()
    assert bench.reason("RolledOut") == "RolloutComplete" and bench.status["installedImage"].endswith("-p1")


def test_leaving_on_delete_restarts_the_nodes_that_are_behind():
    bench = on_three_nodes()
    assert previewed(bench.edit(updateStrategy=ON_DELETE)) == []
    bench.run().edit(metadataWorkers=9).run().change(DAEMON_SET, NAME, status={"updatedNumberScheduled": 1})
    assert previewed(bench.edit(updateStrategy=None)) == [("restart", 2)]


def test_no_config_is_pruned_while_a_node_is_behind():
    bench = on_three_nodes(updateStrategy=ON_DELETE)
    for workers in range(10, 16):
        bench.edit(metadataWorkers=workers).run()
    assert len(bench.children(CONFIG_MAP)) == 7
    assert len(bench.change(DAEMON_SET, NAME, status={"updatedNumberScheduled": 3}).run().children(CONFIG_MAP)) == 4


@pytest.mark.parametrize("strategy", [None, ON_DELETE], ids=str)
def test_an_agent_that_loses_every_node_is_not_rolled_out_until_it_has_one_again(strategy):
    bench = on_three_nodes("minimal", updateStrategy=strategy)
    good = bench.status["revisions"]["rolledOut"]
    status, reason, message = mistype(bench).says("RolledOut")
    assert (status, reason) == ("False", "NoNodes") and "compute=ture" in message
    assert [event.reason for event in bench.run().events if event.type == "Warning"] == ["NoNodes"]
    assert mistype(bench, "treu").reason("RolledOut") == "NoNodes" and bench.status["revisions"]["rolledOut"] == good

    bench.edit(chassis={"nodeSelector": {"compute": "true"}}).run()
    assert on_nodes(bench, 3).reason("RolledOut") == "RolloutComplete"


def test_the_record_remembers_the_nodes_when_the_status_is_lost():
    bench = on_three_nodes()
    bench.resource["status"] = {}
    assert on_nodes(bench, 0).reason("RolledOut") == "NoNodes"


def test_an_agent_that_never_had_a_node_is_rolled_out():
    assert mistype(agent("minimal").run()).reason("RolledOut") == "RolloutComplete"
