"""With `spec.backup.rehearseUpgrades`, expand waits for a rehearsal of its change that has passed."""

from components.neutron.context import NeutronContext
from components.neutron.database import migrations
from components.neutron.database.backup.state import tell
from components.neutron.database.backup.taking import take
from components.neutron.database.rehearsal import runs
from components.neutron.database.rehearsal.change import Change, change_to
from components.neutron.database.rehearsal.manifests import UPGRADE
from components.neutron.database.rehearsal.reports import summary
from components.plan.outcome import DATABASE_WAIT, Fail, Wait
from components.plan.result import Event
from crds.blocks.backup import Backup
from kube.kinds import JOB


def is_rehearsed_first(ctx: NeutronContext) -> bool:
    return bool(ctx.spec.backup and ctx.spec.backup.rehearse_upgrades)


def rehearsal_before_expand(ctx: NeutronContext) -> Wait | Fail | None:
    """None once expand may start, or has. Each attempt takes a dump of its own, so it sees data that was mended."""
    block = ctx.spec.backup
    if not (block and is_rehearsed_first(ctx)) or migrations.began_with_this_image(ctx, migrations.EXPAND):
        return None
    change, state = change_to(ctx, ctx.spec), ctx.backup.upgrade_rehearsal
    if change.id in ctx.backup.rehearsed:
        state.change = state.change if state.result != "Running" else ""
        return None
    if state.change != change.id or state.result == "Passed" or _is_to_run_again(ctx, block, change):
        state = ctx.backup.upgrade_rehearsal = runs.next_attempt(state)
        state.change = change.id
    if not state.dumped:
        if waiting := take(ctx, block, f"Rehearsal {state.attempt} of {change.id}"):
            return waiting
        state.dumped = True
    if state.result == "Running" and (awaited := runs.advance(ctx, block, change, state, UPGRADE)):
        return Wait("RehearsalInProgress", awaited, DATABASE_WAIT)
    if state.change != change.id:
        return rehearsal_before_expand(ctx)  # the Job was left by an earlier resource of this name
    if state.result == "Passed":
        tell(ctx, Event("Normal", "RehearsalPassed", summary(state)))
        return None
    again = "run `neutronctl rehearse`" if state.expires else f"delete Job {ctx.name}-{UPGRADE}"
    message = f"{summary(state)}. The database is unchanged. To try again, {again}"
    return Fail("RehearsalFailed", message, message)


def _is_to_run_again(ctx: NeutronContext, block: Backup, change: Change) -> bool:
    """A Job that a policy has deleted asks for nothing: each attempt's dump would prune an older one."""
    state = ctx.backup.upgrade_rehearsal
    deleted = not (state.expires or ctx.children.live(JOB, f"{ctx.name}-{UPGRADE}"))
    edited = state.setup != runs.setup_of(ctx, block, change)
    return state.result == "Failed" and (deleted or edited or runs.is_to_run_again(ctx, state, UPGRADE))
