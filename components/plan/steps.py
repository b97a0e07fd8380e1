"""A table of steps, and running them in order on one context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from components.plan.child import ChildId
from components.plan.children import Failure
from components.plan.context import PlanContext
from components.plan.missing import Inputs, with_all_missing
from components.plan.outcome import Done, Fail, Outcome, Proceed, Wait
from components.plan.result import Event, PlanStop, StepRecord
from components.plan.view import ReadError
from kube.kinds import Json
from kube.objects import text_at
from neutron_base.redact import redact

ContextT = TypeVar("ContextT", bound=PlanContext[Any])


def _apply_failed(failure: Failure) -> Fail:
    return Fail("ApplyFailed", failure.message)


@dataclass(frozen=True)
class Step(Generic[ContextT]):
    name: str
    condition: str
    run: Callable[[ContextT], Outcome]
    refused: Callable[[Failure], Fail] = _apply_failed
    """How the step reports a child that could not be written."""
    upkeep: Callable[[ContextT], Outcome] | None = None
    """What runs in its place for the spec in force, while the accepted one has stopped."""


@dataclass(frozen=True)
class Pipeline(Generic[ContextT]):
    sequential: Sequence[Step[ContextT]]
    """Run in order, up to the first that waits or fails."""
    independent: Sequence[Step[ContextT]]
    """Run after those, each whatever the others say."""
    workloads: Callable[[str], Sequence[ChildId]]
    infer_status: Callable[[ContextT], None] = lambda ctx: None
    """Completes the status from the children, where neither it nor the record says enough."""
    likely_in_force: Callable[[ContextT], Json | None] = lambda ctx: None
    """A guess at the spec in force, for a cloud that has none stored."""
    upkeep_spec: Callable[[ContextT, Any], Any] = lambda ctx, in_force: in_force
    """The spec in force, with whatever the stopped run has already changed for good."""
    optional_workloads: Callable[[ContextT], Sequence[ChildId]] = lambda ctx: ()
    report_scale: Callable[[ContextT], None] = lambda ctx: None
    scale_held: Callable[[ContextT], None] = lambda ctx: None
    """Gives the spec's numbers of pods to the workloads that no step has reached."""
    inputs: Sequence[Inputs[ContextT]] = ()
    """Where a step waits for an input, these find the others that are missing."""

    def workloads_of(self, ctx: ContextT) -> list[ChildId]:
        return [*self.workloads(ctx.name), *self.optional_workloads(ctx)]

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(step.condition for step in (*self.sequential, *self.independent)))


class StepRunner(Generic[ContextT]):
    def __init__(self, pipeline: Pipeline[ContextT], ctx: ContextT, timer: Callable[[], float]) -> None:
        self._pipeline, self._timer, self.ctx = pipeline, timer, ctx
        self.steps: list[StepRecord] = []
        self.stop: PlanStop | None = None
        self.stopped_at: tuple[Step[ContextT], Wait | Fail] | None = None
        """Where the sequential steps ended early."""
        self.unreported = ""
        """An error that no condition shows."""

    def run(self) -> None:
        if all(map(self.run_one, self._pipeline.sequential)):
            for step in self._pipeline.independent:
                self.run_one(step)

    def run_one(self, step: Step[ContextT]) -> bool:
        """Whether the pass goes on."""
        failures, started = self.ctx.children.failures, self._timer()
        failures.clear()
        try:
            outcome = (step.upkeep if self.ctx.stopped and step.upkeep else step.run)(self.ctx)
            if isinstance(outcome, Wait) and outcome.missing and not self.ctx.stopped:
                outcome = with_all_missing(self.ctx, outcome, self._pipeline.inputs)
        except ReadError as error:
            outcome = Fail(None, str(error))
        if failures:
            outcome = step.refused(failures[0])
        self.record(step, outcome)
        error_text = redact(outcome.message) if isinstance(outcome, Fail) else None
        self.steps.append(StepRecord(step.name, step.condition, self._timer() - started, error_text))
        return isinstance(outcome, Done | Proceed)

    def record(self, step: Step[ContextT], outcome: Outcome) -> None:
        ctx, reason = self.ctx, outcome.reason or ""
        news = bool(reason) and ctx.conditions.set(step.condition, isinstance(outcome, Done), reason, outcome.message)
        if isinstance(outcome, Done):
            ctx.results[step.run] = outcome.value
            return
        if not isinstance(outcome, Proceed) and step in self._pipeline.sequential:
            self.stop, self.stopped_at = self._stop(step, outcome), (step, outcome)
        elif not isinstance(outcome, Proceed) or outcome.blocks:
            self.stop = self.stop or self._stop(step, outcome)
        if isinstance(outcome, Fail):
            if news and outcome.warning:
                ctx.events.append(Event("Warning", reason, outcome.warning))
            if not reason:
                self.unreported = self.unreported or f"{step.name}: {outcome.message}"
            return
        if outcome.after is not None:
            ctx.look_again(outcome.after)
        if news and outcome.announce:
            ctx.events.append(Event("Normal", reason, outcome.message))

    def _stop(self, step: Step[ContextT], outcome: Proceed | Wait | Fail) -> PlanStop:
        message = self.ctx.conditions.message(step.condition) if outcome.reason else redact(outcome.message)
        if isinstance(outcome, Fail):
            return PlanStop("failed", step.condition, outcome.reason or f"{step.name}Error", message)
        said = (step.condition, outcome.reason or "", message, outcome.migration)
        missing = outcome.missing if isinstance(outcome, Wait) else None
        return PlanStop(
            "approval" if outcome.migration else "waiting",
            *said,
            missing,
            text_at(self.ctx.status, "awaitedApproval", "value"),
            outcome.absent if isinstance(outcome, Wait) else (),
        )
