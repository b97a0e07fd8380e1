"""Neutron's own options in a spec: values written inline, and values read from Secrets."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from crds.blocks.references import SecretKeyRef
from crds.model import INT64_MAX, Model, NonEmpty

# A structural schema cannot list alternatives, so a value has no type. The bounds refuse anything nested.
_FLAT = {"x-kubernetes-preserve-unknown-fields": True, "maxProperties": 0}
ANY_VALUE = {**_FLAT, "items": {**_FLAT, "maxItems": 0}}
WRONG_VALUE = "option_type"


def as_text(value: Any) -> str | None:
    """How a string, a whole number or a boolean is written into a config file. None for anything else."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and abs(value) <= INT64_MAX:
        return str(value)
    return value if isinstance(value, str) else None


def as_lines(value: Any) -> list[str]:
    """One text for each line of an option. What has no text is left out."""
    items = value if isinstance(value, list) else [value]
    return [text for text in map(as_text, items) if text is not None]


def _value(value: Any) -> str | list[str]:
    lines = as_lines(value)
    if len(lines) != (len(value) if isinstance(value, list) else 1):
        raise PydanticCustomError(WRONG_VALUE, "must be a string, a whole number, a boolean or a list of these")
    return lines if isinstance(value, list) else lines[0]


Value = Annotated[str | list[str], PlainValidator(_value), WithJsonSchema(ANY_VALUE)]


class SecretOption(Model):
    section: NonEmpty = Field(description="The section, such as `designate`.")
    option: NonEmpty = Field(description="The option, such as `password`.")
    secret_key_ref: SecretKeyRef = Field(description="The value, which is taken as it is: `$` is not expanded.")


ExtraConfig = Annotated[
    dict[str, dict[str, Value]] | None,
    Field(
        description="Options by section, merged over the rendered ones and checked against the release. "
        "A list repeats a multi-valued option."
    ),
]
ExtraConfigFrom = Annotated[
    list[SecretOption] | None, Field(description="Options whose values are in Secrets. A new value rolls the pods.")
]
ExtraConfigSections = Annotated[
    list[NonEmpty] | None, Field(description="Sections that may hold options which the catalog does not know.")
]


def by_line(config: dict[str, dict[str, Value]] | None) -> dict[str, dict[str, list[str]]]:
    """Each option with the values of its lines, in order. An empty list means that the option is not written."""
    return {name: {key: as_lines(value) for key, value in keys.items()} for name, keys in (config or {}).items()}
