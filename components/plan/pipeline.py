"""One plan: restore the status from the record, run the steps of the accepted spec, run upkeep, and report."""

from collections.abc import Callable
from typing import Generic

from components.plan import kstatus
from components.plan.held import report_held
from components.plan.outcome import INPUT_WAIT, NEXT_PASS, Fail, Wait
from components.plan.records import Records
from components.plan.rendering import pending_restarts
from components.plan.result import Plan, PlanStop
from components.plan.revisions import ACCEPTED, ROLLED_OUT, Revisions, revision_of
from components.plan.rollout import judge_rollout
from components.plan.steps import ContextT, Pipeline, StepRunner
from components.plan.upkeep import keep_up
from components.plan.view import ReadError
from kube.objects import dig, entries


class PipelineRun(Generic[ContextT]):
    """With `refusal`, the spec was refused for that cause, and the context has the spec in force."""

    def __init__(
        self, pipeline: Pipeline[ContextT], ctx: ContextT, timer: Callable[[], float], refusal: str = ""
    ) -> None:
        self._pipeline, self._ctx, self._timer, self._refusal = pipeline, ctx, timer, refusal
        self._runner = StepRunner(pipeline, ctx, timer)
        reported = [entry.get("type") for entry in entries(ctx.resource, "status", "conditions")]
        self._plan = Plan(ctx.owner, {}, installed=all(each in reported for each in pipeline.conditions))

    def plan(self) -> Plan:
        ctx, plan, runner = self._ctx, self._plan, self._runner
        remembered = self._run()
        plan.stop, plan.steps, plan.after = runner.stop, runner.steps + plan.steps, ctx.after
        if ctx.status.get("upgradePhase") != dig(ctx.resource, "status", "upgradePhase"):
            plan.after = NEXT_PASS
        obstacle = self._suspend() or runner.unreported
        if not obstacle and plan.pending and all(map(ctx.conditions.holds, self._pipeline.conditions)):
            obstacle = f"{plan.pending[0].id} has not been written yet"
        ctx.conditions.set_ready(self._pipeline.conditions, obstacle)
        if plan.stop and not plan.stop.reason:
            plan.stop = PlanStop("waiting", "Ready", "NotAllReady", ctx.conditions.message("Ready"))
        if remembered:
            self._plan_records(*remembered)
        kstatus.report_workload(ctx.conditions)
        plan.status = {
            **ctx.status,
            "conditions": ctx.conditions.as_list(),
            "observedGeneration": ctx.conditions.generation,
        }
        plan.events, plan.finished_jobs = ctx.events, ctx.finished_jobs
        return plan

    def _run(self) -> tuple[Records, Revisions] | None:
        ctx, plan, runner, pipeline = self._ctx, self._plan, self._runner, self._pipeline
        if why := ctx.view.unavailable(ctx.owner.cluster):
            runner.record(pipeline.lane[0], Wait("TargetClusterUnavailable", why, INPUT_WAIT))
            ctx.conditions.set("RolledOut", False, "TargetClusterUnavailable", why)
            return None
        try:
            records = Records(ctx.owner, ctx.home)
            ctx.status = records.restore(ctx.status)
            requested = None if self._refusal else revision_of(ctx.resource)
            revisions = Revisions(ctx.resource, requested, ctx.status, records, ctx.view.now)
            if accepted := revisions.get(revisions.accepted):
                ctx.use(accepted.spec, in_force.spec if (in_force := revisions.get(revisions.in_force)) else None)
            pipeline.recall(ctx)
        except ReadError as error:
            self._without_record(error)
            return None
        if self._refusal:
            runner.record(pipeline.lane[0], Wait("InvalidSpec", self._refusal, None))
        elif accepted:
            runner.run()
        else:
            lost = f"The accepted revision {revisions.accepted} is no longer stored; accept {revisions.requested}"
            runner.record(pipeline.lane[0], Wait("ChangeHeld", lost, None))
        if second := keep_up(pipeline, runner, revisions, self._timer):
            plan.steps = [step for step in second.steps if step.error]
        ctx.children.take_up_inherited()
        plan.children = ctx.children.verdicts()
        self._judge_rollout(in_force=revisions.in_force == revisions.accepted and not self._refusal)
        ctx.set_status("pendingRestarts", pending_restarts(ctx, plan.children.values()))
        return records, revisions

    def _without_record(self, error: ReadError) -> None:
        """The first steps give the most exact reason for a cluster that cannot be read. No child is written."""
        for step in self._pipeline.lane[:2]:
            if not self._runner.run_one(step):
                break
        else:
            self._runner.record(step, Fail("ConfigError", f"reading the record: {error}"))
            self._runner.steps.append(self._runner.steps[-1]._replace(error=f"reading the record: {error}"))
        self._plan.children = self._ctx.children.verdicts(hold_all=True)
        self._judge_rollout()

    def _judge_rollout(self, *, in_force: bool = True) -> None:
        judge_rollout(self._ctx, self._pipeline.workloads_of(self._ctx), self._plan.children, in_force=in_force)

    def _plan_records(self, records: Records, revisions: Revisions) -> None:
        ctx, plan = self._ctx, self._plan
        done = ctx.conditions.holds("Ready") and ctx.conditions.holds("RolledOut")
        report_held(ctx, revisions)
        if plan.stop and plan.stop.kind == "suspended":
            return
        before = dig(ctx.status, "revisions", "inForce")
        ctx.set_status("revisions", revisions.status(done))
        if (revisions.in_force or ctx.status.get("installedImage")) and not ctx.spec.suspend:
            stopped = plan.stop.reason if plan.stop and plan.stop.kind != "waiting" else ACCEPTED
            history = revisions.history(ROLLED_OUT if done else stopped)
            plan.records = records.writes(ctx.status, history, revisions.specs(history))
            if plan.records and before and before != revisions.in_force:
                plan.after = NEXT_PASS  # what was kept for the earlier revision can go

    def _suspend(self) -> str:
        """A suspended resource still reports, unless the report would take a write or an upgrade phase for granted."""
        ctx, plan = self._ctx, self._plan
        if not ctx.spec.suspend:
            ctx.conditions.remove("Suspended")
            return ""
        stored = ctx.resource.get("status") or {}
        withheld = ", ".join(str(child.id) for child in plan.pending)
        if ctx.status.get("upgradePhase") != stored.get("upgradePhase"):
            withheld = withheld or "the next upgrade phase"
        message = "spec.suspend is set, so no child is written"
        if withheld:
            message += f"; withheld: {withheld}"
            ctx.status, plan.after = dict(stored), None
            plan.stop = PlanStop("suspended", "Ready", "Suspended", message)
            ctx.events.clear()
            ctx.conditions.reset()
            plan.children = ctx.children.verdicts(hold_all=True)
            self._judge_rollout()
        ctx.conditions.set("Suspended", True, "Suspended", message)
        return message if withheld else ""
