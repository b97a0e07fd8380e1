"""What the operator and its engine workers say to each other, over pipes that only the two hold."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from components.plan.child import Child, ChildId
from components.plan.view import OwnerKey

HEADER_BYTES = 4


class LastWrite(NamedTuple):
    """What a stack's state held after our last run, and how to tell that nobody has touched it since."""

    written: Mapping[ChildId, str]
    connection: str
    checkpoint: tuple[int, int]


@dataclass(frozen=True)
class Up:
    stack: str
    owner: OwnerKey
    connection: Mapping[str, str] = field(repr=False)
    children: list[Child] = field(repr=False)
    ledger: LastWrite | None = None
    kubeconfig: str = field(default="", repr=False)
    """The login, for a connection that names none. It is not stored."""
    prepare: bool = False
    """More runs are likely to follow, so the worker starts one ahead when this has ended."""


class Refresh(Up):
    """Has Pulumi read the children from the cluster. Nothing is written to it."""


@dataclass(frozen=True)
class SharedUp:
    """The pending children of one or more resources on one cluster. Their own stacks are left as they are."""

    requests: list[Up]
    seeded: bool
    """Whether the state has to hold the children that exist."""
    prepare: bool = True
    kubeconfig: str = field(default="", repr=False)
    stack: str = "shared"


class Remove(NamedTuple):
    """Forget a stack. The cluster is not touched."""

    stack: str


class Deadline(NamedTuple):
    """Runs may go on until this reading of the monotonic clock."""

    until: float


class Retry(Enum):
    """How to go on after a shared run that may have stopped short of this resource's writes."""

    SHARED = auto()
    ALONE = auto()


@dataclass
class RunResult:
    error: str = ""
    refused: dict[ChildId, str] = field(default_factory=dict)
    """The children that the error is known to come from."""
    ledger: LastWrite | None = None
    operations: list[tuple[str, bool, float]] = field(default_factory=list)
    """Each Pulumi command: its name, whether it succeeded, and its seconds."""
    notices: list[str] = field(default_factory=list)
    versions: dict[ChildId, str] = field(default_factory=dict)
    """After a refresh: the resourceVersion of each child that exists."""
    refused_by_stack: dict[str, dict[ChildId, str]] = field(default_factory=dict)
    """After a shared run, in place of `refused`."""
    retry: Retry | None = None
    deferred: set[ChildId] = field(default_factory=set)
    """The deletions that were left to the next run."""


def stack_name(owner: OwnerKey, uid: str) -> str:
    """With the UID in it, a resource that is made again under the same name starts clean."""
    return f"{owner.namespace[:28]}.{owner.name[:28]}.{uid}"


def frame(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(HEADER_BYTES) + body
