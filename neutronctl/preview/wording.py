"""The sentences of a preview, which its text and its Markdown share."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from components.masking import MASK
from components.neutron.database.migrations import DB_SYNC
from neutronctl.common.formatting import METADATA_MEANWHILE, counted
from stacks.preview.pods import CONFIG_FIELD
from stacks.preview.report import FieldChange, JobRun, ObjectChange, PodChange, Preview, StageReport, Stop, risk_of

SIGNS = {"create": "+", "update": "~", "replace": "±", "delete": "-"}

_LONGEST_VALUE = 160
_STOPS = {
    "admission": "Refused at admission",
    "gate": "Stops at",
    "approval": "Waits at",
    "suspended": "Waits at",
    "error": "Could not be previewed",
}


def title(preview: Preview) -> str:
    return f"{preview.kind} {preview.namespace}/{preview.name}" + (f" on {preview.cluster}" if preview.cluster else "")


def verdict(preview: Preview) -> str:
    if preview.outcome != "changes":
        return "no changes" if preview.outcome == "unchanged" else "refused"
    actions = Counter[str](change.action for stage in preview.all_stages for change in stage.objects)
    parts = [f"{number} to {action}" for action in SIGNS if (number := actions[action])]
    state = "deleted, " if preview.deleted else "held, " if preview.held else "" if preview.exists else "new, "
    return state + (", ".join(parts) or "no child changes") + (" once approved" if preview.once_approved else "")


def totals(previews: list[Preview]) -> str:
    outcomes = Counter(preview.outcome for preview in previews)
    restarts = sum(map(restarted, previews))
    return (
        f"{counted(len(previews), 'resource')}: {outcomes['changes']} with changes, {outcomes['unchanged']} unchanged, "
        f"{outcomes['refused']} refused; {counted(restarts, 'pod restart')}"
    )


def restarted(preview: Preview) -> int:
    return sum(pods.pods or 0 for stage in preview.all_stages for pods in stage.pods if pods.action == "restart")


def titled_stages(preview: Preview) -> Iterator[tuple[str, StageReport]]:
    for number, stage in enumerate(preview.all_stages, 1):
        later = ", once approved" if number > len(preview.stages) else ""
        yield f"Stage {number}" + (f" ({stage.phase})" if stage.phase else "") + later, stage


def stage_lines(stage: StageReport) -> Iterator[str]:
    """Each starts with the sign of an action, or with spaces."""
    if stage.awaits:
        yield f"  wait for {', '.join(stage.awaits)}, already under way"
    for change in stage.objects:
        yield f"{SIGNS[change.action]} {change.action} {change.kind} {change.name}{' (drift)' if change.drift else ''}"
        yield from (f"      {line}" for line in _field_lines(change))


def _field_lines(change: ObjectChange) -> Iterator[str]:
    for each in change.fields:
        yield "the config files, as shown below" if each.path.endswith(CONFIG_FIELD[4:]) else _field(each)
    if change.action == "update" and not change.fields:
        yield "no value changes; only the operator's claim to the fields is renewed"


def _field(change: FieldChange) -> str:
    if change.before == change.after == MASK:
        return f"{change.path}: changes {MASK}"
    return f"{change.path}: {_value(change.before)} → {_value(change.after)}"


def _value(value: Any) -> str:
    text = "(none)" if value is None else MASK if value == MASK else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def impact(preview: Preview) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it is a warning."""
    if not (preview.data_risks or any(stage.objects for stage in preview.all_stages)):
        return
    for stage in preview.all_stages:
        for job in stage.jobs:
            yield f"Job {job.name} runs {job.migration} with {job.image}, and {_effect(job)}.", False
        yield from ((_pods(pods), pods.all_at_once or pods.overlap is False) for pods in stage.pods)
    if preview.exists and not preview.deleted and not restarted(preview):
        yield "No pod restarts.", False
    yield from _undoing(preview)
    yield from ((f"Data: {risk}", True) for risk in preview.data_risks)
    if not preview.data_risks:
        yield "No data is deleted.", False


def _effect(job: JobRun) -> str:
    if job.changes_schema and job.migration == DB_SYNC.title:
        return "may change the schema: it first reads it, and waits for an approval if it would change one in use"
    return "may change the schema" if job.changes_schema else "leaves the schema as it is"


def _pods(change: PodChange) -> str:
    some = "a pod on each matching node" if change.pods is None else counted(change.pods, "pod")
    verb = change.action + "s" * (change.pods in (None, 1))
    how = ", all at once, which is an outage," if change.all_at_once else ""
    reasons = "; ".join(change.reasons)
    why = f" for {reasons}" if change.action == "restart" else f" ({reasons})"
    meanwhile = "" if change.overlap is None else f" {METADATA_MEANWHILE[change.overlap]}"
    return f"{change.kind} {change.name}: {some} {verb}{how}{why}.{meanwhile}"


def _undoing(preview: Preview) -> Iterator[tuple[str, bool]]:
    stages = preview.all_stages
    final = [(number, stage.irreversible) for number, stage in enumerate(stages, 1) if stage.irreversible]
    for number, why in final:
        yield f"Stage {number} cannot be undone: {why}.", True
    if preview.no_abort and any(stage.phase for stage in stages):
        yield f"This upgrade has no abort, because {preview.no_abort}.", True
    elif any(stage.phase not in (None, "Contracting") for stage in stages):
        until = f"Until stage {final[0][0]}" if final else "Until Contract"
        yield f"{until}, reverting the release and the image aborts the upgrade; the expanded schema stays.", False
    elif not final and preview.exists and preview.edits and not preview.data_risks:
        yield "Reverting the change undoes it.", False


def stop_title(stop: Stop) -> str:
    where = f" {stop.condition}=False," if stop.condition else ""
    return _STOPS[stop.type] + ("" if stop.type in ("admission", "error") else f"{where} {stop.reason}")


def notes(preview: Preview) -> list[str]:
    skipped = [f"The API server's validation was skipped, since {text}" for text in preview.not_validated]
    held = ["The edit is held. This is what happens once it is accepted."] if preview.held else []
    return [*held, *preview.warnings, *skipped]


def risk(previews: list[Preview]) -> str:
    return f"Risk: {risk_of(previews)}"
