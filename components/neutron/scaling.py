"""The numbers of pods: what the scale subresource reports, and scaling the workloads that no step has reached."""

import contextlib

from components.neutron.context import RPC_SERVER, WORKERS, NeutronContext
from components.neutron.database.backup.state import restore_holds_workloads
from components.neutron.database.mariadb import has_enough_connections
from components.plan.child import ChildId
from components.plan.view import ReadError
from components.workloads.containers import selector
from components.workloads.status import count
from crds.annotations import PAUSED
from crds.neutron import NeutronSpec
from kube.kinds import DEPLOYMENT, HPA, Json
from kube.managed_fields import owned_part
from kube.objects import annotation, merged


def report_scale(ctx: NeutronContext) -> None:
    """A selector would match no pod of a target cluster, or the wrong ones."""
    with contextlib.suppress(ReadError):
        ctx.status["replicas"] = count(ctx.children.live(DEPLOYMENT, ctx.name), "replicas")
    labels = {} if ctx.owner.cluster else selector(ctx, "api")
    ctx.set_status("selector", ",".join(f"{key}={value}" for key, value in sorted(labels.items())))


def scale_held(ctx: NeutronContext) -> None:
    """Changes nothing else in them, so whatever the steps wait for reaches no pod."""
    spec, server = ctx.in_force or ctx.spec, ctx.spec.database.cluster_ref
    if restore_holds_workloads(ctx):
        return
    with contextlib.suppress(ReadError):
        may_grow = not server or has_enough_connections(ctx)
        for (kind, name), numbers in _wanted(ctx, spec).items():
            live = ctx.children.live(kind, name)
            if not live or (kind, name) in ctx.children.decided or not ctx.owner.owns(live) or annotation(live, PAUSED):
                continue
            steps = [wanted - live["spec"].get(field, 1) for field, wanted in numbers.items()]
            if any(steps) and (may_grow or max(steps) <= 0):
                ctx.children.declare(merged(owned_part(live), {"spec": numbers}))


def _wanted(ctx: NeutronContext, spec: NeutronSpec) -> dict[ChildId, Json]:
    counts = {f"{ctx.name}-{each}": spec.workers.deployment.replicas for each in WORKERS}
    if spec.rpc:
        counts[f"{ctx.name}-{RPC_SERVER}"] = spec.rpc.deployment.replicas
    if not (spec.autoscaling or ctx.children.owned(HPA)):
        counts[ctx.name] = spec.deployment.replicas
    wanted = {ChildId(DEPLOYMENT, name): {"replicas": replicas} for name, replicas in counts.items()}
    if spec.autoscaling:
        bounds = {"minReplicas": spec.fewest_replicas, "maxReplicas": spec.autoscaling.max_replicas}
        wanted[ChildId(HPA, ctx.name)] = bounds
    return wanted
