"""Refusals that compare the state with the clusters. Pulumi deletes by name, and asks nobody whose object it is."""

from collections.abc import Mapping

import pulumi

from components.plan.ownership import Owner
from crds.annotations import STACK_LABEL
from kube.blocking import BlockingClient, run
from kube.kinds import SQL_KINDS
from kube.objects import dig, label
from neutron_base.errors import UserError
from stacks.retention import retain
from stacks.standalone.clusters import Clusters
from stacks.standalone.config import RunOptions
from stacks.standalone.state import Stored

HANDED_OVER = "handedOver"
"""An output of a root component: Pulumi forgets its children, and deletes none."""


def same_cluster(stored: Stored, connection: Mapping[str, str], client: BlockingClient) -> None:
    """Another current context must not start a second install, nor make the state lose sight of the first."""
    if stored.connection.get("clusterIdentifier") not in (None, connection["clusterIdentifier"]):
        raise UserError("spec.targetClusterRef: targetClusterRef is immutable; the children would be left behind")
    if stored.children and not is_on(stored, client):
        raise UserError(
            f"none of the objects in the stack's state is on the cluster at {client.credentials.server}; "
            "check the kubeconfig and its context, and if the objects were deleted, run `pulumi refresh` first"
        )


def is_on(stored: Stored, client: BlockingClient) -> bool:
    """Whether this cluster has any of the very objects that the state has."""
    return any(
        dig(client.get(child.kind, stored.key.namespace, child.name), "metadata", "uid") == dig(seen, "metadata", "uid")
        for child, seen in stored.children.items()
    )


def still_ours(stored: Stored, owner: Owner, client: BlockingClient) -> None:
    for child in stored.children:
        live = client.get(child.kind, stored.key.namespace, child.name)
        if live and label(live, STACK_LABEL) != owner.stack and not owner.inherits(live):
            raise UserError(
                f"{child} is in the stack's state, but is no longer the stack's: {owner.objection(live)}. "
                "To forget the objects of this resource and delete none, run: "
                f"pulumi state delete --force --target-dependents '{stored.urn}'"
            )


def may_remove(stored: Stored, config: RunOptions, clusters: Clusters) -> None:
    """For a resource that the manifests no longer have, and whose children the update would therefore delete."""
    if stored.outputs.get(HANDED_OVER) or not stored.children:
        return
    owner, client = Owner(stored.key, "", "", config.settings().stack), clusters.open(stored.login)
    still_ours(stored, owner, client)
    keep_schema(stored, owner, client)


def keep_schema(stored: Stored, owner: Owner, client: BlockingClient) -> None:
    """Comes before Pulumi lifts an earlier release's protection. `destroy` runs no program, so it cannot wait."""
    for child in () if pulumi.runtime.is_dry_run() else stored.children:
        live = client.get(child.kind, stored.key.namespace, child.name) if child.kind in SQL_KINDS else None
        if live and owner.owns_or_inherits(live):
            run(retain(client.asynchronous, live))
