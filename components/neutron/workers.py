"""The Workers step: the two Deployments that serve no HTTP. As the last to roll, it also ends an upgrade's rollout."""

from components.neutron import pods
from components.neutron.context import NeutronPass
from components.neutron.upgrade import finish_rolling, is_rolling
from components.plan.child import ChildId
from components.plan.containers import resources
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Wait
from components.plan.workloads import available, declare_workload, rolled_out, seconds_until_drained
from crds.kinds import DEPLOYMENT, Json

_COMPONENTS = ("periodic-workers", "ovn-maintenance-worker")
_BOTH = f"{' and '.join(_COMPONENTS)} Deployments"
_WAITING = "WaitingForWorkers"


def deployments(name: str) -> list[ChildId]:
    """The API's, then the workers'."""
    return [ChildId(DEPLOYMENT, name), *(ChildId(DEPLOYMENT, f"{name}-{component}") for component in _COMPONENTS)]


def workers(ctx: NeutronPass) -> Outcome:
    settled = [declare_workload(ctx.children, _deployment(ctx, component)).settled for component in _COMPONENTS]
    if not all(map(available, settled)):
        return Wait(_WAITING, f"Waiting for the {_BOTH} to become available", WORKLOAD_WAIT)
    if is_rolling(ctx):
        if waiting := _old_pods(ctx):
            return waiting
        finish_rolling(ctx)
    return Done("WorkersReady", f"The {_BOTH} are available")


def _old_pods(ctx: NeutronPass) -> Wait | None:
    """Contract drops what the old release reads, so even a terminating pod holds it up."""
    for child in deployments(ctx.name):
        live = ctx.children.live(*child)
        left = seconds_until_drained(live, ctx.view.now) if live and rolled_out(live) else WORKLOAD_WAIT
        if left:
            message = f"Waiting for the old pods of {child} to end before contracting the database schema"
            return Wait(_WAITING, message, min(left, WORKLOAD_WAIT))
    return None


def _deployment(ctx: NeutronPass, component: str) -> Json:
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
