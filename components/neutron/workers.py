"""The Workers step: the Deployments that serve no HTTP. As the last to roll, it also ends an upgrade's rollout."""

from components.neutron import maintenance, pods
from components.neutron.context import MAINTENANCE_WORKER, RPC_SERVER, WORKERS, NeutronContext
from components.neutron.database.old_pods import old_pods
from components.neutron.database.upgrade import finish_rolling, is_rolling
from components.neutron.logins import shared_login
from components.neutron.rpc import rpc_memory, rpc_server
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Wait
from components.workloads.containers import SETTLE_SECONDS, resources
from components.workloads.declare import declare_workload
from components.workloads.pod_states import with_trouble
from components.workloads.rendering import rendered
from components.workloads.status import available
from crds.blocks.workloads import Deployment
from kube.kinds import Json
from kube.objects import merged


def workers(ctx: NeutronContext) -> Outcome:
    documents = {each: _deployment(ctx, each, ctx.spec.workers.deployment, pods.PROCESS_MEMORY) for each in WORKERS}
    if ctx.spec.rpc:
        documents[RPC_SERVER] = _deployment(ctx, RPC_SERVER, ctx.spec.rpc.deployment, rpc_memory(ctx.spec))
    else:
        ctx.children.drop(*rpc_server(ctx.name))
    settled = [declare_workload(ctx.children, rendered(ctx, document)).settled for document in documents.values()]
    *others, last = documents
    title = f"{', '.join(others)} and {last} Deployments"
    if not all(map(available, settled)):
        message = with_trouble(ctx, f"Waiting for the {title} to become available", *settled)
        return Wait("WaitingForWorkers", message, WORKLOAD_WAIT)
    if is_rolling(ctx):
        if old := old_pods(ctx):
            return Wait("WaitingForWorkers", old.message, old.after)
        finish_rolling(ctx)
    return Done("WorkersReady", f"The {title} are available")


def _deployment(ctx: NeutronContext, component: str, block: Deployment, memory: str) -> Json:
    """A worker serves nothing to probe. Its startup probe can only run in a container that has outlived the delay."""
    alive = {"exec": {"command": ["/bin/sh", "-c", "kill -0 1"]}, "periodSeconds": 2, "timeoutSeconds": 5}
    used = pods.mounts(ctx)
    launcher = maintenance.launcher(ctx.spec.open_stack_release) if component == MAINTENANCE_WORKER else []
    main = pods.serving_container(
        ctx,
        component,
        [*launcher, *pods.command(f"neutron-{component}")],
        used,
        block,
        env=[*ctx.env(*pods.WORKER_VARIABLES), *shared_login(ctx)],
        resources=resources(block.resources, pods.CPU_REQUEST, memory),
        startupProbe={**alive, "initialDelaySeconds": SETTLE_SECONDS, "failureThreshold": 30},
    )
    document = pods.deployment(ctx, f"{ctx.name}-{component}", component, block, main, used)
    return merged(document, {"spec": {"minReadySeconds": SETTLE_SECONDS}})
