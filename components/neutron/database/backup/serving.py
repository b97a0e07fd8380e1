"""What goes on beside migrations and restores: the schedule, backups on request, and looks at the claim."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup import manifests
from components.neutron.database.backup.manifests import BACKUP, INSPECT
from components.neutron.database.backup.reports import report_of
from components.neutron.database.backup.requests import Request
from components.neutron.database.backup.runs import drive, missing_claim
from components.neutron.database.backup.state import (
    BACKUP_READY,
    ON_REQUEST,
    UNDER_WAY,
    first_run,
    note_backup,
    of_backup,
    of_restore,
    restore_holds_workloads,
)
from components.neutron.database.backup.taking import ended_at, is_news, is_shown, note_success, take
from components.neutron.database.jobs import ending, has_turn, is_under_way, scheduled_backups, with_job_trouble
from components.neutron.database.migrations import Progress, migration_jobs
from components.neutron.database.pausing import pause
from components.plan.digests import digest
from components.plan.outcome import DATABASE_WAIT, Fail
from components.plan.result import Event
from crds.annotations import BACK_UP, INSPECT_BACKUPS
from crds.blocks.backup import Backup
from kube.kinds import CRON_JOB, JOB, Json
from kube.objects import annotation, dig, present

_CLAIM_WAIT = 60.0


def serve(ctx: NeutronContext, *, requests: bool) -> None:
    """Ends the Database step. Without `requests`, a backup on request is left to the run for upkeep."""
    first, block = first_run(ctx), ctx.spec.backup
    if not first.status.get("upgradePhase"):
        note_backup(ctx, beforeUpgrade=None)
    if block is None:
        _remove(ctx)
        return
    if serve not in first.results:
        first.results[serve] = None
        _inspect(ctx, block)
    if requests:
        _back_up_on_request(ctx, block)
    _schedule(ctx, block)
    if take not in first.results and (requests or of_backup(ctx, "run", "purpose") != ON_REQUEST):
        note_backup(ctx, run=None)
    if not is_shown(ctx):
        _report(ctx, block)


def _remove(ctx: NeutronContext) -> None:
    ctx.children.drop(CRON_JOB, f"{ctx.name}-{BACKUP}")
    if first_run(ctx).spec.backup is None:
        for suffix in (BACKUP, INSPECT):
            ctx.children.drop(JOB, f"{ctx.name}-{suffix}")
        note_backup(ctx, run=None)
        first_run(ctx).conditions.remove(BACKUP_READY)


def _back_up_on_request(ctx: NeutronContext, block: Backup) -> None:
    first, asked = first_run(ctx), annotation(ctx.resource, BACK_UP)
    if asked in ("", of_backup(ctx, "request")) or take in first.results:
        return
    restoring = of_restore(ctx, "phase") in UNDER_WAY[1:] or restore_holds_workloads(ctx)
    if restoring or not first.status.get("installedImage"):
        return
    if has_turn(first) or is_under_way(ctx, migration_jobs(ctx)):
        # The migration goes first, unless the backup has started. Either way its run is looked at afterwards.
        if of_backup(ctx, "run", "purpose") == ON_REQUEST:
            first.results[take] = ON_REQUEST
        return
    outcome = take(ctx, block, ON_REQUEST)
    if outcome is None:
        note_backup(ctx, run=None)
        if of_backup(ctx, "request") != asked:
            take(ctx, block, ON_REQUEST)
    elif isinstance(outcome, Fail):
        first.events += [Event("Warning", "BackupFailed", outcome.message)] if is_news(ctx) else []
    else:
        first.look_again(outcome.after or DATABASE_WAIT)


def _inspect(ctx: NeutronContext, block: Backup) -> None:
    asked = annotation(ctx.resource, INSPECT_BACKUPS)
    if (
        asked not in ("", of_backup(ctx, "inspection", "request"))
        and (answer := _answer(ctx, block, asked)) is not None
    ):
        note_backup(ctx, inspection={"request": asked, **answer})


def _answer(ctx: NeutronContext, block: Backup, asked: str) -> Json | None:
    try:
        request = None if asked.startswith("#") else Request.parse(asked)
    except ValueError as error:
        return {"error": str(error)}
    if missing := missing_claim(ctx, block):
        return {"error": missing}
    if drive(ctx, manifests.inspect_job(ctx, block, request), digest(asked.encode())[:16]) is Progress.RUNNING:
        first_run(ctx).look_again(DATABASE_WAIT)
        return None
    report = report_of(ctx, ctx.children.live(JOB, f"{ctx.name}-{INSPECT}"))
    error_text = report.error or ("" if report.found else f"Job {ctx.name}-{INSPECT} left no report")
    return present(dumps=report.dumps, omitted=max(0, report.total - len(report.dumps)), error=error_text)


def _schedule(ctx: NeutronContext, block: Backup) -> None:
    """The CronJob is paused while anything else works on the schema, and until the pods of that have ended."""
    first, name = first_run(ctx), f"{ctx.name}-{BACKUP}"
    live = ctx.children.live(CRON_JOB, name)
    if not block.schedule:
        ctx.children.drop(CRON_JOB, name)
        return
    others = [name, *migration_jobs(ctx)]
    busy = has_turn(first) or has_turn(ctx) or restore_holds_workloads(ctx)
    if busy or is_under_way(ctx, others, pods=bool(dig(live, "spec", "suspend"))):
        pause(ctx, CRON_JOB, name)
    elif first.status.get("installedImage"):
        ctx.children.declare(manifests.backup_cron_job(ctx, block))


def _report(ctx: NeutronContext, block: Backup) -> None:
    """The condition, while nothing waits for a backup."""
    first, runs = first_run(ctx), scheduled_backups(ctx)
    for run in sorted((each for each in runs if ending(each) == "Complete"), key=ended_at):
        if ended_at(run) > (of_backup(ctx, "lastSuccessTime") or ""):
            note_success(ctx, run)
    last = of_backup(ctx, "lastSuccessTime") or ""
    failed = max((run for run in runs if ending(run) == "Failed" and ended_at(run) > last), key=ended_at, default=None)
    running = [run["metadata"]["name"] for run in runs if not ending(run)]
    if (running or failed or not last) and (missing := missing_claim(ctx, block)):
        first.conditions.set(BACKUP_READY, False, "BackupClaimMissing", missing)
        first.look_again(_CLAIM_WAIT)
    elif failed:
        message = f"Backup job {failed['metadata']['name']} failed: {report_of(ctx, failed).error}"
        if first.conditions.set(BACKUP_READY, False, "BackupFailed", message) and not ctx.stopped:
            first.events.append(Event("Warning", "BackupFailed", message))
    elif running and (trouble := with_job_trouble(ctx, "", running)):
        first.conditions.set(BACKUP_READY, False, "BackupInProgress", f"A scheduled backup does not run{trouble}")
    else:
        message = f"The last good backup ended at {last}" if last else "No backup has been taken yet"
        first.conditions.set(BACKUP_READY, True, "BackupConfigured", message)
