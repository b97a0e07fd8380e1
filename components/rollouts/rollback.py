"""Taking the changes back, newest first, and no faster than they were made."""

from components.rollouts import health
from components.rollouts.context import RolloutContext
from components.rollouts.rollout_status import Entry, State
from kube.kinds import Json

_IN_FLIGHT = (State.RESTORING, State.AWAITING_APPROVAL)


def acknowledge(turn: RolloutContext) -> None:
    """Take note of the patches that have been taken back, whichever process did it."""
    for entry in turn.entries:
        if entry.state is State.REVERTING and (target := turn.target(entry)):
            if turn.change.is_undone(entry, target):
                _reverted(turn, entry, target)
            elif turn.change.was_redone(entry, target):
                _keep(turn, entry, "someone else changed the fields again after they were restored")


def advance(turn: RolloutContext) -> list[Entry]:
    """The targets that are not done with yet, newest first."""
    newest_first = sorted((entry for entry in turn.entries if entry.patched), key=lambda entry: -entry.order)
    for entry in newest_first:
        if entry.reverted and entry.state in _IN_FLIGHT:
            _follow(turn, entry)
        elif entry.restorable and (rival := turn.rivals.holders.get(entry.uid)):
            _keep(turn, entry, f"it is now held by the rollout {rival}")
    busy = [entry for entry in turn.entries if entry.state in _IN_FLIGHT]
    for entry in newest_first:
        if entry.restorable and _may_start(turn, entry, busy):
            _revert(turn, entry)
            busy += [entry] if entry.state in _IN_FLIGHT else []
        if entry.restorable:
            break
    return [entry for entry in newest_first if entry.restorable or entry.state in _IN_FLIGHT]


def wind_down(turn: RolloutContext) -> None:
    for entry in turn.entries:
        if entry.state is State.REVERTING:
            turn.move(entry, State.UNVERIFIED, "the rollback was aborted before it was restored")
        elif entry.state in _IN_FLIGHT:
            turn.move(entry, State.RESTORED, "the rollback was aborted before it was healthy")


def _may_start(turn: RolloutContext, entry: Entry, busy: list[Entry]) -> bool:
    alike = all((other.wave, other.kind) == (entry.wave, entry.kind) for other in busy[:1])
    return alike and len(busy) < turn.waves[entry.wave].max_parallel and entry.uid not in turn.rivals.claimants


def _revert(turn: RolloutContext, entry: Entry) -> None:
    target = turn.target(entry)
    if target is None:
        return _keep(turn, entry, "it has been deleted")
    generation, undo = target["metadata"]["generation"], turn.change.backward(entry, target)
    if generation < entry.generation:
        return None  # the cache is behind
    if turn.change.is_undone(entry, target):
        _reverted(turn, entry, target)
    elif objection := turn.change.objection(entry, target):
        _keep(turn, entry, objection)
    elif entry.state is not State.REVERTING or entry.from_generation != generation:
        entry.from_generation = generation
        turn.move(entry, State.REVERTING, reset_clock=True)
    elif refusal := turn.refused_for_good(entry):
        _fail(turn, entry, refusal)
    else:
        turn.patch(entry, target, undo, None)
    return None


def _reverted(turn: RolloutContext, entry: Entry, target: Json) -> None:
    entry.reverted, entry.health = True, ""
    turn.move(entry, State.RESTORING, reset_clock=True)
    turn.say("TargetReverted", f"{entry.title} {turn.change.undone_news(entry, target)}")


def _follow(turn: RolloutContext, entry: Entry) -> None:
    target = turn.target(entry)
    if target is None:
        return _keep(turn, entry, "it has been deleted")
    if not (turn.change.taken_up(entry, target) or health.has_open_request(target)):
        accepted = health.revision(target, "accepted")
        return _keep(turn, entry, f"revision {accepted} stays accepted; see its events and its history")
    match turn.await_health(entry, target, State.RESTORING):
        case True:
            entry.unverified = False
            turn.move(entry, State.RESTORED)
            turn.say("TargetRestored", f"{entry.title} is healthy again")
        case False:
            _fail(turn, entry, f"the change is taken back, but it was {entry.message}")
    return None


def _keep(turn: RolloutContext, entry: Entry, why: str) -> None:
    turn.move(entry, State.KEPT, why)
    turn.warn("TargetKept", f"{entry.title} is left as it is: {why}")


def _fail(turn: RolloutContext, entry: Entry, why: str) -> None:
    turn.move(entry, State.RESTORE_FAILED, why)
    turn.warn("RestoreFailed", f"{entry.title}: {why}")
