"""Taking the changes back, newest first, and no faster than they were made."""

from components.rollouts import health
from components.rollouts.context import RolloutContext
from components.rollouts.rollout_status import Entry, TargetState
from kube.kinds import Json

_IN_FLIGHT = (TargetState.RESTORING, TargetState.AWAITING_APPROVAL)


def acknowledge(ctx: RolloutContext) -> None:
    """Take note of the patches that have been taken back, whichever process did it."""
    for entry in ctx.entries:
        if entry.state is TargetState.REVERTING and (target := ctx.target(entry)):
            if ctx.change.is_undone(entry, target):
                _reverted(ctx, entry, target)
            elif ctx.change.was_redone(entry, target):
                _keep(ctx, entry, "someone else changed the fields again after they were restored")


def advance(ctx: RolloutContext) -> list[Entry]:
    """The targets that are not done with yet, newest first."""
    newest_first = sorted((entry for entry in ctx.entries if entry.patched), key=lambda entry: -entry.order)
    for entry in newest_first:
        if entry.reverted and entry.state in _IN_FLIGHT:
            _follow(ctx, entry)
        elif entry.restorable and (rival := ctx.claims.holders.get(entry.uid)):
            _keep(ctx, entry, f"it is now held by the rollout {rival}")
    busy = [entry for entry in ctx.entries if entry.state in _IN_FLIGHT]
    for entry in newest_first:
        if entry.restorable and _may_start(ctx, entry, busy):
            _revert(ctx, entry)
            busy += [entry] if entry.state in _IN_FLIGHT else []
        if entry.restorable:
            break
    return [entry for entry in newest_first if entry.restorable or entry.state in _IN_FLIGHT]


def wind_down(ctx: RolloutContext) -> None:
    for entry in ctx.entries:
        if entry.state is TargetState.REVERTING:
            ctx.move(entry, TargetState.UNVERIFIED, "the rollback was aborted before it was restored")
        elif entry.state in _IN_FLIGHT:
            ctx.move(entry, TargetState.RESTORED, "the rollback was aborted before it was healthy")


def _may_start(ctx: RolloutContext, entry: Entry, busy: list[Entry]) -> bool:
    alike = all((other.wave, other.kind) == (entry.wave, entry.kind) for other in busy[:1])
    return alike and len(busy) < ctx.waves[entry.wave].max_parallel and entry.uid not in ctx.claims.claimants


def _revert(ctx: RolloutContext, entry: Entry) -> None:
    target = ctx.target(entry)
    if target is None:
        return _keep(ctx, entry, "it has been deleted")
    generation, undo = target["metadata"]["generation"], ctx.change.backward(entry, target)
    if generation < entry.generation:
        return None  # the cache is behind
    if ctx.change.is_undone(entry, target):
        _reverted(ctx, entry, target)
    elif objection := ctx.change.objection(entry, target):
        _keep(ctx, entry, objection)
    elif entry.state is not TargetState.REVERTING or entry.from_generation != generation:
        entry.from_generation = generation
        ctx.move(entry, TargetState.REVERTING, reset_clock=True)
    elif refusal := ctx.refused_for_good(entry):
        _fail(ctx, entry, refusal)
    else:
        ctx.patch(entry, target, undo, None)
    return None


def _reverted(ctx: RolloutContext, entry: Entry, target: Json) -> None:
    entry.reverted, entry.health = True, ""
    ctx.move(entry, TargetState.RESTORING, reset_clock=True)
    ctx.say("TargetReverted", f"{entry.title} {ctx.change.undone_news(entry, target)}")


def _follow(ctx: RolloutContext, entry: Entry) -> None:
    target = ctx.target(entry)
    if target is None:
        return _keep(ctx, entry, "it has been deleted")
    if not (ctx.change.taken_up(entry, target) or health.has_open_request(target)):
        accepted = health.revision(target, "accepted")
        return _keep(ctx, entry, f"revision {accepted} stays accepted; see its events and its history")
    match ctx.await_health(entry, target, TargetState.RESTORING):
        case True:
            entry.unverified = False
            ctx.move(entry, TargetState.RESTORED)
            ctx.say("TargetRestored", f"{entry.title} is healthy again")
        case False:
            _fail(ctx, entry, f"the change is taken back, but it was {entry.message}")
    return None


def _keep(ctx: RolloutContext, entry: Entry, why: str) -> None:
    ctx.move(entry, TargetState.KEPT, why)
    ctx.warn("TargetKept", f"{entry.title} is left as it is: {why}")


def _fail(ctx: RolloutContext, entry: Entry, why: str) -> None:
    ctx.move(entry, TargetState.RESTORE_FAILED, why)
    ctx.warn("RestoreFailed", f"{entry.title}: {why}")
