"""The migrations that wait for an approval because of a restore, whatever `spec.approvals` lists.

A restore comes with an edit: another database, release or image. If it is refused or cancelled, that edit was not meant
to go ahead alone. If it succeeds, Git may still hold the release that it went back from.
"""

from components.judge.dumps import same_build
from components.neutron.context import NeutronContext
from components.neutron.database import approvals, migrations
from components.neutron.database.migrations import DB_SYNC, EXPAND
from components.plan.outcome import Wait

_IMAGES_KEPT = 5


def _edit(ctx: NeutronContext) -> str:
    """The image and the database that the spec asks for, unless those are installed."""
    image = ctx.spec.image.reference
    installed = image == ctx.status.get("installedImage") and not ctx.has_moved
    return "" if installed else f"{image} on {ctx.database}"


def note_edit(ctx: NeutronContext) -> None:
    """For a restore that ends without having loaded anything. Whoever approved ahead counted on the dump."""
    ctx.restore.edit = _edit(ctx)
    for migration in (DB_SYNC, EXPAND) if ctx.restore.edit else ():
        approvals.use(ctx, migration.title)


def edit_is_left(ctx: NeutronContext) -> bool:
    """Correcting the image or the address does not release the edit. Taking it back, or seeing it through, does."""
    if ctx.restore.edit and not _edit(ctx):
        ctx.restore.edit = ""
    return bool(ctx.restore.edit)


def hold_db_sync(ctx: NeutronContext) -> Wait | None:
    """An edit of the release is left to the release gate and to `cause_for_expand`."""
    same_release = ctx.status.get("installedRelease") in (None, ctx.spec.open_stack_release)
    if not (edit_is_left(ctx) and same_release) or ctx.phase:
        return None
    return migrations.wait_for_approval(ctx, DB_SYNC, _left_alone(ctx))


def _left_alone(ctx: NeutronContext) -> str:
    how = f"refused: {refusal}" if (refusal := ctx.restore.refusal) else "cancelled"
    target = f"{ctx.database} as it is, even if it is empty"
    return f"The restore that came with this spec was {how}. Ask for another, or approve the use of {target}. "


def note_going_back(ctx: NeutronContext, *images: str) -> None:
    known = dict.fromkeys([*ctx.restore.went_back_from, *filter(None, images)])
    ctx.restore.went_back_from = list(known)[-_IMAGES_KEPT:]


def cause_for_expand(ctx: NeutronContext) -> str:
    """Why Expand needs an approval, or nothing."""
    if any(same_build(each, ctx.spec.image.reference) for each in ctx.restore.went_back_from):
        return "A restore went back from this image. "
    return _left_alone(ctx) if edit_is_left(ctx) else ""
