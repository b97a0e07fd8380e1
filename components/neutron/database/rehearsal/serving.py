"""Rehearsals that the annotation asks for, and clearing up after any."""

from components.neutron.context import NeutronContext
from components.neutron.database.backup.manifests import BACKUP
from components.neutron.database.backup.state import REHEARSED, UNDER_WAY, backup_request, tell
from components.neutron.database.jobs import ending, is_under_way
from components.neutron.database.rehearsal import gate, runs
from components.neutron.database.rehearsal.change import requested_change
from components.neutron.database.rehearsal.manifests import REQUEST, UPGRADE
from components.neutron.database.rehearsal.reports import summary
from components.plan.digests import digest
from components.plan.outcome import DATABASE_WAIT
from components.plan.result import Event
from crds.annotations import REHEARSE
from crds.blocks.backup import Rehearsal
from kube.kinds import JOB, NETWORK_POLICY
from kube.objects import annotation

_LONGEST_ERROR = 600


def request_id(value: str) -> str:
    """The status and the record keep this in place of a value, which may be long."""
    return digest(value.encode())[:16]


def serve_rehearsals(ctx: NeutronContext) -> None:
    """Ends the Database step, also in a run for upkeep."""
    if ctx.restore.overwritten:
        ctx.backup.rehearsed = []  # they have seen other data
    _serve_request(ctx)
    _clear_up(ctx)


def _serve_request(ctx: NeutronContext) -> None:
    first, asked, state = ctx.first_run, annotation(ctx.resource, REHEARSE), ctx.backup.rehearsal
    if not asked:
        first.conditions.remove(REHEARSED)
        if state.result == "Running":
            ctx.backup.rehearsal = Rehearsal(attempt=state.attempt)
        return
    if state.request != request_id(asked) or runs.is_to_run_again(ctx, state, REQUEST):
        state = ctx.backup.rehearsal = runs.next_attempt(state, request_id(asked))
    if state.result == "Running":
        if awaited := _advance(ctx, state, asked):
            first.conditions.set(REHEARSED, False, "RehearsalInProgress", awaited)
            first.look_again(DATABASE_WAIT)
            return
        tell(ctx, Event("Warning" if state.error else "Normal", f"Rehearsal{state.result}", summary(state)))
    first.conditions.set(REHEARSED, state.result == "Passed", f"Rehearsal{state.result}", summary(state))


def _advance(ctx: NeutronContext, state: Rehearsal, asked: str) -> str:
    first = ctx.first_run
    if first.spec.backup and (obstacle := _obstacle(ctx, state)):
        return f"The rehearsal waits for {obstacle}"
    try:
        if first.spec.backup is None:
            raise ValueError("spec.backup is not set, or is in an edit that is not accepted")
        change = requested_change(first, asked)
    except ValueError as error:
        state.result, state.error = "Failed", str(error)[:_LONGEST_ERROR]
        return ""
    failures, known = ctx.children.failures, len(ctx.children.failures)
    awaited = runs.advance(ctx, first.spec.backup, change, state, REQUEST)
    # A write that is refused is the rehearsal's trouble, and does not fail the cloud's Database step.
    refused, failures[known:] = failures[known:], []
    return refused[0].message if refused else awaited


def _obstacle(ctx: NeutronContext, state: Rehearsal) -> str:
    if ctx.restore.phase in UNDER_WAY:
        return "the restore"
    if state.change:
        return ""  # its Job has started
    if not ctx.first_run.status.get("installedImage"):
        return "Neutron to be installed"
    wants_backup = backup_request(ctx) not in ("", ctx.backup.request)
    failed = ending(ctx.children.live(JOB, f"{ctx.name}-{BACKUP}")) == "Failed" and ctx.backup.run.request
    return "the backup that was asked for" if wants_backup and not failed else ""


def _clear_up(ctx: NeutronContext) -> None:
    """A Job that nothing waits for is ended. One that has ended stays for its log, and the policy with it."""
    first, of_upgrade = ctx.first_run, ctx.backup.upgrade_rehearsal
    if not (first.phase == "Expanding" and gate.is_rehearsed_first(first)) and of_upgrade.result != "Passed":
        of_upgrade.change = ""  # the next upgrade tries anew
    if of_upgrade.result == "Running" and not of_upgrade.change:
        ctx.backup.upgrade_rehearsal = Rehearsal(attempt=of_upgrade.attempt)
    states = {f"{ctx.name}-{UPGRADE}": ctx.backup.upgrade_rehearsal, f"{ctx.name}-{REQUEST}": ctx.backup.rehearsal}
    for name, state in states.items():
        if state.result != "Running" and (first.spec.backup is None or is_under_way(ctx, [name])):
            ctx.children.drop(JOB, name)
    if first.spec.backup is None and any(state.attempt for state in states.values()):
        policy = f"{ctx.name}-{UPGRADE}"
        if ctx.children.live(NETWORK_POLICY, policy) and not is_under_way(ctx, list(states), pods=True):
            ctx.children.drop(NETWORK_POLICY, policy)
