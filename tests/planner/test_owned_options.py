"""Which values of the operator's own options `ExtraConfigHealthy` reports."""

import pytest
import yaml

from tests.planner.bench import Bench, neutron
from tests.support.examples import EXAMPLES


@pytest.mark.parametrize(
    ("section", "key", "value", "reported"),
    [
        ("DEFAULT", "service_plugins", "trunk, ovn-router", False),
        ("DEFAULT", "service_plugins", "trunk", True),
        ("DEFAULT", "dns_domain", "cloud.example.com.", False),
        ("ml2", "mechanism_drivers", "ovn,sriovnicswitch", False),
        ("ml2", "type_drivers", "geneve,vlan", True),
        ("ml2", "extension_drivers", "port_security", True),
        ("ovn", "ovn_metadata_enabled", "false", True),
    ],
)
def test_adding_to_a_list_is_no_override_and_taking_from_it_is(section, key, value, reported):
    bench = neutron("minimal", extraConfig={section: {key: value}})
    bench.step()
    state, _, message = bench.says("ExtraConfigHealthy")
    assert (state == "False", key in message, any(key in each.message for each in bench.events)) == (reported,) * 3


def test_the_production_example_is_healthy_and_warns_of_nothing():
    resource = yaml.safe_load((EXAMPLES / "production/base/neutron.yaml").read_text())
    resource["metadata"]["namespace"] = "openstack"
    bench = Bench(resource, yaml.safe_load_all((EXAMPLES / "production/inputs.yaml").read_text())).run()
    assert [each["type"] for each in bench.status["conditions"] if each["status"] == "False"] == []
    assert [each for each in bench.events if each.type == "Warning"] == []
