"""What a rollout would do: its waves, each target's preview, and what stands in its way."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

import click

from components.plan.view import MANAGEMENT, cluster_of
from components.rollouts import checks, fields, limits, preconditions, rollout_status
from components.rollouts.claims import Claims
from components.rollouts.selection import Selected, kinds_of, select
from crds import admission
from crds.rollout import RolloutSpec
from kube.errors import ApiError, TransportError
from kube.kinds import ROLLOUT_KINDS, Json
from kube.objects import dig
from neutron_base.redact import printable
from neutronctl.common.clusters import RegisteredClusters
from neutronctl.common.formatting import counted
from neutronctl.preview import text, wording
from neutronctl.rollout.progress import settings_of
from stacks.live_view import LiveView
from stacks.preview.previewer import preview
from stacks.preview.report import EXIT_STATUS, Preview, outcome_of
from stacks.toolchain.cache import Progress

_GITOPS = ("kustomize-controller", "helm-controller", "argocd")


@dataclass
class RolloutPlan:
    rollout: Json
    targets: list[tuple[str, Preview]] = field(default_factory=list)
    """Each with the name of its wave."""
    obstacles: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS["refused" if self.obstacles else outcome_of([each for _, each in self.targets])]


def plan(rollout: Json, view: RegisteredClusters, progress: Progress) -> RolloutPlan:
    """Previews go on past approvals, since a rollout waits for those and then goes on too."""
    spec, namespace = admission.rollout_spec(rollout), rollout_status.namespace_of(rollout)
    selected = select(spec, (obj for kind in kinds_of(spec) for obj in view.all(MANAGEMENT, kind, namespace or None)))
    if excess := limits.excess(rollout, spec, selected):
        return RolloutPlan(rollout, obstacles=[excess])
    view.ask_ahead(target.resource for target in selected)
    others = _rollouts(view, namespace)
    same = [other for other in others if rollout_status.full_title(other) == rollout_status.full_title(rollout)]
    claims = Claims(same[0] if same else rollout, (other for other in others if other not in same))
    result = RolloutPlan(rollout, obstacles=list(preconditions.of_the_whole(spec, selected, namespace)))
    for target in selected:
        resource, title = target.resource, rollout_status.title_of(target.resource)
        title = title if namespace else title.replace("/", f"/{resource['metadata']['namespace']}/")
        obstacles = (*preconditions.before_start(spec, target, claims), *_missing_checks(spec, target, view))
        result.obstacles += [f"{title}: {found}" for found in obstacles]
        result.warnings += [f"{title}: {found}" for found in _field_conflicts(resource, _patch(spec, resource))]
        if approvals := dig(resource, "spec", "approvals"):
            result.warnings.append(f"{title}: it waits for `neutronctl approve` before any {', '.join(approvals)}")
    patched = [fields.merge(target.resource, _patch(spec, target.resource)) for target in selected]
    previews = preview(patched, view, approved=True, progress=progress, in_order=True)
    result.targets = [(target.wave, each) for target, each in zip(selected, previews, strict=True)]
    return result


def _patch(spec: RolloutSpec, resource: Json) -> Json:
    """Without one, the preview is that of the held edit."""
    return spec.patches.get(resource["kind"], {})


def _rollouts(view: LiveView, namespace: str) -> list[Json]:
    """Of the kinds that the cluster has, and that the caller may list."""
    found = []
    for kind in ROLLOUT_KINDS:
        try:
            found += view.all(MANAGEMENT, kind, namespace or None)
        except ApiError as error:
            if error.status != 404 and (kind.namespaced or error.status != 403):
                raise
    return found


def _missing_checks(spec: RolloutSpec, target: Selected, view: LiveView) -> Iterator[str]:
    for check in next((wave.checks for wave in spec.waves if wave.name == target.wave), None) or ():
        if not check.cron_job_ref:
            continue
        namespace = target.resource["metadata"]["namespace"]
        places = checks.sources(check.cron_job_ref, cluster_of(target.resource), namespace)
        try:
            if not any(not view.unavailable(place.cluster) and view.get(*place) for place in places):
                yield checks.missing(places)
        except TransportError as error:
            yield f"the CronJob of its wave's checks cannot be read: {error}"


def _field_conflicts(resource: Json, patch: Json) -> Iterator[str]:
    """The patched fields that are applied from somewhere else, and would be put back from there."""
    changed = fields.changes(resource, patch)
    for entry in dig(resource, "metadata", "managedFields") or ():
        manager = entry["manager"]
        applies = entry["operation"] == "Apply" or manager == "kubectl-client-side-apply"
        owned = [path for path in changed if dig(entry["fieldsV1"], *(f"f:{key}" for key in path)) is not None]
        if owned and manager.startswith(_GITOPS):
            yield f"{manager} manages {fields.dotted(owned)}, and will change it back unless it is suspended"
        elif owned and applies:
            yield f"{manager} applied {fields.dotted(owned)}; update its manifest, or the next apply changes it back"


def draw(planned: RolloutPlan) -> str:
    blocks = [click.style(rollout_status.full_title(planned.rollout), bold=True)]
    for wave in [*planned.rollout["spec"]["waves"], {"name": ""}]:
        members = [each for name, each in planned.targets if name == wave["name"]]
        if wave["name"] or members:
            heading = f"Wave {wave['name']} ({settings_of(wave)})" if wave["name"] else "In no wave"
            blocks.append(click.style(f"{heading}: {counted(len(members), 'target')}", bold=True))
            blocks += [textwrap.indent(group, "  ") for group in _grouped(members)]
    closing = [click.style(printable(f"Warning: {each}"), fg="yellow") for each in planned.warnings]
    closing += [click.style(printable(f"Obstacle: {each}"), fg="red") for each in planned.obstacles]
    return "\n\n".join([*blocks, "\n".join([*closing, wording.totals([each for _, each in planned.targets])])])


def _grouped(previews: list[Preview]) -> Iterator[str]:
    groups: dict[str, list[Preview]] = {}
    for each in previews:
        groups.setdefault(text.shape(each), []).append(each)
    for first, *alike in groups.values():
        also = f"\nThe same for {', '.join(map(wording.title, alike))}" if alike else ""
        yield text.of_one(first) + also
