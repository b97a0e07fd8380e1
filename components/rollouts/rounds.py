"""The rounds of a rollout without patches.

A round takes the revision that each target's spec asks for at its start, and brings just those. When any of them
changes, the round is dropped and the next begins at the first wave. A target of an earlier wave that has nothing to
accept is judged all the same, because what it runs may be what an earlier round failed on. A revision that was taken
back from a target is not given to it again unasked.
"""

from components.revisions.revision import requested_revision
from components.rollouts import health, rollout_status
from components.rollouts.context import PhaseStatus, RolloutContext
from components.rollouts.rollout_status import Entry, TargetState
from components.rollouts.selection import select
from crds.annotations import COMMIT
from crds.values import duration
from kube.kinds import Json
from kube.objects import annotation, merged, seconds, timestamp


def cause_for_next(ctx: RolloutContext) -> str:
    """Why a new round is due; empty if none is. A rollback or an abort ends first."""
    over = rollout_status.is_over(ctx.rollout)
    if ctx.spec.patches or (not over and (ctx.stop or rollout_status.abort_of(ctx.rollout))):
        return ""
    if rollout_status.wants_retry(ctx.rollout):
        return "it was asked to try again"
    if rollout_status.phase_of(ctx.rollout) == "Pending":
        return ""
    entries = {entry.uid: entry for entry in ctx.entries}
    for target, wave in select(ctx.spec, ctx.resources.values()):
        entry, revision = entries.pop(target["metadata"]["uid"], None), requested_revision(target)
        if entry and entry.revision != revision:
            return f"{entry.title} now asks for {f'revision {revision}' if revision else 'an invalid spec'}"
        if entry and entry.wave != wave and not over:
            return f"{entry.title} has moved to another wave"
        if not entry and (not over or health.revision(target, "accepted") not in ("", revision)):
            return f"{rollout_status.title_of(target)} has joined"
    return f"{next(iter(entries.values())).title} has left" if entries and not over else ""


def begin_next(ctx: RolloutContext, cause: str) -> PhaseStatus:
    number, retried = rollout_status.round_of(ctx.rollout) + 1, rollout_status.wants_retry(ctx.rollout)
    # After an abort, no one target is to blame.
    blamed = any(entry.patched and entry.tried for entry in ctx.entries)
    for entry in ctx.entries:
        if retried:
            entry.tried = ""
        elif entry.state is TargetState.PASSED or (entry.reverted and not blamed):
            entry.tried = entry.revision
        if entry.state is TargetState.PASSED or retried:
            entry.unfinished = ""
        elif entry.revision != entry.previous:
            entry.unfinished = entry.revision
        entry.state, entry.since, entry.message, entry.order = TargetState.WAITING, ctx.stamp, "", 0
        entry.reverted = False
    ctx.rollout = merged(ctx.rollout, {"status": {"round": number, "spent": rollout_status.all_requests(ctx.rollout)}})
    ctx.stop, message = None, f"Round {number} begins at the first wave, because {cause}"
    ctx.say("NewRound", message)
    return PhaseStatus("Pending", rollout_status.SETTLING, message)


def take_revision(ctx: RolloutContext, entry: Entry, target: Json, earlier: Entry | None) -> None:
    """Fills in the entry of a round that has not started. `since` is when the revision was first seen."""
    entry.revision = requested_revision(target)
    entry.since = earlier.since if earlier and earlier.revision == entry.revision else ctx.stamp
    if earlier:
        entry.unverified, entry.unfinished = earlier.unverified, earlier.unfinished
        entry.tried = earlier.tried if earlier.tried == entry.revision else ""
    if earlier and earlier.unverified:
        entry.previous = earlier.previous
    else:
        entry.previous = health.revision(target, "rolledOut") or health.revision(target, "inForce")


def wait_to_start(ctx: RolloutContext) -> PhaseStatus | None:
    targets = [(entry, ctx.resources[entry.uid]) for entry in ctx.entries]
    if unreported := [entry.title for entry, target in targets if not _has_reported(entry, target)]:
        return _settling(f"Waiting for the operator to report on the spec of {', '.join(unreported)}")
    commits = {commit: entry.title for entry, target in targets if (commit := annotation(target, COMMIT))}
    if len(commits) > 1:
        named = ", ".join(f"{title} is at {commit[:64]}" for commit, title in commits.items())
        return _settling(f"Waiting for one commit to reach every target: {named}")
    if rollout_status.round_of(ctx.rollout) == 1 and not any(ctx.change.is_needed(*each) for each in targets):
        return PhaseStatus(
            "Pending", rollout_status.NOTHING_HELD, f"None of its {len(targets)} target(s) holds an edit"
        )
    end = max(seconds(entry.since) for entry in ctx.entries) + duration.seconds(ctx.spec.settle)
    if ctx.now < end:
        ctx.wake_at(end)
        return _settling(f"Waiting until {timestamp(end)} for the commit to reach every target")
    if obstacle := _incomplete_revert(ctx) or _taken_back(ctx):
        return PhaseStatus("Pending", "Blocked", obstacle)
    return None


def _settling(message: str) -> PhaseStatus:
    return PhaseStatus("Pending", rollout_status.SETTLING, message)


def _has_reported(entry: Entry, target: Json) -> bool:
    return not health.has_open_request(target) and health.revision(target, "requested") == entry.revision


def _taken_back(ctx: RolloutContext) -> str:
    """An edit of another target must not start again what was rolled back or undone."""
    return "\n".join(
        f"{entry.title} still asks for revision {entry.revision}, which was taken back from it; commit a fix or a "
        f"revert for it, or run `neutronctl rollout retry {rollout_status.arguments_of(ctx.rollout)}`"
        for entry in ctx.entries
        if entry.tried and ctx.change.is_needed(entry, ctx.resources[entry.uid])
    )


def _incomplete_revert(ctx: RolloutContext) -> str:
    """A revert that has reached only an earlier wave must not let the later ones have what it took back."""
    reverted = next((entry for entry in ctx.entries if entry.unfinished and entry.revision == entry.previous), None)
    if reverted is None:
        return ""
    return "\n".join(
        f"{entry.title} still asks for revision {entry.revision}, of a commit that did not pass and was reverted on "
        f"{reverted.title}; revert it too, or run `neutronctl rollout retry {rollout_status.arguments_of(ctx.rollout)}`"
        for entry in ctx.entries[ctx.entries.index(reverted) :]
        if entry.wave != reverted.wave
        and entry.revision == entry.unfinished
        and ctx.change.is_needed(entry, ctx.resources[entry.uid])
    )


def skip_untouched(ctx: RolloutContext) -> None:
    """A target with nothing to accept or to prove passes at once, unless a later one depends on its health."""
    later: set[tuple[str, str]] = set()
    for entry in reversed(ctx.entries):
        if ctx.change.is_needed(entry, ctx.resources[entry.uid]):
            later.add((entry.wave, entry.kind))
        elif not entry.unverified and later <= {(entry.wave, entry.kind)}:
            ctx.move(entry, TargetState.PASSED, "it needed no change")
