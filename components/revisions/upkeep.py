"""Upkeep: while the accepted spec has stopped, a second run of the steps repairs and rotates from the spec in force."""

from collections.abc import Callable

from components.plan.child import Child, ChildId, Verdict
from components.plan.outcome import NEXT_PASS, Wait
from components.plan.steps import ContextT, Pipeline, StepRunner
from components.plan.view import ReadError
from components.revisions.accept import Revisions
from components.revisions.revision import Revision, revision_of
from components.revisions.timeline import accepted_since
from components.workloads.template_diff import same_template
from crds.annotations import PAUSED
from kube.kinds import CONFIG_MAP, CRON_JOB, JOB, SECRET, SQL_KINDS
from kube.objects import annotation, dig, seconds

# A rotation or a scaling that comes with an edit waits this long for it, so that the pods restart once.
_ROTATION_DELAY_SECONDS = 60.0
_OBSERVED = ("endpoint", "desiredNumberScheduled", "numberReady")


def revision_in_force(
    pipeline: Pipeline[ContextT], ctx: ContextT, revisions: Revisions, timer: Callable[[], float]
) -> str:
    """After the steps have run. A revision is in force once the first workload has been written from it."""
    main = ctx.children.decided.get(pipeline.workloads(ctx.name)[0])
    if main and main.in_sync:
        return revisions.accepted
    moved = _last_pass_moved_the_pods(pipeline, ctx, revisions, timer)
    return revisions.last_accepted if moved else revisions.in_force


def run_upkeep(
    pipeline: Pipeline[ContextT], first: StepRunner[ContextT], revisions: Revisions, timer: Callable[[], float]
) -> StepRunner[ContextT] | None:
    """Runs it if it is due, and takes its verdicts and conditions into the first run's."""
    ctx = first.ctx
    workloads = pipeline.workloads_of(ctx)
    if not first.stopped_at or any(c.pending for c in ctx.children.decided.values() if c.id in workloads):
        return None
    step, outcome = first.stopped_at
    if revisions.in_force != revisions.accepted and ctx.status.get("installedImage"):
        ctx.children.withdraw(lambda child: child.id.kind == CRON_JOB and not annotation(child.manifest, PAUSED))
    elif not (step.upkeep and revisions.in_force) and outcome.reason != "InvalidSpec":
        return None
    if _is_brief(pipeline, first, revisions):
        ctx.look_again(_ROTATION_DELAY_SECONDS)
        return None
    lost = not revisions.get(revisions.last_accepted)
    if lost and (running := revisions.judged(revisions.in_force)) and running.moves:
        return None  # the revision that is lost may have taken the pods to the record's database
    if in_force := revisions.get(revisions.in_force):
        second = _run(pipeline, ctx, in_force, timer)
    elif found := _find_in_force(pipeline, ctx, revisions, timer):
        second = found
    else:
        return None
    _merge_runs(first, second)
    return second


def keep_scale(pipeline: Pipeline[ContextT], first: StepRunner[ContextT], revisions: Revisions) -> None:
    """After both runs. A write that is due may let a step go on, which then scales its own workloads."""
    idle = not any(child.pending for child in first.ctx.children.decided.values())
    if first.stopped_at and idle and not _is_brief(pipeline, first, revisions):
        pipeline.scale_held(first.ctx)


def _is_brief(pipeline: Pipeline[ContextT], first: StepRunner[ContextT], revisions: Revisions) -> bool:
    """Whether the run that stopped will most likely go on in a moment."""
    assert first.stopped_at
    ctx, outcome = first.ctx, first.stopped_at[1]
    just_accepted = ctx.view.now - seconds(accepted_since(revisions)) < _ROTATION_DELAY_SECONDS
    return isinstance(outcome, Wait) and (
        outcome.after == NEXT_PASS
        or (outcome.defer_rotation and just_accepted and _all_exist(ctx, pipeline.workloads_of(ctx)))
    )


def _last_pass_moved_the_pods(
    pipeline: Pipeline[ContextT], ctx: ContextT, revisions: Revisions, timer: Callable[[], float]
) -> bool:
    """A write shows only in the next pass, which may stop earlier. Its upkeep would lead back to the stale database."""
    migrating = dig(ctx.resource, "status", "upgradePhase") in ("Expanding", "Migrating")
    if migrating or revisions.last_accepted == revisions.in_force:
        return False
    before, after = revisions.judged(revisions.in_force), revisions.judged(revisions.last_accepted)
    if not (before and before.moves and after and not after.moves and (last := revisions.get(revisions.last_accepted))):
        return False
    main = _run(pipeline, ctx, last, timer).ctx.children.decided.get(pipeline.workloads(ctx.name)[0])
    return bool(main and main.in_sync)


def _all_exist(ctx: ContextT, workloads: list[ChildId]) -> bool:
    try:
        return all(ctx.children.live(*each) for each in workloads)
    except ReadError:
        return True


def _run(
    pipeline: Pipeline[ContextT], ctx: ContextT, spec: Revision, timer: Callable[[], float]
) -> StepRunner[ContextT]:
    second = StepRunner(pipeline, ctx.for_upkeep(pipeline.upkeep_spec(ctx, spec.spec)), timer)
    second.run()
    return second


def _find_in_force(
    pipeline: Pipeline[ContextT], ctx: ContextT, revisions: Revisions, timer: Callable[[], float]
) -> StepRunner[ContextT] | None:
    """A guess counts if it is the revision that the status names, or if it would restart no workload."""
    try:
        guess = revision_of(ctx.resource | {"spec": spec}) if (spec := pipeline.likely_in_force(ctx)) else None
    except ValueError:
        return None
    if guess is None:
        return None
    second = _run(pipeline, ctx, guess, timer)
    decided = second.ctx.children.decided
    found = [decided[each] for each in pipeline.workloads(ctx.name) if each in decided and decided[each].live]
    same = [child.in_sync or same_template(second.ctx, child.manifest or {}, child.live or {}) for child in found]
    if guess.id != revisions.in_force and not (same and all(same)):
        return None
    revisions.adopt(guess)
    return second


def _merge_runs(first: StepRunner[ContextT], second: StepRunner[ContextT]) -> None:
    """The first run keeps what the schema's migration needs, and the conditions of the steps that it reached."""
    ctx, upkeep = first.ctx, second.ctx

    def overrides(child: Child) -> bool:
        if child.id not in ctx.children.decided:
            return True
        still_wanted = child.id.kind in (CONFIG_MAP, SECRET) and child.verdict is Verdict.DROP
        return child.id.kind not in (JOB, *SQL_KINDS) and not still_wanted

    ctx.children.decided |= {child.id: child for child in upkeep.children.decided.values() if overrides(child)}
    assert first.stopped_at
    reached = {first.stopped_at[0].condition, *(step.condition for step in first.steps)}
    ctx.conditions.take(upkeep.conditions, {step.condition for step in second.steps} - reached)
    ctx.kept |= upkeep.kept
    ctx.status |= {name: value for name, value in upkeep.status.items() if name in _OBSERVED}
    counted = {job.uid for job in ctx.finished_jobs}
    ctx.finished_jobs += [job for job in upkeep.finished_jobs if job.uid not in counted]
    if upkeep.after:
        ctx.look_again(upkeep.after)
