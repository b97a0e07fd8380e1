"""`status.backup` and `status.restore`. A run for upkeep shares them with the run that stopped."""

from typing import Any

from components.neutron.context import NeutronContext
from components.plan.result import Event, PlanStop
from kube.kinds import Json
from kube.objects import condition, dig, present

BACKUP_READY, RESTORED = "BackupReady", "Restored"
"""Both stand outside `Ready`."""
ON_REQUEST = "request"
UNDER_WAY = ("Checking", "BackingUp", "Stopping", "Loading", "SyncingOVN", "Starting")
CANCELLABLE = UNDER_WAY[:3]
"""The phases in which nothing has been overwritten yet."""


def first_run(ctx: NeutronContext) -> NeutronContext:
    return ctx.stopped or ctx


def of_backup(ctx: NeutronContext, *path: str) -> Any:
    return dig(first_run(ctx).status, "backup", *path)


def of_restore(ctx: NeutronContext, *path: str) -> Any:
    return dig(first_run(ctx).status, "restore", *path)


def note_backup(ctx: NeutronContext, **fields: object) -> None:
    """An empty value removes a field."""
    first_run(ctx).set_status("backup", present(**(of_backup(ctx) or {}) | fields))


def note_restore(ctx: NeutronContext, **fields: object) -> None:
    first_run(ctx).set_status("restore", present(**(of_restore(ctx) or {}) | fields))


def tell(ctx: NeutronContext, event: Event) -> None:
    """For news that only the record remembers. A suspended resource writes none, and would tell it on each pass."""
    if not first_run(ctx).spec.suspend:
        first_run(ctx).events.append(event)


def restore_holds_workloads(ctx: NeutronContext) -> bool:
    return bool(of_restore(ctx, "overwritten")) or of_restore(ctx, "phase") == "Stopping"


def unfinished_request(status: Json) -> PlanStop | None:
    """What was asked for by an annotation and has not been done. It does not keep a cloud from being Ready."""
    asked = [RESTORED, *([BACKUP_READY] if dig(status, "backup", "run", "purpose") == ON_REQUEST else [])]
    for entry in filter(None, (condition({"status": status}, type_) for type_ in asked)):
        if entry["status"] == "False":
            waits = entry["reason"] in ("BackupInProgress", "RestoreInProgress")
            return PlanStop("waiting" if waits else "failed", entry["type"], entry["reason"], entry["message"])
    return None
