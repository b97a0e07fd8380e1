"""db-sync, which takes the schema to its image's revision. One that would change a used schema waits for approval."""

from components.neutron.context import NeutronContext
from components.neutron.database import approvals, migrations
from components.neutron.database.backup.taking import before_migration, take
from components.neutron.database.job_guards import OF_THE_SCHEMA, Finding, detail_of, explain, finding_of
from components.neutron.database.migrations import CONTRACT, DB_SYNC, Progress
from components.plan.outcome import DATABASE_WAIT, Done, Fail, Outcome, Wait
from crds.annotations import POD_SPEC_HASH
from crds.blocks.status import SchemaCheck
from kube.kinds import JOB, Json
from kube.objects import annotation, dig


def sync(ctx: NeutronContext) -> Outcome:
    image, moved = ctx.spec.image.reference, ctx.has_moved
    # After an upgrade, this image has already taken the schema to its head.
    new_image = ctx.status.get("installedImage", image) != image and not migrations.began_with_this_image(ctx, CONTRACT)
    in_doubt = ctx.schema.unknown or (new_image and image == ctx.schema.upgrade_image)
    risky = new_image or moved or in_doubt
    if risky and (waiting := migrations.wait_for_approval(ctx, DB_SYNC, always=in_doubt)):
        return waiting
    # This release does not know the revision that an aborted upgrade left, so its db-sync could only fail.
    skipped = ctx.schema.expanded_to and not moved
    if not skipped and (unfinished := (before_migration(ctx, DB_SYNC) if risky else None) or _run(ctx)):
        return unfinished
    if skipped or not ctx.status.get("installedImage"):
        approvals.use(ctx, DB_SYNC.title)
    ctx.status |= {"installedRelease": ctx.spec.open_stack_release, "installedImage": image}
    ctx.status.pop("targetRelease", None)
    state = ctx.schema
    state.database, state.expanded_to = ctx.database, "" if moved else state.expanded_to
    state.started, state.unknown, state.check = {}, False, SchemaCheck()
    return Done("DatabaseSynced", "Database schema is up to date (revision verified)")


def _run(ctx: NeutronContext) -> Wait | Fail | None:
    live = ctx.children.live(JOB, migrations.job_name(ctx, DB_SYNC))
    accepts = set() if ctx.status.get("installedImage") or ctx.schema.unknown else {Finding.EMPTY}
    found = _finding(ctx, live)
    if found and (obstacle := _obstacle(ctx, found)):
        # Unless it is approved, a Job that is to run again only looks again.
        if _check(ctx).approved or not migrations.wants_retry(ctx, live):
            return obstacle
    elif found:
        # The next pod of a Job that began on an empty schema finds the first tables.
        accepts |= {found, Finding.OLDER}
    could_approve = approvals.is_approved(ctx, DB_SYNC.title)
    progress = migrations.migrate(ctx, DB_SYNC, accepts, again=bool(found))
    if could_approve and not approvals.is_approved(ctx, DB_SYNC.title) and not _check(ctx).found:
        _stored_check(ctx).approved = True
    if progress is Progress.FAILED:
        return Fail("DBSyncFailed", migrations.failure_message(ctx, DB_SYNC))
    if progress is Progress.RUNNING:
        return Wait("DBSyncInProgress", migrations.progress_message(ctx, "db_sync job is running"), DATABASE_WAIT)
    return None


def _attempt(ctx: NeutronContext) -> str:
    return f"{ctx.spec.image.reference} on {ctx.database}"


def _check(ctx: NeutronContext) -> SchemaCheck:
    """That of this attempt. To change it, use `_stored_check`."""
    return ctx.schema.check if ctx.schema.check.attempt == _attempt(ctx) else SchemaCheck()


def _stored_check(ctx: NeutronContext) -> SchemaCheck:
    ctx.schema.check = _check(ctx)
    ctx.schema.check.attempt = _attempt(ctx)
    return ctx.schema.check


def _finding(ctx: NeutronContext, live: Json | None) -> Finding | None:
    """That of the Job of this spec. Deleting that Job by hand is the way to look again."""
    check = _check(ctx)
    if live is None:
        expired = check.expired and migrations.is_current(ctx, DB_SYNC, check.expired)
        return Finding(check.found) if expired and check.found else None
    found, made_from = finding_of(live), annotation(live, POD_SPEC_HASH)
    if not (found and found in OF_THE_SCHEMA and migrations.is_current(ctx, DB_SYNC, made_from)):
        check.expired = ""
        return None
    if found != check.found:
        # An approval that was given ahead is one to migrate. Nobody who gave it knew that the data is gone.
        ahead = found is Finding.OLDER and not check.found and check.approved
        if found is Finding.EMPTY:
            approvals.use(ctx, DB_SYNC.title)
        ctx.schema.check = SchemaCheck.parse({"attempt": _attempt(ctx), "found": found.value, "approved": ahead})
    expires = dig(live, "spec", "ttlSecondsAfterFinished") is not None
    check = _stored_check(ctx)
    check.detail, check.expired = check.detail or detail_of(ctx, live), made_from if expires else ""
    return found


def _obstacle(ctx: NeutronContext, found: Finding) -> Wait | Fail | None:
    """None once db-sync may change the schema that the check has found."""
    said = f"In {ctx.database}, {explain(found, _check(ctx).detail)}"
    again = f"delete Job {migrations.job_name(ctx, DB_SYNC)} to look again"
    if found is Finding.NEWER:
        message = f"{said}. Name the release and image that last ran on it, or restore a dump and {again}"
        return Fail("SchemaNewerThanImage", message, message)
    if not _check(ctx).approved:
        if not approvals.is_approved(ctx, DB_SYNC.title):
            advice = f". If its data is to be copied there first, do that and {again}" if found is Finding.EMPTY else ""
            return migrations.parked(ctx, DB_SYNC, f"{said}{advice}. ")
        approvals.use(ctx, DB_SYNC.title)
        _stored_check(ctx).approved = True
    if found is Finding.OLDER and ctx.spec.backup and not _check(ctx).dumped:
        if waiting := take(ctx, ctx.spec.backup, f"{DB_SYNC.title} of an older schema with {_attempt(ctx)}"):
            return waiting
        _stored_check(ctx).dumped = True
    return None
