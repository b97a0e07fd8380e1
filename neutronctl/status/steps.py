"""A resource's conditions, shown in the order of its pipeline."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from components.plan.view import cluster_of
from components.planner import PIPELINES
from components.workloads.rendering import pending_lines
from kube.kinds import Json
from kube.objects import current_condition, dig, is_terminating, text_at
from neutron_base.redact import printable, redact
from neutronctl.common.formatting import column_widths

_BESIDE_READY = ("RolledOut", "ExtraConfigHealthy", "BackupReady", "Restored", "Suspended")
_STYLES = {"True": "green", "False": "yellow"}


def settled(resource: Json) -> bool:
    return all(current_condition(resource, type_).get("status") == "True" for type_ in ("Ready", "RolledOut"))


def step_of(resource: Json, type_: str) -> str:
    """The first step that reports on this condition."""
    pipeline = PIPELINES[resource["kind"]]
    return next(step.name for step in (*pipeline.sequential, *pipeline.independent) if step.condition == type_)


def obstacle(resource: Json) -> tuple[str, str]:
    """What the resource waits for, in a few words and at length. Empty if nothing."""
    for type_ in PIPELINES[resource["kind"]].conditions:
        if (entry := current_condition(resource, type_)).get("status") == "False":
            return f"{step_of(resource, type_)}: {entry['reason']}", entry["message"]
    if is_terminating(resource):
        return "Deletion", f"finalizers: {', '.join(resource['metadata'].get('finalizers') or ())}"
    if not current_condition(resource, "Ready"):
        return "The operator", "it has not reported on this generation; if that lasts, run `neutronctl doctor`"
    for type_ in ("Ready", "RolledOut"):
        if (entry := current_condition(resource, type_)).get("status") == "False":
            return entry["reason"], entry["message"]
    return "", ""


def _release(resource: Json) -> str:
    installed, target, phase = (
        text_at(resource, "status", f) for f in ("installedRelease", "targetRelease", "upgradePhase")
    )
    if phase:
        return f"{installed} → {target} ({phase})"
    return installed or text_at(resource, "status", "installedImage").rpartition(":")[2][:20] or "-"


def _revision(resource: Json) -> str:
    in_force, requested = (text_at(resource, "status", "revisions", each) for each in ("inForce", "requested"))
    return " → ".join(dict.fromkeys(filter(None, (in_force, requested)))) or "-"


def _columns(rows: Sequence[Sequence[str]]) -> Text:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = column_widths(rows)
    lines = (
        Text("  ").join(Text(cell.ljust(width), _STYLES.get(cell, "")) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    stripped = [line[: len(line.plain.rstrip())] for line in lines]
    return Text("\n").join(stripped)


def overview(resources: Iterable[Json], *, revisions: bool = False) -> Text:
    rows = [("NAMESPACE", "NAME", "KIND", "CLUSTER", "READY", "RELEASE", "REVISION", "WAITING FOR")]
    for resource in resources:
        metadata, ready = resource["metadata"], current_condition(resource, "Ready").get("status", "Unknown")
        waiting = obstacle(resource)[0] or ("(suspended)" if current_condition(resource, "Suspended") else "")
        waiting = waiting or ("(restart pending)" if dig(resource, "status", "pendingRestarts") else "")
        place = cluster_of(resource) or "(local)"
        rows.append(
            (
                metadata["namespace"],
                metadata["name"],
                resource["kind"],
                place,
                ready,
                _release(resource),
                _revision(resource),
                waiting,
            )
        )
    return _columns(rows if revisions else [(*row[:-2], row[-1]) for row in rows])


def details(resource: Json) -> Text:
    metadata, cluster = resource["metadata"], cluster_of(resource)
    title = f"{resource['kind']} {metadata['namespace']}/{metadata['name']}" + (f" on {cluster}" if cluster else "")
    facts = [f"release {_release(resource)}", text_at(resource, "status", "endpoint")]
    rows = [("STEP", "CONDITION", "STATUS", "REASON")]
    for type_ in PIPELINES[resource["kind"]].conditions:
        entry = current_condition(resource, type_)
        rows.append((step_of(resource, type_), type_, entry.get("status", "-"), entry.get("reason", "not reached")))
    rows += [
        ("", type_, e["status"], e["reason"])
        for type_ in (*_BESIDE_READY, "Ready")
        if (e := current_condition(resource, type_))
    ]
    parts = [Text(printable(title), "bold"), Text(printable(", ".join(filter(None, facts)))), Text(), _columns(rows)]
    short, long = obstacle(resource)
    if short:
        parts += [Text(), Text(printable(f"Waiting for {short}"), "yellow"), Text(printable(f"  {redact(long)}"))]
    if pending := pending_lines(resource.get("status") or {}):
        command = f"neutronctl restart -n {metadata['namespace']} {metadata['name']}"
        parts += [Text(), Text(f"Pending until the next restart (`{command}`):")]
        parts += [Text(printable(f"  {line}")) for line in pending]
    return Text("\n").join(parts)
