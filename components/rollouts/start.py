"""A Pending rollout: check every target, claim them all, and start."""

from components.plan.view import cluster_of
from components.rollouts import checks, claims, context, limits, preconditions, rollout_status, rounds
from components.rollouts.context import Patch, PhaseStatus, RolloutContext
from components.rollouts.rollout_status import Entry, TargetState
from components.rollouts.selection import Selected, select


def try_to_start(ctx: RolloutContext) -> PhaseStatus:
    claimed = [entry.uid for entry in ctx.entries] if claims.is_claiming(ctx.rollout) else None
    earlier, selected = {entry.uid: entry for entry in ctx.entries}, select(ctx.spec, ctx.resources.values())
    if excess := limits.excess(ctx.rollout, ctx.spec, selected):
        # What earlier rounds have learnt stays. It has fitted before.
        ctx.entries = [] if ctx.spec.patches else ctx.entries
        return PhaseStatus("Pending", "Blocked", excess)
    ctx.entries = [_entry(ctx, target, earlier.get(target.resource["metadata"]["uid"])) for target in selected]
    found = list(preconditions.of_the_whole(ctx.spec, selected, rollout_status.namespace_of(ctx.rollout)))
    found += [f"{entry.title}: {entry.message}" for entry in ctx.entries if entry.state is TargetState.BLOCKED]
    if found:
        return PhaseStatus("Pending", "Blocked", "\n".join(found))
    if not ctx.spec.patches and (waiting := rounds.wait_to_start(ctx)):
        return waiting
    if pause := context.pause(ctx):
        return PhaseStatus("Pending", *pause)
    if claimed != [entry.uid for entry in ctx.entries]:
        ctx.decision.dry_runs = [Patch(entry.kind, entry.path, ctx.change.forward(entry)) for entry in ctx.entries]
        return PhaseStatus("Pending", rollout_status.CLAIMING, "Every target passed its checks")
    if rivals := sorted({ctx.claims.claimants[uid] for uid in claimed if uid in ctx.claims.claimants}):
        return PhaseStatus(
            "Pending", rollout_status.CLAIMING, f"Waiting for {', '.join(rivals)} to start or to give way"
        )

    used = {entry.wave for entry in ctx.entries}
    message = f"Started on {len(ctx.entries)} target(s) in {len(used)} wave(s)"
    if not ctx.spec.patches:
        message = f"Round {rollout_status.round_of(ctx.rollout)}: {message}"
        rounds.skip_untouched(ctx)
    ctx.say("Started", message)
    for name in ctx.waves:
        if name not in used:
            ctx.warn("EmptyWave", f"Wave {name} has no target, and is skipped")
    return PhaseStatus("Progressing", "Started", message)


def _entry(ctx: RolloutContext, target: Selected, earlier: Entry | None) -> Entry:
    resource, metadata = target.resource, target.resource["metadata"]
    entry = Entry(
        kind=resource["kind"],
        namespace="" if rollout_status.namespace_of(ctx.rollout) else metadata["namespace"],
        name=metadata["name"],
        uid=metadata["uid"],
        cluster=cluster_of(resource),
        wave=target.wave,
        state=TargetState.WAITING,
        from_generation=metadata["generation"],
    )
    if ctx.spec.patches:
        ctx.change.prepare(entry, resource)
    else:
        rounds.take_revision(ctx, entry, resource, earlier)
    found = [*preconditions.before_start(ctx.spec, target, ctx.claims), *checks.obstacles(ctx, entry, resource)]
    if refusal := ctx.refusals.get((entry.kind, entry.path)):
        found.append(f"the API server refuses the patch: {refusal.message}")
    if found:
        entry.state, entry.message = TargetState.BLOCKED, "; ".join(found)
    return entry
