"""Which finalizers a resource carries."""

from components.plan.settings import Settings
from crds.annotations import OPERATOR_SETTINGS, ORPHAN
from kube.errors import ApiError
from kube.kinds import NEUTRON, Json
from kube.objects import annotation
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter

OWN = "neutron.openstack.c5c3.io/finalizer"
REMOTE_CHILDREN = "openstack.c5c3.io/remote-children"


def orphans(resource: Json) -> bool:
    return annotation(resource, ORPHAN) == "true"


async def claim(writer: ResourceWriter, settings: Settings) -> str:
    """Before any child exists: the finalizers, and the settings that a preview elsewhere has to share.

    A local agent needs a finalizer only to keep the garbage collector from its children. Returns the objection if a
    finalizer is refused, as it is by the webhook on a resource that it would not admit.
    """
    placed = bool(writer.owner.cluster)
    wanted = [OWN] if writer.owner.key.kind == NEUTRON.name or (orphans(writer.resource) and not placed) else []
    wanted += [REMOTE_CHILDREN] if placed else []
    kept = [name for name in writer.finalizers if name != OWN or name in wanted]
    names = [*kept, *(name for name in wanted if name not in kept)]
    if names != writer.finalizers or annotation(writer.resource, OPERATOR_SETTINGS) != settings.dumps():
        try:
            await writer.update_metadata(finalizers=names, annotations={OPERATOR_SETTINGS: settings.dumps()})
        except ApiError as error:
            if error.status in (404, 409):
                raise
            return f"adding the finalizer: {error}" if set(wanted) - set(writer.finalizers) else ""
    return ""


async def release(writer: ResourceWriter, *names: str) -> None:
    if set(names) & set(writer.finalizers):
        await writer.update_metadata(finalizers=[name for name in writer.finalizers if name not in names])
