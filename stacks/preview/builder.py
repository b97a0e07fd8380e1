"""Builds the preview report from a forecast and its dry-run results."""

from collections import Counter

from components import forecast
from components.actions import operation
from components.agent.release_order import RELEASE_IN_ORDER
from components.inputs.rotations import certificate_warnings
from components.judge import RISKS, Judgement, Risk
from components.plan.child import Child, Verdict
from components.plan.missing import ALSO
from components.plan.view import Namespace, View
from components.workloads.rendering import pending_lines
from components.workloads.volumes import unmountable
from crds.annotations import MANIFEST_HASH
from kube.kinds import JOB, SECRET, Json
from kube.managed_fields import covered
from kube.objects import annotation, current_condition
from stacks.preview import fields, risks
from stacks.preview.config_diff import config_diffs
from stacks.preview.dry_run import DryRun
from stacks.preview.pods import pod_changes
from stacks.preview.report import JobRun, ObjectChange, PodChange, Preview, StageReport, Stop


def build_report(preview: Preview, result: forecast.Forecast, dry_run: DryRun, live: Json | None, view: View) -> None:
    """Fills in `preview`. `live` is the resource as it is stored, and `view` the clusters."""
    children = [child for stage in result.stages for child in stage.children]
    times = Counter(child.id for child in children)
    answers = {child: answer for child, answer in dry_run.answers.items() if times[child] == 1}
    runs: list[JobRun] = []
    judgement = risks.judged(live, result, view)
    for stage in result.stages:
        objects, pods = list[ObjectChange](), list[PodChange]()
        for child in stage.children:
            found = fields.differences(child, answers.get(child.id))
            changes = [fields.shown(child, each) for each in found]
            objects.append(ObjectChange(operation(child), child.id.kind.name, child.id.name, changes, _drifted(child)))
            pods += pod_changes(child, found, stage.plan)
        jobs = list(risks.job_runs(stage.plan, runs, moves=judgement.moves))
        runs += jobs
        awaits, final = (
            [str(child.id) for child in stage.awaited],
            risks.irreversible(stage.plan, jobs, judgement.no_abort),
        )
        preview.stages.append(StageReport(stage.before.get("upgradePhase"), objects, pods, jobs, awaits, final))
    preview.no_abort = judgement.no_abort or None
    preview.config = config_diffs(result.plan, view)
    preview.data_risks = risks.dropped(runs) + [each.text for each in judgement.findings if each.risk == "data-loss"]
    preview.pulumi = dict(sorted(dry_run.actions.items()))
    preview.not_validated = [f"{cause}: {', '.join(map(str, some))}" for cause, some in dry_run.skipped.items()]
    preview.warnings += [f"pending until its next restart: {line}" for line in pending_lines(result.plan.status)]
    preview.warnings += risks.refusals(live, result.resource)
    preview.warnings += certificate_warnings(result.plan.status)
    preview.warnings += _unmountable(result)
    if ahead := current_condition(result.resource, RELEASE_IN_ORDER):
        preview.warnings.append(ahead["message"])
    preview.stop = _stop(result)
    preview.risk = _risk(preview, judgement)


def _risk(preview: Preview, judgement: Judgement) -> Risk:
    """The forecast knows better than the judge whether a pod restarts."""
    if RISKS.index(judgement.risk) > RISKS.index("restart"):
        return judgement.risk
    return "restart" if any(pods.action != "start" for stage in preview.stages for pods in stage.pods) else "none"


def _drifted(child: Child) -> bool:
    """A Secret's hash leaves out its values, so there a rotation looks the same, but for who wrote last."""
    if child.verdict is not Verdict.DECLARE or not child.live:
        return False
    same_intent = annotation(child.live, MANIFEST_HASH) == annotation(child.manifest, MANIFEST_HASH)
    return same_intent and (
        child.id.kind != SECRET or bool(child.pre_patch) or not covered(child.manifest or {}, child.live)
    )


def _unmountable(result: forecast.Forecast) -> list[str]:
    """The forecast takes every pod to start."""
    owner = result.plan.owner
    home = Namespace(result.view, owner.cluster, owner.key.namespace)
    lasting = (child for child in result.net_writes if child.id.kind != JOB)  # a Job's own Secret may be gone by then
    lacking = (each for child in lasting for each in unmountable(home, child.manifest))
    return [f"new pods would wait for {each}" for each in dict.fromkeys(lacking)]


def _stop(result: forecast.Forecast) -> Stop | None:
    if not (stop := result.stop):
        return None
    messages = stop.message.split(ALSO)
    if stop.kind == "approval" or stop.kind == "suspended":
        return Stop(stop.kind, stop.reason, messages, stop.condition)
    if absent := stop.absent:
        verb = "is" if len(absent) == 1 else "are"
        messages.append(f"{', '.join(map(str, absent))} {verb} neither in the cluster nor in the files")
    return Stop("gate", stop.reason, messages, stop.condition)
