"""The base of every model, and the markers that carry Kubernetes' schema extensions into the CRDs."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic.alias_generators import to_camel

from kube.kinds import Json

# Marks a default that the API server writes into the stored object. Other defaults stay out of the CRD.
STORED_MARKER = "x-stored-default"
STORED: Json = {STORED_MARKER: True}

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1

Int32 = Annotated[int, Field(ge=-INT32_MAX - 1, le=INT32_MAX)]
Int64 = Annotated[int, Field(ge=-INT64_MAX - 1, le=INT64_MAX)]
Positive = Annotated[int, Field(ge=1, le=INT32_MAX)]
Port = Annotated[int, Field(ge=1, le=65535)]
NonEmpty = Annotated[str, Field(min_length=1)]

OBJECT_NAME = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
ObjectName = Annotated[str, Field(min_length=1, pattern=OBJECT_NAME)]


def cel(rule: str, message: str, **options: str) -> Json:
    """A rule for the API server. `crds.rules` repeats it, for the webhook and for files."""
    return {"rule": rule, "message": message, **options}


def checked_by(*rules: Json) -> Json:
    """The `json_schema_extra` that puts CEL rules on one field."""
    return {"x-kubernetes-validations": list(rules)}


def shaped_like(shape: Any) -> GetPydanticSchema:
    """Validate a plain dict against a TypedDict, and publish that schema."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(shape))


def _complete(schema: Json, model: type[Any]) -> None:
    if always := getattr(model, "always", ()):
        schema["required"] = list(always)
    if model.cel_rules:
        schema.update(checked_by(*model.cel_rules))


class Model(BaseModel):
    """Strict as the API server is: no coercion, no unknown field, and JSON names only."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        strict=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
        hide_input_in_errors=True,
        json_schema_extra=_complete,
    )

    cel_rules: ClassVar[tuple[Json, ...]] = ()


class State(Model):
    """A part of a status that a plan changes in place. An unset field is empty, and an empty one is not stored."""

    model_config = ConfigDict(frozen=False)

    always: ClassVar[tuple[str, ...]] = ()
    """The fields that it has whenever it is stored."""

    @classmethod
    def parse(cls, stored: object) -> Self:
        return cls.model_validate(stored or {}, extra="ignore")

    def stored(self) -> Json:
        return self.model_dump(by_alias=True, exclude_defaults=True)
