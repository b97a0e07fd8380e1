"""The conditions and phases of backups and restores."""

from components.neutron.context import NeutronContext
from components.plan.result import Event, PlanStop
from crds.annotations import BACK_UP, standing
from crds.blocks.backup import BackupStatus, RestorePhase
from kube.kinds import Json
from kube.objects import annotation, condition

BACKUP_READY, RESTORED, REHEARSED = "BackupReady", "Restored", "Rehearsed"
"""They stand outside `Ready`."""
ON_REQUEST = "request"
UNDER_WAY: tuple[RestorePhase, ...] = ("Checking", "BackingUp", "Stopping", "Loading", "SyncingOVN", "Starting")
CANCELLABLE = UNDER_WAY[:3]
"""The phases in which nothing has been overwritten yet."""


def tell(ctx: NeutronContext, event: Event) -> None:
    """For news that only the record remembers. A suspended resource writes none, and would tell it on each pass."""
    if not ctx.first_run.spec.suspend:
        ctx.first_run.events.append(event)


def backup_request(ctx: NeutronContext) -> str:
    return standing(annotation(ctx.resource, BACK_UP), ctx.backup.run.request, ctx.backup.request)


def restore_holds_workloads(ctx: NeutronContext) -> bool:
    return ctx.restore.overwritten or ctx.restore.phase == "Stopping"


def unfinished_request(status: Json) -> PlanStop | None:
    """What was asked for by an annotation and has not been done. It does not keep a cloud from being Ready."""
    backs_up = BackupStatus.parse(status.get("backup")).run.purpose == ON_REQUEST
    asked = [RESTORED, *([BACKUP_READY] if backs_up else []), REHEARSED]
    for entry in filter(None, (condition({"status": status}, type_) for type_ in asked)):
        if entry["status"] == "False":
            waits = entry["reason"] in ("BackupInProgress", "RestoreInProgress", "RehearsalInProgress")
            return PlanStop("waiting" if waits else "failed", entry["type"], entry["reason"], entry["message"])
    return None
