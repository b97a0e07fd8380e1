"""The API's HorizontalPodAutoscaler and its disruption budget."""

import math
import re
from fractions import Fraction

from crds.blocks.workloads import DEFAULT_REPLICAS
from crds.faults import Findings, Node
from crds.rules.both_kinds import exactly_one
from crds.rules.pods import amount

_TARGETS = {"cpu": "targetCPUUtilization", "memory": "targetMemoryUtilization"}
_PERCENTAGE = re.compile(r"(100|[1-9]?[0-9])%")
_LARGEST_EXPONENT = 30
COUNT_OR_PERCENTAGE = "must be a non-negative integer or a percentage from 0% to 100%"


def autoscaling(spec: Node) -> Findings:
    block, deployment = spec["autoscaling"], spec["deployment"]
    if not block:
        return
    if deployment["verticalAutoscaling"]:
        yield deployment["verticalAutoscaling"].invalid(
            "spec.deployment.verticalAutoscaling cannot be set while spec.autoscaling scales the same Deployment"
        )
    if not any(block[name] for name in _TARGETS.values()):
        yield block.invalid("at least one of targetCPUUtilization or targetMemoryUtilization must be set")
    fewest, most = _fewest_pods(spec), block["maxReplicas"].number
    if most is not None and fewest > most:
        if block["minReplicas"]:
            yield block["minReplicas"].invalid(f"minReplicas must not exceed maxReplicas ({most})")
        else:
            rule = f"maxReplicas must be >= spec.deployment.replicas ({fewest}) when minReplicas is not set"
            yield block["maxReplicas"].invalid(rule)
    for resource, name in _TARGETS.items():
        if block[name]:
            yield from _target(block[name], resource, deployment["resources"])
    for direction in ("scaleUp", "scaleDown"):
        yield from _behaviour(block["behavior"][direction])


def _fewest_pods(spec: Node) -> int:
    return spec["autoscaling"]["minReplicas"].number_or(spec["deployment"]["replicas"].number_or(DEFAULT_REPLICAS))


def _target(target: Node, resource: str, resources: Node) -> Findings:
    request, limit = resources["requests"][resource], resources["limits"][resource]
    # Kubernetes takes a lone limit for the request.
    base, word = (request, "request") if request else (limit, "limit")
    if (size := amount(base)) is not None and size <= 0:
        yield base.invalid(f"{resource} {word} must be greater than zero: {target.path} is a percentage of it")
    ceiling = _ceiling(resource, request, limit)
    if ceiling is not None and target.number_or(0) > max(ceiling, 100):
        yield target.invalid(
            f"the target can never be reached: the {resource} limit holds utilization at {ceiling}% of the request; "
            "lower the target, or set a limit further above the request in spec.deployment.resources"
        )


def _ceiling(resource: str, request: Node, limit: Node) -> int | None:
    if not request:
        return 100 if limit or resource == "memory" else None
    asked, allowed = amount(request), amount(limit)
    if asked is None or allowed is None or asked <= 0:
        return None
    if any(abs(int(size.as_tuple().exponent)) > _LARGEST_EXPONENT for size in (asked, allowed)):
        return None
    return 100 * math.ceil(Fraction(allowed) * 1000) // math.ceil(Fraction(asked) * 1000)


def _behaviour(rules: Node) -> Findings:
    yield from _between(rules, "stabilizationWindowSeconds", 0, 3600)
    yield from _among(rules["selectPolicy"], "Max", "Min", "Disabled")
    for policy in rules["policies"].items():
        yield from _among(policy["type"], "Pods", "Percent")
        if policy["value"].number_or(1) <= 0:
            yield policy["value"].invalid("value must be greater than zero")
        yield from _between(policy, "periodSeconds", 1, 1800)
    if (amount(rules["tolerance"]) or 0) < 0:
        yield rules["tolerance"].invalid("tolerance must not be negative")


def _between(block: Node, name: str, least: int, most: int) -> Findings:
    if not least <= block[name].number_or(least) <= most:
        yield block[name].invalid(f"{name} must be between {least} and {most}")


def _among(field: Node, *supported: str) -> Findings:
    if field and field.text not in supported:
        yield field.unsupported(supported)


def count_of(field: Node, total: int) -> int | None:
    """A count, or a percentage of the total rounded up. None when the field is neither."""
    if _PERCENTAGE.fullmatch(field.text):
        return -(-int(field.text[:-1]) * total // 100)
    return field.number if field.number_or(-1) >= 0 else None


def budget(spec: Node) -> Findings:
    block, pods = spec["podDisruptionBudget"], _fewest_pods(spec)
    yield from exactly_one(block, "minAvailable", "maxUnavailable")
    for name in ("minAvailable", "maxUnavailable"):
        field = block[name]
        if not field:
            continue
        if (count := count_of(field, pods)) is None:
            yield field.invalid(f"{name} {COUNT_OR_PERCENTAGE}")
        elif (pods - count if name == "minAvailable" else count) < 1:
            yield field.invalid(f"{name} allows no voluntary eviction at {pods} replicas, so no node could be drained")
