"""One child of a resource, and the planner's verdict on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from crds.annotations import MANIFEST_HASH
from kube.kinds import CONFIG_MAP, SECRET, Json, Kind
from kube.objects import annotation, dig


class ChildId(NamedTuple):
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name} {self.name}"


class Verdict(StrEnum):
    DECLARE = "declare"
    REPLACE = "replace"
    HOLD = "hold"
    DROP = "drop"


@dataclass(frozen=True)
class Child:
    id: ChildId
    verdict: Verdict
    live: Json | None
    manifest: Json | None = None
    """What to apply, for a child that is declared or replaced."""
    in_sync: bool = False
    scaled: bool = False
    """An autoscaler decides `spec.replicas`."""
    pre_patch: Json | None = None
    """A merge patch to send first. It removes what someone else added and no apply of ours could."""

    @property
    def pending(self) -> bool:
        """Whether something has to be written or deleted."""
        return self.verdict is not Verdict.HOLD and not self.in_sync

    @property
    def settled(self) -> Json | None:
        """The live object, if it is what was declared. Readiness is judged on this alone."""
        return self.live if self.in_sync else None

    @property
    def fingerprint(self) -> str:
        """Names the write that the verdict asks for, so that a refusal is remembered for that write only."""
        return annotation(self.manifest, MANIFEST_HASH) or self.verdict.value


class Refusal(NamedTuple):
    """A write that failed, and that waits for its next try."""

    fingerprint: str
    message: str


def pod_template(obj: Json | None) -> Json:
    return dig(obj, "spec", "template") or dig(obj, "spec", "jobTemplate", "spec", "template") or {}


def pod_spec(obj: Json | None) -> Json:
    return pod_template(obj).get("spec") or {}


def own_container(name: str, containers: Iterable[Json]) -> Json:
    """Ours among any that a policy has added, or nothing. A Job or Deployment is named after it, except the API's."""
    ours = (each for each in containers if each.get("name") == "neutron-api" or name.endswith(f"-{each.get('name')}"))
    return next(ours, {})


def mounted(obj: Json | None) -> set[ChildId]:
    """The Secrets and ConfigMaps that an object's pods read."""
    pod = pod_spec(obj)
    volumes = pod.get("volumes") or ()
    variables = [entry for container in pod.get("containers") or () for entry in container.get("env") or ()]
    found = [ChildId(CONFIG_MAP, dig(volume, "configMap", "name")) for volume in volumes]
    found += [ChildId(SECRET, dig(volume, "secret", "secretName")) for volume in volumes]
    projected = (source for volume in volumes for source in dig(volume, "projected", "sources") or ())
    found += [ChildId(SECRET, dig(source, "secret", "name")) for source in projected]
    found += [ChildId(SECRET, dig(entry, "valueFrom", "secretKeyRef", "name")) for entry in variables]
    return {child for child in found if child.name}
