"""A mistyped node selector stops at the canary. The planner writes the targets' statuses."""

from components.rollouts.machine import decide
from tests.planner.test_agent_rollout import mistype, on_three_nodes
from tests.rollouts.rollouts import labelled, rollout, states
from tests.unit.components.rollouts.test_machine import stored


def test_a_rollout_halts_when_its_canary_loses_every_node():
    canary, other = (on_three_nodes("minimal", labelled("agent", ring=ring)) for ring in ("canary", "rest"))
    other.resource["metadata"] |= {"name": "other", "uid": "other"}
    for bench in (canary, other):
        bench.resource["metadata"]["resourceVersion"] = "1"
    document = stored(rollout(agent={"chassis": {"nodeSelector": {"compute": "ture"}}}, timeout="10m"))
    patched = []

    for minute in range(15):
        decision = decide(document, [canary.resource, other.resource], [], canary.view.now + 60 * minute)
        document["status"] = decision.status
        patched += [patch.name for patch in decision.patches]
        if decision.patches:
            mistype(canary)

    assert patched == ["agent"] and document["status"]["phase"] == "Failed"
    assert states(document["status"])["agent"] == "Failed" and "had nodes and now has none" in str(document["status"])
