"""Which resources of a state are a component's, wherever they stand."""

from types import SimpleNamespace

import pytest

from components import urns
from components.plan.child import ChildId
from components.plan.ownership import Owner
from components.plan.view import OwnerKey
from components.tree import TreeName
from kube.kinds import DEPLOYMENT, SERVICE
from stacks.provider import identity
from stacks.standalone import state

KEY = OwnerKey("Neutron", "openstack", "neutron")
CHILDREN = [ChildId(DEPLOYMENT, "neutron"), ChildId(SERVICE, "neutron")]


def urn(address, name, parent=""):
    logical = TreeName(name).name_of(urns.root_address(KEY), address)
    return f"urn:pulumi:prod::cloud::{parent}{'$'.join(address.tokens)}::{logical}"


def tree(name, cluster, parent="", children=CHILDREN, top=True):
    """Outputs by URN. A cluster's name is also its context, its server and the UID of its objects."""
    metadata = {"namespace": KEY.namespace, "uid": cluster, **Owner(KEY, "", "", "cloud.prod").marks()}
    outputs = {urns.child_address(KEY, child): {"metadata": metadata} for child in children}
    if top:
        outputs |= {urns.root_address(KEY): {"release": cluster}, urns.provider_address(KEY): {"context": cluster}}
        outputs |= {urns.component_address(KEY, child): {} for child in children}
    return {urn(address, name, parent): values for address, values in outputs.items()}


def found(outputs, name, cluster, uid=None):
    def client(server):
        live = {"metadata": {"uid": uid or server}}
        return SimpleNamespace(credentials=SimpleNamespace(server=server), get=lambda *_: live)

    clusters = SimpleNamespace(open=lambda login: client(login.context))
    return identity.find(state.trees(outputs), urn(urns.root_address(KEY), name), KEY, client(cluster), clusters)


@pytest.mark.parametrize("name", ["", "east", "eu/east", "openstack/other"])
@pytest.mark.parametrize("parent", ["", "user:index:Region$", "neutron:index:NeutronMetadataAgent$"])
def test_a_tree_is_found_under_any_name_and_parent_but_only_on_its_cluster(name, parent):
    east = tree(name, "east", parent)
    stored = found(east | tree("west", "west"), "new", "east")
    assert (set(stored.locations.values()), list(stored.children)) == (set(east), CHILDREN)
    assert stored.outputs == {"release": "east"}
    assert not found(east, "new", "north").locations


def test_objects_that_were_restored_under_new_uids_still_belong_to_their_tree():
    assert list(found(tree("old", "east"), "new", "east", uid="restored").children) == CHILDREN


def test_a_move_that_was_cut_off_is_taken_up():
    halves = tree("new", "east", children=CHILDREN[:1]) | tree("old", "east", children=CHILDREN[1:], top=False)
    assert set(found(halves | tree("west", "west"), "new", "east").locations.values()) == set(halves)
    assert set(found(halves | tree("west", "west"), "west", "west").locations.values()) == set(tree("west", "west"))


def test_what_the_program_puts_below_the_component_is_left_alone():
    below = "urn:pulumi:prod::cloud::neutron:index:Neutron$"
    theirs = {f"{below}kubernetes:core/v1:Secret::a/b": {}, f"{below}user:index:X$kubernetes:core/v1:Pod::a/b": {}}
    assert state.trees(tree("east", "east") | theirs) == state.trees(tree("east", "east"))
