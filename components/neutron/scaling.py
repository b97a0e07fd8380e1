"""The numbers of pods: what the scale subresource reports, and scaling the workloads that no step has reached."""

import contextlib
from typing import TypeVar

from pydantic.alias_generators import to_camel

from components.neutron.context import RPC_SERVER, WORKERS, NeutronContext
from components.neutron.database.backup.state import restore_holds_workloads
from components.neutron.database.mariadb import has_enough_connections
from components.plan.child import ChildId
from components.plan.view import ReadError
from components.workloads.containers import selector
from components.workloads.status import count
from crds.annotations import PAUSED
from crds.model import Model
from crds.neutron import NeutronSpec, Rpc, Workers
from kube.kinds import DEPLOYMENT, HPA, Json, Kind
from kube.managed_fields import owned_part
from kube.objects import annotation, dig, merged

ModelT = TypeVar("ModelT", bound=Model)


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
            if ctx.children.awaits_retry(kind, name) and numbers.keys() - (dig(owned_part(live), "spec") or {}).keys():
                continue  # another controller has taken the number, and that repair has to wait
            steps = [wanted - live["spec"].get(field, 1) for field, wanted in numbers.items()]
            if any(steps) and (may_grow or max(steps) <= 0):
                ctx.children.declare(merged(owned_part(live), {"spec": numbers}))


def without_growth(ctx: NeutronContext) -> NeutronSpec:
    """The spec with no more pods than the workloads have, while the database cannot be told to admit more."""

    def capped(block: ModelT, field: str, kind: Kind, suffix: str = "") -> ModelT:
        live = dig(ctx.children.live(kind, ctx.name + suffix), "spec", to_camel(field))
        return block.model_copy(update={field: min(live, getattr(block, field))}) if live else block

    def with_pods(parent: Workers | Rpc, component: str) -> Workers | Rpc:
        pods = capped(parent.deployment, "replicas", DEPLOYMENT, f"-{component}")
        return parent.model_copy(update={"deployment": pods})

    spec = ctx.spec
    changed: Json = {
        "workers": with_pods(spec.workers, WORKERS[0]),
        "rpc": spec.rpc and with_pods(spec.rpc, RPC_SERVER),
    }
    if spec.autoscaling:
        return spec.model_copy(update=changed | {"autoscaling": capped(spec.autoscaling, "max_replicas", HPA)})
    return spec.model_copy(update=changed | {"deployment": capped(spec.deployment, "replicas", DEPLOYMENT)})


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
