"""Resources, placement and lifetime of pods."""

import re
from collections.abc import Callable
from decimal import Decimal

from crds.blocks.workloads import DEFAULT_GRACE_SECONDS, DEFAULT_PRE_STOP_SECONDS
from crds.faults import INTERNAL, INVALID, NOT_FOUND, REQUIRED, Findings, Node, shown
from crds.rules import labels
from crds.values import quantity

PriorityClasses = Callable[[str], bool]
"""Whether the class exists. Raises LookupError when that could not be read."""

_OPERATORS = ("Equal", "Exists", "Lt", "Gt")
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def amount(field: Node) -> Decimal | None:
    """None for a quantity that is absent or malformed."""
    try:
        return quantity.parse(field.value) if type(field.value) in (str, int) else None
    except ValueError:
        return None


def stop_times(deployment: Node) -> tuple[int, int]:
    """The grace period and the pre-stop pause."""
    return (
        deployment["terminationGracePeriodSeconds"].number_or(DEFAULT_GRACE_SECONDS),
        deployment["preStopSleepSeconds"].number_or(DEFAULT_PRE_STOP_SECONDS),
    )


def deployment(block: Node) -> Findings:
    grace, pause = stop_times(block)
    if pause >= grace:
        rule = f"must be strictly less than terminationGracePeriodSeconds ({grace})"
        yield block["preStopSleepSeconds"].fault(INVALID, f"{pause}: preStopSleepSeconds {rule}")
    strategy = block["strategy"]
    if strategy["type"].text == "Recreate" and strategy["rollingUpdate"]:
        yield strategy["rollingUpdate"].invalid("rollingUpdate must not be set when strategy.type is Recreate")
    yield from vertical_autoscaling(block["verticalAutoscaling"])


def vertical_autoscaling(block: Node) -> Findings:
    if not block:
        return
    for bound in ("minAllowed", "maxAllowed"):
        if block[bound].mapping.keys() - {"cpu", "memory"}:
            yield block[bound].invalid(f"{bound} may only name cpu and memory")
    for name, least in block["minAllowed"].entries():
        most = block["maxAllowed"].entry(name)
        if _exceeds(least, most):
            yield least.invalid(f"minAllowed must not exceed maxAllowed ({most.value})")


def _exceeds(first: Node, second: Node) -> bool:
    left, right = amount(first), amount(second)
    return left is not None and right is not None and left > right


def requests_within_limits(resources: Node) -> Findings:
    requests, limits = resources["requests"], resources["limits"]
    for name, _ in requests.entries():
        if _exceeds(requests[name], limits[name]):
            yield requests[name].invalid(f"{name} request must not exceed limit ({limits[name].value})")


def priority_class(field: Node, exists: PriorityClasses | None) -> Findings:
    if not field.text:
        return
    try:
        if labels.subdomain_problem(field.text) or (exists and not exists(field.text)):
            yield field.fault(NOT_FOUND, shown(field.text))
    except LookupError as error:
        yield field.fault(INTERNAL, f"cannot read the PriorityClass {shown(field.text)}: {error}")


def placement(block: Node) -> Findings:
    yield from labels.label_map(block["nodeSelector"])
    for toleration in block["tolerations"].items():
        yield from _toleration(toleration)


def _toleration(toleration: Node) -> Findings:
    key, operator, value, effect = (toleration[name] for name in ("key", "operator", "value", "effect"))
    if key.text and (problem := labels.key_problem(key.text)):
        yield key.invalid(problem)
    if not key.text and operator.text != "Exists":
        yield operator.invalid(
            'operator must be Exists when `key` is empty, which means "match all values and all keys"'
        )
    if operator.text in ("", "Equal") and (problem := labels.value_problem(value.text)):
        yield value.invalid(problem)
    elif operator.text == "Exists" and value.text:
        yield operator.invalid("value must be empty when `operator` is 'Exists'")
    elif operator.text in ("Lt", "Gt") and not (_INTEGER.fullmatch(value.text) and abs(int(value.text)) < 2**63):
        yield value.invalid(f"value must be an integer when `operator` is '{operator.text}'")
    elif operator.text not in ("", *_OPERATORS):
        yield operator.unsupported(_OPERATORS)
    if toleration["tolerationSeconds"] and effect.text != "NoExecute":
        yield effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set")
    if effect.text not in ("", *_EFFECTS):
        yield effect.unsupported(_EFFECTS)


def api_spread(constraints: Node, name: str, component: str = "api") -> Findings:
    wanted = {
        "app.kubernetes.io/name": "neutron",
        "app.kubernetes.io/instance": name,
        "app.kubernetes.io/component": component,
    }
    for constraint in constraints.items():
        selector = constraint["labelSelector"]
        if not selector:
            yield selector.fault(REQUIRED, "labelSelector is required on each TopologySpreadConstraint")
            continue
        if selector["matchLabels"].mapping != wanted:
            listed = ", ".join(f"{key}: {value}" for key, value in wanted.items())
            yield selector.invalid(f"labelSelector.matchLabels must equal the Deployment selector labels {{{listed}}}")
        if selector["matchExpressions"].items():
            yield selector["matchExpressions"].invalid("matchExpressions are not allowed; use matchLabels only")
