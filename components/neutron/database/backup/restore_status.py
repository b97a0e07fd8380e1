"""A restore's state: the request that starts or cancels it, its phase, its events and the `Restored` condition."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup.manifests import LOAD
from components.neutron.database.backup.reports import report_of
from components.neutron.database.backup.restore_approvals import note_edit
from components.neutron.database.backup.state import CANCELLABLE, RESTORED, tell
from components.neutron.database.jobs import with_job_trouble
from components.plan.digests import digest
from components.plan.outcome import DATABASE_WAIT, NEXT_PASS, Fail, Wait
from components.plan.result import Event
from crds.annotations import PAUSED, RESTORE
from crds.blocks.backup import Dump, RestorePhase
from crds.values.dump_request import DumpRequest
from kube.kinds import DEPLOYMENT, JOB
from kube.objects import annotation


def title(ctx: NeutronContext) -> str:
    return f"The restore of {name}" if (name := ctx.restore.dump.name) else "The restore"


def announce(ctx: NeutronContext, phase: RestorePhase, reason: str, what: str) -> None:
    ctx.restore.phase = phase
    if phase in ("Refused", "Cancelled"):
        note_edit(ctx)
    tell(ctx, Event("Warning" if phase == "Refused" else "Normal", reason, f"{title(ctx)} {what}"))


def enter(ctx: NeutronContext, phase: RestorePhase, doing: str) -> Wait:
    announce(ctx, phase, f"Restore{phase}", f"is {doing}")
    return waiting(ctx, doing, after=NEXT_PASS)


def refuse(ctx: NeutronContext, cause: str) -> Wait:
    """For good: a restore must not begin by itself days later, when the cause has gone."""
    ctx.restore.refusal = cause
    announce(ctx, "Refused", "RestoreRefused", f"was refused: {cause}")
    return Wait(None, "", NEXT_PASS)


def set_condition(ctx: NeutronContext, outcome: Wait | Fail | None) -> None:
    phase, current = ctx.restore.phase, annotation(ctx.resource, RESTORE) == ctx.restore.request
    if outcome and outcome.reason:
        ctx.conditions.set(RESTORED, False, outcome.reason, outcome.message)
    elif phase == "Starting":
        ctx.conditions.set(RESTORED, False, "RestoreInProgress", f"{title(ctx)} is starting the workloads")
    elif phase == "Complete" and current:
        ctx.conditions.set(RESTORED, True, "RestoreComplete", f"{title(ctx)} is complete")
    elif phase == "Refused" and current:
        message = f"{title(ctx)} was refused, and nothing was stopped or overwritten: {ctx.restore.refusal}"
        ctx.conditions.set(RESTORED, False, "RestoreRefused", message)
    else:
        ctx.conditions.remove(RESTORED)


def waiting(ctx: NeutronContext, doing: str, *jobs: str, after: float = DATABASE_WAIT) -> Wait:
    message = f"{title(ctx)} is {doing}"
    return Wait("RestoreInProgress", with_job_trouble(ctx, message, jobs) if jobs else message, after)


def failed(ctx: NeutronContext, job: str) -> Fail:
    cause = report_of(ctx, ctx.children.live(JOB, job)).error or "the dump has changed since it was checked"
    message = f"{title(ctx)} failed in Job {job}: {cause}"
    return Fail("RestoreFailed", f"{message}. The workloads stay stopped; delete that Job to run it again", message)


_REQUESTS_KEPT = 50


def _request_id(value: str) -> str:
    return digest(value.encode())[:16]


def _infer_load(ctx: NeutronContext) -> None:
    """Without a record, workloads that were stopped and a load's Job mean that the database may be half loaded."""
    api = ctx.children.live(DEPLOYMENT, ctx.name)
    if annotation(api, PAUSED) and ctx.children.live(JOB, f"{ctx.name}-{LOAD}"):
        ctx.restore.request, ctx.restore.phase = "#", "Refused"
        ctx.restore.refusal, ctx.restore.overwritten = "its record was lost", True


def take_request(ctx: NeutronContext) -> None:
    if not ctx.restore.request:
        _infer_load(ctx)
    asked, last = annotation(ctx.resource, RESTORE), ctx.restore.request
    earlier = ctx.restore.earlier
    if asked == last:
        return
    if not asked or _request_id(asked) in earlier:
        if ctx.restore.phase in CANCELLABLE:
            announce(ctx, "Cancelled", "RestoreCancelled", "was cancelled before anything was overwritten")
        return
    earlier = [*earlier, _request_id(last)][-_REQUESTS_KEPT:] if last else earlier
    undo = ctx.restore.undo if ctx.restore.overwritten else ""
    ctx.restore.request, ctx.restore.earlier = asked, earlier
    ctx.restore.undo, ctx.restore.dump = undo, Dump()
    ctx.restore.refusal = ""
    try:
        name = DumpRequest.parse(asked).dump
    except ValueError as error:
        refuse(ctx, str(error))
        return
    seen = [ctx.backup.last_dump, *ctx.backup.inspection.dumps]
    ctx.restore.dump = next((d for d in seen if d.name == name and d.image), Dump(name=name))
    announce(ctx, "Checking", "RestoreInitiated", "was asked for")


def current_request(ctx: NeutronContext) -> tuple[DumpRequest, str]:
    """The request that is being carried out, and the ID that its Jobs are marked with."""
    value = ctx.restore.request
    return DumpRequest.parse(value), _request_id(value)
