"""The annotation that starts or cancels a restore. Each value counts once."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup import restore_status
from components.neutron.database.backup.manifests import LOAD
from components.neutron.database.backup.requests import Request
from components.neutron.database.backup.state import CANCELLABLE, note_restore, of_backup, of_restore
from components.plan.digests import digest
from crds.annotations import PAUSED, RESTORE
from kube.kinds import DEPLOYMENT, JOB
from kube.objects import annotation

_REQUESTS_KEPT = 50


def _request_id(value: str) -> str:
    return digest(value.encode())[:16]


def _infer_load(ctx: NeutronContext) -> None:
    """Without a record, workloads that were stopped and a load's Job mean that the database may be half loaded."""
    api = ctx.children.live(DEPLOYMENT, ctx.name)
    if annotation(api, PAUSED) and ctx.children.live(JOB, f"{ctx.name}-{LOAD}"):
        note_restore(ctx, request="#", phase="Refused", refusal="its record was lost", overwritten=True)


def take_request(ctx: NeutronContext) -> None:
    if not of_restore(ctx):
        _infer_load(ctx)
    asked, last = annotation(ctx.resource, RESTORE), of_restore(ctx, "request")
    earlier = of_restore(ctx, "earlier") or []
    if asked == last:
        return
    if not asked or _request_id(asked) in earlier:
        if of_restore(ctx, "phase") in CANCELLABLE:
            restore_status.announce(
                ctx, "Cancelled", "RestoreCancelled", "was cancelled before anything was overwritten"
            )
        return
    earlier = [*earlier, _request_id(last)][-_REQUESTS_KEPT:] if last else earlier
    undo = of_restore(ctx, "overwritten") and of_restore(ctx, "undo")
    note_restore(ctx, request=asked, earlier=earlier, undo=undo, dump=None, refusal=None)
    try:
        name = Request.parse(asked).dump
    except ValueError as error:
        restore_status.refuse(ctx, str(error))
        return
    seen = [of_backup(ctx, "lastDump") or {}, *(of_backup(ctx, "inspection", "dumps") or ())]
    note_restore(ctx, dump=next((d for d in seen if d.get("name") == name and d.get("image")), {"name": name}))
    restore_status.announce(ctx, "Checking", "RestoreInitiated", "was asked for")


def current_request(ctx: NeutronContext) -> tuple[Request, str]:
    """The request that is being carried out, and the ID that its Jobs are marked with."""
    value = of_restore(ctx, "request")
    return Request.parse(value), _request_id(value)
