"""A tree in someone else's program, where its root has a name and a parent of their choice."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from components.urns import Address


@dataclass(frozen=True)
class TreeName:
    name: str = ""
    """The root's logical name. Empty for `NAMESPACE/NAME`."""
    stored: Mapping[Address, str] = field(default_factory=dict)
    """The URN that each resource has in the state. It moves from there, and so is never created again."""

    def name_of(self, root: Address, address: Address) -> str:
        """The root's name goes in front, since two clusters can have objects of one namespace and name."""
        if self.name in ("", root.name):
            return address.name
        return self.name if address == root else f"{self.name}/{address.name}"

    def aliases(self, address: Address) -> list[str] | None:
        return [self.stored[address]] if address in self.stored else None
