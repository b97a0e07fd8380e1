"""What goes on beside migrations and restores: the schedule, backups on request, and looks at the claim."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup import manifests
from components.neutron.database.backup.manifests import BACKUP, INSPECT
from components.neutron.database.backup.reports import report_of
from components.neutron.database.backup.runs import drive, missing_claim
from components.neutron.database.backup.state import (
    BACKUP_READY,
    ON_REQUEST,
    UNDER_WAY,
    backup_request,
    restore_holds_workloads,
)
from components.neutron.database.backup.taking import ended_at, note_success, take
from components.neutron.database.jobs import ending, is_under_way, scheduled_backups, with_job_trouble
from components.neutron.database.migrations import Progress, migration_jobs
from components.neutron.database.pausing import pause
from components.plan.child import pod_spec
from components.plan.digests import digest
from components.plan.outcome import DATABASE_WAIT, Fail
from components.plan.result import Event
from components.workloads import refusals
from components.workloads.volumes import mount_copies
from crds.annotations import INSPECT_BACKUPS, RUN
from crds.blocks.backup import Backup, BackupRun, Inspection
from crds.values.dump_request import DumpRequest
from kube.kinds import CRON_JOB, JOB
from kube.objects import annotation, dig

_CLAIM_WAIT = 60.0


def serve(ctx: NeutronContext, *, requests: bool) -> None:
    """Ends the Database step. Without `requests`, a backup on request is left to the run for upkeep."""
    first, block = ctx.first_run, ctx.spec.backup
    if not first.phase:
        ctx.backup.before_upgrade = ""
    if block is None:
        _remove(ctx)
        return
    if not first.backup_pass.inspected:
        first.backup_pass.inspected = True
        _inspect(ctx, block)
    if requests:
        _back_up_on_request(ctx, block)
    _schedule(ctx, block)
    if not first.backup_pass.taking and (requests or ctx.backup.run.purpose != ON_REQUEST):
        ctx.backup.run = BackupRun()
    if not first.backup_pass.reported:
        _report(ctx, block)


def _remove(ctx: NeutronContext) -> None:
    ctx.children.drop(CRON_JOB, f"{ctx.name}-{BACKUP}")
    if ctx.first_run.spec.backup is None:
        for suffix in (BACKUP, INSPECT):
            ctx.children.drop(JOB, f"{ctx.name}-{suffix}")
        ctx.backup.run = BackupRun()
        ctx.first_run.conditions.remove(BACKUP_READY)


def _back_up_on_request(ctx: NeutronContext, block: Backup) -> None:
    first, asked = ctx.first_run, backup_request(ctx)
    if asked in ("", ctx.backup.request) or first.backup_pass.taking:
        return
    restoring = ctx.restore.phase in UNDER_WAY[1:] or restore_holds_workloads(ctx)
    if restoring or not first.status.get("installedImage"):
        return
    if first.pauses_backups or is_under_way(ctx, migration_jobs(ctx)):
        # The migration goes first, unless the backup has started. Either way its run is looked at afterwards.
        if ctx.backup.run.purpose == ON_REQUEST:
            first.backup_pass.taking = True
        return
    outcome = take(ctx, block, ON_REQUEST)
    if outcome is None:
        ctx.backup.run = BackupRun()
        if ctx.backup.request != asked:
            take(ctx, block, ON_REQUEST)
    elif isinstance(outcome, Fail):
        first.events += [Event("Warning", "BackupFailed", outcome.message)] if first.backup_pass.is_news else []
    else:
        first.look_again(outcome.after or DATABASE_WAIT)


def _inspect(ctx: NeutronContext, block: Backup) -> None:
    asked = annotation(ctx.resource, INSPECT_BACKUPS)
    if asked not in ("", ctx.backup.inspection.request) and (answer := _answer(ctx, block, asked)) is not None:
        ctx.backup.inspection = answer


def _answer(ctx: NeutronContext, block: Backup, asked: str) -> Inspection | None:
    try:
        request = None if asked.startswith("#") else DumpRequest.parse(asked)
    except ValueError as error:
        return Inspection(request=asked, error=str(error))
    if missing := missing_claim(ctx, block):
        return Inspection(request=asked, error=missing)
    live, run = ctx.children.live(JOB, f"{ctx.name}-{INSPECT}"), digest(asked.encode())[:16]
    if drive(ctx, manifests.inspect_job(ctx, block, request), run) is Progress.RUNNING:
        if live and annotation(live, RUN) == run and (refused := refusals.of_pods(ctx, live, ())):
            return Inspection(request=asked, error=refused)
        ctx.first_run.look_again(DATABASE_WAIT)
        return None
    report = report_of(ctx, live)
    error_text = report.error or ("" if report.found else f"Job {ctx.name}-{INSPECT} left no report")
    omitted = max(0, report.total - len(report.dumps))
    return Inspection(request=asked, dumps=report.dumps, omitted=omitted, error=error_text)


def _schedule(ctx: NeutronContext, block: Backup) -> None:
    """The CronJob is paused while anything else works on the schema, and until the pods of that have ended."""
    first, name = ctx.first_run, f"{ctx.name}-{BACKUP}"
    live = ctx.children.live(CRON_JOB, name)
    if not block.schedule:
        ctx.children.drop(CRON_JOB, name)
        return
    others = [name, *migration_jobs(ctx)]
    busy = first.pauses_backups or ctx.pauses_backups or restore_holds_workloads(ctx)
    if busy or is_under_way(ctx, others, pods=bool(dig(live, "spec", "suspend"))):
        pause(ctx, CRON_JOB, name)
    elif first.status.get("installedImage"):
        document = manifests.backup_cron_job(ctx, block)
        mount_copies(ctx.readings.copies, pod_spec(document))
        ctx.children.declare(document)


def _report(ctx: NeutronContext, block: Backup) -> None:
    """The condition, while nothing waits for a backup."""
    first, runs = ctx.first_run, scheduled_backups(ctx)
    for run in sorted((each for each in runs if ending(each) == "Complete"), key=ended_at):
        if ended_at(run) > ctx.backup.last_success_time:
            note_success(ctx, run)
    last = ctx.backup.last_success_time
    failed = max((run for run in runs if ending(run) == "Failed" and ended_at(run) > last), key=ended_at, default=None)
    running = [run["metadata"]["name"] for run in runs if not ending(run)]
    if (running or failed or not last) and (missing := missing_claim(ctx, block)):
        first.conditions.set(BACKUP_READY, False, "BackupClaimMissing", missing)
        first.look_again(_CLAIM_WAIT)
    elif refusal := refusals.of_schedule(first, ctx.children.live(CRON_JOB, f"{ctx.name}-{BACKUP}")):
        first.conditions.set(BACKUP_READY, False, "BackupFailed", refusal)
    elif failed:
        message = f"Backup job {failed['metadata']['name']} failed: {report_of(ctx, failed).error}"
        if first.conditions.set(BACKUP_READY, False, "BackupFailed", message) and not ctx.stopped:
            first.events.append(Event("Warning", "BackupFailed", message))
    elif running and (trouble := with_job_trouble(ctx, "", running)):
        first.conditions.set(BACKUP_READY, False, "BackupInProgress", f"A scheduled backup does not run{trouble}")
    else:
        message = f"The last good backup ended at {last}" if last else "No backup has been taken yet"
        first.conditions.set(BACKUP_READY, True, "BackupConfigured", message)
