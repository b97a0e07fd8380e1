"""The table of a namespace or a fleet, and below it the cause of each outage."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from components.plan.view import cluster_of
from kube.kinds import Json
from kube.objects import current_condition, dig, text_at
from neutronctl.common.formatting import age, title
from neutronctl.common.tables import Cell, line, table
from neutronctl.status import revisions, serving, waits
from neutronctl.status.reading import Reading, Region

_COLUMNS = (
    "CONTEXT",
    "NAMESPACE",
    "NAME",
    "KIND",
    "CLUSTER",
    "SERVING",
    "PODS",
    "SINCE",
    "READY",
    "RELEASE",
    "REVISION",
)
_LAST = "WAITING FOR"
_MOST_NOTES = 10


def release(resource: Json) -> str:
    installed, target, phase = (
        text_at(resource, "status", f) for f in ("installedRelease", "targetRelease", "upgradePhase")
    )
    if phase:
        return f"{installed} → {target} ({phase})"
    return installed or text_at(resource, "status", "installedImage").rpartition(":")[2][:20] or "-"


def revision(resource: Json) -> str:
    in_force, requested = (text_at(resource, "status", "revisions", each) for each in ("inForce", "requested"))
    return " → ".join(dict.fromkeys(filter(None, (in_force, requested)))) or "-"


def draw(regions: Sequence[Region], now: float | None, *, with_revisions: bool = False) -> Text:
    """Without `now`, it has times in place of ages."""
    left_out = {"CONTEXT": len(regions) == 1, "REVISION": not with_revisions}
    columns = [name for name in (*_COLUMNS, _LAST) if not left_out.get(name)]
    rows: list[dict[str, Cell]] = []
    for region in regions:
        rows += [_row(reading, now) for reading in region.readings]
        if region.error:
            rows.append({"CONTEXT": region.context, "SERVING": ("Unknown", "yellow"), _LAST: (region.error, "red")})
        elif not region.readings:
            rows.append({"CONTEXT": region.context, _LAST: f"(no Neutron or agent in {region.where})"})
    drawn = table([columns, *([row.get(name, "-") for name in columns] for row in rows)])
    notes = list(dict.fromkeys(_notes([reading for region in regions for reading in region.readings])))
    if notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = [(f"and {len(notes) - _MOST_NOTES} more; name one to see it", "")]
    return Text("\n").join([drawn, *([Text()] if notes else []), *(line(*note) for note in notes)])


def _row(reading: Reading, now: float | None) -> dict[str, Cell]:
    resource, answer, counted = reading.resource, serving.answer(reading), serving.pods(reading)
    ready = current_condition(resource, "Ready").get("status", "Unknown")
    return {
        "CONTEXT": reading.context,
        "NAMESPACE": resource["metadata"]["namespace"],
        "NAME": resource["metadata"]["name"],
        "KIND": resource["kind"],
        "CLUSTER": cluster_of(resource) or "(local)",
        "SERVING": (answer.status, answer.style),
        "PODS": "{}/{}".format(*counted) if counted else "?" if reading.unread else "-",
        "SINCE": (age(answer.since, now) if answer.since and now is not None else answer.since) or "-",
        "READY": (ready, "green" if ready == "True" else "yellow"),
        "RELEASE": release(resource),
        "REVISION": revision(resource),
        _LAST: _waiting_for(reading),
    }


def _waiting_for(reading: Reading) -> Cell:
    resource = reading.resource
    cause, change = waits.obstacle(resource).cause, revisions.change_of(resource, reading.turns)
    said = "; ".join(filter(None, (cause, change.setback)))
    said += f" ({change.origin})" if said and change.origin else ""
    remarks = [each["reason"] for each in waits.other_troubles(resource) if each["type"] != "RolledOut"]
    remarks += ["suspended"] if current_condition(resource, "Suspended") else []
    remarks += ["restart pending"] if not said and dig(resource, "status", "pendingRestarts") else []
    return f"{said} ({', '.join(remarks)})".lstrip() if remarks else said, "red" if change.setback else ""


def _notes(readings: Sequence[Reading]) -> Iterator[tuple[str, str]]:
    for reading in readings:
        if (answer := serving.answer(reading)).is_outage:
            trouble = serving.pod_trouble(reading)
            said = answer.message if trouble in answer.message else f"{answer.message}; {trouble}"
            yield f"{_prefix(reading)}{title(reading.resource)} does not serve: {said}", "red"
    yield from ((_prefix(each) + each.unread, "yellow") for each in readings if each.unread)


def _prefix(reading: Reading) -> str:
    return reading.context and f"{reading.context}: "
