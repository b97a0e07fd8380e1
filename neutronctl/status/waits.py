"""What a resource waits for, by its conditions."""

from typing import NamedTuple

from components.planner import PIPELINES
from kube.kinds import Json
from kube.objects import current_condition, is_terminating, text_at
from neutron_base.redact import redact

LOST_TARGET = "TargetClusterUnavailable"
# These stand on the first step's condition, and say nothing of that step.
_OF_NO_STEP = (LOST_TARGET, "TargetClusterChanged", "InvalidSpec", "ChangeHeld", "DeletionFailed")
_HOLDS_NOTHING_UP = "OVNDBSyncJobFailed"


class Obstacle(NamedTuple):
    """Empty if there is none."""

    cause: str = ""
    message: str = ""
    condition: str = ""
    since: str = ""
    at_a_step: bool = False


def settled(resource: Json) -> bool:
    return all(current_condition(resource, type_).get("status") == "True" for type_ in ("Ready", "RolledOut"))


def step_of(resource: Json, type_: str) -> str:
    """The first step that reports on this condition."""
    pipeline = PIPELINES[resource["kind"]]
    return next(step.name for step in (*pipeline.sequential, *pipeline.independent) if step.condition == type_)


def obstacle(resource: Json) -> Obstacle:
    def unmet(*types: str) -> list[Json]:
        return [entry for type_ in types if (entry := current_condition(resource, type_)).get("status") == "False"]

    def of(entry: Json, *, at_a_step: bool = False) -> Obstacle:
        cause = f"{step_of(resource, entry['type'])}: {entry['reason']}" if at_a_step else entry["reason"]
        return Obstacle(cause, redact(entry["message"]), entry["type"], text_at(entry, "lastTransitionTime"), at_a_step)

    if steps := unmet(*PIPELINES[resource["kind"]].conditions):
        first = min(steps, key=lambda entry: entry["reason"] == _HOLDS_NOTHING_UP)
        return of(first, at_a_step=first["reason"] not in _OF_NO_STEP)
    if is_terminating(resource):
        return Obstacle("Deletion", f"finalizers: {', '.join(resource['metadata'].get('finalizers') or ())}")
    if not current_condition(resource, "Ready"):
        return Obstacle(
            "The operator", "it has not reported on this generation; if that lasts, run `neutronctl doctor`"
        )
    return next(map(of, unmet("Ready", "RolledOut")), Obstacle())


def other_troubles(resource: Json) -> list[Json]:
    """The conditions outside the steps that are False, such as a failed backup or check."""
    told = {*PIPELINES[resource["kind"]].conditions, "Ready", "Serving", obstacle(resource).condition}
    current = (current_condition(resource, each["type"]) for each in resource.get("status", {}).get("conditions", ()))
    return [entry for entry in current if entry.get("status") == "False" and entry["type"] not in told]
