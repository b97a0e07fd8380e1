"""A rollout under way: follow the targets that have been patched, then start the next ones."""

from components.rollouts import checks, context, health, rollout_status
from components.rollouts.context import PhaseStatus, RolloutContext, RolloutStop
from components.rollouts.rollout_status import Entry, TargetState
from kube.kinds import NEUTRON, Json
from kube.objects import current_condition, seconds

_IN_FLIGHT = (TargetState.UPDATING, TargetState.AWAITING_APPROVAL, TargetState.CHECKING, TargetState.SOAKING)
_STARTING = (TargetState.BLOCKED, TargetState.PATCHING)
_MOST_RELAPSES = 2
# A target's status from before the operator started may be stale. A soak ends only after time for an update.
_CATCH_UP_SECONDS = 15.0


def acknowledge(ctx: RolloutContext) -> None:
    """Take note of the patches that have been made, whichever process made them."""
    for entry in ctx.entries:
        if entry.state is TargetState.PATCHING and (target := ctx.target(entry)) and ctx.change.is_made(entry, target):
            reason, detail = ctx.change.note_made(entry)
            ctx.say(reason, ". ".join(filter(None, (f"{entry.title} of wave {entry.wave} {detail}", entry.message))))
            ctx.move(entry, TargetState.UPDATING, reset_clock=True)


def advance(ctx: RolloutContext) -> PhaseStatus | None:
    """None if the rollout has stopped."""
    for entry in ctx.entries:
        _follow(ctx, entry)
    if ctx.stop:
        return None
    name = next((entry.wave for entry in ctx.entries if entry.state is not TargetState.PASSED), None)
    if name is None:
        return PhaseStatus("Succeeded", "Succeeded", f"All {len(ctx.entries)} target(s) passed")
    wave, members = ctx.waves[name], [entry for entry in ctx.entries if entry.wave == name]
    left = [entry for entry in members if entry.state is not TargetState.PASSED]
    pause = context.pause(ctx)
    for entry in left if pause else ():
        if entry.state in _STARTING:
            ctx.move(entry, TargetState.WAITING, reset_clock=True)
    if all(entry.state is TargetState.WAITING or entry.skipped for entry in members):
        if wave.require_approval and name not in rollout_status.promoted_waves(ctx.rollout):
            command = f"neutronctl rollout promote {rollout_status.arguments_of(ctx.rollout)}"
            message = f"Wave {name} waits for approval; run `{command}`"
            return PhaseStatus("AwaitingApproval", rollout_status.AWAITING_PROMOTION, message, name)
        if not pause:
            ctx.say("WaveStarted", f"Wave {name} starts, with {len(members)} target(s)")

    due = [entry for entry in left if entry.kind == NEUTRON.name] or left
    busy = [entry for entry in due if entry.state is not TargetState.WAITING]
    if pause and not busy:
        return PhaseStatus("Progressing", *pause, name)
    if not pause:
        busy += [entry for entry in due if entry.state is TargetState.WAITING][: wave.max_parallel - len(busy)]
    for entry in sorted(busy, key=lambda entry: entry.order):
        if entry.state not in _IN_FLIGHT and not ctx.stop and (target := ctx.target(entry)):
            _begin(ctx, entry, target)
    if ctx.stop:
        return None
    if all(entry.state is TargetState.AWAITING_APPROVAL for entry in busy):
        message = "\n".join(f"{entry.title}: {entry.message}" for entry in busy)
        return PhaseStatus("AwaitingApproval", "AwaitingMigrationApproval", message, name)
    doing = ", ".join(f"{entry.title} is {entry.state}" for entry in busy)
    message = f"Wave {name}: {len(members) - len(left)} of {len(members)} passed; {doing}"
    return PhaseStatus("Progressing", "WaveInProgress", message, name)


def wind_down(ctx: RolloutContext) -> None:
    """After a stop: no patch is made, and nothing is followed any more."""
    ctx.decision.patches.clear()
    ctx.decision.jobs.clear()
    for entry in ctx.entries:
        if entry.state in _STARTING:
            ctx.move(entry, TargetState.WAITING, reset_clock=True)
        elif entry.state in _IN_FLIGHT:
            ctx.move(entry, TargetState.UNVERIFIED, "the rollout stopped before it passed")


def _follow(ctx: RolloutContext, entry: Entry) -> None:
    target = ctx.target(entry)
    if target is None:
        if entry.state is not TargetState.PASSED:
            _fail(ctx, entry, "TargetDeleted", "it has been deleted", by_others=True)
    elif interference := ctx.change.interference(entry, target):
        _fail(ctx, entry, "Conflict", interference, by_others=True)
    elif entry.state in _IN_FLIGHT and target["metadata"]["generation"] >= entry.generation:
        _check_health(ctx, entry, target)


def _begin(ctx: RolloutContext, entry: Entry, target: Json) -> None:
    """The checks of the start are made again, since hours may have passed."""
    change, generation = ctx.change, target["metadata"]["generation"]
    if found := "; ".join(change.obstacles(target)):
        ctx.move(entry, TargetState.BLOCKED, found)
        if ctx.overdue(entry):
            _fail(ctx, entry, "TimedOut", f"could not be patched within {ctx.spec.timeout}: {found}")
    elif not change.is_needed(entry, target):
        entry.generation, entry.undo, entry.undo_from, entry.unverified = generation, "", "", bool(entry.revision)
        entry.order = ctx.next_place() if entry.revision != entry.previous else 0
        ctx.move(entry, TargetState.UPDATING, reset_clock=True)
    elif entry.state is not TargetState.PATCHING or entry.from_generation != generation:
        entry.from_generation, entry.order = generation, ctx.next_place()
        entry.stalled = health.failure(target)[0]
        change.prepare(entry, target)
        ctx.move(entry, TargetState.PATCHING, " ".join(change.reasons(entry, target)))
    elif refusal := ctx.refused_for_good(entry):
        _fail(ctx, entry, "PatchRefused", refusal)
    else:
        entry.message = " ".join(change.reasons(entry, target))
        ctx.patch(entry, target, change.forward(entry), ctx.signature)


def _check_health(ctx: RolloutContext, entry: Entry, target: Json) -> None:
    soak = ctx.waves[entry.wave].soak_seconds
    if (failure := _new_failure(ctx, entry, target)) and entry.state is not TargetState.SOAKING:
        return _fail(ctx, entry, *failure)
    if entry.state is TargetState.SOAKING:
        cause = ctx.change.shortfall(entry, target)
        if not cause and health.fingerprint(target) == entry.health:
            end = max(seconds(entry.since) + soak, ctx.watching_since + min(soak, _CATCH_UP_SECONDS))
            return _pass(ctx, entry) if ctx.now >= end else ctx.wake_at(end)
        if not health.edited_since(target, entry.health):
            entry.relapses += 1
            cause = cause or "it was unhealthy for a moment"
            if entry.relapses > _MOST_RELAPSES:
                return _fail(ctx, entry, "Unstable", f"its soak was broken {entry.relapses} times; {cause}")
            ctx.warn("SoakBroken", f"{entry.title} starts its soak again; {cause}")
    match ctx.await_health(entry, target, TargetState.UPDATING):
        case False:
            _fail(ctx, entry, "TimedOut", entry.message)
        case True if not _has_passed_checks(ctx, entry, target):
            pass
        case True if soak:
            entry.health = health.fingerprint(target)
            ctx.move(entry, TargetState.SOAKING, f"healthy; must stay so for {ctx.waves[entry.wave].soak}")
            ctx.wake_at(ctx.now + soak)
        case True:
            _pass(ctx, entry)
    return None


def _new_failure(ctx: RolloutContext, entry: Entry, target: Json) -> tuple[str, str] | None:
    """One that the target had before may be what the change is to mend, and has the timeout to go.

    A Deployment can stay past its deadline for a while with a new template, so that reason is not forgotten early.
    """
    if not ctx.change.taken_up(entry, target) or not current_condition(target, "Ready"):
        return None
    reason, message = health.failure(target)
    if reason != entry.stalled and entry.stalled != "ProgressDeadlineExceeded":
        entry.stalled = ""
    return (reason, f"{reason}: {message}") if reason not in ("", entry.stalled) else None


def _has_passed_checks(ctx: RolloutContext, entry: Entry, target: Json) -> bool:
    if failure := checks.advance(ctx, entry, target):
        _fail(ctx, entry, *failure)
    return entry.checks_passed == len(ctx.waves[entry.wave].checks or ())


def _pass(ctx: RolloutContext, entry: Entry) -> None:
    entry.health, entry.stalled, entry.unverified = "", "", False
    ctx.move(entry, TargetState.PASSED, "" if entry.patched else "it needed no change")
    ctx.say("TargetPassed", f"{entry.title} of wave {entry.wave} passed")


def _fail(ctx: RolloutContext, entry: Entry, reason: str, message: str, *, by_others: bool = False) -> None:
    """Where somebody else has stepped in, the rollout only stops, whatever `onFailure` says."""
    entry.tried = entry.revision if entry.generation else entry.tried
    ctx.move(entry, TargetState.FAILED, message)
    ctx.warn(reason, f"{entry.title}: {message}")
    if not ctx.stop or (by_others and ctx.stop.roll_back):
        ctx.stop = RolloutStop(reason, f"{entry.title}: {message}", ctx.spec.on_failure == "Rollback" and not by_others)
