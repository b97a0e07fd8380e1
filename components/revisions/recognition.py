"""Which revision runs, when the status and the record are both lost: the one that would change no workload."""

import contextlib
from collections.abc import Iterator
from typing import Any

from components.plan.child import Child
from components.plan.context import AnyContext
from components.plan.steps import ContextT, Pipeline, StepRunner
from components.revisions.record import Records
from components.revisions.revision import Revision, revision_of, stored_revision
from components.workloads.rendering import WORKLOAD_KINDS
from components.workloads.template_diff import same_template
from crds.annotations import MANIFEST_HASH
from kube.objects import annotation, dig


def has_workloads(pipeline: Pipeline[ContextT], ctx: ContextT) -> bool:
    found = (ctx.children.live(*each) for each in pipeline.workloads(ctx.name))
    return any(live and ctx.owner.owns_or_inherits(live) for live in found)


def recognise(pipeline: Pipeline[ContextT], ctx: ContextT, records: Records) -> Revision | None:
    pipeline.infer_status(ctx)
    return next((each for each in _candidates(pipeline, ctx, records) if _runs(pipeline, ctx, each)), None)


def _candidates(pipeline: Pipeline[ContextT], ctx: ContextT, records: Records) -> Iterator[Revision]:
    """The spec, then the revisions whose Secret has survived, then the spec with the image that runs."""
    yield revision_of(ctx.resource)
    yield from filter(None, (stored_revision(ctx.resource, records, each) for each in records.specs))
    if spec := pipeline.likely_in_force(ctx):
        with contextlib.suppress(ValueError):
            yield revision_of(ctx.resource | {"spec": spec})


def _runs(pipeline: Pipeline[ContextT], ctx: ContextT, revision: Revision) -> bool:
    """Plans on a context that is thrown away. Only a missing input ends that early, and then nothing can be told."""
    trial = ctx.for_upkeep(revision.spec)
    trial.stopped = None
    runner = StepRunner(pipeline, trial, lambda: 0.0)
    for step in pipeline.sequential:
        if not (runner.run_one(step) or step.upkeep):
            break
    decided, always = trial.children.decided, pipeline.workloads(ctx.name)
    workloads = (child for child in decided.values() if child.id.kind in WORKLOAD_KINDS)
    return all(each in decided for each in always) and all(
        _unchanged(trial, child) if child.live else child.id in always or not child.pending for child in workloads
    )


def _unchanged(ctx: AnyContext, child: Child) -> bool:
    if not (child.manifest and child.live):
        return not child.pending
    if annotation(child.live, MANIFEST_HASH) == annotation(child.manifest, MANIFEST_HASH):
        return True
    wanted: dict[str, Any] = child.manifest["spec"]
    fields = (name for name in ("schedule", "suspend") if name in wanted)
    same_settings = all(wanted[name] == dig(child.live, "spec", name) for name in fields)
    return same_settings and same_template(ctx, child.manifest, child.live)
