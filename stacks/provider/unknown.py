"""A preview in which an input is not known yet. Declaring nothing would show every child as deleted."""

import pulumi

from components import urns
from components.plan.child import Child, Verdict
from components.tree import Tree, TreeName
from stacks.standalone.state import Stored


def hold(stored: Stored, name: str, opts: pulumi.ResourceOptions) -> Tree:
    """Declares the tree as the state has it, without a look at its cluster."""
    connection = {key: value for key, value in stored.connection.items() if key != "version" and key[0] != "_"}
    tree = Tree(stored.key, connection, opts, TreeName(name, stored.locations))
    for child, seen in stored.children.items():
        options = pulumi.ResourceOptions(ignore_changes=["*"], protect=False)
        tree.add(child, urns.inputs_of(Child(child, Verdict.HOLD, seen)), options)
    return tree
