"""Stopping a Deployment or CronJob without changing it otherwise. The step that declares it starts it again."""

from components.neutron.context import NeutronContext
from components.neutron.database.jobs import ending, ours
from components.plan.child import ChildId
from components.workloads.containers import selector
from components.workloads.pod_states import has_ended, pods_with
from components.workloads.status import count, updated
from crds.annotations import PAUSED
from kube.kinds import CRON_JOB, DEPLOYMENT, HPA, JOB, Json, Kind
from kube.managed_fields import owned_part
from kube.objects import is_terminating, label, merged

_STOPPED: dict[Kind, Json] = {DEPLOYMENT: {"replicas": 0}, CRON_JOB: {"suspend": True}}
_COMPONENT = "app.kubernetes.io/component"


def _is_paused(kind: Kind, live: Json) -> bool:
    return all(live["spec"].get(field) == value for field, value in _STOPPED[kind].items())


def pause(ctx: NeutronContext, kind: Kind, name: str) -> None:
    ctx.children.withdraw(lambda child: child.id == ChildId(kind, name))
    for live in ours(ctx, kind):
        if live["metadata"]["name"] == name and not _is_paused(kind, live):
            stopped = {"metadata": {"annotations": {PAUSED: "true"}}, "spec": _STOPPED[kind]}
            ctx.children.declare(merged(owned_part(live), stopped))


def pause_all(ctx: NeutronContext) -> None:
    ctx.children.withdraw(lambda child: child.id.kind in _STOPPED and child.manifest is not None)
    ctx.children.drop(HPA, ctx.name)
    for kind in _STOPPED:
        for live in ours(ctx, kind):
            pause(ctx, kind, live["metadata"]["name"])


def still_running(ctx: NeutronContext) -> str:
    """The first thing that may still use the database, or nothing."""
    for kind in _STOPPED:
        for live in ours(ctx, kind):
            if not _is_paused(kind, live) or (kind == DEPLOYMENT and (count(live, "replicas") or not updated(live))):
                return f"{kind.name} {live['metadata']['name']}"
    for job in ctx.children.related(JOB):
        if label(job, _COMPONENT) and not ending(job):
            return f"Job {job['metadata']['name']}"
    pods = pods_with(ctx, {key: [value] for key, value in selector(ctx).items()})
    if pods is None:
        return "the pods, which the operator may not list,"
    # A Deployment that counts no pod has only terminating ones.
    counted = {label(live, _COMPONENT) for live in ours(ctx, DEPLOYMENT)}
    left = (
        pod for pod in pods if not has_ended(pod) and (is_terminating(pod) or label(pod, _COMPONENT) not in counted)
    )
    return next((f"pod {pod['metadata']['name']}" for pod in left), "")
