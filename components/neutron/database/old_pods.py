"""Whether a pod of the old release may still live. Contract drops what it reads, so even a terminating one counts."""

from itertools import takewhile
from typing import NamedTuple

from components.neutron.context import NeutronContext, deployments
from components.neutron.database.jobs import ending
from components.neutron.rpc import rpc_server, rpc_servers
from components.plan.child import ChildId, pod_spec, pod_template
from components.plan.outcome import WORKLOAD_WAIT
from components.workloads.pod_states import has_ended, pods_of
from components.workloads.status import seconds_until_drained, updated
from kube.kinds import JOB, Json
from kube.objects import is_terminating, label


class OldPods(NamedTuple):
    of: ChildId
    after: float
    """When to look again at the latest."""

    @property
    def message(self) -> str:
        return f"Waiting for the old pods of {self.of} to end before contracting the database schema"


def old_pods(ctx: NeutronContext) -> OldPods | None:
    rpc = rpc_server(ctx.name)
    if not ctx.spec.rpc and any(live["metadata"]["name"] == rpc.name for live in ctx.children.owned(rpc.kind)):
        return OldPods(rpc, WORKLOAD_WAIT)
    for child in (*deployments(ctx.name), *rpc_servers(ctx)):
        live = ctx.children.live(*child)
        if live is None or _compare_images(ctx, live) > 0 or not updated(live):
            return OldPods(child, WORKLOAD_WAIT)
        if left := seconds_until_drained(live, ctx.view.now):
            return OldPods(child, min(left, WORKLOAD_WAIT))
        # Most clusters do not count terminating pods, and one on a node that is cut off outlives its grace period.
        if any(is_terminating(pod) and not has_ended(pod) for pod in pods_of(ctx, live)):
            return OldPods(child, WORKLOAD_WAIT)
    # A run of the OVN sync can outlast the rollout. Migration Jobs wait for each other by themselves.
    for job in ctx.children.related(JOB):
        if not (ending(job) or ctx.owner.owns(job)) and _compare_images(ctx, job) >= 0:
            return OldPods(ChildId(JOB, job["metadata"]["name"]), WORKLOAD_WAIT)
    return None


def _compare_images(ctx: NeutronContext, live: Json) -> int:
    """1 if its image is more like the old one than the new one, -1 if less, else 0. A policy may have rewritten it."""
    component = label(pod_template(live), "app.kubernetes.io/component")
    containers = pod_spec(live).get("containers") or ()
    ours = [each for each in containers if each["name"] in (component, f"neutron-{component}")] or containers
    old, new = (
        max((_similarity(each["image"], reference) for each in ours), default=())
        for reference in (ctx.status.get("installedImage", ""), ctx.spec.image.reference)
    )
    return (old > new) - (old < new)


def _similarity(image: str, reference: str) -> tuple[int, ...]:
    """Whether the digests agree, and then how many parts of the names do, from the tag backwards."""
    (name, _, digest), (other, _, other_digest) = image.partition("@"), reference.partition("@")
    parts = zip(*(reversed(each.replace(":", "/").split("/")) for each in (name, other)), strict=False)
    return bool(digest) and digest == other_digest, len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))
