"""The Job `NAME-db-backup`: once before a migration, before a restore, or on request."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup import manifests
from components.neutron.database.backup.manifests import BACKUP, LOAD
from components.neutron.database.backup.reports import report_of
from components.neutron.database.backup.runs import drive, missing_claim
from components.neutron.database.backup.state import BACKUP_READY, first_run, note_backup, of_backup, tell
from components.neutron.database.jobs import ending, pause_scheduled_backups, with_job_trouble
from components.neutron.database.migrations import (
    EXPAND,
    Migration,
    Progress,
    attempt_of,
    began_with_this_image,
    migration_jobs,
)
from components.plan.outcome import DATABASE_WAIT, INPUT_WAIT, Fail, Wait
from components.plan.result import Event
from crds.annotations import BACK_UP, RUN
from crds.blocks.backup import Backup
from kube.kinds import CLAIM, JOB, Json
from kube.objects import annotation, condition, present, text_at


def before_migration(ctx: NeutronContext, migration: Migration) -> Wait | Fail | None:
    """None once the migration may start, or has."""
    if ctx.spec.backup is None or began_with_this_image(ctx, migration):
        return None
    outcome = take(ctx, ctx.spec.backup, attempt_of(ctx, migration))
    if outcome is None and migration is EXPAND:
        note_backup(ctx, beforeUpgrade=of_backup(ctx, "beforeUpgrade") or of_backup(ctx, "lastDump", "name"))
    return outcome


def take(ctx: NeutronContext, block: Backup, purpose: str) -> Wait | Fail | None:
    """None once it has succeeded. That counts for as long as every pass asks for the same purpose."""
    first_run(ctx).results[take] = purpose
    name, asked = f"{ctx.name}-{BACKUP}", annotation(ctx.resource, BACK_UP)
    live, run = ctx.children.live(JOB, name), of_backup(ctx, "run") or {}
    if run.get("purpose") == purpose and run.get("done"):
        return None
    asked_again = ending(live) == "Failed" and asked not in ("", run.get("request"))
    if run.get("purpose") != purpose or asked_again:
        last = annotation(live, RUN)
        serial = max(of_backup(ctx, "serial") or 0, int(last) if last.isdecimal() and len(last) < 10 else 0) + 1
        note_backup(ctx, serial=serial, run=(run := present(purpose=purpose, request=asked)))

    after, serial = [*migration_jobs(ctx), f"{ctx.name}-{LOAD}"], str(of_backup(ctx, "serial"))
    failed = annotation(live, RUN) == serial and ending(live) == "Failed"
    document = manifests.backup_job(ctx, block)
    if failed and drive(ctx, document, serial, after, start=False) is Progress.FAILED:
        message = f"Backup job {name} failed: {report_of(ctx, live).error}"
        return _set_condition(ctx, Fail("BackupFailed", message, message))
    obstacle = pause_scheduled_backups(ctx)
    if drive(ctx, document, serial, after, start=not obstacle) is Progress.DONE and live:
        note_success(ctx, live)
        note_backup(ctx, run=run | {"done": True}, request=run.get("request") or of_backup(ctx, "request"))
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
    first_run(ctx).results[_set_condition] = first_run(ctx).conditions.set(
        BACKUP_READY, False, outcome.reason, outcome.message
    )
    return outcome


def is_shown(ctx: NeutronContext) -> bool:
    """Whether this pass has set the condition."""
    return _set_condition in first_run(ctx).results


def is_news(ctx: NeutronContext) -> bool:
    return bool(first_run(ctx).results.get(_set_condition))


def ended_at(job: Json) -> str:
    return text_at(condition(job, ending(job)), "lastTransitionTime")


def note_success(ctx: NeutronContext, job: Json) -> None:
    dump = next(iter(report_of(ctx, job).dumps), None)
    note_backup(ctx, lastSuccessTime=max(ended_at(job), of_backup(ctx, "lastSuccessTime") or ""), lastDump=dump)
    wrote = f"wrote {dump['name']}" if dump else "succeeded"
    tell(ctx, Event("Normal", "BackupComplete", f"Backup job {job['metadata']['name']} {wrote}"))
