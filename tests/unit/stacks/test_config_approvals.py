import pytest

from stacks.standalone import manifests
from stacks.standalone.config import StackConfig
from tests.support.examples import EXAMPLES


@pytest.mark.parametrize(("value", "warned"), [("registry.example/neutron:2026.1", False), ("yes please", True)])
def test_an_approval_in_the_config_draws_a_warning_if_it_cannot_be_an_image(value, warned):
    config = StackConfig(manifests=str(EXAMPLES / "minimal"), approvals={"openstack/neutron": {"expand": value}})
    warnings = manifests.load(config, lambda: "openstack").warnings
    assert any(text.startswith("the config key approvals: ") for text in warnings) == warned
