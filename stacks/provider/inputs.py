"""What a component takes beside its spec, and what the standalone driver is given for it."""

from collections.abc import Iterable
from typing import ClassVar, Literal

import pulumi
from pydantic import Field, ValidationError

from components.plan.view import OwnerKey
from crds import admission
from crds.defaults import without_nulls
from crds.model import Model, NonEmpty
from kube.kinds import API_VERSION, Json
from stacks.internals.plugin import Resolved
from stacks.standalone import manifests
from stacks.standalone.advice import Advice
from stacks.standalone.config import RunOptions, address

SECRET_INPUTS = ("kubeconfig", "targetKubeconfig")
_SECRET_REFUSAL = (
    "it is a secret, and would stand in the clear in a ConfigMap or in an object's metadata. "
    "Put credentials into a Secret, and name that. If the value is no secret, pass it through unsecret()"
)


class Approvals(Model):
    """The image that each migration may run with. It is needed for those that spec.approvals names."""

    expand: str = Field("", description="The image for the expand phase of an upgrade.")
    contract: str = Field("", description="The image for the contract phase of an upgrade.")
    dbsync: str = Field("", description="The image for the schema sync.")


class Inputs(Model):
    name: NonEmpty = Field(description="The name in Kubernetes, from which the objects take theirs.")
    namespace: NonEmpty = Field(description="The namespace of the objects and of the Secrets that the spec names.")
    annotations: dict[str, str] = Field({}, description="Those that the resource would have in a cluster.")
    kubeconfig: str = Field(
        "", repr=False, description="A path or a kubeconfig's text. By default that of the Kubernetes provider."
    )
    context: str = Field("", description="The kubeconfig's context. By default that of the Kubernetes provider.")
    target_kubeconfig: str = Field(
        "", repr=False, description="As kubeconfig, for the cluster that spec.targetClusterRef names."
    )
    target_context: str = Field("", description="As context, for the cluster that spec.targetClusterRef names.")
    approvals: Approvals = Approvals()
    unprotect: bool = Field(False, description="Has no effect: a managed schema is never dropped.")
    hand_over: bool = Field(False, description="Lets the objects go, for the operator or another stack to take up.")
    timeout_seconds: int = Field(1800, gt=0, description="The longest wait at one gate; 1800 by default.")
    default_image_pull_policy: Literal["", "Always", "IfNotPresent", "Never"] = Field(
        "", description="For an image that names no pull policy."
    )
    operator_namespace: str = Field("", description="A further namespace that the NetworkPolicy lets in.")

    def options(self, keys: Iterable[OwnerKey]) -> RunOptions:
        """`keys` are the component's resource, and any that it stood for until now."""
        names = [address(key) for key in keys]
        return _Options.model_validate(
            self.model_dump(
                by_alias=True, include={"timeout_seconds", "default_image_pull_policy", "operator_namespace"}
            )
            | {
                "approvals": dict.fromkeys(names, self.approvals.model_dump(exclude_defaults=True)),
                "handOver": names if self.hand_over else [],
            }
        )


class _Advice(Advice):
    source = "the program"
    timeout = "the input timeoutSeconds"

    def approve(self, resource: str, migration: str, value: str) -> str:
        return f'set the input approvals.{migration} to "{value}", then run `pulumi up`'


class _Options(RunOptions):
    advice: ClassVar[Advice] = _Advice()


def refuse_secrets(given: Resolved) -> None:
    _refuse((path, _SECRET_REFUSAL) for path in dict.fromkeys(given.secret) if path not in SECRET_INPUTS)


def admitted(kind: str, values: Json) -> tuple[Inputs, Json]:
    """The inputs, and the resource that they describe. A refusal names each field, and quotes no kubeconfig."""
    values = without_nulls(values)
    try:
        inputs = Inputs.model_validate({key: value for key, value in values.items() if key != "spec"})
    except ValidationError as error:
        raise _refusal((".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()) from None
    metadata = {"namespace": inputs.namespace, "name": inputs.name, "annotations": inputs.annotations}
    resource = {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": values.get("spec")}
    resource = manifests.approved(resource, inputs.options([OwnerKey(kind, inputs.namespace, inputs.name)]))
    review = admission.review(resource)
    _refuse((fault.path.removeprefix("metadata."), f"{fault.type}: {fault.detail}") for fault in review.lasting_faults)
    for caution in review.cautions:
        pulumi.log.warn(f"{kind} {inputs.namespace}/{inputs.name}: {caution.text}")
    return inputs, resource


def _refuse(faults: Iterable[tuple[str, str]]) -> None:
    if found := list(faults):
        raise _refusal(found)


def _refusal(faults: Iterable[tuple[str, str]]) -> pulumi.InputPropertiesError:
    errors = [pulumi.InputPropertyErrorDetails(property_path=path, reason=reason) for path, reason in faults]
    return pulumi.InputPropertiesError("its inputs were refused", errors)
