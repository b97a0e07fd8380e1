"""Which rendering a workload gets: the one that it runs, until something restarts it anyway, and then the newest."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from components.plan.child import Child, ChildId, pod_spec, pod_template
from components.plan.context import AnyContext
from components.plan.digests import framed_digest
from components.workloads.containers import mount_secret_options
from components.workloads.status import count
from components.workloads.template_diff import same_template
from components.workloads.volumes import mount_copies
from crds.annotations import RENDERING, RESTART, digest_annotation, standing
from kube.kinds import BY_NAME, CRON_JOB, DAEMON_SET, DEPLOYMENT, Json
from kube.objects import annotation, condition, copied, is_true, label, merged, present, seconds, text_at

NEWEST = 3
PRIVATE = 3
"""From this rendering on, no ConfigMap has a secret option, and a pod template's digests are keyed.

Pods also mount copies of their certificates.
"""
WORKLOAD_KINDS = (DEPLOYMENT, DAEMON_SET, CRON_JOB)

_FIRST_STATUS_SECONDS = 5
_MENDS = {"leaks": "mends a leak", "faults": "mends a fault"}

ContextT = TypeVar("ContextT")
Sections = dict[str, dict[str, str]]


@dataclass(frozen=True)
class RenderingChange(Generic[ContextT]):
    since: int
    components: tuple[str, ...]
    """The workloads that it concerns, by their pods' component label."""
    summary: str
    undo: Callable[[ContextT, Json], None] | None = None
    """Takes the change out of a workload's manifest, in place."""
    when: Callable[[ContextT], object] = lambda ctx: True
    options: Callable[[ContextT], Json] | None = None
    """Options by section, which `extraConfig` overrides. None takes one away. Only `when` limits where they apply."""
    digests: Mapping[str, Callable[[ContextT], str | None]] = field(default_factory=dict)
    """More inputs to roll on. A digest is None while its input is missing, which rolls nothing."""
    mends: Literal["", "faults", "leaks"] = ""


def rendering_of(workload: Json | None) -> int:
    """Without a note it is the first. One that only a later operator knows counts as our newest."""
    note = annotation(workload, RENDERING)
    return min(max(int(note), 1), NEWEST) if note.isdecimal() and len(note) < 9 else 1


def running_rendering(workload: Json | None) -> int:
    """That of its pods, or the one that it will be made with."""
    return rendering_of(workload) if workload else NEWEST


def added_options(ctx: AnyContext, number: int) -> Json:
    sections: Json = {}
    for change in ctx.changes:
        if change.since <= number and change.options and change.when(ctx):
            sections = merged(sections, change.options(ctx))
    return sections


def _changes(ctx: AnyContext, workload: Json) -> list[RenderingChange[AnyContext]]:
    component = label(pod_template(workload), "app.kubernetes.io/component")
    return [change for change in ctx.changes if component in change.components and change.when(ctx)]


def with_config(ctx: AnyContext, workload: Json, number: int) -> Json:
    """A copy that mounts the config files of that rendering."""
    copy = copied(workload)
    for volume in pod_spec(copy)["volumes"]:
        if volume["name"] == "config":
            volume["configMap"]["name"] = ctx.config_of(ctx, number)["metadata"]["name"]
    if number >= PRIVATE and ctx.options_key:
        mount_secret_options(ctx, pod_spec(copy), ctx.options_key)
    return copy


def with_newest_config(ctx: AnyContext, job: Json) -> Json:
    """The same for a Job that is about to start. It also declares the ConfigMap."""
    if NEWEST not in ctx.published:
        ctx.children.declare(ctx.config_of(ctx, NEWEST))
    return with_config(ctx, job, NEWEST)


def _digests(ctx: AnyContext, changes: Iterable[RenderingChange[AnyContext]]) -> dict[str, str | None]:
    found = (each for change in changes for each in change.digests.items())
    return {digest_annotation(what): None if what in ctx.readings.held else digest(ctx) for what, digest in found}


def _render(ctx: AnyContext, built: Json, number: int, live: Json | None) -> Json:
    workload = with_config(ctx, built, number)
    changes = _changes(ctx, workload)
    digests = _digests(ctx, (change for change in changes if change.since <= number))
    for key, digest in digests.items():
        if value := digest or annotation(pod_template(live), key):
            pod_template(workload)["metadata"].setdefault("annotations", {})[key] = value
    for change in changes:
        if change.undo and change.since > number:
            change.undo(ctx, workload)
    notes = pod_template(workload)["metadata"].get("annotations", {})
    if number >= PRIVATE:
        mount_copies(ctx.readings.copies, pod_spec(workload))
        notes |= {
            key: ctx.key.digest(notes[key])
            for key, digest in (ctx.digests | digests).items()
            if digest and key in notes
        }
    for key in notes.keys() & set(map(digest_annotation, ctx.readings.held)):
        notes[key] = annotation(pod_template(live), key) or notes[key]
    return merged(workload, {"metadata": {"annotations": {RENDERING: str(number)}}}) if number > 1 else workload


def rendered(ctx: AnyContext, built: Json) -> Json:
    """The manifest to declare, given its step's. It also declares the ConfigMap that this manifest mounts."""
    workload = ChildId(BY_NAME[built["kind"]], built["metadata"]["name"])
    live = ctx.children.live(*workload)
    # Taking the annotation off the resource restarts nothing.
    last = annotation(pod_template(live), RESTART)
    if request := standing(annotation(ctx.resource, RESTART), last) or last:
        template = pod_template(built)
        template["metadata"] = merged(template["metadata"], {"annotations": {RESTART: request}})
    number, document = NEWEST, _render(ctx, built, NEWEST, live)
    if live and (running := rendering_of(live)) < NEWEST:
        kept = _render(ctx, built, running, live)
        noted = _noted_inputs(ctx, workload)
        inputs = _later_inputs(ctx, built, running) or noted
        undisturbed = same_template(ctx, kept, live) and noted in ("", inputs)
        if undisturbed and (noted or _has_served(ctx, live)):
            number, document, ctx.kept[workload] = running, kept, inputs
    if number not in ctx.published:
        ctx.children.declare(ctx.config_of(ctx, number))
    return document


def _later_inputs(ctx: AnyContext, workload: Json, running: int) -> str:
    """A digest of the inputs that only a later rendering rolls on. Their rotation is a reason to restart too.

    It is empty while one is missing, since no new pod could start then.
    """
    digests = _digests(ctx, (change for change in _changes(ctx, workload) if running < change.since <= NEWEST))
    known = {key: digest.encode() for key, digest in digests.items() if digest}
    return framed_digest(known)[:16] if len(known) == len(digests) else ""


def _noted_inputs(ctx: AnyContext, workload: ChildId) -> str:
    """Empty unless an earlier pass has let the workload keep its rendering."""
    entries = ctx.status.get("pendingRestarts") or ()
    return next(
        (text_at(e, "inputs") for e in entries if (e["kind"], e["name"]) == (workload.kind.name, workload.name)), ""
    )


def _has_served(ctx: AnyContext, live: Json) -> bool:
    """Whether it has ever had a ready pod. A workload whose controller has not reported yet may have."""
    if live["kind"] == CRON_JOB.name or not count(live, "observedGeneration"):
        return True
    if live["kind"] == DAEMON_SET.name:
        return bool(
            count(live, "numberReady") or ctx.status.get("installedImage") or not count(live, "desiredNumberScheduled")
        )
    completed = text_at(condition(live, "Progressing"), "reason") == "NewReplicaSetAvailable"
    changed = seconds(text_at(condition(live, "Available"), "lastTransitionTime"))
    was_available = changed > seconds(text_at(live, "metadata", "creationTimestamp")) + _FIRST_STATUS_SECONDS
    served = ctx.status.get("endpoint") and live["metadata"]["name"] == ctx.name
    return bool(count(live, "readyReplicas") or is_true(live, "Available") or completed or was_available or served)


def pending_restarts(ctx: AnyContext, children: Iterable[Child]) -> list[Json]:
    """The status's list of the workloads that a restart would change."""
    entries = []
    for child in sorted((each for each in children if each.id.kind in WORKLOAD_KINDS), key=lambda each: each.id):
        workload = child.manifest or child.live
        if workload and (number := rendering_of(workload)) < NEWEST:
            changes = [change for change in _changes(ctx, workload) if change.since > number]
            mends = {each: [change.summary for change in changes if change.mends == each] for each in _MENDS}
            inputs = ctx.kept.get(child.id) or _noted_inputs(ctx, child.id)
            entry = {"kind": child.id.kind.name, "name": child.id.name, "changes": [c.summary for c in changes]}
            entries += [entry | present(inputs=inputs, **mends)] if changes else []
    return entries


def pending_lines(status: Json) -> list[str]:
    """A line for each workload's leaks, then for its faults, and then for the rest."""
    lines = []
    for entry in status.get("pendingRestarts") or ():
        groups = {f" {words}": entry.get(field, []) for field, words in _MENDS.items()}
        groups[""] = [change for change in entry["changes"] if not any(change in each for each in groups.values())]
        lines += [
            f"{entry['kind']} {entry['name']}{words}: {'; '.join(some)}" for words, some in groups.items() if some
        ]
    return lines
