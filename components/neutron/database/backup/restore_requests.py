"""The annotation that starts or cancels a restore. Each value counts once."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup import restore_status
from components.neutron.database.backup.manifests import LOAD
from components.neutron.database.backup.state import CANCELLABLE
from components.plan.digests import digest
from crds.annotations import PAUSED, RESTORE
from crds.blocks.backup import Dump
from crds.values.dump_request import DumpRequest
from kube.kinds import DEPLOYMENT, JOB
from kube.objects import annotation

_REQUESTS_KEPT = 50


def _request_id(value: str) -> str:
    return digest(value.encode())[:16]


def _infer_load(ctx: NeutronContext) -> None:
    """Without a record, workloads that were stopped and a load's Job mean that the database may be half loaded."""
    api = ctx.children.live(DEPLOYMENT, ctx.name)
    if annotation(api, PAUSED) and ctx.children.live(JOB, f"{ctx.name}-{LOAD}"):
        ctx.restore.request, ctx.restore.phase = "#", "Refused"
        ctx.restore.refusal, ctx.restore.overwritten = "its record was lost", True


def take_request(ctx: NeutronContext) -> None:
    if not ctx.restore.request:
        _infer_load(ctx)
    asked, last = annotation(ctx.resource, RESTORE), ctx.restore.request
    earlier = ctx.restore.earlier
    if asked == last:
        return
    if not asked or _request_id(asked) in earlier:
        if ctx.restore.phase in CANCELLABLE:
            restore_status.announce(
                ctx, "Cancelled", "RestoreCancelled", "was cancelled before anything was overwritten"
            )
        return
    earlier = [*earlier, _request_id(last)][-_REQUESTS_KEPT:] if last else earlier
    undo = ctx.restore.undo if ctx.restore.overwritten else ""
    ctx.restore.request, ctx.restore.earlier = asked, earlier
    ctx.restore.undo, ctx.restore.dump = undo, Dump()
    ctx.restore.refusal = ""
    try:
        name = DumpRequest.parse(asked).dump
    except ValueError as error:
        restore_status.refuse(ctx, str(error))
        return
    seen = [ctx.backup.last_dump, *ctx.backup.inspection.dumps]
    ctx.restore.dump = next((d for d in seen if d.name == name and d.image), Dump(name=name))
    restore_status.announce(ctx, "Checking", "RestoreInitiated", "was asked for")


def current_request(ctx: NeutronContext) -> tuple[DumpRequest, str]:
    """The request that is being carried out, and the ID that its Jobs are marked with."""
    value = ctx.restore.request
    return DumpRequest.parse(value), _request_id(value)
