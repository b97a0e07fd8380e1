"""The `Serving` condition: its reasons, and writing it into a plan."""

from typing import NamedTuple

from components.plan.conditions import Conditions
from components.plan.result import Plan
from kube.kinds import Json
from kube.objects import condition

SERVING = "Serving"

NOT_INSTALLED, STOPPED_FOR_RESTORE, PODS_STARTING = "NotInstalled", "StoppedForRestore", "PodsStarting"
NO_OUTAGE = frozenset({NOT_INSTALLED, STOPPED_FOR_RESTORE, PODS_STARTING})
"""The reasons for which it is False and nobody is to be woken."""


class Verdict(NamedTuple):
    status: bool | None
    reason: str
    message: str


NOT_ASKED = Verdict(None, "NotAsked", "The API has not been asked yet")


def unreachable(cause: str) -> Verdict:
    return Verdict(None, "TargetClusterUnavailable", f"Its cluster cannot be asked, and its pods may serve: {cause}")


def verdict_in(status: Json) -> Verdict | None:
    entry = condition({"status": status}, SERVING)
    if entry is None:
        return None
    return Verdict({"True": True, "False": False}.get(entry["status"]), entry["reason"], entry["message"])


def has_served(status: Json) -> bool:
    """By the condition alone."""
    earlier = verdict_in(status)
    return earlier is not None and earlier.status is not None and earlier.reason != NOT_INSTALLED


def put(planned: Plan, resource: Json, now: float, verdict: Verdict | None, type_: str = SERVING) -> Plan:
    """Without a verdict, the condition is removed."""
    conditions = Conditions(resource | {"status": planned.status}, now)
    if verdict:
        conditions.set(type_, *verdict)
    else:
        conditions.remove(type_)
    planned.status = planned.status | {"conditions": conditions.as_list()}
    return planned


def look_again(planned: Plan, seconds: float) -> None:
    planned.after = seconds if planned.after is None else min(planned.after, seconds)
