"""The Job `NAME-db-backup`: once before a migration, before a restore, or on request."""

from components.neutron.context import NeutronContext
from components.neutron.database import migrations
from components.neutron.database.backup import manifests
from components.neutron.database.backup.manifests import BACKUP, LOAD
from components.neutron.database.backup.reports import report_of
from components.neutron.database.backup.runs import drive, missing_claim
from components.neutron.database.backup.state import BACKUP_READY, backup_request, tell
from components.neutron.database.jobs import ending, pause_scheduled_backups, with_job_trouble
from components.neutron.database.migrations import EXPAND, Migration, Progress
from components.plan.outcome import DATABASE_WAIT, INPUT_WAIT, Fail, Wait
from components.plan.result import Event
from crds.annotations import RUN
from crds.blocks.backup import Backup, BackupRun, Dump
from kube.kinds import CLAIM, JOB, Json
from kube.objects import annotation, condition, text_at


def before_migration(ctx: NeutronContext, migration: Migration) -> Wait | Fail | None:
    """None once the migration may start, or has."""
    if ctx.spec.backup is None or migrations.began_with_this_image(ctx, migration):
        return None
    outcome = take(ctx, ctx.spec.backup, migrations.attempt_of(ctx, migration))
    if outcome is None and migration is EXPAND:
        ctx.backup.before_upgrade = ctx.backup.before_upgrade or ctx.backup.last_dump.name
    return outcome


def take(ctx: NeutronContext, block: Backup, purpose: str) -> Wait | Fail | None:
    """None once it has succeeded. That counts for as long as every pass asks for the same purpose."""
    ctx.first_run.backup_pass.taking = True
    name, asked, state = f"{ctx.name}-{BACKUP}", backup_request(ctx), ctx.backup
    live = ctx.children.live(JOB, name)
    if state.run.purpose == purpose and state.run.done:
        return None
    if state.run.purpose != purpose or (ending(live) == "Failed" and asked not in ("", state.run.request)):
        last = annotation(live, RUN)
        state.serial = max(state.serial, int(last) if last.isdecimal() and len(last) < 10 else 0) + 1
        state.run = BackupRun(purpose=purpose, request=asked)

    after, serial = [*migrations.migration_jobs(ctx), f"{ctx.name}-{LOAD}"], str(ctx.backup.serial)
    failed = annotation(live, RUN) == serial and ending(live) == "Failed"
    document = manifests.backup_job(ctx, block)
    if failed and drive(ctx, document, serial, after, start=False) is Progress.FAILED:
        message = f"Backup job {name} failed: {report_of(ctx, live).error}"
        return _set_condition(ctx, Fail("BackupFailed", message, message))
    obstacle = pause_scheduled_backups(ctx)
    if drive(ctx, document, serial, after, start=not obstacle) is Progress.DONE and live:
        note_success(ctx, live)
        state.run.done, state.request = True, state.run.request or state.request
        return None
    # The Job is there all the same, and starts by itself once the claim is.
    if missing := missing_claim(ctx, block):
        return _set_condition(
            ctx, Wait("BackupClaimMissing", missing, INPUT_WAIT, missing=ctx.home.ref(CLAIM, block.claim_name))
        )
    message = f"Backup job {name} waits for {obstacle}" if obstacle else f"Backup job {name} is running"
    return _set_condition(ctx, Wait("BackupInProgress", with_job_trouble(ctx, message, [name, *after]), DATABASE_WAIT))


def _set_condition(ctx: NeutronContext, outcome: Wait | Fail) -> Wait | Fail:
    assert outcome.reason
    first = ctx.first_run
    first.backup_pass.reported = True
    first.backup_pass.is_news = first.conditions.set(BACKUP_READY, False, outcome.reason, outcome.message)
    return outcome


def ended_at(job: Json) -> str:
    return text_at(condition(job, ending(job)), "lastTransitionTime")


def note_success(ctx: NeutronContext, job: Json) -> None:
    dump = next(iter(report_of(ctx, job).dumps), Dump())
    ctx.backup.last_success_time = max(ended_at(job), ctx.backup.last_success_time)
    ctx.backup.last_dump = dump
    wrote = f"wrote {dump.name}" if dump.name else "succeeded"
    tell(ctx, Event("Normal", "BackupComplete", f"Backup job {job['metadata']['name']} {wrote}"))
