"""What the stack's state held when the run began."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pulumi

from components import urns
from components.plan.child import ChildId
from components.plan.ownership import related_to
from components.plan.view import OwnerKey
from kube.kinds import AGENT, BY_NAME, NEUTRON, Json
from neutron_base.errors import UserError
from stacks.internals import sdk
from stacks.standalone.config import Login
from stacks.standalone.record import record_id

ROOT_KINDS = {f"neutron:index:{kind.name}": kind.name for kind in (NEUTRON, AGENT)}


@dataclass
class Stored:
    """One resource's tree."""

    key: OwnerKey
    outputs: Json = field(default_factory=dict)
    """Those of the root component."""
    connection: Json = field(default_factory=dict, repr=False)
    children: dict[ChildId, Json] = field(default_factory=dict, repr=False)
    """Each object as Pulumi last saw it."""
    root: str = ""
    """The root's URN, as those below it imply."""
    locations: dict[urns.Address, str] = field(default_factory=dict, repr=False)
    """The URN of each resource."""

    @property
    def urn(self) -> str:
        return self.root or urns.root_address(self.key).urn(pulumi.get_project(), pulumi.get_stack())

    @property
    def login(self) -> Login:
        return Login(kubeconfig=self.connection.get("kubeconfig", ""), context=self.connection.get("context", ""))


class _Entry(NamedTuple):
    """A resource below a root. `TreeName.name_of` gave it its name."""

    urn: str
    address: urns.Address
    place: OwnerKey
    """The kind of the root, and the namespace and name in the address."""
    root_type: str
    """The root's URN, up to its name."""
    root_name: str


async def read() -> dict[OwnerKey, Stored]:
    parts: dict[OwnerKey, list[Stored]] = defaultdict(list)
    for tree in trees(await sdk.stored_outputs()):
        parts[tree.key].append(tree)
    for key, found in parts.items():
        if sum(bool(tree.connection) for tree in found) > 1:
            raise UserError(f"the state has {key} on several clusters, which only components can express")
    return {key: joined(key, found) for key, found in parts.items()}


def trees(outputs: Mapping[str, Json]) -> list[Stored]:
    """Every tree in a state, under any parent. A move to other URNs that was cut off leaves one in two parts."""
    entries = [entry for urn in outputs if (entry := _entry(urn))]
    keys = list({entry.place: None for entry in entries if len(entry.address.tokens) == 2})
    found: dict[tuple[str, OwnerKey], Stored] = {}
    for urn, address, key, root_type, root_name in entries:
        child = ChildId(BY_NAME[address.token.rpartition(":")[2]], key.name) if len(address.tokens) == 3 else None
        if child:
            key = _parent(keys, key, child, outputs[urn])
        root = f"{root_type}::{root_name or urns.root_address(key).name}"
        tree = found.setdefault((root, key), Stored(key, outputs.get(root, {}), root=root))
        tree.locations[address] = urn
        if root in outputs:
            tree.locations[urns.root_address(key)] = root
        if child:
            tree.children[child] = outputs[urn]
        elif address.token == urns.PROVIDER_TOKEN:
            tree.connection = outputs[urn]
    return list(found.values())


def joined(key: OwnerKey, parts: Sequence[Stored]) -> Stored:
    """The parts of one tree. Where they differ, the last one counts."""
    whole = Stored(key)
    for part in parts:
        whole.outputs, whole.connection = part.outputs or whole.outputs, part.connection or whole.connection
        whole.children |= part.children
        whole.locations |= part.locations
    whole.root = whole.locations.get(urns.root_address(key), "")
    return whole


def _entry(urn: str) -> _Entry | None:
    """None also for a resource to which the user's program gave one of our roots as its parent."""
    stack, project, chain, name = urn.split("::", 3)
    tokens = chain.split("$")
    start = max((index for index, token in enumerate(tokens) if token in ROOT_KINDS), default=len(tokens))
    match tokens[start + 1 :]:
        case [urns.PROVIDER_TOKEN]:
            ours = True
        case [step]:
            ours = step.startswith("neutron:index:")
        case [step, child]:
            ours = step.startswith("neutron:index:") and child.startswith("kubernetes:")
        case _:
            ours = False
    if not ours or "/" not in name:
        return None
    *root_name, namespace, own_name = name.rsplit("/", 2)
    return _Entry(
        urn,
        urns.Address(tuple(tokens[start:]), f"{namespace}/{own_name}"),
        OwnerKey(ROOT_KINDS[tokens[start]], namespace, own_name),
        f"{stack}::{project}::{'$'.join(tokens[: start + 1])}",
        "".join(root_name),
    )


def _parent(keys: list[OwnerKey], place: OwnerKey, child: ChildId, outputs: Json) -> OwnerKey:
    """A URN gives the kind and namespace of a child's resource. Its labels, or else its own name, give the name."""
    labelled = related_to(outputs) if "metadata" in outputs else None
    return max(
        (key for key in keys if key[:2] == place[:2]),
        key=lambda key: (key == labelled or child == record_id(key), child.name.startswith(key.name), len(key.name)),
    )
