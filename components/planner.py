"""`plan`: from a resource and a view of the clusters to its status and a verdict on every child. It is pure."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Generic

import orjson

from components.agent.context import AgentContext
from components.agent.pipeline import PIPELINE as AGENT_PIPELINE
from components.inputs.rotations import report_inputs
from components.neutron.context import NeutronContext
from components.neutron.pipeline import PIPELINE as NEUTRON_PIPELINE
from components.plan import kstatus
from components.plan.child import ChildId, Refusal
from components.plan.conditions import Conditions
from components.plan.outcome import INPUT_WAIT, NEXT_PASS, Fail, Wait
from components.plan.ownership import Owner
from components.plan.result import Plan, PlanStop
from components.plan.settings import Settings
from components.plan.steps import ContextT, Pipeline, StepRunner
from components.plan.view import ReadError, View
from components.renderings import CHANGES
from components.revisions import timeline
from components.revisions.accept import Revisions, is_held, report_held
from components.revisions.recognition import has_workloads, recognise
from components.revisions.record import VERSION, Records
from components.revisions.revision import Revision, revision_of
from components.revisions.upkeep import keep_scale, revision_in_force, run_upkeep
from components.serving import with_serving
from components.workloads.rendering import pending_restarts
from components.workloads.rolled_out import judge_rollout
from crds import admission
from crds.agent import AgentSpec
from crds.annotations import ACCEPT, Request
from kube.kinds import AGENT, API_VERSION, NEUTRON, Json
from kube.objects import annotation, dig, entries
from neutron_base.caching import cached_by_size

PIPELINES: dict[str, Pipeline[Any]] = {NEUTRON.name: NEUTRON_PIPELINE, AGENT.name: AGENT_PIPELINE}


def plan(
    resource: Json,
    view: View,
    settings: Settings,
    refusals: Mapping[ChildId, Refusal] | None = None,
    timer: Callable[[], float] = lambda: 0.0,
    rerun: Collection[str] = (),
) -> Plan:
    """`refusals` are writes that failed and wait for their next try. `timer` only measures the steps. `rerun` holds the
    UIDs of failed Jobs that are to run again.
    """
    metadata = resource["metadata"]
    text = orjson.dumps(resource.get("spec"))
    refusal = _faults(resource["kind"], metadata["namespace"], metadata["name"], text, settings.admitted)
    revision = _in_force(resource, view, settings) if refusal else revision_of(resource)
    if revision is None:
        return with_serving(blocked(resource, view.now, "InvalidSpec", refusal), resource, view, settings.stack)
    spec = revision.spec.model_copy(update={"suspend": True}) if dig(resource, "spec", "suspend") else revision.spec
    given = (view, settings, refusals or {}, rerun)
    ctx = (
        AgentContext(resource, spec, *given) if isinstance(spec, AgentSpec) else NeutronContext(resource, spec, *given)
    )
    ctx.changes = CHANGES
    planned = PipelineRun(PIPELINES[resource["kind"]], ctx, timer, refusal).plan()
    planned.records[:0] = () if spec.suspend else ctx.key.writes()
    return with_serving(planned, resource, view, settings.stack)


def _in_force(resource: Json, view: View, settings: Settings) -> Revision | None:
    records = dig(resource, "status", "revisions", "inForce") and Records.read(resource, view, settings.stack)
    if not records:
        return None
    revisions = Revisions(resource, None, records.restore(resource["status"]), records, view.now)
    return revisions.get(revisions.in_force)


def blocked(resource: Json, now: float, reason: str, message: str) -> Plan:
    """The plan that writes no child, and says why on the pipeline's first condition."""
    types = PIPELINES[resource["kind"]].conditions
    conditions = Conditions(resource, now)
    conditions.set(types[0], False, reason, message)
    conditions.set_ready(types)
    kstatus.report_workload(conditions)
    status = {"conditions": conditions.as_list(), "observedGeneration": conditions.generation}
    stop = PlanStop("failed", types[0], reason, conditions.message(types[0]))
    return Plan(Owner.of(resource), (resource.get("status") or {}) | status, stop=stop)


@cached_by_size(2048, lambda kind, namespace, name, spec, admitted: len(spec))
def _faults(kind: str, namespace: str, name: str, spec: bytes, admitted: bool) -> str:
    metadata = {"namespace": namespace, "name": name}
    obj = admission.default({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": orjson.loads(spec)})
    return "; ".join(map(str, admission.review(obj, obj if admitted else None).lasting_faults))


class PipelineRun(Generic[ContextT]):
    """With `refusal`, the spec was refused for that cause, and the context has the spec in force."""

    def __init__(
        self, pipeline: Pipeline[ContextT], ctx: ContextT, timer: Callable[[], float], refusal: str = ""
    ) -> None:
        self._pipeline, self._ctx, self._timer, self._refusal = pipeline, ctx, timer, refusal
        self._restore_phase = dig(ctx.resource, "status", "restore", "phase")
        self._runner = StepRunner(pipeline, ctx, timer)
        reported = [entry.get("type") for entry in entries(ctx.resource, "status", "conditions")]
        self._plan = Plan(ctx.owner, {}, installed=all(each in reported for each in pipeline.conditions))

    def plan(self) -> Plan:
        ctx, plan, runner = self._ctx, self._plan, self._runner
        revisions = self._run()
        plan.stop, plan.steps, plan.after = runner.stop, runner.steps + plan.steps, ctx.after
        if ctx.status.get("upgradePhase") != dig(ctx.resource, "status", "upgradePhase"):
            plan.after = NEXT_PASS
        obstacle = self._suspend() or runner.unreported
        if not obstacle and plan.pending and all(map(ctx.conditions.is_true, self._pipeline.conditions)):
            obstacle = f"{plan.pending[0].id} has not been written yet"
        ctx.conditions.set_ready(self._pipeline.conditions, obstacle)
        if plan.stop and not plan.stop.reason:
            plan.stop = PlanStop("waiting", "Ready", "NotAllReady", ctx.conditions.message("Ready"))
        if revisions:
            self._plan_records(revisions)
        kstatus.report_workload(ctx.conditions)
        plan.status = {
            **ctx.dump_status(),
            "conditions": ctx.conditions.as_list(),
            "observedGeneration": ctx.conditions.generation,
        }
        plan.events, plan.finished_jobs = ctx.events, ctx.finished_jobs
        return plan

    def _run(self) -> Revisions | None:
        ctx, plan, runner, pipeline = self._ctx, self._plan, self._runner, self._pipeline
        if why := ctx.view.unavailable(ctx.owner.cluster):
            runner.record(pipeline.sequential[0], Wait("TargetClusterUnavailable", why, INPUT_WAIT))
            ctx.conditions.set("RolledOut", False, "TargetClusterUnavailable", why)
            return None
        try:
            records = Records(ctx.owner, ctx.home)
            ctx.load_status(restored := records.restore(ctx.dump_status()))
            self._restore_phase = dig(restored, "restore", "phase")
            revisions = self._revisions(records)
            if accepted := revisions.get(revisions.accepted):
                ctx.use(accepted.spec, in_force.spec if (in_force := revisions.get(revisions.in_force)) else None)
            pipeline.infer_status(ctx)
        except ReadError as error:
            self._without_record(error)
            return None
        ctx.events += [] if ctx.spec.suspend else revisions.events  # with no record written, each pass has them anew
        if self._refusal:
            runner.record(pipeline.sequential[0], Wait("InvalidSpec", self._refusal, None))
        elif accepted:
            runner.run()
        else:
            runner.record(pipeline.sequential[0], Wait("ChangeHeld", _lost(revisions), None))
        revisions.in_force = revision_in_force(pipeline, ctx, revisions, self._timer)
        if second := run_upkeep(pipeline, runner, revisions, self._timer):
            plan.steps = [step for step in second.steps if step.error]
        report_inputs(ctx, second.ctx if second else None, pipeline.workloads(ctx.name)[0])
        keep_scale(pipeline, runner, revisions)
        pipeline.report_scale(ctx)
        ctx.children.take_up_inherited()
        plan.children = ctx.children.verdicts()
        self._judge_rollout(in_force=revisions.in_force == revisions.accepted and not self._refusal)
        ctx.set_status("pendingRestarts", pending_restarts(ctx, plan.children.values()))
        return revisions

    def _revisions(self, records: Records) -> Revisions:
        ctx, pipeline = self._ctx, self._pipeline
        requested, known = None if self._refusal else revision_of(ctx.resource), ctx.status.get("revisions") or {}
        may_be_held = is_held(ctx.resource) or Request.parse(annotation(ctx.resource, ACCEPT)).marked
        installed = may_be_held and not known.get("inForce") and has_workloads(pipeline, ctx)
        found = recognise(pipeline, ctx, records) if installed and requested and not known.get("accepted") else None
        now, status = ctx.view.now, ctx.dump_status()
        return Revisions(ctx.resource, requested, status, records, now, installed=installed, recognised=found)

    def _without_record(self, error: ReadError) -> None:
        """The first steps give the most exact reason for a cluster that cannot be read. No child is written."""
        for step in self._pipeline.sequential[:2]:
            if not self._runner.run_one(step):
                break
        else:
            self._runner.record(step, Fail("ConfigError", f"reading the record: {error}"))
            self._runner.steps.append(self._runner.steps[-1]._replace(error=f"reading the record: {error}"))
        self._plan.children = self._ctx.children.verdicts(hold_all=True)
        self._judge_rollout()

    def _judge_rollout(self, *, in_force: bool = True) -> None:
        judge_rollout(self._ctx, self._pipeline.workloads_of(self._ctx), self._plan.children, in_force=in_force)

    def _plan_records(self, revisions: Revisions) -> None:
        ctx, plan, records = self._ctx, self._plan, revisions.records
        done = ctx.conditions.is_true("Ready") and ctx.conditions.is_true("RolledOut")
        report_held(ctx, revisions)
        if plan.stop and plan.stop.kind == "suspended":
            return
        before = dig(ctx.status, "revisions", "inForce")
        ctx.set_status("revisions", revisions.status(done))
        if revisions.accepted and (revisions.in_force or ctx.status.get("installedImage")) and not ctx.spec.suspend:
            history = timeline.extended(revisions, timeline.ROLLED_OUT if done else self._setback())
            specs = timeline.specs(revisions, history)
            ctx.events += timeline.left_out(records, history, specs)
            ctx.status[VERSION], plan.records = records.writes(ctx.dump_status(), history, specs)
            if plan.records and before and before != revisions.in_force:
                plan.after = NEXT_PASS  # what was kept for the earlier revision can go

    def _setback(self) -> str:
        """The history's result for a revision that has not rolled out."""
        if (stop := self._plan.stop) and stop.kind != "waiting":
            return stop.reason
        overdue = (event.reason for event in self._ctx.events if event.reason == "ProgressDeadlineExceeded")
        return next(overdue, timeline.ACCEPTED)

    def _suspend(self) -> str:
        """A suspended resource still reports, unless the report would take a write or a next phase for granted.

        It writes no record, so each pass would enter that phase anew.
        """
        ctx, plan = self._ctx, self._plan
        if not ctx.spec.suspend:
            ctx.conditions.remove("Suspended")
            return ""
        stored = ctx.resource.get("status") or {}
        withheld = ", ".join(str(child.id) for child in plan.pending)
        if ctx.status.get("upgradePhase") != stored.get("upgradePhase"):
            withheld = withheld or "the next upgrade phase"
        if dig(ctx.dump_status(), "restore", "phase") != self._restore_phase:
            withheld = withheld or "the next phase of the restore"
        if plan.after == NEXT_PASS:
            withheld = withheld or "the next step"
        message = "spec.suspend is set, so no child is written"
        if withheld:
            message += f"; withheld: {withheld}"
            ctx.load_status(stored)
            plan.after = None
            plan.stop = PlanStop("suspended", "Ready", "Suspended", message)
            ctx.events.clear()
            ctx.conditions.reset()
            plan.children = ctx.children.verdicts(hold_all=True)
            self._judge_rollout()
        ctx.conditions.set("Suspended", True, "Suspended", message)
        return message if withheld else ""


def _lost(revisions: Revisions) -> str:
    if revisions.accepted:
        return f"The accepted revision {revisions.accepted} is no longer stored; accept {revisions.requested}"
    return f"No record says which revision runs, and the spec may change a workload; accept {revisions.requested}"
