"""A plan as Pulumi resources: the root component, one provider, and a component for each step that writes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pulumi

from components import urns
from components.actions import actions
from components.plan.child import Child, ChildId, mounted
from components.plan.view import OwnerKey
from kube.kinds import DATABASE, SECRET, Json
from neutron_base.versions import PROVIDER_VERSION


@dataclass(frozen=True)
class TreeName:
    """For a tree in someone else's program, where its root has a name and a parent of their choice."""

    name: str = ""
    """The root's logical name. Empty for `NAMESPACE/NAME`."""
    stored: Mapping[urns.Address, str] = field(default_factory=dict)
    """The URN that each resource has in the state. It moves from there, and so is never created again."""

    def name_of(self, root: urns.Address, address: urns.Address) -> str:
        """The root's name goes in front, since two clusters can have objects of one namespace and name."""
        if self.name in ("", root.name):
            return address.name
        return self.name if address == root else f"{self.name}/{address.name}"

    def aliases(self, address: urns.Address) -> list[str] | None:
        return [self.stored[address]] if address in self.stored else None


class Tree(pulumi.ComponentResource):
    """`neutron:index:Neutron` or `neutron:index:NeutronMetadataAgent`.

    `connection` holds the provider's inputs. What is left out of the tree, `up` deletes. A tree that is given another's
    `provider` has none of its own.
    """

    def __init__(
        self,
        owner: OwnerKey,
        connection: Mapping[str, str],
        opts: pulumi.ResourceOptions | None = None,
        placement: TreeName | None = None,
        provider: pulumi.ProviderResource | None = None,
    ) -> None:
        root = urns.root_address(owner)
        self._owner, self._names = owner, placement or TreeName()
        super().__init__(root.token, self._name_of(root), None, self._options_of(root).merge(opts))
        self._components: dict[urns.Address, pulumi.ComponentResource] = {}
        self.children: dict[ChildId, pulumi.CustomResource] = {}
        self.provider = provider or self._own_provider(connection)

    def _own_provider(self, connection: Mapping[str, str]) -> pulumi.ProviderResource:
        inputs = {
            key: pulumi.Output.secret(value) if key == "kubeconfig" else value for key, value in connection.items()
        }
        address = urns.provider_address(self._owner)
        options = self._options_of(address).merge(pulumi.ResourceOptions(parent=self, version=PROVIDER_VERSION))
        return pulumi.ProviderResource("kubernetes", self._name_of(address), inputs, options)

    def add_all(self, children: Iterable[Child]) -> None:
        """The children of one plan. Only a pending one is written, and none is waited for."""
        for child, op, inputs, ignore, _ in actions(children):
            if op != "delete":
                keep = child.id.kind == DATABASE
                self.add(child.id, inputs, pulumi.ResourceOptions(ignore_changes=ignore or None, retain_on_delete=keep))

    def add(self, child: ChildId, inputs: Json, opts: pulumi.ResourceOptions | None = None) -> pulumi.CustomResource:
        """One child, after the Secrets and the ConfigMap that it mounts: else a pod could start on an old password."""
        sources = [self.children[source] for source in sorted(mounted(inputs)) if source in self.children]
        if child.kind == SECRET and "data" in inputs:
            inputs = inputs | {"data": pulumi.Output.secret(inputs["data"])}
        options = pulumi.ResourceOptions(
            parent=self._component(child),
            provider=self.provider,
            depends_on=sources,
            # Otherwise a replacement is written onto the old object, which is then deleted.
            delete_before_replace=True,
            additional_secret_outputs=["data"] if child.kind == SECRET else None,
        )
        address = urns.child_address(self._owner, child)
        options = self._options_of(address).merge(options).merge(opts)
        self.children[child] = pulumi.CustomResource(address.token, self._name_of(address), inputs, options)
        return self.children[child]

    def _component(self, child: ChildId) -> pulumi.ComponentResource:
        address = urns.component_address(self._owner, child)
        if address not in self._components:
            # A step goes with its last child, also below a root that is protected.
            options = self._options_of(address).merge(pulumi.ResourceOptions(parent=self, protect=False))
            self._components[address] = pulumi.ComponentResource(address.token, self._name_of(address), None, options)
        return self._components[address]

    def _name_of(self, address: urns.Address) -> str:
        return self._names.name_of(urns.root_address(self._owner), address)

    def _options_of(self, address: urns.Address) -> pulumi.ResourceOptions:
        return pulumi.ResourceOptions(aliases=self._names.aliases(address))
