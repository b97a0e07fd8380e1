"""How far an upgrade has changed the schema."""

from components.neutron.context import NeutronContext
from components.neutron.database.job_guards import Finding
from components.neutron.database.jobs import image_of, release_of
from components.neutron.database.migrations import CONTRACT, EXPAND, job_name
from kube.kinds import JOB


def contract_started(ctx: NeutronContext) -> bool:
    if started := ctx.schema.started:
        return CONTRACT.title in started
    # A cloud with no record has only its Jobs. The Job of the upgrade before this one has the installed release.
    image = image_of(ctx.children.live(JOB, job_name(ctx, CONTRACT)))
    earlier = image == ctx.status.get("installedImage") or str(release_of(image)) == ctx.status["installedRelease"]
    return ctx.phase == "Contracting" and bool(image) and not earlier


def contracted_with(ctx: NeutronContext) -> str:
    """The image of a contract that no db-sync has followed. Until one has, `installedImage` is the old release's."""
    if started := ctx.schema.started:
        return started.get(CONTRACT.title, "").partition(" ")[0]
    installed = ctx.status.get("installedRelease")
    if not installed or str(release_of(ctx.status.get("installedImage", "")) or installed) == installed:
        return ""
    return image_of(ctx.children.live(JOB, job_name(ctx, CONTRACT)))


def schema_as_it_is(ctx: NeutronContext) -> tuple[str, str, str]:
    """The release and image that can run on it, and the release to which it is expanded beyond them, if any.

    What is not known is empty.
    """
    status, phase = ctx.status, ctx.phase
    target = status.get("targetRelease", "")
    if phase and contract_started(ctx):
        return target, ctx.schema.upgrade_image or ctx.spec.image.reference, ""
    if not phase and (contracted := contracted_with(ctx)):
        return status["installedRelease"], contracted, ""
    check = ctx.schema.check
    checked_with, _, database = check.attempt.partition(" on ")
    if not phase and check.found and database == ctx.schema.database:
        if checked_with == status.get("installedImage") or check.found == Finding.EMPTY.value:
            return "", "", ""  # the schema is not the one that the record speaks of
        if check.dumped:
            return status.get("installedRelease", ""), "", ""  # an approved db-sync may have come halfway
    expanded = phase and (phase != "Expanding" or EXPAND.title in ctx.schema.started)
    expanded_to = target if expanded else ctx.schema.expanded_to
    return status.get("installedRelease", ""), status.get("installedImage", ""), expanded_to
