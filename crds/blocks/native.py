"""Kubernetes' own types. They are validated and published in full, and stay plain dicts that go into pods as given."""

from typing import Annotated, Any, Literal, Required

from pydantic import ConfigDict, PlainValidator, WithJsonSchema, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from crds.model import INT32_MAX, Int32, Int64, shaped_like
from crds.values import quantity
from kube.kinds import Json


def _int_or_string(value: Any) -> int | str:
    if type(value) is str or (type(value) is int and abs(value) <= INT32_MAX):
        return value
    raise PydanticCustomError("int_or_string", "must be a 32-bit integer or a string")


def _quantity(value: Any) -> int | str:
    if type(value) is not str and type(value) is not int:
        raise PydanticCustomError("string_type", "must be an integer or a string")
    try:
        quantity.parse(value)
    except ValueError:
        raise PydanticCustomError("quantity", "must be a quantity such as 100m, 2 or 512Mi") from None
    return value


_EITHER: Json = {"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}
IntOrString = Annotated[int | str, PlainValidator(_int_or_string), WithJsonSchema(_EITHER)]
Quantity = Annotated[int | str, PlainValidator(_quantity), WithJsonSchema({**_EITHER, "pattern": quantity.PATTERN})]


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Strict(TypedDict):
    pass


class _Requirement(_Strict, total=False):
    key: Required[str]
    operator: Required[str]
    values: list[str]


class _LabelSelector(_Strict, total=False):
    matchLabels: dict[str, str]
    matchExpressions: list[_Requirement]


class _ResourceClaim(_Strict, total=False):
    name: Required[str]
    request: str


class _ResourceRequirements(_Strict, total=False):
    requests: dict[str, Quantity]
    limits: dict[str, Quantity]
    claims: list[_ResourceClaim]


class _Toleration(_Strict, total=False):
    key: str
    operator: str
    value: str
    effect: str
    tolerationSeconds: Int64


class _NodeSelectorTerm(_Strict, total=False):
    matchExpressions: list[_Requirement]
    matchFields: list[_Requirement]


class _NodeSelector(_Strict):
    nodeSelectorTerms: list[_NodeSelectorTerm]


class _PreferredSchedulingTerm(_Strict):
    weight: Int32
    preference: _NodeSelectorTerm


class _NodeAffinity(_Strict, total=False):
    requiredDuringSchedulingIgnoredDuringExecution: _NodeSelector
    preferredDuringSchedulingIgnoredDuringExecution: list[_PreferredSchedulingTerm]


class _PodAffinityTerm(_Strict, total=False):
    topologyKey: Required[str]
    labelSelector: _LabelSelector
    namespaces: list[str]
    namespaceSelector: _LabelSelector
    matchLabelKeys: list[str]
    mismatchLabelKeys: list[str]


class _WeightedPodAffinityTerm(_Strict):
    weight: Int32
    podAffinityTerm: _PodAffinityTerm


class _PodAffinity(_Strict, total=False):
    requiredDuringSchedulingIgnoredDuringExecution: list[_PodAffinityTerm]
    preferredDuringSchedulingIgnoredDuringExecution: list[_WeightedPodAffinityTerm]


class _Affinity(_Strict, total=False):
    nodeAffinity: _NodeAffinity
    podAffinity: _PodAffinity
    podAntiAffinity: _PodAffinity


class _RollingUpdate(_Strict, total=False):
    maxUnavailable: IntOrString
    maxSurge: IntOrString


class _DeploymentStrategy(_Strict, total=False):
    type: str
    rollingUpdate: _RollingUpdate


class _DaemonSetUpdateStrategy(_Strict, total=False):
    type: Literal["RollingUpdate", "OnDelete"]
    rollingUpdate: _RollingUpdate


class _TopologySpreadConstraint(_Strict, total=False):
    maxSkew: Required[Int32]
    topologyKey: Required[str]
    whenUnsatisfiable: Required[str]
    labelSelector: _LabelSelector
    minDomains: Int32
    nodeAffinityPolicy: str
    nodeTaintsPolicy: str
    matchLabelKeys: list[str]


class _HPAScalingPolicy(_Strict):
    type: str
    value: Int32
    periodSeconds: Int32


class _HPAScalingRules(_Strict, total=False):
    stabilizationWindowSeconds: Int32
    selectPolicy: str
    policies: list[_HPAScalingPolicy]
    tolerance: Quantity


class _HorizontalPodAutoscalerBehavior(_Strict, total=False):
    scaleUp: _HPAScalingRules
    scaleDown: _HPAScalingRules


class _NetworkPolicyPort(_Strict, total=False):
    protocol: str
    port: IntOrString
    endPort: Int32


_IPBlock = with_config(ConfigDict(strict=True, extra="forbid"))(
    TypedDict("_IPBlock", {"cidr": Required[str], "except": list[str]}, total=False)  # type: ignore[operator]
)


class _NetworkPolicyPeer(_Strict, total=False):
    podSelector: _LabelSelector
    namespaceSelector: _LabelSelector
    ipBlock: Annotated[Json, shaped_like(_IPBlock)]


class _NetworkPolicyEgressRule(_Strict, total=False):
    ports: list[_NetworkPolicyPort]
    to: list[_NetworkPolicyPeer]


Affinity = Annotated[Json, shaped_like(_Affinity)]
EgressRule = Annotated[Json, shaped_like(_NetworkPolicyEgressRule)]
LabelSelector = Annotated[Json, shaped_like(_LabelSelector)]
ResourceList = Annotated[Json, shaped_like(dict[str, Quantity])]
Resources = Annotated[Json, shaped_like(_ResourceRequirements)]
ScalingBehavior = Annotated[Json, shaped_like(_HorizontalPodAutoscalerBehavior)]
SpreadConstraint = Annotated[Json, shaped_like(_TopologySpreadConstraint)]
Strategy = Annotated[Json, shaped_like(_DeploymentStrategy)]
Toleration = Annotated[Json, shaped_like(_Toleration)]
UpdateStrategy = Annotated[Json, shaped_like(_DaemonSetUpdateStrategy)]
