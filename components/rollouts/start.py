"""A Pending rollout: check every target, claim them all, and start."""

from components.plan.view import cluster_of
from components.rollouts import checks, claims, context, limits, preconditions, rollout_status, rounds
from components.rollouts.context import Patch, PhaseStatus, RolloutContext
from components.rollouts.rollout_status import Entry, State
from components.rollouts.selection import Selected, select


def try_to_start(turn: RolloutContext) -> PhaseStatus:
    claimed = [entry.uid for entry in turn.entries] if claims.is_claiming(turn.rollout) else None
    earlier, selected = {entry.uid: entry for entry in turn.entries}, select(turn.spec, turn.resources.values())
    if excess := limits.excess(turn.rollout, turn.spec, selected):
        # What earlier rounds have learnt stays. It has fitted before.
        turn.entries = [] if turn.spec.patches else turn.entries
        return PhaseStatus("Pending", "Blocked", excess)
    turn.entries = [_entry(turn, target, earlier.get(target.resource["metadata"]["uid"])) for target in selected]
    found = list(preconditions.of_the_whole(turn.spec, selected, rollout_status.namespace_of(turn.rollout)))
    found += [f"{entry.title}: {entry.message}" for entry in turn.entries if entry.state is State.BLOCKED]
    if found:
        return PhaseStatus("Pending", "Blocked", "\n".join(found))
    if not turn.spec.patches and (waiting := rounds.wait_to_start(turn)):
        return waiting
    if pause := context.pause(turn):
        return PhaseStatus("Pending", *pause)
    if claimed != [entry.uid for entry in turn.entries]:
        turn.decision.trials = [Patch(entry.kind, entry.path, turn.change.forward(entry)) for entry in turn.entries]
        return PhaseStatus("Pending", rollout_status.CLAIMING, "Every target passed its checks")
    if rivals := sorted({turn.rivals.claimants[uid] for uid in claimed if uid in turn.rivals.claimants}):
        return PhaseStatus(
            "Pending", rollout_status.CLAIMING, f"Waiting for {', '.join(rivals)} to start or to give way"
        )

    used = {entry.wave for entry in turn.entries}
    message = f"Started on {len(turn.entries)} target(s) in {len(used)} wave(s)"
    if not turn.spec.patches:
        message = f"Round {rollout_status.round_of(turn.rollout)}: {message}"
        rounds.skip_untouched(turn)
    turn.say("Started", message)
    for name in turn.waves:
        if name not in used:
            turn.warn("EmptyWave", f"Wave {name} has no target, and is skipped")
    return PhaseStatus("Progressing", "Started", message)


def _entry(turn: RolloutContext, target: Selected, earlier: Entry | None) -> Entry:
    resource, metadata = target.resource, target.resource["metadata"]
    entry = Entry(
        kind=resource["kind"],
        namespace="" if rollout_status.namespace_of(turn.rollout) else metadata["namespace"],
        name=metadata["name"],
        uid=metadata["uid"],
        cluster=cluster_of(resource),
        wave=target.wave,
        state=State.WAITING,
        from_generation=metadata["generation"],
    )
    if turn.spec.patches:
        turn.change.prepare(entry, resource)
    else:
        rounds.take_revision(turn, entry, resource, earlier)
    found = [*preconditions.before_start(turn.spec, target, turn.rivals), *checks.obstacles(turn, entry, resource)]
    if refusal := turn.refusals.get((entry.kind, entry.path)):
        found.append(f"the API server refuses the patch: {refusal.message}")
    if found:
        entry.state, entry.message = State.BLOCKED, "; ".join(found)
    return entry
