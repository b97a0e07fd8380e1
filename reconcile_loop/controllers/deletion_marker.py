"""Telling, after the fact, whether a placed resource was deleted with `--cascade=orphan`.

That request shows on the resource only until the garbage collector has dealt with its dependents, and a placed
resource has none. So it gets one: an empty Lease, whose owner reference the collector then takes off.
"""

from components.plan.ownership import Owner
from kube.client import Client
from kube.kinds import API_VERSION, LEASE


def _name(owner: Owner) -> str:
    return f"neutron-deletion-marker-{owner.uid}"


async def create(client: Client, owner: Owner) -> None:
    reference = {"apiVersion": API_VERSION, "kind": owner.key.kind, "name": owner.key.name, "uid": owner.uid}
    metadata = {"name": _name(owner), "namespace": owner.key.namespace, "ownerReferences": [reference]}
    await client.apply({"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata})


async def was_orphaned(client: Client, owner: Owner) -> bool:
    marker = await client.get(LEASE, owner.key.namespace, _name(owner))
    return marker is not None and not marker["metadata"].get("ownerReferences")


async def remove(client: Client, owner: Owner) -> None:
    await client.delete(LEASE, owner.key.namespace, _name(owner))
