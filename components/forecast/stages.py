"""`forecast`: `plan`, repeated on the assumption that every write succeeds and every child turns ready."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from components.forecast.overlay import Overlay
from components.forecast.readiness import turned_ready, under_way, written
from components.plan.child import Child, ChildId, Refusal, Verdict
from components.plan.outcome import NEXT_PASS
from components.plan.result import Plan, PlanStop
from components.plan.settings import Settings
from components.plan.view import View
from components.planner import plan
from crds.annotations import job_annotation
from kube.kinds import CLAIM, Json
from kube.objects import is_terminating, merged

# An abort followed by an upgrade takes under twenty.
_MOST_PASSES = 60


@dataclass(frozen=True)
class Stage:
    """Writes that go out together, and after which the operator waits."""

    plan: Plan
    awaited: list[Child]
    """Only in a stage without writes: children that were under way already, and are taken to finish."""
    after: Json
    """The status once this stage is through: the next stage's `before`, or the final one."""

    @property
    def children(self) -> list[Child]:
        """What is written or deleted. Each `live` is the object as the stages before leave it."""
        return self.plan.pending

    @property
    def before(self) -> Json:
        """The status that is stored before the writes go out."""
        return self.plan.status


@dataclass(frozen=True)
class Forecast:
    stages: list[Stage]
    plan: Plan
    """The last one, with a verdict on every child that remains."""
    stop: PlanStop | None
    """That of the last plan, unless the plans never settle."""
    resource: Json
    """With its final status and Job annotations."""
    view: Overlay
    """The clusters as the stages leave them."""

    @property
    def net_writes(self) -> list[Child]:
        """Each child's last write, onto the object that is in the cluster now."""
        net: dict[ChildId, Child] = {}
        for child in (child for stage in self.stages for child in stage.children):
            first = net.get(child.id, child)
            anew = child.manifest and first.live and {first.verdict, child.verdict} != {Verdict.DECLARE}
            verdict = Verdict.DROP if not child.manifest else Verdict.REPLACE if anew else Verdict.DECLARE
            net[child.id] = replace(
                child, live=first.live, verdict=verdict, pre_patch=first.pre_patch or child.pre_patch
            )
        return [child for child in net.values() if child.live or child.manifest]


def forecast(
    resource: Json,
    view: View,
    settings: Settings,
    refusals: Mapping[ChildId, Refusal] | None = None,
    rerun: Collection[str] = (),
) -> Forecast:
    """Pure: neither the resource nor the view is changed. The view must answer every read without `NotFetched`."""
    overlay, serials = Overlay(view), itertools.count(1)
    stages: list[Stage] = []
    for _ in range(_MOST_PASSES):
        planned = plan(resource, overlay, settings, refusals, rerun=rerun)
        counted = {job_annotation(job.suffix): job.uid for job in planned.finished_jobs}
        resource = merged(resource, {"metadata": {"annotations": counted}}) | {"status": planned.status}
        for record in planned.records:
            overlay.put(planned.owner.cluster, record)
        if not planned.pending and planned.after == NEXT_PASS:
            continue
        if stages:
            stages[-1] = replace(stages[-1], after=planned.status)
        if planned.stop and planned.stop.missing and planned.stop.missing.kind == CLAIM:
            # The backup's Job would be written, and would never run.
            return Forecast(stages, planned, planned.stop, resource, overlay)
        waits = not planned.pending and planned.stop and planned.stop.kind != "suspended"
        awaited = _awaited(planned, view.now) if waits else []
        if not (planned.pending or awaited):
            return Forecast(stages, planned, planned.stop, resource, overlay)
        stages.append(Stage(planned, awaited, planned.status))
        _apply(stages[-1], overlay, serials)
    unsettled = ", ".join(str(child.id) for child in planned.pending) or "the status"
    stop = PlanStop("failed", "Ready", "NeverSettles", f"{unsettled} would still change after {_MOST_PASSES} passes")
    return Forecast(stages, planned, stop, resource, overlay)


def _awaited(planned: Plan, now: float) -> list[Child]:
    children = planned.children.values()
    return [child for child in children if child.live and (is_terminating(child.live) or under_way(child.live, now))]


def _apply(stage: Stage, overlay: Overlay, serials: Iterator[int]) -> None:
    owner = stage.plan.owner
    for child in (*stage.children, *stage.awaited):
        if child.verdict is Verdict.DROP or is_terminating(child.live):
            overlay.remove(owner.cluster, child.id.kind, owner.key.namespace, child.id.name)
        else:
            live = written(child, next(serials), overlay.now) if child.pending else child.live
            overlay.put(owner.cluster, turned_ready(live or {}, overlay.now))
