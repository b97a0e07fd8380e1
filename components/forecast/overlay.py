"""A view with changes that were never made."""

from collections.abc import Sequence

from components.plan.ownership import related_to
from components.plan.view import MANAGEMENT, ApiAddress, Labels, OwnerKey, Probe, View, selected
from components.workloads.pod_states import JOB_NAME
from crds.rules.release_order import named
from kube.kinds import JOB, Json, Kind, kind_of
from kube.objects import is_terminating, label


class Overlay:
    """Objects put here hide those of the view below, which is never changed. Every API answers its probe."""

    def __init__(self, below: View) -> None:
        self._below = below
        self._objects: dict[tuple[str, Kind, str, str], Json | None] = {}

    def put(self, cluster: str, obj: Json) -> None:
        kind, metadata = kind_of(obj), obj["metadata"]
        self._objects[cluster, kind, metadata["namespace"] if kind.namespaced else "", metadata["name"]] = obj

    def remove(self, cluster: str, kind: Kind, namespace: str, name: str) -> None:
        self._objects[cluster, kind, namespace, name] = None

    def take_up(self, other: "Overlay") -> None:
        """Make the other's changes here too."""
        self._objects |= other._objects

    @property
    def now(self) -> float:
        return self._below.now

    @property
    def entropy(self) -> bytes:
        return self._below.entropy

    def unavailable(self, cluster: str) -> str | None:
        return self._below.unavailable(cluster)

    def serves(self, cluster: str, kind: Kind, namespace: str) -> bool:
        return self._below.serves(cluster, kind, namespace)

    def has_field(self, cluster: str, kind: Kind, path: tuple[str, ...]) -> bool:
        return self._below.has_field(cluster, kind, path)

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        key = (cluster, kind, namespace, name)
        return self._objects[key] if key in self._objects else self._below.get(*key)

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        place = (cluster, kind, owner.namespace)
        changed = {key[3]: obj for key, obj in self._objects.items() if key[:3] == place}
        kept = [obj for obj in self._below.related(cluster, kind, owner) if obj["metadata"]["name"] not in changed]
        return kept + [obj for obj in changed.values() if obj and related_to(obj) == owner]

    def listed(self, cluster: str, kind: Kind, namespace: str, labels: Labels) -> list[Json] | None:
        """An object that is terminating has gone, and so has a pod whose Job was changed here."""
        place, below = (cluster, kind, namespace), self._below.listed(cluster, kind, namespace, labels)
        changed = {key[3]: obj for key, obj in self._objects.items() if key[:3] == place}
        kept = [
            obj
            for obj in below or ()
            if obj["metadata"]["name"] not in changed
            and not (is_terminating(obj) or (cluster, JOB, namespace, label(obj, JOB_NAME)) in self._objects)
        ]
        return None if below is None else kept + [obj for obj in changed.values() if obj and selected(obj, labels)]

    def on_ovn(self, kind: Kind, namespace: str, names: Sequence[str]) -> list[Json]:
        below = self._below.on_ovn(kind, namespace, names)
        keys = [(MANAGEMENT, kind, obj["metadata"]["namespace"], obj["metadata"]["name"]) for obj in below]
        found = dict(zip(keys, below, strict=True)) | self._objects
        return named((obj for key, obj in found.items() if obj and key[0] == MANAGEMENT), kind, namespace, names)

    def probe(self, api: ApiAddress) -> Probe:
        return Probe(200)

    def last_answer(self, api: ApiAddress) -> Probe | None:
        return self.probe(api)
