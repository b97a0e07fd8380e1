"""JSON Schemas for editors, which describe a file as people write it."""

from crds.config.options import ANY_VALUE
from crds.definitions import Definition, resource_schema
from kube.kinds import Json

_KUBERNETES_FORMATS = ("int32", "int64")
_SCALARS = ["string", "integer", "boolean"]


def schema(definition: Definition) -> Json:
    result = _closed(resource_schema(definition))
    result["required"] = ["apiVersion", "kind", "metadata", "spec"]
    properties = result["properties"]
    properties["apiVersion"]["enum"] = [definition.kind.api_version]
    properties["kind"]["enum"] = [definition.kind.name]
    # The stored object must have it, and the webhook sees to that.
    if cache := properties["spec"]["properties"].get("cache"):
        cache["required"] = [name for name in cache["required"] if name != "backend"]
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": definition.kind.name, **result}


def _closed(node: Json) -> Json:
    """A copy without Kubernetes' extensions, in which an unknown field is an error."""
    if node == ANY_VALUE:
        return {"type": [*_SCALARS, "array"], "items": {"type": _SCALARS}}
    node = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
    if node.get("format") in _KUBERNETES_FORMATS:
        del node["format"]
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _closed(node[key])
    if "properties" in node:
        node["properties"] = {name: _closed(child) for name, child in node["properties"].items()}
        node["additionalProperties"] = False
    return node
