"""`preview`: from resources as they would be stored to what the operator would do about them. It writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from components.forecast import Forecast, Overlay, forecast
from components.judge import RISKS, Judgement
from components.neutron.database.migrations import MIGRATIONS
from components.plan.child import ChildId, Refusal
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT, ObjectRef, View, cluster_of
from components.revisions.accept import is_held
from components.revisions.revision import Revision, known_as, stored_revision
from crds import admission
from crds.annotations import ACCEPT, Request
from crds.neutron import NeutronSpec
from kube.errors import KubeError
from kube.kinds import Json, kind_of
from kube.objects import LAST_APPLIED, annotation, differing, dig, is_terminating, merged
from stacks import toolchain
from stacks.live_view import LiveView
from stacks.preview import holding
from stacks.preview.admitting import RecordedSettings, review
from stacks.preview.builder import build_report
from stacks.preview.dry_run import DryRun, run_dry
from stacks.preview.engine.scratch import scratch_stack
from stacks.preview.reads import Reads
from stacks.preview.report import Preview, Stop
from stacks.toolchain.cache import Progress

_NO_SETTINGS = "No resource records the operator's settings, so its defaults are assumed. Is the operator running?"
_UID_TO_COME = "00000000-0000-0000-0000-000000000000"


@dataclass
class _Case:
    preview: Preview
    resource: Json
    live: Json | None
    settings: Settings
    approved: bool
    withheld: Judgement = field(default_factory=Judgement)
    """Of what the files ask for and the stages do not show."""
    refused: str = ""
    """Why the accept annotation of the files is not acted on."""
    refusals: dict[ChildId, Refusal] = field(default_factory=dict)
    in_order: bool = False
    read: set[ObjectRef] = field(default_factory=set)


def preview(
    resources: Sequence[Json],
    view: LiveView,
    inputs: Mapping[ObjectRef, Json] | None = None,
    *,
    approved: bool = False,
    progress: Progress | None = None,
    dry_run: bool = True,
    in_order: bool = False,
) -> list[Preview]:
    """One result for each resource, in order. Each has a namespace, and its whole spec; the status is the cluster's.

    `inputs` stand in for objects of the clusters. With `approved`, no migration waits for an approval. Without
    `dry_run`, it is the planner's word alone, and neither Pulumi nor the API server is asked. With `in_order`, each
    resource is changed only once those before it are done, as in a rollout.
    """
    with_inputs, recorded = Overlay(view), RecordedSettings(view)
    for (cluster, *_), obj in (inputs or {}).items():
        with_inputs.put(cluster, obj)
    cases = [replace(_admit(resource, view, recorded, approved), in_order=in_order) for resource in resources]
    forecasts, dry_runs = _settle(cases, view, with_inputs, progress, dry_run)
    for (case, result), judged in zip(forecasts, dry_runs, strict=True):
        case.preview.edits += [str(ObjectRef(*address)) for address in inputs or () if address in case.read]
        build_report(case.preview, result, judged, case.live, view)
        if case.preview.stop and case.preview.stop.type == "approval":
            _add_what_follows_approval(case, result, with_inputs)
        _add_withheld(case)
    for case in cases:
        case.preview.conclude()
    return [case.preview for case in cases]


def _admit(resource: Json, view: LiveView, recorded: RecordedSettings, approved: bool) -> _Case:
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    live = view.get(MANAGEMENT, kind_of(resource), namespace, name)
    settings = recorded.of(live, namespace)
    verdict = review(resource, live, view, settings or Settings())
    cluster = cluster_of(live or ({} if verdict.faults else resource))
    result = Preview(resource["kind"], namespace, name, cluster or None, exists=live is not None)
    result.warnings = [text for _, text in verdict.cautions] + ([] if settings else [_NO_SETTINGS])
    result.edits = list(map(".".join, differing(_intent(live), _intent(resource)))) if live else []
    if is_terminating(live):
        result.stop = Stop("gate", "Deleting", ["it is being deleted; preview again once it is gone"])
    elif verdict.faults and (result.edits or not live):
        result.stop = Stop("admission", "Invalid", list(map(str, verdict.faults)))
    generation = (dig(live, "metadata", "generation") or 0) + any(edit.startswith("spec") for edit in result.edits)
    stored = {"uid": dig(live, "metadata", "uid") or _UID_TO_COME, "generation": generation or 1}
    resource = merged(resource, {"metadata": stored}) | {"status": dig(live, "status") or {}}
    case = _Case(result, resource, live, settings or Settings(), approved)
    if live and not result.stop:
        try:
            _pass_the_hold(case, live, view)
        except KubeError as error:
            result.stop = Stop("error", "ReadFailed", [str(error)])
    return case


def _pass_the_hold(case: _Case, live: Json, view: View) -> None:
    """Accepts a held edit, unless the accept annotation leads to another revision. An undo stands until an edit."""
    result, resource = case.preview, case.resource
    if not (revisions := holding.next_revisions(resource, view)):
        case.resource = holding.accepted(resource) if is_held(resource) else resource
        return
    named = known_as(resource, revisions.records, Request.parse(annotation(resource, ACCEPT)).subject)
    if refusal := next((event for event in revisions.events if event.type == "Warning"), None):
        case.refused, case.withheld = refusal.message, revisions.judged(named) or Judgement()
    goes_back = revisions.accepted == named != dig(live, "status", "revisions", "accepted")
    edited = revisions.requested != dig(live, "status", "revisions", "requested")
    result.held = (is_held(resource) or edited) and revisions.accepted != revisions.requested and not goes_back
    if result.held:
        case.resource = holding.accepted(resource)
    elif revisions.accepted != revisions.requested and edited:
        case.withheld = revisions.judged(revisions.requested) or Judgement()
        result.warnings.append(f"{ACCEPT} leads to revision {named}, so the edit of the spec is held, and not shown")
    before, after = revisions.get(revisions.in_force), revisions.get(revisions.accepted)
    running = stored_revision(live, revisions.records, revisions.in_force) if result.held else None
    if before and running and _counts(before) != _counts(running):
        result.warnings.append("The numbers of pods are never held: they change before the edit is accepted")
    if before and (goal := resource if result.held else after and holding.at(resource, after)):
        behind = differing(_intent(holding.at(resource, before))["spec"], _intent(goal)["spec"], ("spec",))
        result.edits = list(dict.fromkeys((*result.edits, *map(".".join, behind))))


def _counts(revision: Revision) -> list[int]:
    return revision.spec.counts if isinstance(revision.spec, NeutronSpec) else []


def _forecast(case: _Case, resource: Json, view: View, *, approved: bool) -> Forecast:
    """With `approved`, it starts again with each approval that it comes to wait for."""
    result = forecast(resource, view, case.settings, case.refusals)
    for _ in MIGRATIONS if approved else ():
        if not (awaited := dig(result.resource, "status", "awaitedApproval")):
            break
        resource = merged(resource, {"metadata": {"annotations": {awaited["annotation"]: awaited["value"]}}})
        result = forecast(resource, view, case.settings, case.refusals)
    return result


def _add_what_follows_approval(case: _Case, parked: Forecast, with_inputs: View) -> None:
    """Whoever reviews an upgrade has to see all of it, although it would wait first."""
    result, rest = case.preview, replace(case.preview, stages=[], warnings=[])
    build_report(rest, _forecast(case, parked.resource, parked.view, approved=True), DryRun(), case.live, with_inputs)
    result.once_approved, result.config = rest.stages, rest.config
    result.data_risks = list(dict.fromkeys((*result.data_risks, *rest.data_risks)))
    result.risk = max(result.risk, rest.risk, key=RISKS.index)


def _add_withheld(case: _Case) -> None:
    result = case.preview
    result.risk = max(result.risk, case.withheld.risk, key=RISKS.index)
    losses = (finding.text for finding in case.withheld.findings if finding.risk == "data-loss")
    result.data_risks = list(dict.fromkeys((*result.data_risks, *losses)))
    if case.refused and not (result.stop and result.stop.type == "gate"):
        result.stop = Stop("gate", "AcceptRefused", [case.refused])


def _intent(resource: Json) -> Json:
    notes = {
        key: value for key, value in (dig(resource, "metadata", "annotations") or {}).items() if key != LAST_APPLIED
    }
    metadata = {"labels": dig(resource, "metadata", "labels") or {}, "annotations": notes}
    return {"metadata": metadata, "spec": admission.default(resource).get("spec")}


def _settle(
    cases: list[_Case], view: LiveView, with_inputs: View, progress: Progress | None, dry_run: bool
) -> tuple[list[tuple[_Case, Forecast]], list[DryRun]]:
    """A write that the server refuses is held, as the operator would hold it, and all is forecast again."""
    forecasts = _forecast_all(cases, with_inputs)
    if not (dry_run and any(result.net_writes for _, result in forecasts)):
        return forecasts, [DryRun() for _ in forecasts]
    with scratch_stack(toolchain.ensure(progress)) as scratch:
        while True:
            if progress:
                progress("Running Pulumi's preview")
            dry_runs = run_dry(scratch, view, [result for _, result in forecasts])
            if not any(judged.refusals for judged in dry_runs):
                return forecasts, dry_runs
            for (case, _), judged in zip(forecasts, dry_runs, strict=True):
                if repeated := [refusal for child, refusal in judged.refusals.items() if child in case.refusals]:
                    case.preview.stop = Stop("gate", "ApplyFailed", [refusal.message for refusal in repeated])
                case.refusals |= judged.refusals
            forecasts = _forecast_all(cases, with_inputs)


def _forecast_all(cases: list[_Case], with_inputs: View) -> list[tuple[_Case, Forecast]]:
    """Each sees what those before it would create, so two that want one name do not both get it."""
    forecasts, so_far = [], Overlay(with_inputs)
    for case in (case for case in cases if not case.preview.stop):
        reads = Reads(so_far)
        try:
            result = _forecast(case, case.resource, reads, approved=case.approved)
        except KubeError as error:
            case.preview.stop = Stop("error", "ReadFailed", [str(error)])
            continue
        case.read = set(reads.seen)
        so_far.take_up(result.view)
        if case.in_order:
            so_far.put(MANAGEMENT, result.resource)
        forecasts.append((case, result))
    return forecasts
