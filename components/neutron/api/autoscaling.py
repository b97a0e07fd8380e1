"""The HPA and VPA steps."""

from components.neutron.context import NeutronContext, deployments
from components.neutron.rpc import rpc_server
from components.plan.children import manifest
from components.plan.outcome import Done, Outcome
from components.workloads.containers import labels
from components.workloads.vpa import vertical_autoscalers
from kube.kinds import DEPLOYMENT, HPA
from kube.objects import present


def hpa(ctx: NeutronContext) -> Outcome:
    block = ctx.spec.autoscaling
    if block is None:
        ctx.children.drop(HPA, ctx.name)
        return Done("HPANotRequired", "Autoscaling is not configured")
    targets = present(cpu=block.target_cpu_utilization, memory=block.target_memory_utilization)
    spec = {
        "scaleTargetRef": {"apiVersion": DEPLOYMENT.api_version, "kind": DEPLOYMENT.name, "name": ctx.name},
        "minReplicas": ctx.spec.fewest_replicas,
        "maxReplicas": block.max_replicas,
        "metrics": [
            {"type": "Resource", "resource": {"name": name, "target": {"type": "Utilization", "averageUtilization": n}}}
            for name, n in targets.items()
        ],
        **present(behavior=block.behavior),
    }
    ctx.children.declare(manifest(HPA, ctx.name, labels(ctx), spec=spec))
    return Done("HPAReady", "HorizontalPodAutoscaler is configured")


def vpa(ctx: NeutronContext) -> Outcome:
    api, *workers = deployments(ctx.name)
    blocks = {api: ctx.spec.deployment, **dict.fromkeys(workers, ctx.spec.workers.deployment)}
    if ctx.spec.rpc:
        blocks[rpc_server(ctx.name)] = ctx.spec.rpc.deployment
    return vertical_autoscalers(ctx, {workload: block.vertical_autoscaling for workload, block in blocks.items()})
