"""The Database step: provision the schema, then upgrade it or bring it up to date."""

from dataclasses import replace

from components.judge import database_identity
from components.neutron.connection import db_connection_secret
from components.neutron.context import NeutronContext
from components.neutron.database import approvals, staging, upgrade
from components.neutron.database.backup import restore
from components.neutron.database.backup.serving import serve
from components.neutron.database.backup.state import UNDER_WAY, restore_holds_workloads
from components.neutron.database.db_sync import sync
from components.neutron.database.mariadb import has_enough_connections, leaves_pods_free, provision
from components.neutron.database.migrations import DB_SYNC, has_synced, is_current
from components.neutron.database.rehearsal.serving import serve_rehearsals
from components.neutron.scaling import without_growth
from components.plan.digests import framed_digest
from components.plan.outcome import DATABASE_WAIT, Done, Fail, Outcome, Proceed, Reason, Wait
from crds.blocks.workloads import Image
from crds.neutron import NeutronSpec
from kube.kinds import Json
from kube.objects import dig, present

_RUNNING: tuple[Reason, ...] = ("BackupInProgress", "DBSyncInProgress", "ExpandInProgress", "MigrateInProgress")


def database(ctx: NeutronContext) -> Outcome:
    approvals.forget_withdrawn(ctx)
    waiting = provision(ctx)
    staged = staging.is_staged(ctx)
    if not waiting:
        staging.stage(ctx)
    outcome = waiting or restore.advance(ctx) or _migrate(ctx)
    serve(ctx, requests=not waiting and not (staged and isinstance(outcome, Wait | Fail)))
    serve_rehearsals(ctx)
    restore.keep_stopped(ctx)
    if staged and isinstance(outcome, Wait | Fail):
        staging.hold_back(ctx)
    return _defer_rotation(ctx, _despite(ctx, waiting) if waiting else outcome)


def _despite(ctx: NeutronContext, waiting: Wait | Fail) -> Outcome:
    """A spec that asks nothing new of the database goes on to the workloads."""
    if not ((reason := waiting.reason) and leaves_pods_free(ctx, waiting)):
        return waiting
    if deferred := ctx.result(db_connection_secret).deferred:
        waiting = replace(waiting, message=f"{waiting.message}; the pods keep the old password until it is")
    if not (_is_synced(ctx) and has_enough_connections(ctx)):
        return waiting
    return Proceed(reason, waiting.message, after=DATABASE_WAIT, blocks=deferred or reason != "ClusterNotReady")


def _is_synced(ctx: NeutronContext) -> bool:
    installed = (ctx.status.get("installedRelease"), ctx.status.get("installedImage"))
    busy = ctx.phase or ctx.restore.phase in UNDER_WAY or restore_holds_workloads(ctx)
    if installed != (ctx.spec.open_stack_release, ctx.spec.image.reference) or busy or staging.is_staged(ctx):
        return False
    # The record of an earlier operator has only the hash of the Job.
    synced = has_synced(ctx) if ctx.schema.synced_with else is_current(ctx, DB_SYNC, ctx.schema.synced)
    return synced and not ctx.schema.unknown


def _defer_rotation(ctx: NeutronContext, outcome: Outcome) -> Outcome:
    """A rotation or a scaling that came with the edit waits for its Jobs. One that comes while they run does not."""
    if not (isinstance(outcome, Wait) and outcome.reason in _RUNNING):
        ctx.schema.credentials = ""
        return outcome
    inputs = ctx.digests | {"counts": str(ctx.spec.counts)}
    current = ctx.key.digest(framed_digest({name: value.encode() for name, value in inputs.items()}))[:8]
    ctx.schema.credentials = ctx.schema.credentials or current
    return replace(outcome, defer_rotation=ctx.schema.credentials == current)


def keep_database(ctx: NeutronContext) -> Outcome:
    """Upkeep never touches the schema. The stopped run has provisioned it, unless it names another server."""
    assert ctx.stopped
    if restore_holds_workloads(ctx):
        ctx.children.withdraw(lambda child: True)
        return Wait(None, "", None)
    provisioned = ctx.stopped.provisioned and ctx.stopped.spec.database.cluster_ref
    waiting = None if provisioned else provision(ctx)
    serve(ctx, requests=not waiting)
    serve_rehearsals(ctx)
    if waiting and waiting.reason and leaves_pods_free(ctx, waiting):
        ctx.spec = ctx.spec if has_enough_connections(ctx) else without_growth(ctx)
        return Proceed(waiting.reason, waiting.message, after=DATABASE_WAIT)
    return waiting or Done()


def likely_in_force(ctx: NeutronContext) -> Json | None:
    """The spec as it stands, with the image that runs."""
    spec: Json = ctx.resource["spec"]
    installed, image = ctx.status.get("installedRelease"), ctx.status.get("installedImage", "")
    if not (installed and image) or ctx.has_moved:
        return None
    if ctx.phase in ("RollingUpdate", "Contracting"):
        return spec if spec.get("openStackRelease") == ctx.status.get("targetRelease") else None
    found = Image.parse(image)
    parts = present(repository=found.repository, tag=found.tag, digest=found.digest)
    return spec | {"openStackRelease": installed, "image": parts | present(pullPolicy=dig(spec, "image", "pullPolicy"))}


def upkeep_spec(ctx: NeutronContext, in_force: NeutronSpec) -> NeutronSpec:
    """New credentials for the same database are a rotation: a managed user already has them."""
    database = ctx.spec.database
    if db_connection_secret not in ctx.results or database_identity(database) != database_identity(in_force.database):
        return in_force
    login = {"secret_ref": database.secret_ref, "credentials_mode": database.credentials_mode}
    return in_force.model_copy(update={"database": in_force.database.model_copy(update=login)})


def _migrate(ctx: NeutronContext) -> Outcome:
    return upgrade.advance(ctx) if ctx.phase else upgrade.gate(ctx) or sync(ctx)
