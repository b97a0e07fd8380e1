"""The numbers of pods in a spec. They belong to no revision: each one runs with those of the spec as it stands."""

from crds.defaults import default
from crds.model import INT32_MAX
from kube.kinds import Json
from kube.objects import dig, merged

_ALWAYS = (("deployment", "replicas"), ("workers", "deployment", "replicas"))
_OPTIONAL = (("rpc", "deployment", "replicas"), ("autoscaling", "maxReplicas"), ("autoscaling", "minReplicas"))


def with_counts_of(resource: Json, spec: Json) -> Json:
    """`spec` with the resource's numbers. It keeps its own for a block that the resource lacks, or has garbled."""
    current = default(resource).get("spec")
    for path in (*_ALWAYS, *_OPTIONAL):
        if path in _OPTIONAL and not all(isinstance(dig(each, path[0]), dict) for each in (spec, current)):
            continue
        count = dig(current, *path)
        if (type(count) is int and 0 < count <= INT32_MAX) or (count is None and path[-1] == "minReplicas"):
            spec = spec if count == dig(spec, *path) else merged(spec, _nested(path, count))
    return spec


def _nested(path: tuple[str, ...], count: int | None) -> Json:
    return {path[0]: _nested(path[1:], count) if path[1:] else count}


def differ_in_optional_blocks(one: Json, other: Json) -> bool:
    return any(dig(one, *path) != dig(other, *path) for path in _OPTIONAL)


def without_counts(dumped: Json) -> Json:
    """Of a model's dump that has no defaults. It is the dump of the same spec with the default numbers."""
    result = _without_replicas(dumped)
    for name in result.keys() & {"workers", "rpc"}:
        result[name] = _without_replicas(result[name])
    if result.get("workers") == {}:
        del result["workers"]
    if block := result.get("autoscaling"):
        result["autoscaling"] = {name: value for name, value in block.items() if not name.endswith("_replicas")}
    return result


def _without_replicas(parent: Json) -> Json:
    rest = {name: value for name, value in parent.get("deployment", {}).items() if name != "replicas"}
    others = {name: value for name, value in parent.items() if name != "deployment"}
    return others | {"deployment": rest} if rest else others
