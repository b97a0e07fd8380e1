"""Admission for the three kinds: the one judge behind the webhooks, `neutronctl validate` and the planner."""

from collections.abc import Callable

from crds.agent import AgentSpec
from crds.defaults import default
from crds.definitions import DEFINITIONS
from crds.faults import Fault, Node, Review
from crds.kinds import Json
from crds.neutron import NeutronSpec
from crds.rollout import RolloutSpec
from crds.schema_faults import schema_faults

__all__ = ["Fault", "Review", "agent_spec", "default", "neutron_spec", "review", "rollout_spec"]


def review(obj: Json, old: Json | None = None, *, priority_class: Callable[[str], bool] | None = None) -> Review:
    root = Node(obj)
    definition = DEFINITIONS.get(root["kind"].text)
    if definition is None:
        return Review([root["kind"].unsupported(DEFINITIONS)])
    return Review(list(schema_faults(definition.spec, root["spec"])))


def neutron_spec(obj: Json) -> NeutronSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return NeutronSpec.model_validate(default(obj).get("spec"))


def agent_spec(obj: Json) -> AgentSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return AgentSpec.model_validate(default(obj).get("spec"))


def rollout_spec(obj: Json) -> RolloutSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return RolloutSpec.model_validate(default(obj).get("spec"))


def priority_classes(obj: Json) -> list[str]:
    return []
