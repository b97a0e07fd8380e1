"""The restore machine: Checking, BackingUp, Stopping, Loading, SyncingOVN, Starting.

Its phase is in the record before anything acts on it. Until Loading, it can be refused or cancelled with nothing lost.
"""

from collections.abc import Callable
from dataclasses import replace

from components.judge import database_identity, judge
from components.judge.dumps import image_for
from components.neutron.context import NeutronContext
from components.neutron.database.backup import manifests, restore_approvals, restore_status
from components.neutron.database.backup.manifests import BACKUP, CHECK, LOAD, REPAIR
from components.neutron.database.backup.reports import logs_of, report_of
from components.neutron.database.backup.restore_status import current_request, take_request
from components.neutron.database.backup.runs import drive, missing_claim
from components.neutron.database.backup.state import (
    CANCELLABLE,
    UNDER_WAY,
    restore_holds_workloads,
)
from components.neutron.database.backup.taking import take
from components.neutron.database.db_sync import sync
from components.neutron.database.job_guards import Finding, finding_of
from components.neutron.database.jobs import is_under_way, no_job_running, pause_scheduled_backups
from components.neutron.database.migrations import AWAITING_APPROVAL, DB_SYNC, Progress, job_name, migration_jobs
from components.neutron.database.pausing import pause, pause_all, still_running
from components.neutron.database.progress import schema_as_it_is
from components.plan.outcome import WORKLOAD_WAIT, Fail, Wait
from components.plan.result import Event
from components.revisions.accept import is_held
from components.revisions.revision import revision_of
from components.workloads.containers import selector
from crds.annotations import RESTORE
from crds.blocks.backup import Backup, Dump, RestorePhase
from crds.blocks.status import SchemaState
from crds.neutron import NeutronSpec
from crds.values.release import parse
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB, POD
from kube.objects import annotation, dig


def advance(ctx: NeutronContext) -> Wait | Fail | None:
    """None where the Database step is to go on: no restore is under way, or only its start is left."""
    take_request(ctx)
    act = _PHASES.get(ctx.restore.phase)
    outcome = act(ctx) if act else None
    phase = ctx.restore.phase
    if phase not in UNDER_WAY and ctx.restore.overwritten:
        cause = ctx.restore.refusal or "it was cancelled"
        message = (
            f"An earlier restore has overwritten the database and did not end, and the next did not begin: {cause}"
        )
        outcome = Fail("RestoreFailed", f"{message}. Nothing starts until a restore succeeds", message)
    if phase in ("Refused", "Cancelled") and is_under_way(ctx, [f"{ctx.name}-{CHECK}"]):
        ctx.children.drop(JOB, f"{ctx.name}-{CHECK}")
    restore_status.set_condition(ctx, outcome)
    return outcome or (None if phase in UNDER_WAY else restore_approvals.hold_db_sync(ctx))


def keep_stopped(ctx: NeutronContext) -> None:
    """Ends the Database step. It overrules what earlier steps said of CronJobs."""
    starting = ctx.restore.phase == "Starting" and not _spec_mismatch(ctx)
    if restore_holds_workloads(ctx) and not starting:
        pause_all(ctx)
        for type_ in ("DeploymentReady", "WorkersReady", "NeutronAPIReady"):
            ctx.conditions.set(type_, False, "RestoreInProgress", "The workloads are stopped for a restore")
    elif (ctx.restore.request or annotation(ctx.resource, RESTORE)) and not ctx.status.get("installedImage"):
        pause(ctx, CRON_JOB, f"{ctx.name}-ovn-db-sync")  # nobody has said yet that OVN is to follow this schema


def _spec_mismatch(ctx: NeutronContext) -> Wait | None:
    dump, database = ctx.restore.dump, ctx.restore.database
    accepted, requested = ctx.database, revision_of(ctx.resource).spec
    assert isinstance(requested, NeutronSpec)
    accept = ", and accept that" if is_held(ctx.resource) or dig(ctx.status, "revisions", "pinned") else ""
    begun = ctx.restore.phase not in CANCELLABLE
    if objection := judge(None, ctx.spec, ctx.dump_status(), dump=dump).objection:
        advice = objection.message + accept
    elif begun and database != accepted:
        advice = f"point spec.database at {database} again{accept}"
    elif not begun and (named := database_identity(requested.database)) != accepted:
        advice = f"it would overwrite {accepted}, while the spec names {named}; accept that edit, or take it back"
    else:
        return None
    message = f"{restore_status.title(ctx)} waits for the spec that goes with it: {advice}"
    return Wait("RestoreAwaitingSpec", message, None, announce=True)


def _check(ctx: NeutronContext) -> Wait:
    block, name = ctx.spec.backup, f"{ctx.name}-{CHECK}"
    if block is None:
        return restore_status.refuse(ctx, "spec.backup is not set")
    if cause := missing_claim(ctx, block):
        return restore_status.refuse(ctx, cause)
    if ctx.home.listed(POD, {key: [value] for key, value in selector(ctx).items()}) is None:
        return restore_status.refuse(ctx, "the operator may not list pods, so it could not tell when they have stopped")
    if mismatch := _spec_mismatch(ctx):
        return mismatch
    request, run = current_request(ctx)
    progress = drive(ctx, manifests.check_job(ctx, block, request, run), run)
    if progress is Progress.RUNNING:
        return restore_status.waiting(ctx, "checking the dump", name)
    report = report_of(ctx, ctx.children.live(JOB, name))
    if progress is Progress.FAILED and (report.error or not report.dumps):
        return restore_status.refuse(ctx, report.error)
    # Without a report it is the spec's, since the Job fails for any other.
    assumed = ctx.restore.dump.model_copy()
    assumed.release = assumed.release or ctx.spec.open_stack_release
    assumed.image = assumed.image or ctx.spec.image.reference
    ctx.restore.dump = report.dumps[0] if report.dumps else assumed
    ctx.restore.database = ctx.database
    if mismatch := _spec_mismatch(ctx):
        return mismatch
    if progress is Progress.FAILED:
        if drive(ctx, manifests.check_job(ctx, block, request, run), run) is Progress.RUNNING:
            return restore_status.waiting(ctx, "checking the dump", name)  # again, now that its header is known
        return restore_status.refuse(ctx, f"Job {name} failed")
    return restore_status.enter(ctx, "BackingUp", "dumping what is there")


def _still_as_checked(ctx: NeutronContext) -> Backup | None:
    """None after an edit that matters. The restore then begins again, with the workloads running."""
    moved = ctx.restore.database != ctx.database
    return None if moved or _spec_mismatch(ctx) else ctx.spec.backup


def _back_up(ctx: NeutronContext) -> Wait:
    if not (block := _still_as_checked(ctx)):
        return restore_status.enter(ctx, "Checking", "checking the dump")
    request, run = current_request(ctx)
    if request.backup and not ctx.restore.overwritten:
        outcome = take(ctx, block, f"Restore {run} of {ctx.restore.database}")
        if outcome and outcome.reason != "BackupInProgress":
            return restore_status.refuse(ctx, f"what is in the database now could not be dumped. {outcome.message}")
        if outcome:
            return restore_status.waiting(ctx, f"dumping what is there. {outcome.message}")
        ctx.restore.undo = ctx.backup.last_dump.name
    elif (obstacle := pause_scheduled_backups(ctx)) or not no_job_running(ctx, _conflicting_jobs(ctx)):
        return restore_status.waiting(
            ctx, f"waiting for {obstacle or 'a migration or backup to end'}", *_conflicting_jobs(ctx)
        )
    return restore_status.enter(ctx, "Stopping", "stopping the workloads")


def _conflicting_jobs(ctx: NeutronContext) -> list[str]:
    return [*migration_jobs(ctx), f"{ctx.name}-{BACKUP}", f"{ctx.name}-{REPAIR}"]


def _stop(ctx: NeutronContext) -> Wait:
    if not _still_as_checked(ctx):
        return restore_status.enter(ctx, "Checking", "checking the dump")
    if running := still_running(ctx):
        return restore_status.waiting(ctx, f"waiting for {running} to stop", after=WORKLOAD_WAIT)
    ctx.restore.overwritten = True
    return restore_status.enter(ctx, "Loading", "loading the dump")


def _load(ctx: NeutronContext) -> Wait | Fail:
    name, (request, run) = f"{ctx.name}-{LOAD}", current_request(ctx)
    if ctx.spec.backup is None:
        return Wait("RestoreAwaitingSpec", f"{restore_status.title(ctx)} waits for spec.backup to be set again", None)
    if ctx.restore.database != ctx.database and (mismatch := _spec_mismatch(ctx)):
        return mismatch
    document = manifests.load_job(ctx, ctx.spec.backup, request, run)
    match drive(ctx, document, run, _conflicting_jobs(ctx), start=not still_running(ctx)):
        case Progress.RUNNING:
            return restore_status.waiting(ctx, "loading the dump", name)
        case Progress.FAILED:
            return restore_status.failed(ctx, name)
    if ctx.children.drop(JOB, job_name(ctx, DB_SYNC)):  # it ran on the overwritten schema, and would count as done
        return restore_status.waiting(ctx, "loading the dump")
    _record_loaded_schema(ctx, next(iter(report_of(ctx, ctx.children.live(JOB, name)).dumps), ctx.restore.dump))
    return restore_status.enter(ctx, "SyncingOVN", "bringing OVN in line")


def _record_loaded_schema(ctx: NeutronContext, dump: Dump) -> None:
    """The image that is left behind counts as an unfinished upgrade's, so that no migration runs it unasked."""
    release, image, _ = schema_as_it_is(ctx)
    before, older = ctx.schema, ctx.schema.older_images
    loaded_release = dump.release or ctx.spec.open_stack_release
    loaded_image = image_for(dump, ctx.dump_status()) or ctx.spec.image.reference
    went_back = loaded_release < release
    ran = ctx.in_force.image.reference if ctx.in_force and ctx.in_force.open_stack_release > loaded_release else ""
    upgrading = before.upgrade_image if ctx.phase else ""
    restore_approvals.note_going_back(ctx, image if went_back else "", ran, upgrading)
    ctx.schema = SchemaState()
    ctx.schema.database, ctx.schema.expanded_to = ctx.restore.database, dump.expanded_to
    ctx.schema.used_approvals, ctx.schema.credentials = before.used_approvals, before.credentials
    ctx.schema.upgrade_image = image if went_back else before.upgrade_image
    ctx.schema.older_images = (
        older[: older.index(loaded_image)] if loaded_image in older else [] if went_back else older
    )
    ctx.status |= {"installedRelease": loaded_release, "installedImage": loaded_image}
    for field in ("targetRelease", "upgradePhase"):
        ctx.set_status(field, None)
    ctx.restore.dump, ctx.restore.edit = dump, ""


def _sync_ovn(ctx: NeutronContext) -> Wait | Fail:
    """Deletes the migrations' Jobs: they ran on the overwritten schema, and would count as done."""
    name, known = f"{ctx.name}-{REPAIR}", _names_its_image(ctx)
    left = [ctx.children.drop(JOB, each) for each in migration_jobs(ctx) if known or each != job_name(ctx, DB_SYNC)]
    if mismatch := _spec_mismatch(ctx):
        return mismatch
    _note_installed(ctx)
    # The repair needs a schema that fits its image. Where the dump does not say that, db-sync has to find it out.
    if not known and isinstance(unfinished := sync(ctx), Wait | Fail):
        ctx.children.drop(JOB, name)
        advice = "The dump names no image; the one that it was taken with needs no migration. "
        waits = unfinished.reason == AWAITING_APPROVAL
        return replace(unfinished, message=advice + unfinished.message) if waits else unfinished
    progress = drive(ctx, manifests.repair_job(ctx), current_request(ctx)[1])
    if progress is Progress.FAILED:
        return restore_status.failed(ctx, name)
    if progress is Progress.RUNNING or any(left):
        return restore_status.waiting(ctx, "bringing OVN in line", name)
    if (report := report_of(ctx, ctx.children.live(JOB, name))).total:
        message = f"OVN keeps what these had before the restore; see {logs_of(ctx, name)}: {report.some_differences}"
        ctx.events.append(Event("Warning", "RestoreLeftDifferences", message))
    return restore_status.enter(ctx, "Starting", "starting the workloads")


def _names_its_image(ctx: NeutronContext) -> bool:
    return bool(ctx.restore.dump.release and image_for(ctx.restore.dump, ctx.dump_status()))


def _note_installed(ctx: NeutronContext) -> None:
    if ctx.spec.open_stack_release < ctx.status.get("installedRelease", ""):
        restore_approvals.note_going_back(ctx, ctx.status.get("installedImage", ""))
    ctx.status |= {"installedRelease": ctx.spec.open_stack_release, "installedImage": ctx.spec.image.reference}


def _start(ctx: NeutronContext) -> Wait | None:
    """It ends once the dump's release is in force: until then, upkeep would bring the other back."""
    if mismatch := _spec_mismatch(ctx):
        return mismatch
    if not (ctx.restore.dump.release or ctx.schema.synced):
        _note_installed(ctx)  # the spec may be corrected until db-sync has accepted the schema
    if _names_its_image(ctx) and finding_of(ctx.children.live(JOB, job_name(ctx, DB_SYNC))) is Finding.NEWER:
        # This image served on the schema when it was dumped. Only the record of an aborted upgrade was lost by then.
        ctx.schema.expanded_to = str(parse(ctx.spec.open_stack_release).next())
    api, in_force = ctx.children.live(DEPLOYMENT, ctx.name), ctx.in_force
    loaded = ctx.restore.dump.model_copy()
    loaded.release = ctx.status["installedRelease"]
    there = in_force and database_identity(in_force.database) == ctx.restore.database
    if (
        dig(api, "spec", "replicas")
        and in_force
        and there
        and not judge(None, in_force, ctx.dump_status(), dump=loaded).objection
    ):
        ctx.restore.overwritten = False
        restore_status.announce(ctx, "Complete", "RestoreComplete", "is complete")
    return None


_PHASES: dict[RestorePhase | None, Callable[[NeutronContext], Wait | Fail | None]] = dict(
    zip(UNDER_WAY, (_check, _back_up, _stop, _load, _sync_ovn, _start), strict=True)
)
