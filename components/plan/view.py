"""What the planner may read from the clusters.

A read ends in one of four ways: found (the object), absent (None), failed (`ReadError`), or not fetched yet
(`NotFetched`). The planner never catches the last: whoever drives it fetches what is named and plans again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from kube.errors import CallTimeoutError, KubeError, NameResolutionError, UnreachableError
from kube.kinds import EVENT, Json, Kind
from kube.objects import dig, label, text_at

MANAGEMENT = ""
"""The name of the cluster that holds the resources."""

Labels = Mapping[str, Sequence[str]]
"""A selector: for each key, the values that it may have. Events have no labels, so there a key is a field's path."""


class ReadError(Exception):
    """A read failed; the text is the cause."""


class NamespaceNotWatchedError(ReadError):
    """The cluster's registration does not list the namespace. Only an edit repairs that."""


class NotFetched(Exception):
    """The view could answer, after I/O. `need` means something to the view's driver alone."""

    def __init__(self, need: object) -> None:
        super().__init__(need)
        self.need = need


class OwnerKey(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


class ObjectRef(NamedTuple):
    cluster: str
    kind: Kind
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name} {self.namespace}/{self.name}" if self.namespace else f"{self.kind.name} {self.name}"


@dataclass(frozen=True)
class ApiAddress:
    cluster: str
    namespace: str
    service: str
    port: int
    proof: str = field(repr=False)
    """Shows the pods that it is the operator who asks."""


@dataclass(frozen=True)
class Probe:
    """The answer of an API: a status with the start of the body, or a failure with its cause."""

    status: int = 0
    detail: str = ""
    failure: Literal["dns", "timeout", "connection", "other"] | None = None
    to_token: bool = False
    """The root answered well, and this is the answer to a made-up token."""
    database: str | None = ""
    """Why the pod cannot read the database. None if it cannot be asked."""
    doubted: bool = False
    """A fault that may pass, and is being asked about again."""

    @property
    def healthy(self) -> bool:
        return 200 <= self.status < (500 if self.to_token else 300)

    @property
    def is_good(self) -> bool:
        return self.healthy and not self.database

    @classmethod
    def failed(cls, error: KubeError) -> "Probe":
        if isinstance(error, NameResolutionError | CallTimeoutError):
            return cls(failure="dns" if isinstance(error, NameResolutionError) else "timeout")
        return cls(detail=str(error), failure="connection" if isinstance(error, UnreachableError) else "other")


class View(Protocol):
    @property
    def now(self) -> float:
        """Seconds since the epoch."""

    @property
    def entropy(self) -> bytes:
        """32 random bytes, the same for as long as the view lives. A resource that has no key gets one from them."""

    def unavailable(self, cluster: str) -> str | None:
        """Why the name does not resolve to a cluster, or None if it does."""

    def serves(self, cluster: str, kind: Kind, namespace: str) -> bool: ...

    def has_field(self, cluster: str, kind: Kind, path: tuple[str, ...]) -> bool:
        """Whether the cluster's version of the kind is known to have the field."""

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        """An object of a kind that is not served is absent. Callers must not change the result."""

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        """The objects for which `ownership.related_to` names this owner."""

    def listed(self, cluster: str, kind: Kind, namespace: str, labels: Labels) -> list[Json] | None:
        """Objects whose changes wake no plan. None if they cannot be read."""

    def on_ovn(self, kind: Kind, namespace: str, names: Sequence[str]) -> list[Json]:
        """A `release_order.Search`. Changes to what it finds wake no plan."""

    def probe(self, api: ApiAddress) -> Probe:
        """An answer of the pods that run now."""

    def last_answer(self, api: ApiAddress) -> Probe | None:
        """The latest answer, if there is one. It never waits, so an API that hangs holds up no write."""


def selectors(kind: Kind, labels: Labels) -> tuple[str, str]:
    """The label selector and the field selector."""
    if kind == EVENT:
        return "", ",".join(f"{key}={value}" for key, (value,) in labels.items())
    return ",".join(f"{key} in ({','.join(values)})" for key, values in labels.items()), ""


def selected(obj: Json, labels: Labels) -> bool:
    if obj["kind"] == EVENT.name:
        return all(dig(obj, *key.split(".")) in values for key, values in labels.items())
    return all(label(obj, key) in values for key, values in labels.items())


@dataclass(frozen=True)
class Namespace:
    """One namespace of one cluster, as the view has it."""

    view: View
    cluster: str
    name: str

    def ref(self, kind: Kind, name: str) -> ObjectRef:
        return ObjectRef(self.cluster, kind, self.name if kind.namespaced else "", name)

    def get(self, kind: Kind, name: str) -> Json | None:
        return self.view.get(self.cluster, kind, self.name if kind.namespaced else "", name)

    def listed(self, kind: Kind, labels: Labels) -> list[Json] | None:
        return self.view.listed(self.cluster, kind, self.name, labels)

    def serves(self, kind: Kind) -> bool:
        return self.view.serves(self.cluster, kind, self.name)


def cluster_of(resource: Json) -> str:
    """The cluster that a resource's children are on. The OVN resources name theirs the same way."""
    return text_at(resource, "spec", "targetClusterRef", "name") or MANAGEMENT


def describe_cluster(cluster: str) -> str:
    return f"target cluster {cluster}" if cluster else "the management cluster"
