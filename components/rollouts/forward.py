"""A rollout under way: follow the targets that have been patched, then start the next ones."""

from components.rollouts import checks, context, health, rollout_status
from components.rollouts.context import PhaseStatus, RolloutContext, Stop
from components.rollouts.rollout_status import Entry, State
from kube.kinds import NEUTRON, Json
from kube.objects import current_condition, seconds

_IN_FLIGHT = (State.UPDATING, State.AWAITING_APPROVAL, State.CHECKING, State.SOAKING)
_STARTING = (State.BLOCKED, State.PATCHING)
_MOST_RELAPSES = 2
# A target's status from before the operator started may be stale. A soak ends only after time for an update.
_CATCH_UP_SECONDS = 15.0


def acknowledge(turn: RolloutContext) -> None:
    """Take note of the patches that have been made, whichever process made them."""
    for entry in turn.entries:
        if entry.state is State.PATCHING and (target := turn.target(entry)) and turn.change.is_made(entry, target):
            reason, detail = turn.change.note_made(entry)
            turn.say(reason, ". ".join(filter(None, (f"{entry.title} of wave {entry.wave} {detail}", entry.message))))
            turn.move(entry, State.UPDATING, reset_clock=True)


def advance(turn: RolloutContext) -> PhaseStatus | None:
    """None if the rollout has stopped."""
    for entry in turn.entries:
        _follow(turn, entry)
    if turn.stop:
        return None
    name = next((entry.wave for entry in turn.entries if entry.state is not State.PASSED), None)
    if name is None:
        return PhaseStatus("Succeeded", "Succeeded", f"All {len(turn.entries)} target(s) passed")
    wave, members = turn.waves[name], [entry for entry in turn.entries if entry.wave == name]
    left = [entry for entry in members if entry.state is not State.PASSED]
    pause = context.pause(turn)
    for entry in left if pause else ():
        if entry.state in _STARTING:
            turn.move(entry, State.WAITING, reset_clock=True)
    if all(entry.state is State.WAITING or entry.skipped for entry in members):
        if wave.require_approval and name not in rollout_status.promoted_waves(turn.rollout):
            command = f"neutronctl rollout promote {rollout_status.arguments_of(turn.rollout)}"
            message = f"Wave {name} waits for approval; run `{command}`"
            return PhaseStatus("AwaitingApproval", rollout_status.AWAITING_PROMOTION, message, name)
        if not pause:
            turn.say("WaveStarted", f"Wave {name} starts, with {len(members)} target(s)")

    due = [entry for entry in left if entry.kind == NEUTRON.name] or left
    busy = [entry for entry in due if entry.state is not State.WAITING]
    if pause and not busy:
        return PhaseStatus("Progressing", *pause, name)
    if not pause:
        busy += [entry for entry in due if entry.state is State.WAITING][: wave.max_parallel - len(busy)]
    for entry in sorted(busy, key=lambda entry: entry.order):
        if entry.state not in _IN_FLIGHT and not turn.stop and (target := turn.target(entry)):
            _begin(turn, entry, target)
    if turn.stop:
        return None
    if all(entry.state is State.AWAITING_APPROVAL for entry in busy):
        message = "\n".join(f"{entry.title}: {entry.message}" for entry in busy)
        return PhaseStatus("AwaitingApproval", "AwaitingMigrationApproval", message, name)
    doing = ", ".join(f"{entry.title} is {entry.state}" for entry in busy)
    message = f"Wave {name}: {len(members) - len(left)} of {len(members)} passed; {doing}"
    return PhaseStatus("Progressing", "WaveInProgress", message, name)


def wind_down(turn: RolloutContext) -> None:
    """After a stop: no patch is made, and nothing is followed any more."""
    turn.decision.patches.clear()
    turn.decision.jobs.clear()
    for entry in turn.entries:
        if entry.state in _STARTING:
            turn.move(entry, State.WAITING, reset_clock=True)
        elif entry.state in _IN_FLIGHT:
            turn.move(entry, State.UNVERIFIED, "the rollout stopped before it passed")


def _follow(turn: RolloutContext, entry: Entry) -> None:
    target = turn.target(entry)
    if target is None:
        if entry.state is not State.PASSED:
            _fail(turn, entry, "TargetDeleted", "it has been deleted", by_others=True)
    elif interference := turn.change.interference(entry, target):
        _fail(turn, entry, "Conflict", interference, by_others=True)
    elif entry.state in _IN_FLIGHT and target["metadata"]["generation"] >= entry.generation:
        _check_health(turn, entry, target)


def _begin(turn: RolloutContext, entry: Entry, target: Json) -> None:
    """The checks of the start are made again, since hours may have passed."""
    change, generation = turn.change, target["metadata"]["generation"]
    if found := "; ".join(change.obstacles(target)):
        turn.move(entry, State.BLOCKED, found)
        if turn.overdue(entry):
            _fail(turn, entry, "TimedOut", f"could not be patched within {turn.spec.timeout}: {found}")
    elif not change.is_needed(entry, target):
        entry.generation, entry.undo, entry.undo_from, entry.unverified = generation, "", "", bool(entry.revision)
        entry.order = turn.next_place() if entry.revision != entry.previous else 0
        turn.move(entry, State.UPDATING, reset_clock=True)
    elif entry.state is not State.PATCHING or entry.from_generation != generation:
        entry.from_generation, entry.order = generation, turn.next_place()
        entry.stalled = health.failure(target)[0]
        change.prepare(entry, target)
        turn.move(entry, State.PATCHING, " ".join(change.reasons(entry, target)))
    elif refusal := turn.refused_for_good(entry):
        _fail(turn, entry, "PatchRefused", refusal)
    else:
        entry.message = " ".join(change.reasons(entry, target))
        turn.patch(entry, target, change.forward(entry), turn.signature)


def _check_health(turn: RolloutContext, entry: Entry, target: Json) -> None:
    soak = turn.waves[entry.wave].soak_seconds
    if (failure := _new_failure(turn, entry, target)) and entry.state is not State.SOAKING:
        return _fail(turn, entry, *failure)
    if entry.state is State.SOAKING:
        cause = turn.change.shortfall(entry, target)
        if not cause and health.fingerprint(target) == entry.health:
            end = max(seconds(entry.since) + soak, turn.watching_since + min(soak, _CATCH_UP_SECONDS))
            return _pass(turn, entry) if turn.now >= end else turn.wake_at(end)
        if not health.edited_since(target, entry.health):
            entry.relapses += 1
            cause = cause or "it was unhealthy for a moment"
            if entry.relapses > _MOST_RELAPSES:
                return _fail(turn, entry, "Unstable", f"its soak was broken {entry.relapses} times; {cause}")
            turn.warn("SoakBroken", f"{entry.title} starts its soak again; {cause}")
    match turn.await_health(entry, target, State.UPDATING):
        case False:
            _fail(turn, entry, "TimedOut", entry.message)
        case True if not _has_passed_checks(turn, entry, target):
            pass
        case True if soak:
            entry.health = health.fingerprint(target)
            turn.move(entry, State.SOAKING, f"healthy; must stay so for {turn.waves[entry.wave].soak}")
            turn.wake_at(turn.now + soak)
        case True:
            _pass(turn, entry)
    return None


def _new_failure(turn: RolloutContext, entry: Entry, target: Json) -> tuple[str, str] | None:
    """One that the target had before may be what the change is to mend, and has the timeout to go.

    A Deployment can stay past its deadline for a while with a new template, so that reason is not forgotten early.
    """
    if not turn.change.taken_up(entry, target) or not current_condition(target, "Ready"):
        return None
    reason, message = health.failure(target)
    if reason != entry.stalled and entry.stalled != "ProgressDeadlineExceeded":
        entry.stalled = ""
    return (reason, f"{reason}: {message}") if reason not in ("", entry.stalled) else None


def _has_passed_checks(turn: RolloutContext, entry: Entry, target: Json) -> bool:
    if failure := checks.advance(turn, entry, target):
        _fail(turn, entry, *failure)
    return entry.checks_passed == len(turn.waves[entry.wave].checks or ())


def _pass(turn: RolloutContext, entry: Entry) -> None:
    entry.health, entry.stalled, entry.unverified = "", "", False
    turn.move(entry, State.PASSED, "" if entry.patched else "it needed no change")
    turn.say("TargetPassed", f"{entry.title} of wave {entry.wave} passed")


def _fail(turn: RolloutContext, entry: Entry, reason: str, message: str, *, by_others: bool = False) -> None:
    """Where somebody else has stepped in, the rollout only stops, whatever `onFailure` says."""
    entry.tried = entry.revision if entry.generation else entry.tried
    turn.move(entry, State.FAILED, message)
    turn.warn(reason, f"{entry.title}: {message}")
    if not turn.stop or (by_others and turn.stop.roll_back):
        turn.stop = Stop(reason, f"{entry.title}: {message}", turn.spec.on_failure == "Rollback" and not by_others)
