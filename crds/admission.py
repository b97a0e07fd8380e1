"""Admission for our kinds: the checks behind the webhooks, `neutronctl validate` and the planner.

It repeats the CRDs' schema and CEL rules, so its result is the same with and without an API server.
"""

from itertools import chain, islice

from crds import limits
from crds.agent import AgentSpec
from crds.defaults import default
from crds.definitions import DEFINITIONS
from crds.faults import INVALID, Caution, Fault, Findings, Node, Review, WrongTypeFault
from crds.neutron import NeutronSpec
from crds.rollout import SPECS, RolloutSpec
from crds.rules import agent, annotations, neutron, rollout
from crds.rules.pods import PriorityClasses
from crds.schema_faults import schema_faults
from kube.kinds import AGENT, BY_NAME, NEUTRON, ROLLOUT, Json

__all__ = [
    "Fault",
    "Review",
    "agent_spec",
    "default",
    "is_being_released",
    "neutron_spec",
    "priority_classes",
    "review",
    "review_metadata",
    "rollout_spec",
]

MOST_FAULTS = 200


def review(obj: Json, old: Json | None = None, *, priority_class: PriorityClasses | None = None) -> Review:
    """Every fault and warning of a create, or with `old` of an update. Never raises, and defaults the object itself.

    Without `priority_class`, every PriorityClass is taken to exist.
    """
    kind = Node(obj)["kind"]
    if kind.text not in DEFINITIONS:
        return Review([kind.unsupported(DEFINITIONS)])
    if excess := limits.excess(obj.get("spec")):
        return Review([Fault("spec", INVALID, f"the spec {excess}")])
    root = Node(default(obj))
    schema = list(islice(schema_faults(DEFINITIONS[kind.text].spec, root["spec"]), MOST_FAULTS + 1))
    if not isinstance(root["spec"].value, dict):
        return Review(schema)
    stored = root if old is obj else Node(default(old) if old else None)
    rules = _rules(root, stored["spec"], priority_class)
    result = review_metadata(obj)
    for item in chain(schema, _without_mistyped(schema, rules)):
        if isinstance(item, Caution):
            result.cautions.append(item)
        elif len(result.faults) < MOST_FAULTS:
            result.faults.append(item)
        else:
            result.faults.append(Fault("spec", INVALID, f"only the first {MOST_FAULTS} faults are listed"))
            break
    return result


def review_metadata(obj: Json) -> Review:
    """The part of `review` that also holds for an object whose spec is not judged. It has only warnings."""
    return Review([], list(islice(annotations.cautions(Node(obj)), MOST_FAULTS)))


def _rules(root: Node, old: Node, priority_class: PriorityClasses | None) -> Findings:
    if root["kind"].text == NEUTRON.name:
        return neutron.findings(root, old, priority_class)
    if root["kind"].text == AGENT.name:
        return agent.findings(root, old, priority_class)
    return rollout.findings(root, old)


def _without_mistyped(schema: list[Fault], rules: Findings) -> Findings:
    """Leaves out what rules make of a field that has the wrong type, which they read as empty."""
    unread = [fault.path for fault in schema if isinstance(fault, WrongTypeFault)]
    below = tuple(path + step for path in unread for step in ".[")
    return (item for item in rules if item.path not in unread and not item.path.startswith(below))


def is_being_released(obj: Json, old: Json | None) -> bool:
    """An update during deletion that leaves the spec alone is not judged, so a finalizer can always be removed.

    The contract leaves agents out of this.
    """
    root = Node(obj)
    if not old or not root["metadata"]["deletionTimestamp"] or root["kind"].text == AGENT.name:
        return False
    return default(obj).get("spec") == default(old).get("spec")


def priority_classes(obj: Json) -> list[str]:
    """The names that `review` may ask about."""
    spec = Node(obj)["spec"]
    return sorted({block["priorityClassName"].text for block in (spec, *neutron.pod_blocks(spec))} - {""})


def neutron_spec(obj: Json) -> NeutronSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return NeutronSpec.model_validate(default(obj).get("spec"))


def agent_spec(obj: Json) -> AgentSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return AgentSpec.model_validate(default(obj).get("spec"))


def rollout_spec(obj: Json) -> RolloutSpec:
    """The defaulted spec of an object in which `review` finds no fault."""
    return SPECS.get(BY_NAME.get(obj.get("kind", ""), ROLLOUT), RolloutSpec).model_validate(default(obj).get("spec"))
