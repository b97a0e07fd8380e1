"""The four `neutron-db-manage` Jobs: when one runs, and when it runs again."""

from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import Final, Literal, NamedTuple, cast

import orjson

from components.inputs.messaging import TRANSPORT_URL
from components.neutron import pods
from components.neutron.context import NeutronContext
from components.neutron.database import approvals, job_guards, jobs, staging
from components.neutron.database.job_guards import OF_THE_SCHEMA, Finding, finding_of, guarded
from components.neutron.database.jobs import ending
from components.neutron.maintenance import pass_to_await
from components.plan.children import manifest
from components.plan.digests import digest
from components.plan.outcome import Reason, Wait
from components.plan.result import Event
from components.workloads.containers import container
from components.workloads.rendering import NEWEST, with_config, with_newest_config
from crds.annotations import CREDENTIALS_HASH, POD_SPEC_HASH, approval_annotation
from kube.kinds import JOB, Json
from kube.objects import annotation, dig, is_terminating, merged, text_at

AWAITING_APPROVAL: Final = "AwaitingApproval"


class Migration(NamedTuple):
    title: str
    suffix: str
    arguments: tuple[str, ...]
    accepts: tuple[Finding, ...] | None = None
    """The findings on which it runs unasked. None for a migration that follows a checked one."""

    def reason(self, state: Literal["InProgress", "Failed"]) -> Reason:
        return cast(Reason, self.title + state)

    @property
    def approval(self) -> str:
        """The annotation that releases it, for the image that is its value."""
        return approval_annotation(self.title)


DB_SYNC = Migration("DBSync", "db-sync", ("upgrade", "head"), ())
EXPAND = Migration("Expand", "db-expand", ("upgrade", "--expand"), (Finding.OLDER,))
MIGRATE = Migration("Migrate", "db-migrate", ("current",))
CONTRACT = Migration("Contract", "db-contract", ("upgrade", "--contract"))
MIGRATIONS = (DB_SYNC, EXPAND, MIGRATE, CONTRACT)


class Progress(Enum):
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()


def job_name(ctx: NeutronContext, migration: Migration) -> str:
    return f"{ctx.name}-{migration.suffix}"


def migration_jobs(ctx: NeutronContext) -> list[str]:
    return [job_name(ctx, each) for each in MIGRATIONS]


def _exclusive(ctx: NeutronContext) -> list[str]:
    """The Jobs of which one runs at a time."""
    return [*migration_jobs(ctx), f"{ctx.name}-db-backup"]


def failure_message(ctx: NeutronContext, migration: Migration) -> str:
    name = job_name(ctx, migration)
    title = "db_sync job" if migration is DB_SYNC else f"{migration.title} job {name}"
    message, live = f"{title} failed: job has permanently failed: {ctx.namespace}/{name}", ctx.children.live(JOB, name)
    found = finding_of(live)
    cause = (
        job_guards.explain(found, job_guards.detail_of(ctx, live)) if live and found else jobs.failure_cause(ctx, live)
    )
    return f"{message}; {cause}" if cause else message


def began_with_this_image(ctx: NeutronContext, migration: Migration) -> bool:
    """The record knows, also of a Job that has expired or whose image a policy rewrote. A takeover has no record."""
    image = ctx.spec.image.reference
    if (started := ctx.schema.started) or ctx.schema.synced:
        return started.get(migration.title) == _attempt(ctx)
    live = ctx.children.live(JOB, job_name(ctx, migration))
    return jobs.runs_image(live, image) and not (is_terminating(live) or ctx.has_moved)


def _attempt(ctx: NeutronContext) -> str:
    image = ctx.spec.image.reference
    return f"{image} on {ctx.database}" if ctx.has_moved else image


def attempt_of(ctx: NeutronContext, migration: Migration) -> str:
    return f"{migration.title} with {_attempt(ctx)}"


def parked(ctx: NeutronContext, migration: Migration, cause: str = "") -> Wait:
    message = cause + approvals.ask(ctx, migration.title)
    return Wait(AWAITING_APPROVAL, message, None, announce=True, migration=migration.title)


def wait_for_approval(
    ctx: NeutronContext, migration: Migration, cause: str = "", *, always: bool = False
) -> Wait | None:
    """None if it may run. With a cause or `always`, it waits also if `spec.approvals` does not list the migration."""
    listed = always or cause or migration.title in (ctx.spec.approvals or ())
    if not listed or approvals.is_approved(ctx, migration.title) or began_with_this_image(ctx, migration):
        return None
    return parked(ctx, migration, cause)


def note_start(ctx: NeutronContext, migration: Migration) -> None:
    started = ctx.schema.started
    if started.get(migration.title) != _attempt(ctx):
        approvals.use(ctx, migration.title)
        ctx.schema.started = started | {migration.title: _attempt(ctx)}


def migrate(
    ctx: NeutronContext, migration: Migration, accepts: Collection[Finding] = (), *, again: bool = False
) -> Progress:
    """Drive one Job. One that runs is never disturbed, and none starts beside another.

    `accepts` are further findings that the check of a new Job lets pass. With `again`, a failed Job is replaced.
    """
    name = job_name(ctx, migration)
    if not ctx.children.claimable(JOB, name):
        return Progress.RUNNING
    live, document = ctx.children.live(JOB, name), _job(ctx, migration)
    end, check = ending(live), migration.accepts is not None
    # A Job has not failed where its check asks for a decision.
    if live and end and finding_of(live) not in (OF_THE_SCHEMA if migration is DB_SYNC else (Finding.NO_PASS,)):
        jobs.count_once(ctx, migration.suffix, live, _event(ctx, migration, end))

    last = annotation(live, POD_SPEC_HASH) if live else _expired(ctx, migration)
    current = _version(ctx, document, last)
    succeeded = migration is DB_SYNC and last == ctx.schema.synced and (end == "Complete" or not live)
    if not current and succeeded and has_synced(ctx):
        return Progress.DONE
    if current and not live:
        ctx.schema.synced_with = _subject(ctx)
        return Progress.DONE
    if (
        current
        and live
        and not (wants_retry(ctx, live) or _may_have_run_elsewhere(ctx, live) or (again and end == "Failed"))
    ):
        used = _annotated(CREDENTIALS_HASH, annotation(live, CREDENTIALS_HASH))
        ctx.children.declare(job_guards.as_it_was_made(ctx, current, live, check=check), extra_fields=used)
        _note_progress(ctx, migration, live, last if end == "Complete" else "")
        return {"Complete": Progress.DONE, "Failed": Progress.FAILED}.get(end, Progress.RUNNING)
    obstacle = jobs.pause_scheduled_backups(ctx)
    if not is_terminating(live) and jobs.no_job_running(ctx, _exclusive(ctx)) and not obstacle:
        document = with_newest_config(ctx, document)
        document = _hashed(staging.staged(ctx, document) if staging.is_staged(ctx) else document)
        pass_of = pass_to_await(ctx) if migration is EXPAND else ""
        document = guarded(ctx, document, {*(migration.accepts or ()), *accepts}, check=check, pass_of=pass_of)
        ctx.children.declare(document, extra_fields=_annotated(CREDENTIALS_HASH, credentials(ctx)), replace=True)
        _note_progress(ctx, migration, None, "")
    return Progress.RUNNING


def has_synced(ctx: NeutronContext) -> bool:
    """Whether the last db-sync that succeeded had this image and this database. No other edit calls for another."""
    return ctx.schema.synced_with == _subject(ctx)


def _subject(ctx: NeutronContext) -> str:
    connection = ctx.spec.database.model_dump(include={"port", "tls"}, exclude_none=True)
    return digest(orjson.dumps([ctx.spec.image.reference, ctx.database, connection]))[:16]


def credentials(ctx: NeutronContext) -> str:
    """What a new Job notes of the database's URL."""
    return ctx.key.digest(ctx.digests[CREDENTIALS_HASH])


def wants_retry(ctx: NeutronContext, live: Json | None) -> bool:
    """Whether a Job has failed, and either has other credentials now or was asked to run again."""
    if ending(live) != "Failed":
        return False
    return not _has_this_url(ctx, live) or text_at(live, "metadata", "uid") in ctx.first_run.rerun


def _has_this_url(ctx: NeutronContext, live: Json | None) -> bool:
    return annotation(live, CREDENTIALS_HASH) in (ctx.digests[CREDENTIALS_HASH], credentials(ctx))


def _may_have_run_elsewhere(ctx: NeutronContext, live: Json) -> bool:
    """Until an install is recorded, another database is no move, and so does not change the Job."""
    noted = annotation(live, CREDENTIALS_HASH)
    return bool(ending(live) and noted and not ctx.status.get("installedImage") and not _has_this_url(ctx, live))


def is_current(ctx: NeutronContext, migration: Migration, made_from: str) -> bool:
    """Whether a Job with that hash is the one of this spec."""
    return _version(ctx, _job(ctx, migration), made_from) is not None


def _version(ctx: NeutronContext, document: Json, made_from: str) -> Json | None:
    return next((each for each in _versions(ctx, document) if annotation(each, POD_SPEC_HASH) == made_from), None)


def _versions(ctx: NeutronContext, document: Json) -> Iterator[Json]:
    """Every form in which this migration may have run: in any rendering, and on a staged connection."""
    for number in range(NEWEST, 0, -1):
        version = with_config(ctx, document, number)
        if not ctx.has_moved:
            yield _hashed(version)
        yield _hashed(staging.staged(ctx, version))


def _expired(ctx: NeutronContext, migration: Migration) -> str:
    """The hash of a db-sync that succeeded and went by a TTL or in a restore. One deleted by hand runs again."""
    by_hand = ctx.schema.synced_for == (ctx.owner.uid or ctx.owner.stack)
    return "" if migration is not DB_SYNC or by_hand else ctx.schema.synced


def _note_progress(ctx: NeutronContext, migration: Migration, live: Json | None, succeeded: str) -> None:
    if migration is DB_SYNC and succeeded:
        expires = dig(live, "spec", "ttlSecondsAfterFinished") is not None
        ctx.schema.synced, ctx.schema.synced_for = succeeded, "" if expires else ctx.owner.uid or ctx.owner.stack
        ctx.schema.synced_with = _subject(ctx)
    elif ctx.status.get("installedImage") or ctx.schema.unknown:
        note_start(ctx, migration)


def progress_message(ctx: NeutronContext, message: str) -> str:
    obstacle = jobs.scheduled_backup_in_the_way(ctx)
    return jobs.with_job_trouble(ctx, f"{message}; waiting for {obstacle}" if obstacle else message, _exclusive(ctx))


def _event(ctx: NeutronContext, migration: Migration, end: str) -> Event | None:
    if end == "Failed":
        return Event("Warning", f"{migration.title}Failed", failure_message(ctx, migration))
    return Event("Normal", "DatabaseSynced", "Database schema is up to date") if migration is DB_SYNC else None


def _annotated(key: str, value: str) -> Json:
    return {"metadata": {"annotations": {key: value}}}


def _job(ctx: NeutronContext, migration: Migration) -> Json:
    used = pods.mounts(ctx, migration=True)
    main = container(
        ctx,
        migration.suffix,
        pods.command("neutron-db-manage", *migration.arguments),
        used,
        env=ctx.env(pods.DATABASE_URL, TRANSPORT_URL),
        resources=pods.job_resources(ctx, pods.PROCESS_MEMORY),
    )
    template = pods.job_template(ctx, main, used)
    return manifest(JOB, job_name(ctx, migration), spec={"backoffLimit": 4, "template": template})


def _hashed(document: Json) -> Json:
    template = document["spec"]["template"]
    return merged(document, _annotated(POD_SPEC_HASH, digest(orjson.dumps(template, option=orjson.OPT_SORT_KEYS))))
