"""A standalone stack builds a kustomization only where its config names that file."""

import pytest

from neutron_base.errors import UserError
from stacks.standalone import manifests
from stacks.standalone.config import StackConfig
from tests.support.examples import EXAMPLES

NORTH = EXAMPLES / "production/regions/north"


def test_a_stack_builds_a_kustomization_file_and_refuses_its_folder_with_the_fix():
    server, _ = manifests.load(StackConfig(manifests=[str(NORTH / "kustomization.yaml")]), str).resources
    assert (server["metadata"]["namespace"], server["spec"]["region"]) == ("openstack", "north")
    with pytest.raises(UserError, match="name that file in `manifests`"):
        manifests.load(StackConfig(manifests=[str(NORTH)]), str)
