"""Deleting or letting go a resource's children. Every list is live, and ownership is tested object by object."""

from components.plan.ownership import Owner
from components.plan.view import cluster_of
from components.revisions.record import revisions_id
from components.revisions.revision import unpacked
from kube.client import Client
from kube.errors import ApiError, KubeError
from kube.kinds import AGENT, BY_NAME, CHILD_KINDS, SECRET, Json, Kind
from kube.objects import is_terminating, text_at
from reconcile_loop.runtime.store import key_of

_MIRROR_SELECTOR = "neutron.openstack.c5c3.io/metadata-shared-secret-mirror=true"


async def _owned(client: Client, owner: Owner, kind: Kind) -> list[Json]:
    try:
        return list(filter(owner.owns, await client.list(kind, owner.key.namespace, metadata=True)))
    except KubeError as error:
        if isinstance(error, ApiError) and error.status == 404:
            return []
        raise KubeError(f"listing remote {kind.name} children for teardown: {error}") from None


async def delete(client: Client, kind: Kind, live: Json) -> None:
    """Only as it was read: an object that has changed hands meanwhile raises a 409."""
    metadata = live["metadata"]
    await client.delete(kind, *key_of(live), uid=metadata["uid"], version=metadata["resourceVersion"])


async def sweep(client: Client, owner: Owner) -> None:
    for kind in CHILD_KINDS[BY_NAME[owner.key.kind]]:
        for live in await _owned(client, owner, kind):
            try:
                if not is_terminating(live):
                    await delete(client, kind, live)
            except KubeError as error:
                if isinstance(error, ApiError) and error.status == 409:
                    raise
                raise KubeError(f"deleting remote {kind.name} {key_of(live)}: {error}") from None


async def let_go(client: Client, owner: Owner, status: Json) -> None:
    for kind in CHILD_KINDS[BY_NAME[owner.key.kind]]:
        for live in await _owned(client, owner, kind):
            await client.patch(kind, *key_of(live), owner.release(live, status))


async def _specs_in_use(target: Client, agent: Json) -> list[Json | None]:
    """While an edit is held or has stopped, the agent runs on another spec than its own."""
    requested, *taken = (text_at(agent, "status", "revisions", each) for each in ("requested", "accepted", "inForce"))
    if not (others := set(taken) - {"", requested}):
        return [agent["spec"]]
    key = Owner.of(agent).key
    stored = await target.get(SECRET, key.namespace, revisions_id(key).name)
    return [agent["spec"], *(unpacked(text_at(stored, "data", each)) for each in others)]


async def unused_mirrors(management: Client, target: Client, owner: Owner) -> list[Json]:
    """The copies of the metadata shared secret on the target that no other live agent there names."""
    mirrors = await target.list(SECRET, owner.key.namespace, labels=_MIRROR_SELECTOR, metadata=True)
    agents = await management.list(AGENT, owner.key.namespace) if mirrors else []
    others = (agent for agent in agents if cluster_of(agent) == owner.cluster and not is_terminating(agent))
    specs = [spec for agent in others for spec in await _specs_in_use(target, agent)]
    named = {text_at(spec, "novaMetadata", "sharedSecretRef", "name") for spec in specs}
    return [mirror for mirror in mirrors if mirror["metadata"]["name"] not in named]
