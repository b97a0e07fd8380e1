"""What goes into Pulumi's preview, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from components.plan.child import Child
from kube.kinds import Json


class NamespaceWrites(NamedTuple):
    """The writes in one namespace of one cluster. They share a tree, since each tree costs a provider process."""

    cluster: str
    namespace: str
    connection: Mapping[str, str]
    children: list[Child]


@dataclass
class PulumiStep:
    """What Pulumi said of one write."""

    operations: set[str] = field(default_factory=set)
    answer: Json | None = None
    """The object that the API server would store, if it was asked."""
    error: str = ""

    @property
    def action(self) -> str | None:
        return next((name for name in ("replace", "create", "update", "delete") if name in self.operations), None)
