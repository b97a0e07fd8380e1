"""Letting a resource's children go, so that the operator or another stack can take them up."""

import pulumi

from components.plan.child import Child, ChildId, Verdict
from components.plan.view import View
from kube.kinds import BY_NAME, CHILD_KINDS
from stacks.standalone.record import record_id
from stacks.standalone.resource import StackResource
from stacks.standalone.writer import Writer


async def hand_over(resource: StackResource, writer: Writer, view: View) -> None:
    """The state learns to retain each child before any is let go. The record goes last, so a cut-off run can repeat."""
    owner, record = resource.owner, record_id(resource.owner.key)
    known = [child for child in resource.stored.children if child != record]
    await writer.hold(
        Child(child, Verdict.HOLD, view.get(owner.cluster, child.kind, owner.key.namespace, child.name))
        for child in known
    )
    kinds = CHILD_KINDS[BY_NAME[owner.key.kind]]
    owned = {
        ChildId(kind, live["metadata"]["name"]): live
        for kind in kinds
        for live in filter(owner.owns, view.related(owner.cluster, kind, owner.key))
    }
    if pulumi.runtime.is_dry_run():
        return pulumi.log.info(
            f"{len(owned)} objects will be let go; none is deleted, and no pod restarts", writer.tree
        )
    for child, live in owned.items():
        resource.client.patch(
            child.kind, owner.key.namespace, child.name, owner.release(live, resource.document["status"])
        )
    resource.client.delete(record.kind, owner.key.namespace, record.name)
    source = resource.config.advice.source
    pulumi.log.info(f"handed over: apply the resource to its new owner, and remove it from {source}", writer.tree)
    return None
