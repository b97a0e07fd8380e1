"""The field reference, docs/reference.md."""

from collections.abc import Iterator

from crds.config import owned_keys
from crds.config.options import ANY_VALUE
from crds.definitions import DEFINITIONS
from crds.model import INT32_MAX, INT64_MAX, OBJECT_NAME, Model
from kube.kinds import API_VERSION, Json

_HEADER = ("| Field | Type | Default | Description |", "| --- | --- | --- | --- |")
_WIDEST = (INT32_MAX, INT64_MAX, -INT32_MAX - 1, -INT64_MAX - 1)
_INTRODUCTION = f"""# Field reference

Every field of every kind, all in `{API_VERSION}`. A name in **bold** is required in its block.
[Admission](admission.md) has the rules that span fields. A type marked "Kubernetes" has its usual schema, which
`kubectl explain` prints. These parts of such types need a newer cluster than 1.29, which refuses or drops them:

| Field | Oldest version |
| --- | --- |
| `matchLabelKeys` and `mismatchLabelKeys` of a pod affinity term | 1.31 |
| `claims` of `resources` | 1.34 |
| `tolerance` of `autoscaling.behavior` | 1.35 |
| The operators `Lt` and `Gt` of a toleration | 1.35, with the feature gate `TaintTolerationComparisonOperators` |
"""


class _Page:
    """Each block type gets one section, however many fields have it."""

    def __init__(self) -> None:
        self._types: Json = {}
        self._linked: list[str] = []

    def kinds(self) -> Iterator[str]:
        for name, definition in DEFINITIONS.items():
            yield from (f"## {name}", "", str(definition.spec.__doc__), "")
            yield from (f"### {name} spec", "", *self._table(self._schema(definition.spec)))
            yield from (f"### {name} status", "", *self._table(self._schema(definition.status)))

    def blocks(self) -> Iterator[str]:
        sections = {}
        for name in self._linked:  # grows as blocks name further ones
            sections[name] = [f"### {name}", "", *self._table(self._types[name])]
        yield from ("## Blocks", "")
        for name in sorted(sections):
            yield from sections[name]

    def _schema(self, model: type[Model]) -> Json:
        schema = model.model_json_schema()
        self._types |= schema.pop("$defs", {})
        return schema

    def _table(self, schema: Json) -> Iterator[str]:
        yield from _HEADER
        rules = list(schema.get("x-kubernetes-validations", ()))
        for name, field in schema["properties"].items():
            label = f"**`{name}`**" if name in schema.get("required", ()) else f"`{name}`"
            default = field.get("default")
            shown = "" if default in (None, "") else f"`{str(default).lower() if type(default) is bool else default}`"
            cells = (label, self._type(field), shown, field.get("description", ""))
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
            rules += field.get("x-kubernetes-validations", ())
        yield ""
        if rules:
            yield from ("The CRD also enforces:", "", *dict.fromkeys(f"- {rule['message']}" for rule in rules), "")

    def _type(self, field: Json) -> str:
        if field.get("x-kubernetes-int-or-string"):
            return "quantity" if "pattern" in field else "integer or string"
        if field == ANY_VALUE:
            return "string, whole number, boolean or list"
        if "anyOf" in field:
            return self._type(field["anyOf"][0])
        if "$ref" in field:
            name = field["$ref"].rpartition("/")[2]
            if name.startswith("_"):
                return f"Kubernetes {name[1:]}"
            if name not in self._linked:
                self._linked.append(name)
            return f"[{name}](#{name.lower()})"
        if "enum" in field:
            return ", ".join(f"`{value}`" for value in field["enum"])
        if "items" in field:
            return f"list of {self._type(field['items'])}"
        if isinstance(field.get("additionalProperties"), dict):
            return f"map of {self._type(field['additionalProperties'])}"
        if field.get("pattern") == OBJECT_NAME:
            return "object name"
        return ", ".join((field["type"], *_bounds(field)))


def _bounds(field: Json) -> Iterator[str]:
    for key, words in (("minimum", "at least {}"), ("maximum", "at most {}"), ("maxLength", "up to {} characters")):
        if key in field and field[key] not in _WIDEST:
            yield words.format(field[key])
    if "pattern" in field:
        yield f"`{field['pattern']}`"


def _owned_keys() -> Iterator[str]:
    yield from ("## Options that the operator owns", "")
    yield "In `extraConfig`, a refused option fails admission. `ExtraConfigHealthy` names each reported one."
    for kind, registry in owned_keys.REGISTRY.items():
        yield from ("", f"### Owned on {kind}", "", "| Option | Override | Set it through | Why it matters |")
        yield "| --- | --- | --- | --- |"
        for owned in sorted(registry.values(), key=lambda owned: not owned.refused):
            owner = f"`{owned.owner}`" if owned.owner.startswith("spec.") else ""
            override = "refused" if owned.refused else {None: "reported", "": "allowed"}.get(owned.keeps)
            override = override or f"reported unless it keeps `{owned.keeps}`"
            yield f"| `[{owned.section}] {owned.key}` | {override} | {owner} | {owned.impact} |"


def text() -> str:
    page = _Page()
    return "\n".join([_INTRODUCTION, *page.kinds(), *page.blocks(), *_owned_keys(), ""])
