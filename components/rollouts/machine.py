"""`decide`: from a rollout, the resources within its reach and the other rollouts to its next step. It is pure."""

from collections.abc import Iterable, Mapping, Sequence

from components.plan import kstatus
from components.plan.conditions import Conditions
from components.plan.result import Event
from components.rollouts import forward, limits, rollback, rollout_status, rounds, start
from components.rollouts.context import Decision, PhaseStatus, Reads, RefusedWrite, RolloutContext, RolloutStop
from components.rollouts.rollout_status import Entry, TargetState
from crds import admission
from kube.kinds import Json
from kube.objects import dig, present, text_at

_LONGEST_MESSAGE = 4096
_ABORTED = RolloutStop("Aborted", "Aborted on request")
_ABORTED_EARLY = PhaseStatus("Aborted", "Aborted", _ABORTED.message)
_WARNINGS = ("InvalidSpec", "Blocked", "RollingBack", "Failed", "RolledBack")
_ANNOUNCED = (*_WARNINGS, rollout_status.AWAITING_PROMOTION, "Succeeded", "Aborted", "Suspended", "OutsideWindow")


def decide(
    rollout: Json,
    targets: Iterable[Json],
    others: Iterable[Json],
    now: float,
    refusals: Mapping[tuple[str, str], RefusedWrite] | None = None,
    watching_since: float = 0.0,
    reads: Reads | None = None,
) -> Decision:
    """Call it again whenever it has changed the status: one call takes one step.

    `refusals` answer the patches or trials of the call before, by kind and name. `watching_since` is when this process
    took over. `reads` answer `Decision.unread`. With a namespace selector, `targets` also holds the Namespaces.
    """
    if not rollout_status.may_go_on(rollout):
        return Decision(_finished(rollout, now))
    if rollout_status.phase_of(rollout) == "Pending":
        if rollout_status.abort_of(rollout) and not rollout_status.repeats(rollout):
            return _report(rollout, now, Decision({}), _ABORTED_EARLY, [], _ABORTED)
        if faults := admission.review(rollout).faults:
            invalid = PhaseStatus("Pending", "InvalidSpec", "\n".join(map(str, faults)))
            return _report(rollout, now, Decision({}), invalid, rollout_status.entries_of(rollout))
    ctx = RolloutContext(rollout, targets, others, now, refusals or {}, watching_since, reads)
    if cause := rounds.cause_for_next(ctx):
        outcome = rounds.begin_next(ctx, cause)
    elif rollout_status.phase_of(rollout) == "Pending":
        outcome = start.try_to_start(ctx)
        if rollout_status.abort_of(rollout):
            outcome, ctx.stop, ctx.decision = _ABORTED_EARLY, _ABORTED, Decision({})
    elif rollout_status.is_over(rollout):
        return Decision(_finished(rollout, now))
    else:
        outcome = _go_on(ctx)
    decision = _report(ctx.rollout, now, ctx.decision, outcome, ctx.entries, ctx.stop)
    decision.status["waves"] = [_wave(name, ctx.entries) for name in ctx.waves]
    return decision


def _go_on(ctx: RolloutContext) -> PhaseStatus:
    abort = rollout_status.abort_of(ctx.rollout)
    if ctx.stop:
        rollback.acknowledge(ctx)
        if abort in ("", rollout_status.ROLLBACK):
            return _roll_back(ctx, ctx.stop)
        rollback.wind_down(ctx)
        return PhaseStatus("Aborted", "Aborted", f"{ctx.stop.message}\nThe rollback was aborted")
    forward.acknowledge(ctx)
    if not abort and (outcome := forward.advance(ctx)):
        return outcome
    stop = ctx.stop = ctx.stop or _ABORTED._replace(roll_back=abort == rollout_status.ROLLBACK)
    forward.wind_down(ctx)
    if stop.roll_back:
        return _roll_back(ctx, stop)
    phase = _phase_after(stop)
    return PhaseStatus(phase, phase, stop.message, text_at(ctx.rollout, "status", "currentWave"))


def _roll_back(ctx: RolloutContext, stop: RolloutStop) -> PhaseStatus:
    if left := rollback.advance(ctx):
        awaiting = [entry for entry in left if entry.state is TargetState.AWAITING_APPROVAL]
        lines = [f"Rolling back after: {stop.message}", *(f"{entry.title}: {entry.message}" for entry in awaiting)]
        return PhaseStatus(
            "AwaitingApproval" if awaiting else "Progressing", "RollingBack", "\n".join(lines), left[0].wave
        )
    restored = sum(entry.state is TargetState.RESTORED for entry in ctx.entries)
    others = [entry for entry in ctx.entries if entry.state in (TargetState.KEPT, TargetState.RESTORE_FAILED)]
    lines = [stop.message, f"Restored {restored} target(s)", *(f"{e.title} is {e.state}: {e.message}" for e in others)]
    if any(entry.state is TargetState.RESTORE_FAILED for entry in others):
        return PhaseStatus("Failed", "Failed", "\n".join(lines))
    phase = "RolledBack" if restored else _phase_after(stop)
    return PhaseStatus(phase, phase, "\n".join(lines))


def _phase_after(stop: RolloutStop) -> str:
    return "Aborted" if stop.reason == _ABORTED.reason else "Failed"


def _report(
    rollout: Json,
    now: float,
    decision: Decision,
    outcome: PhaseStatus,
    entries: Sequence[Entry] = (),
    stop: RolloutStop | None = None,
) -> Decision:
    message = outcome.message
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[:_LONGEST_MESSAGE]} ... (status.targets has the rest)"
    conditions = Conditions(rollout, now)
    idle = outcome.reason == rollout_status.NOTHING_HELD and rollout_status.repeats(rollout)
    changed = conditions.set("Ready", outcome.phase == "Succeeded" or idle, outcome.reason, message)
    conditions.set("Progressing", outcome.phase == "Progressing", outcome.reason, message)
    if stop:
        conditions.set(rollout_status.STOPPED, True, stop.reason, stop.message)
    else:
        conditions.remove(rollout_status.STOPPED)
    _report_to_kstatus(conditions, outcome)
    if changed and outcome.reason in _ANNOUNCED:
        decision.events.append(Event("Warning" if outcome.reason in _WARNINGS else "Normal", outcome.reason, message))
    if outcome.phase in rollout_status.FINISHED:
        decision.after = None
    limits.shorten_messages(entries)
    decision.status = {
        "phase": outcome.phase,
        "message": message,
        "conditions": conditions.as_list(),
        "observedGeneration": conditions.generation,
        **present(currentWave=outcome.wave, targets=rollout_status.stored(entries)),
    }
    if not rollout_status.has_patches(rollout):
        decision.status |= present(round=rollout_status.round_of(rollout), spent=_still_spent(rollout))
    return decision


def _report_to_kstatus(conditions: Conditions, outcome: PhaseStatus) -> None:
    cause = None if conditions.is_true("Ready") else (outcome.reason, conditions.message("Ready"))
    kstatus.report(conditions, cause, failed=outcome.phase in rollout_status.FINISHED)


def _still_spent(rollout: Json) -> list[str]:
    """A request that was removed counts again when it is made again."""
    return [each for each in dig(rollout, "status", "spent") or () if each in rollout_status.all_requests(rollout)]


def _wave(name: str, entries: list[Entry]) -> Json:
    states = [entry.state for entry in entries if entry.wave == name]
    return {"name": name, "targets": len(states), "passed": states.count(TargetState.PASSED)}


def _finished(rollout: Json, now: float) -> Json:
    """An edit changes nothing about a finished rollout, but whoever waits for `observedGeneration` gets an answer."""
    stamp = {"observedGeneration": rollout["metadata"]["generation"]}
    status: Json = rollout["status"] | stamp
    if "spent" in status:
        status["spent"] = _still_spent(rollout)
    status["conditions"] = [entry | stamp for entry in status.get("conditions") or ()]
    conditions = Conditions(rollout | {"status": status}, now)
    if reason := rollout_status.reason_of(rollout):
        _report_to_kstatus(conditions, PhaseStatus(rollout_status.phase_of(rollout), reason, ""))
    return status | {"conditions": conditions.as_list()}
