import pytest
import yaml

from tests.planner import bench
from tests.support.cli import neutronctl
from tests.support.examples import EXAMPLES, SECRET_VALUES


@pytest.mark.parametrize("example", ["minimal", "cobaltcore"])
def test_an_example_renders_to_its_children_with_secrets_masked(example):
    said = neutronctl("render", "-f", EXAMPLES / example).stdout
    rendered = {(obj["kind"], obj["metadata"]["name"]): obj for obj in yaml.safe_load_all(said)}

    planned = [child for make in (bench.neutron, bench.agent) for child in make(example).run().plan().children]
    assert rendered.keys() == {(child.kind.name, child.name) for child in planned}
    assert rendered["Secret", "neutron-db-connection"]["data"] == {"connection": "[secret]"}
    assert not any(value in said for value in SECRET_VALUES)


def test_every_missing_input_is_named():
    said = neutronctl("render", "-f", EXAMPLES / "minimal" / "neutron.yaml", check=1).stderr
    names = ("neutron-db", "neutron-keystone", "neutron-broker", "ovn-client")
    assert f"it needs {', '.join(f'Secret openstack/{name}' for name in names)}; add those to the files\n" in said
