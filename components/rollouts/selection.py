"""Which resources a rollout selects, and in which wave and order."""

from collections.abc import Iterable
from typing import NamedTuple

from crds.rollout import ClusterRolloutSpec, RolloutSpec
from kube.kinds import AGENT, NAMESPACE, NEUTRON, Json, Kind
from kube.objects import is_terminating


class Selected(NamedTuple):
    resource: Json
    wave: str
    """Empty if it falls in none."""


def kinds_of(spec: RolloutSpec) -> list[Kind]:
    """Of the objects that `select` needs."""
    targets = [kind for kind in (NEUTRON, AGENT) if not spec.patches or kind.name in spec.patches]
    return [*targets, NAMESPACE] if _namespace_selector(spec) else targets


def _namespace_selector(spec: RolloutSpec) -> Json | None:
    return spec.namespace_selector if isinstance(spec, ClusterRolloutSpec) else None


def select(spec: RolloutSpec, resources: Iterable[Json]) -> list[Selected]:
    """By wave, Neutrons before agents, then by namespace and name. With patches, only the kinds that have one."""
    objects, kinds = list(resources), {kind.name for kind in kinds_of(spec) if kind != NAMESPACE}
    if wanted := _namespace_selector(spec):
        names = {obj["metadata"]["name"] for obj in objects if obj["kind"] == NAMESPACE.name and matches(wanted, obj)}
        objects = [obj for obj in objects if obj["metadata"].get("namespace") in names]
    places = {wave.name: index for index, wave in enumerate(spec.waves)}
    selected = [
        Selected(resource, next((wave.name for wave in spec.waves if matches(wave.selector or {}, resource)), ""))
        for resource in objects
        if resource["kind"] in kinds and matches(spec.selector, resource)
        if spec.patches or not is_terminating(resource)
    ]

    def place(target: Selected) -> tuple[int, bool, str, str]:
        metadata, is_agent = target.resource["metadata"], target.resource["kind"] != NEUTRON.name
        return places.get(target.wave, len(places)), is_agent, metadata.get("namespace", ""), metadata["name"]

    return sorted(selected, key=place)


def matches(selector: Json, resource: Json) -> bool:
    labels = resource["metadata"].get("labels") or {}
    return (selector.get("matchLabels") or {}).items() <= labels.items() and all(
        _meets(requirement, labels) for requirement in selector.get("matchExpressions") or ()
    )


def _meets(requirement: Json, labels: dict[str, str]) -> bool:
    key, operator = requirement["key"], requirement["operator"]
    found = labels.get(key) in requirement["values"] if operator in ("In", "NotIn") else key in labels
    return found == (operator in ("In", "Exists"))
