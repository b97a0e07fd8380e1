"""A resource's revisions in a preview. A held edit is previewed as if it were accepted, against the spec that runs."""

from components.plan.view import View
from components.revisions.accept import Revisions
from components.revisions.record import Records
from components.revisions.revision import (
    NEVER_HELD,
    Revision,
    requested_revision,
    revision_of,
    stored_revision,
    unpacked,
)
from crds.annotations import ACCEPT
from kube.kinds import Json
from kube.objects import merged, text_at


def record_of(resource: Json, view: View, stack: str = "") -> Json:
    records, status = Records.read(resource, view, stack), resource.get("status") or {}
    return records.restore(status) if records else status


def revision_at(resource: Json, view: View, pointer: str, stack: str = "") -> Revision | None:
    """The one that `status.revisions` names, or the requested one where none is named or stored."""
    records, status = Records.read(resource, view, stack), resource.get("status") or {}
    stored = records and stored_revision(resource, records, text_at(records.restore(status), "revisions", pointer))
    return stored or (revision_of(resource) if requested_revision(resource) else None)


def next_revisions(resource: Json, view: View, stack: str = "") -> Revisions | None:
    """What the operator's next pass makes of the spec and the accept annotation."""
    if not (requested_revision(resource) and (records := Records.read(resource, view, stack))):
        return None
    status = records.restore(resource["status"])
    installed = bool(status.get("installedImage"))
    return Revisions(resource, revision_of(resource), status, records, view.now, installed=installed)


def at(resource: Json, revision: Revision) -> Json:
    own = {name: value for name, value in resource["spec"].items() if name in NEVER_HELD}
    return resource | {"spec": (unpacked(revision.packed) or {}) | own}


def accepted(resource: Json) -> Json:
    request = {ACCEPT: f"{requested_revision(resource)}#preview"}
    return merged(resource, {"metadata": {"annotations": request}})
