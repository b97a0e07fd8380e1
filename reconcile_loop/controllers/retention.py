"""Giving `cleanupPolicy: Skip` to MariaDB objects that no step writes."""

from components.plan.child import Verdict
from components.plan.result import Plan
from kube.kinds import NEUTRON, SQL_KINDS, Json
from reconcile_loop.runtime.cluster import Cluster
from reconcile_loop.runtime.store import key_of
from stacks.retention import retain


async def protect_held_database(cluster: Cluster, resource: Json, plan: Plan) -> None:
    """Do the finalizer's work early where a gate or `spec.suspend` keeps the step from it.

    In a foreground deletion the garbage collector does not wait for our finalizer.
    """
    held = [c.live for c in plan.children.values() if c.id.kind in SQL_KINDS and c.verdict is Verdict.HOLD]
    if resource["kind"] == NEUTRON.name and not (plan.children or plan.steps):  # as for an invalid spec
        held = [await cluster.client.get(kind, *key_of(resource)) for kind in SQL_KINDS]
    for live in held:
        if live and plan.owner.owns(live):
            await retain(cluster.client, live)
