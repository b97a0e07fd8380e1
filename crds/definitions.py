"""The CustomResourceDefinitions, derived from the models. `scripts/generate.py` writes them to `crds/manifests/`."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crds import agent, neutron, rollout
from crds.model import INT32_MAX, INT64_MAX, STORED_MARKER, Model
from kube.kinds import AGENT, CRD, NEUTRON, Json, Kind

MANIFESTS = Path(__file__).parent / "manifests"


class Definition(NamedTuple):
    kind: Kind
    spec: type[Model]
    status: type[Model]
    columns: tuple[Json, ...]
    scale: Json | None = None


DEFINITIONS = {
    NEUTRON.name: Definition(NEUTRON, neutron.NeutronSpec, neutron.NeutronStatus, neutron.COLUMNS, neutron.SCALE),
    AGENT.name: Definition(AGENT, agent.AgentSpec, agent.AgentStatus, agent.COLUMNS),
    **{
        kind.name: Definition(kind, spec, rollout.RolloutStatus, rollout.COLUMNS)
        for kind, spec in rollout.SPECS.items()
    },
}

_INTEGER_FORMATS = {INT32_MAX: "int32", INT64_MAX: "int64"}


@cache
def openapi(model: type[Model]) -> Json:
    """The model as a structural schema: no references, no nulls, and only the defaults that are stored."""
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs", {}))


def _structural(node: Json, named: Json) -> Json:
    node = dict(node)
    if {"type": "null"} in node.get("anyOf", ()):
        choices = [choice for choice in node.pop("anyOf") if choice != {"type": "null"}]
        node = {**(choices[0] if len(choices) == 1 else {"anyOf": choices}), **node}
    if "$ref" in node:
        node = {**named[node.pop("$ref").rpartition("/")[2]], **node}
    node.pop("title", None)
    if not node.pop(STORED_MARKER, False):
        node.pop("default", None)
    if node.get("maximum") in _INTEGER_FORMATS:
        largest = node.pop("maximum")
        node["format"] = _INTEGER_FORMATS[largest]
        if node["minimum"] == -largest - 1:
            del node["minimum"]
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _structural(node[key], named)
    if "properties" in node:
        node["properties"] = {name: _structural(child, named) for name, child in node["properties"].items()}
    return node


def resource_schema(definition: Definition) -> Json:
    return {
        "type": "object",
        "description": definition.spec.__doc__,
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": openapi(definition.spec),
            # Without a default of its own, a new object has no status for `observedGeneration` to default into.
            "status": {**openapi(definition.status), "default": {"observedGeneration": -1}},
        },
    }


def manifest(definition: Definition) -> Json:
    return crd(definition.kind, resource_schema(definition), definition.columns, definition.scale)


def crd(kind: Kind, schema: Json, columns: Iterable[Json] = (), scale: Json | None = None) -> Json:
    version = {
        "name": kind.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        "subresources": {"status": {}, **({"scale": scale} if scale else {})},
        "additionalPrinterColumns": list(columns),
        "schema": {"openAPIV3Schema": schema},
    }
    scope = "Namespaced" if kind.namespaced else "Cluster"
    names = {"kind": kind.name, "listKind": f"{kind.name}List", "plural": kind.plural, "singular": kind.name.lower()}
    return {
        "apiVersion": CRD.api_version,
        "kind": CRD.name,
        "metadata": {"name": f"{kind.plural}.{kind.group}"},
        "spec": {"group": kind.group, "scope": scope, "names": names, "versions": [version]},
    }
