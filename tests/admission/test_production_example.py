"""Each region of the production example, as Kustomize builds it."""

import pytest
import yaml

from components.plan.view import cluster_of
from components.rollouts.selection import select
from crds import documents
from crds.admission import agent_spec, neutron_spec, rollout_spec
from crds.reading.sources import Built
from stacks.toolchain import kustomize
from tests.support.examples import EXAMPLES


@pytest.mark.parametrize("region", ["north", "south", "west"])
def test_a_region_validates_with_no_warning(region):
    folder = str(EXAMPLES / "production/regions" / region)
    found = documents.read([Built(folder, lambda folder: kustomize.build(folder, print))])
    assert documents.admit(found) == ([], [])
    neutron, agent = sorted(found, key=lambda document: document.kind)
    spec = neutron_spec(neutron.object)
    assert spec.region == region
    assert spec.extra_options["DEFAULT"]["dns_domain"] == [f"{region}.cloud.example.com."]
    assert spec.extra_options["oslo_messaging_notifications"]["driver"] == ["messagingv2", "log"]
    assert agent_spec(agent.object).chassis.southbound == spec.ovn.external.southbound


def test_the_fleet_is_placed_and_held_and_fills_the_waves_of_the_gitops_rollout():
    folder = str(EXAMPLES / "production/fleet")
    found = documents.read([Built(folder, lambda folder: kustomize.build(folder, print))])
    assert documents.admit(found) == ([], [])
    spec = rollout_spec(yaml.safe_load((EXAMPLES / "gitops/rollout.yaml").read_text()))
    targets = select(spec, [document.object for document in found])
    assert {each.resource["spec"]["changePolicy"] for each in targets} == {"Held"}
    assert sorted((each.wave, cluster_of(each.resource)) for each in targets) == sorted(
        [("canary", "north"), ("rest", "south"), ("rest", "west")] * 2
    )
