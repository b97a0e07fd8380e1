"""The fields of a resource's children that someone else has set, and that the operator leaves alone."""

import contextlib

from components.plan.ownership import Owner
from kube import managed_fields
from kube.client import Client
from kube.errors import ApiError
from kube.kinds import CHILD_KINDS, Json, kind_of


async def describe(client: Client, resource: Json) -> list[str]:
    """From the children's metadata alone, of the kinds that the caller may list."""
    owner, lines = Owner.of(resource), []
    for kind in CHILD_KINDS[kind_of(resource)]:
        with contextlib.suppress(ApiError):
            for child in filter(owner.owns, await client.list(kind, owner.key.namespace, metadata=True)):
                title = f"{kind.name} {child['metadata']['name']}"
                lines += [f"  {title}: {path} ({', '.join(who)})" for path, who in managed_fields.added(child)]
    return ["Fields that others have added, and by whom:", *lines] if lines else []
