"""The upgrade machine: Expanding, Migrating, RollingUpdate, Contracting.

A pass that changes the phase does nothing of the new one, so a phase is always stored before it is acted on.
"""

from components.judge import judge
from components.judge.releases import against_old_pods
from components.neutron.context import NeutronContext
from components.neutron.database import expand, migrations
from components.neutron.database.backup import restore_approvals
from components.neutron.database.backup.taking import before_migration
from components.neutron.database.jobs import may_have_run
from components.neutron.database.migrations import AWAITING_APPROVAL, CONTRACT, EXPAND, MIGRATE, Migration, Progress
from components.neutron.database.old_pods import old_pods
from components.neutron.database.progress import contract_started, contracted_with
from components.neutron.database.rehearsal.gate import is_rehearsed_first, rehearsal_before_expand
from components.plan.outcome import DATABASE_WAIT, NEXT_PASS, Done, Fail, Outcome, Proceed, Wait
from components.plan.result import Event
from crds.neutron import UpgradePhase
from kube.kinds import JOB


def _begin(ctx: NeutronContext) -> Outcome:
    ctx.status["targetRelease"] = ctx.spec.open_stack_release
    if contracted := contracted_with(ctx):  # the last upgrade's db-sync has not succeeded, and now never will
        ctx.status["installedImage"] = contracted
    ctx.schema.started = {}
    # A record of release 0.1.0 names the image that a restore went back from only as that of an unfinished upgrade.
    if ctx.restore.phase == "Complete" and not ctx.schema.expanded_to:
        restore_approvals.note_going_back(ctx, ctx.schema.upgrade_image)
    _enter(ctx, "Expanding", "UpgradeInitiated", f"Upgrade initiated: {ctx.upgrade}")
    return Wait("ExpandInProgress", f"Upgrade detected: {ctx.upgrade} (phase: Expanding)", NEXT_PASS)


def advance(ctx: NeutronContext) -> Outcome:
    expand.note_progress(ctx)
    goes_back = ctx.spec.open_stack_release == ctx.status.get("installedRelease")
    if goes_back and not (contract_started(ctx) or against_old_pods(ctx.spec, ctx.dump_status())):
        return _abort(ctx)
    if refusal := gate(ctx):
        return refusal
    ctx.schema.upgrade_image = ctx.spec.image.reference
    if ctx.phase != "Expanding" and _needs_expand_again(ctx):
        _enter(
            ctx, "Expanding", "UpgradeInitiated", f"Upgrade starts again for another image or database: {ctx.upgrade}"
        )
        return Wait("ExpandInProgress", f"Upgrade detected: {ctx.upgrade} (phase: Expanding)", NEXT_PASS)
    match phase := ctx.phase:
        case "Expanding":
            return rehearsal_before_expand(ctx) or _unfinished(ctx, EXPAND) or _expanded(ctx)
        case "Migrating":
            return _unfinished(ctx, MIGRATE) or _migrated(ctx)
        case "RollingUpdate":
            return Proceed("UpgradeRollingUpdate", f"Waiting for Deployment rollout: {ctx.upgrade}")
        case "Contracting":
            return _unfinished(ctx, CONTRACT) or _contracted(ctx)
    return Fail(None, f'unknown upgrade phase "{phase}"')


def _needs_expand_again(ctx: NeutronContext) -> bool:
    """No pod may run an image, or use a database, that has skipped the expand phase and its approval."""
    expanded = ctx.schema.started.get(EXPAND.title)
    other_image = expanded is not None and expanded.partition(" ")[0] != ctx.spec.image.reference
    gated = EXPAND.title in (ctx.spec.approvals or ()) or bool(restore_approvals.cause_for_expand(ctx))
    return ctx.has_moved or (other_image and (gated or is_rehearsed_first(ctx)))


def is_rolling(ctx: NeutronContext) -> bool:
    return ctx.phase == "RollingUpdate"


def finish_rolling(ctx: NeutronContext) -> None:
    """For the step that has seen the last old pod go."""
    _enter(ctx, "Contracting", "DeploymentRolloutComplete", f"Deployment rollout complete during upgrade {ctx.upgrade}")


def _unfinished(ctx: NeutronContext, migration: Migration) -> Outcome | None:
    cause = restore_approvals.cause_for_expand(ctx) + expand.cause_for_approval(ctx) if migration is EXPAND else ""
    if parked := migrations.wait_for_approval(ctx, migration, cause):
        # Before contract the pods already run the new image, so drift and rotations are still handled meanwhile.
        if migration is CONTRACT:
            return Proceed(AWAITING_APPROVAL, parked.message, announce=True, migration=migration.title)
        return parked
    # Old pods can be there after the rollout: through `kubectl rollout undo`, or as the Go operator's workers.
    if migration is CONTRACT and not migrations.began_with_this_image(ctx, CONTRACT) and (old := old_pods(ctx)):
        return Proceed("UpgradeRollingUpdate", old.message, after=old.after)
    if migration is EXPAND and (waiting := before_migration(ctx, EXPAND) or expand.without_pass(ctx)):
        return waiting
    match migrations.migrate(ctx, migration, again=migration is EXPAND and expand.gave_up(ctx)):
        case Progress.RUNNING:
            message = migrations.progress_message(ctx, f"{migration.title} phase running: {ctx.upgrade}")
            message = expand.with_awaited_pass(ctx, message) if migration is EXPAND else message
            return Wait(migration.reason("InProgress"), message, DATABASE_WAIT)
        case Progress.FAILED:
            return Fail(migration.reason("Failed"), migrations.failure_message(ctx, migration))
    return None


def _expanded(ctx: NeutronContext) -> Outcome:
    started = {EXPAND.title: ctx.spec.image.reference}
    ctx.schema.database = ctx.database
    ctx.schema.started = ctx.schema.started | started
    _enter(ctx, "Migrating", "ExpandComplete", f"Expand phase complete: {ctx.upgrade}")
    return Wait("MigrateInProgress", f"Expand complete, starting migrate: {ctx.upgrade}", NEXT_PASS)


def _migrated(ctx: NeutronContext) -> Outcome:
    _enter(ctx, "RollingUpdate", "MigrateComplete", f"Migrate phase complete: {ctx.upgrade}")
    return Wait("UpgradeRollingUpdate", f"Migrate complete, waiting for Deployment rollout: {ctx.upgrade}", NEXT_PASS)


def _contracted(ctx: NeutronContext) -> Outcome:
    upgrade = ctx.upgrade
    ctx.status["installedRelease"] = ctx.status["targetRelease"]
    older = [*ctx.schema.older_images, ctx.status.get("installedImage", "")]
    ctx.schema.older_images, ctx.schema.expanded_to = [image for image in older if "@" in image][-3:], ""
    ctx.schema.upgrade_image = ""
    ctx.restore.went_back_from, ctx.restore.edit = [], ""
    _leave(ctx, "UpgradeComplete", f"Upgrade complete: {upgrade}")
    return Done("DatabaseSynced", f"Database schema is up to date (upgraded {upgrade})")


def _abort(ctx: NeutronContext) -> Outcome:
    """The Jobs go first: left behind, they would count as done in the next attempt."""
    if ctx.phase != "Expanding" or (ctx.schema.started and may_have_run(ctx, migrations.job_name(ctx, EXPAND))):
        ctx.schema.expanded_to = ctx.status.get("targetRelease", "")
    remaining = [
        ctx.children.drop(JOB, migrations.job_name(ctx, migration)) for migration in (EXPAND, MIGRATE, CONTRACT)
    ]
    if any(remaining):
        return Wait(None, "", DATABASE_WAIT)
    ctx.schema.started = {}
    cause = f"spec release reverted to installed release {ctx.status['installedRelease']}"
    _leave(ctx, "UpgradeAborted", f"Upgrade {ctx.upgrade} aborted: {cause}")
    return Wait(None, "", NEXT_PASS)


def _enter(ctx: NeutronContext, phase: UpgradePhase, reason: str, message: str) -> None:
    ctx.status["upgradePhase"] = phase
    ctx.events.append(Event("Normal", reason, message))


def _leave(ctx: NeutronContext, reason: str, message: str) -> None:
    ctx.status.pop("targetRelease", None)
    ctx.status.pop("upgradePhase")
    ctx.schema.expanding = ctx.schema.pass_waived = False
    ctx.events.append(Event("Normal", reason, message))


def gate(ctx: NeutronContext) -> Outcome | None:
    """The release gate: the judge's objection, or the start of the upgrade that the spec asks for."""
    judged = judge(None, ctx.spec, ctx.dump_status())
    if (objection := judged.objection) is None:
        return _begin(ctx) if judged.migrates and not ctx.phase else None
    if objection.incomplete:
        return Wait(objection.reason, objection.message, DATABASE_WAIT)
    return Fail(objection.reason, objection.message, warning=objection.message)
