"""A view of objects held in memory, for planning from files."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from components.plan.ownership import related_to
from components.plan.view import MANAGEMENT, ApiAddress, Labels, OwnerKey, Probe, selected
from crds.rules.release_order import named
from kube.kinds import Json, Kind, kind_of


@dataclass
class MemoryView:
    now: float = 0.0
    objects: dict[tuple[str, Kind, str, str], Json] = field(default_factory=dict)
    clusters: set[str] = field(default_factory=lambda: {MANAGEMENT})
    unserved: set[Kind] = field(default_factory=set)
    api_root: Probe = field(default_factory=lambda: Probe(200))
    entropy: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def add(self, objects: Iterable[Json], cluster: str = MANAGEMENT) -> None:
        self.clusters.add(cluster)
        for obj in objects:
            kind, metadata = kind_of(obj), obj["metadata"]
            self.objects[cluster, kind, metadata.get("namespace", "") if kind.namespaced else "", metadata["name"]] = (
                obj
            )

    def unavailable(self, cluster: str) -> str | None:
        return None if cluster in self.clusters else "cluster not found"

    def serves(self, cluster: str, kind: Kind, namespace: str) -> bool:
        return kind not in self.unserved

    def has_field(self, cluster: str, kind: Kind, path: tuple[str, ...]) -> bool:
        return False

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        return self.objects.get((cluster, kind, namespace, name))

    def related(self, cluster: str, kind: Kind, owner: OwnerKey) -> list[Json]:
        return [obj for key, obj in self.objects.items() if key[:2] == (cluster, kind) and related_to(obj) == owner]

    def listed(self, cluster: str, kind: Kind, namespace: str, labels: Labels) -> list[Json] | None:
        place = (cluster, kind, namespace)
        return [obj for key, obj in self.objects.items() if key[:3] == place and selected(obj, labels)]

    def on_ovn(self, kind: Kind, namespace: str, names: Sequence[str]) -> list[Json]:
        return named((obj for key, obj in self.objects.items() if key[0] == MANAGEMENT), kind, namespace, names)

    def probe(self, api: ApiAddress) -> Probe:
        return self.api_root

    def last_answer(self, api: ApiAddress) -> Probe | None:
        return self.api_root
