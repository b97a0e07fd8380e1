"""The VerticalPodAutoscalers of either kind's workloads."""

from collections.abc import Mapping

from components.plan.child import ChildId
from components.plan.children import Failure, manifest
from components.plan.context import AnyContext
from components.plan.outcome import Done, Fail, Outcome, Wait
from components.plan.view import ReadError
from components.workloads.containers import labels, quantities
from crds.shared import VerticalAutoscaling
from kube.kinds import VPA, Json
from kube.objects import present


def vertical_autoscalers(ctx: AnyContext, blocks: Mapping[ChildId, VerticalAutoscaling | None]) -> Outcome:
    wanted = {workload.name: _manifest(ctx, workload, block) for workload, block in blocks.items() if block}
    names = ", ".join(wanted)
    try:
        served = ctx.home.serves(VPA)
    except ReadError as error:
        return Fail("CapabilityProbeFailed", f"Probing the target cluster for the {VPA.name} kind failed: {error}")
    if wanted and not served:
        missing = f"the {'target ' if ctx.owner.cluster else ''}cluster does not serve {VPA.api_version} {VPA.name}"
        return Wait("VPANotInstalled", f"{missing}; opted-in workloads: {names} (install the {VPA.name})", None)
    try:
        existing = [live["metadata"]["name"] for live in ctx.children.owned(VPA)]
    except ReadError as error:
        return Fail("VPAError", f"Listing VerticalPodAutoscalers failed: {error}")
    for document in wanted.values():
        ctx.children.declare(document)
    for name in existing:
        if name not in wanted:
            ctx.children.drop(VPA, name)
    if not wanted:
        return Done("VPANotRequired", "no workload opts into vertical autoscaling")
    return Done("VPAReady", f"VerticalPodAutoscalers are configured: {names}")


def vpa_refused(failure: Failure) -> Fail:
    return Fail(
        "VPAError", f"{'Deleting' if failure.deleting else 'Ensuring'} {failure.child} failed: {failure.message}"
    )


def _manifest(ctx: AnyContext, workload: ChildId, block: VerticalAutoscaling) -> Json:
    policy = {
        "containerName": "*",
        "controlledValues": "RequestsOnly",
        "controlledResources": ["cpu", "memory"],
        **present(minAllowed=quantities(block.min_allowed), maxAllowed=quantities(block.max_allowed)),
    }
    spec = {
        "targetRef": {"apiVersion": workload.kind.api_version, "kind": workload.kind.name, "name": workload.name},
        "updatePolicy": present(updateMode=block.update_mode, minReplicas=block.min_replicas),
        "resourcePolicy": {"containerPolicies": [policy]},
    }
    return manifest(VPA, workload.name, labels(ctx), spec=spec)
