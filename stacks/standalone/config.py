"""The keys of a stack's config."""

import contextlib
import hashlib
import json
import re
from typing import Annotated, ClassVar, Literal

import pulumi
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from components.plan.settings import Settings
from components.plan.view import OwnerKey
from neutron_base.errors import UserError
from stacks.internals import sdk
from stacks.standalone.advice import Advice

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel)


class Login(_Keys):
    kubeconfig: str = Field("", repr=False)
    """A path, or the text of a kubeconfig. Empty for the ambient one."""
    context: str = ""


class RunOptions(_Keys):
    """How resources are run, wherever they are declared. They are named as `address` does."""

    advice: ClassVar[Advice] = Advice()

    clusters: dict[str, Login] = {}
    approvals: dict[str, dict[Literal["expand", "contract", "dbsync"], str]] = {}
    hand_over: Names = []
    timeout_seconds: float = Field(1800, gt=0)
    default_image_pull_policy: Literal["", "Always", "IfNotPresent", "Never"] = ""
    operator_namespace: str = ""

    def settings(self) -> Settings:
        return Settings(
            default_pull_policy=self.default_image_pull_policy,
            operator_namespace=self.operator_namespace,
            stack=stack_label(pulumi.get_project(), pulumi.get_stack()),
        )


class StackConfig(RunOptions):
    manifests: Names = Field(min_length=1)


def address(key: OwnerKey) -> str:
    return f"{key.namespace}/{key.name}"


def stack_label(project: str, stack: str) -> str:
    """The label value that marks a stack's objects. It is stored data: under another, they would be a stranger's."""
    name = f"{project}.{stack}"
    if re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", name, re.ASCII):
        return name
    return f"{name[:54]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("_.-")


def read() -> StackConfig:
    return parse(sdk.project_config())


def parse(texts: dict[str, str]) -> StackConfig:
    """Pulumi passes a list or a map as JSON. No value is quoted in an error: it may be a secret."""
    if "manifests" not in texts:
        raise UserError("say where the resources are: pulumi config set manifests FILE_OR_FOLDER")
    texts = {key: text for key, text in texts.items() if key != "unprotect"}  # stored configs may have it
    values: dict[str, object] = dict(texts)
    for key, text in texts.items():
        if text.startswith(("[", "{")):
            with contextlib.suppress(ValueError):
                values[key] = json.loads(text)
    try:
        return StackConfig.model_validate(values)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        known = ", ".join(str(field.alias) for field in StackConfig.model_fields.values())
        raise UserError("\n  ".join([f"the stack config was refused (its keys are {known}):", *faults])) from None
