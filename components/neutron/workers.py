"""The Workers step: the Deployments that serve no HTTP. As the last to roll, it also ends an upgrade's rollout."""

from components.neutron import pods
from components.neutron.context import RPC_SERVER, WORKERS, NeutronContext
from components.neutron.database.old_pods import old_pods
from components.neutron.database.upgrade import finish_rolling, is_rolling
from components.neutron.rpc import rpc_deployment, rpc_server
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Wait
from components.workloads.containers import resources
from components.workloads.declare import declare_workload
from components.workloads.pod_states import explained, pods_of
from components.workloads.rendering import rendered
from components.workloads.status import available
from kube.kinds import Json


def workers(ctx: NeutronContext) -> Outcome:
    documents = {component: _deployment(ctx, component) for component in WORKERS}
    if ctx.spec.rpc:
        documents[RPC_SERVER] = rpc_deployment(ctx, ctx.spec.rpc.deployment)
    else:
        ctx.children.drop(*rpc_server(ctx.name))
    settled = [declare_workload(ctx.children, rendered(ctx, document)).settled for document in documents.values()]
    *others, last = documents
    title = f"{', '.join(others)} and {last} Deployments"
    if not all(map(available, settled)):
        message = explained(f"Waiting for the {title} to become available", pods_of(ctx, *settled))
        return Wait("WaitingForWorkers", message, WORKLOAD_WAIT)
    if is_rolling(ctx):
        if old := old_pods(ctx):
            return Wait("WaitingForWorkers", old.message, old.after)
        finish_rolling(ctx)
    return Done("WorkersReady", f"The {title} are available")


def _deployment(ctx: NeutronContext, component: str) -> Json:
    block, used = ctx.spec.workers.deployment, pods.mounts(ctx)
    main = pods.serving_container(
        ctx,
        component,
        pods.command(f"neutron-{component}"),
        used,
        block,
        env=ctx.env(*pods.WORKER_VARIABLES),
        resources=resources(block.resources, pods.CPU_REQUEST, pods.PROCESS_MEMORY),
    )
    return pods.deployment(ctx, f"{ctx.name}-{component}", component, block, main, used)
