"""Pydantic's findings in Kubernetes' terms, with advice on how to write what was meant."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from crds.blocks.backends import ONE_LINE
from crds.config.options import WRONG_VALUE, as_text
from crds.definitions import openapi
from crds.faults import FORBIDDEN, INVALID, REQUIRED, Fault, Node, WrongTypeFault, shown, suggestion
from crds.model import Model
from kube.kinds import Json

_TYPES = {
    "string_type": "string",
    "int_type": "integer",
    "bool_type": "boolean",
    "list_type": "array",
    "dict_type": "object",
    "model_type": "object",
}
_WHEN_UNSET = {
    "spec.targetClusterRef.name": "target cluster name must be set",
    "spec.chassisRef.name": "chassisRef.name must be set (the OVNChassis this agent runs alongside)",
    **{
        f"spec.novaMetadata.{ref}.name": f"{ref}.name must be set when spec.novaMetadata.{ref} is configured"
        for ref in ("sharedSecretRef", "caBundleSecretRef")
    },
}
# Values here may be credentials, so no message repeats them.
_UNQUOTED = re.compile(r"spec\.(extraConfig(?!Sections)|keystone)")
_MOST_SUGGESTIONS = 100
_EXAMPLE = re.compile(r', as in "[^"]*"')


def schema_faults(model: type[Model], spec: Node) -> Iterator[Fault]:
    if not spec:
        yield spec.fault(REQUIRED, "spec must be set")
        return
    try:
        model.model_validate(spec.value)
    except ValidationError as refusal:
        for count, error in enumerate(refusal.errors(include_url=False)):
            yield _fault(error, spec.path, openapi(model), suggest=count < _MOST_SUGGESTIONS)


def wrong_type(node: Node, wanted: str) -> Fault:
    value = node.value
    detail = f"must be of type {wanted}"
    if wanted == "string" and isinstance(value, bool):
        detail += "; put it in quotes, since YAML reads a bare true, false, on, off, yes or no as a boolean"
    elif wanted == "string" and isinstance(value, int | float):
        hidden = _UNQUOTED.search(node.path)
        detail += "; put it in quotes" + ("" if hidden else f', as in "{value}"') + ", or YAML reads it as a number"
    elif wanted == "integer" and isinstance(value, float):
        detail += "; write a whole number"
    elif isinstance(value, str) and (value.isdigit() if wanted == "integer" else value in ("true", "false")):
        detail += "; remove the quotes"
    return WrongTypeFault(*_invalid(node, detail))


def _wrong_option(node: Node) -> Fault:
    items = node.value if isinstance(node.value, list) else [node.value]
    detail = "must be of type string, whole number or boolean, or a list of these"
    if any(isinstance(item, int | float) and as_text(item) is None for item in items):
        detail += "; put it in quotes, since YAML reads a decimal or a very large number as a value and may change it"
    return WrongTypeFault(node.path, INVALID, detail)


def with_spelling(fault: WrongTypeFault, written: str) -> Fault:
    """The advice to quote a number, with the number as the file has it: `1.10` is not `1.1`."""
    return fault._replace(detail=_EXAMPLE.sub(lambda _: f', as in "{written}"', fault.detail))


def _invalid(node: Node, detail: str) -> Fault:
    return node.fault(INVALID, detail) if _UNQUOTED.search(node.path) else node.invalid(detail)


def _locate(location: tuple[int | str, ...], path: str, schema: Json) -> tuple[str, Json, Json]:
    """The path of a pydantic location, the schema there, and the schema of its parent."""
    parent: Json = {}
    for step in location:
        parent = schema
        if "properties" in parent:
            path, schema = f"{path}.{step}", parent["properties"].get(step, {})
        else:
            path, schema = f"{path}[{step}]", parent.get("items") or parent.get("additionalProperties") or {}
    return path, schema, parent


def _fault(error: ErrorDetails, root: str, root_schema: Json, suggest: bool) -> Fault:
    path, schema, parent = _locate(error["loc"], root, root_schema)
    node = Node(error["input"], path)
    name = str(error["loc"][-1]) if error["loc"] else root
    bounds: dict[str, Any] = error.get("ctx", {})
    match error["type"]:
        case "missing" | "string_too_short":
            subject = ".".join(path.split(".")[-2:]) if name == "name" else name
            return node.fault(REQUIRED, _WHEN_UNSET.get(path, f"{subject} must be set"))
        case "extra_forbidden":
            known = parent.get("properties", ()) if suggest else ()
            return node.fault(FORBIDDEN, "unknown field" + suggestion(name, known))
        case "literal_error" if not isinstance(node.value, str):
            return wrong_type(node, "string")
        case "literal_error" if path == "spec.novaMetadata.protocol":
            return node.invalid("protocol must be http or https")
        case "literal_error":
            return node.unsupported(schema["enum"])
        case wrong if wrong == WRONG_VALUE:
            return _wrong_option(node)
        case wrong if wrong in _TYPES:
            return wrong_type(node, _TYPES[wrong])
        case "greater_than_equal" | "less_than_equal" if "maximum" in schema:
            return node.invalid(f"{name} must be between {schema['minimum']} and {schema['maximum']}")
        case "greater_than_equal":
            return node.invalid(f"{name} must be " + (f"at least {bounds['ge']}" if bounds["ge"] else "non-negative"))
        case "less_than_equal":
            return node.invalid(f"{name} must be at most {bounds['le']}")
        case "string_pattern_mismatch" if bounds["pattern"] == ONE_LINE:
            return node.invalid("must not contain a newline or carriage return")
        case "string_pattern_mismatch":
            return _invalid(node, f"should match '{bounds['pattern']}'")
        case "string_too_long":
            return node.invalid(f"may not be more than {bounds['max_length']} characters")
        case "too_short":
            return node.invalid(f"should have at least {shown(bounds['min_length'])} items")
        case "too_long":
            return node.invalid(f"must have at most {shown(bounds['max_length'])} items")
    return _invalid(node, error["msg"])
