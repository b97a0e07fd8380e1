"""What running clouds and stored stacks depend on. A difference here restarts pods or replaces objects.

`golden/` holds the first rendering, and `renderings/` the later ones. A released rendering never changes.
`uv run python -m tests.planner.test_stored_names` writes the newest.
"""

from pathlib import Path

import pytest
import yaml

from components import urns
from components.workloads.rendering import NEWEST
from kube.kinds import CRON_JOB
from tests.planner.bench import agent, neutron
from tests.planner.released import GOLDEN, as_released
from tests.planner.scenarios import GATEWAY, VERTICAL
from tests.support.examples import RELEASE_2

LATEST = Path(__file__).with_name("renderings") / str(NEWEST)
EVERY_BLOCK = {
    "ovnDBSync": {},
    "gateway": GATEWAY,
    "autoscaling": {"maxReplicas": 4, "targetCPUUtilization": 80},
    "networkPolicy": {"ingress": [{"namespaceSelector": {}}]},
    "workers": {"deployment": VERTICAL},
    "logging": {"format": "json"},
}
CASES = {
    "cobaltcore-neutron": neutron,
    "cobaltcore-agent": agent,
    "minimal-neutron": lambda: neutron("minimal"),
    "minimal-agent": lambda: agent("minimal"),
    "upgraded-neutron": lambda: neutron(**EVERY_BLOCK).run().edit(**RELEASE_2),
}
LATER_CASES = ("cobaltcore-neutron", "cobaltcore-agent")


class Plain(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def rendered(bench):
    """Each child under its URN."""
    planned = bench.run().plan()
    children = {
        urns.child_address(planned.owner.key, child.id).urn("project", "stack"): urns.inputs_of(child)
        for child in planned.children.values()
    }
    return yaml.dump(children, Dumper=Plain, default_flow_style=None, width=120)


@pytest.mark.parametrize("name", CASES)
def test_the_children_and_their_urns_are_unchanged(name):
    with as_released():
        bench = CASES[name]()
        assert rendered(bench) == (GOLDEN / f"{name}.yaml").read_text()
    of_the_sync = ["ConfigMap", "CronJob"] if bench.get(CRON_JOB, "neutron-ovn-db-sync") else []
    assert [write.split()[1] for write in bench.run().writes] == of_the_sync


@pytest.mark.parametrize("number", range(2, NEWEST))
@pytest.mark.parametrize("name", LATER_CASES)
def test_a_released_rendering_is_unchanged(name, number):
    with as_released(number):
        bench = CASES[name]()
        assert rendered(bench) == (LATEST.with_name(str(number)) / f"{name}.yaml").read_text()
    assert bench.run().writes == []


@pytest.mark.parametrize("name", LATER_CASES)
def test_the_newest_rendering_is_unchanged(name):
    assert rendered(CASES[name]()) == (LATEST / f"{name}.yaml").read_text()


@pytest.mark.parametrize(
    "unused",
    [{"requireSecretStore": True}, {"imagePullSecrets": []}, {"extraMounts": []}, {"approvals": ["Expand", "DBSync"]}],
    ids=str,
)
def test_an_optional_field_that_asks_for_nothing_changes_no_child(unused):
    assert rendered(neutron(**unused)) == (LATEST / "cobaltcore-neutron.yaml").read_text()


if __name__ == "__main__":
    LATEST.mkdir(parents=True, exist_ok=True)
    for case in LATER_CASES:
        (LATEST / f"{case}.yaml").write_text(rendered(CASES[case]()))
