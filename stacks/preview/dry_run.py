"""Having Pulumi and the API server judge the writes of several forecasts, without making any."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from components import urns
from components.actions import actions
from components.forecast import Forecast
from components.masking import masked_config
from components.plan.child import Child, ChildId, Refusal, Verdict
from kube.blocking import entered
from kube.errors import ApiError
from kube.kinds import SECRET, Json
from kube.managed_fields import FIELD_MANAGER
from stacks.api_proxy import server as api_proxy
from stacks.connection import proxied_inputs
from stacks.live_view import LiveView
from stacks.preview.engine.run import pulumi_preview
from stacks.preview.engine.scratch import Scratch
from stacks.preview.engine.steps import NamespaceWrites, PulumiStep

_SITES_IN_A_RUN = 16


@dataclass
class DryRun:
    """The judgement on one forecast."""

    actions: Counter[str] = field(default_factory=Counter)
    answers: dict[ChildId, Json] = field(default_factory=dict)
    refusals: dict[ChildId, Refusal] = field(default_factory=dict)
    skipped: dict[str, list[ChildId]] = field(default_factory=dict)
    """The writes that the server did not judge, by cause."""


def run_dry(scratch: Scratch, view: LiveView, forecasts: Sequence[Forecast]) -> list[DryRun]:
    dry_runs = [DryRun() for _ in forecasts]
    writes: dict[tuple[str, str], list[tuple[Child, DryRun]]] = {}
    for result, dry_run in zip(forecasts, dry_runs, strict=True):
        owner = result.plan.owner
        for action in actions(result.net_writes):
            child = action.child
            if action.patch_first and child.id.kind != SECRET:
                # The operator patches it first. Without that, the server would refuse a write that is sound.
                dry_run.actions["update"] += 1
                dry_run.skipped.setdefault("another write has to come first", []).append(child.id)
            else:
                writes.setdefault((owner.cluster, owner.key.namespace), []).append((child, dry_run))
    sites = [
        NamespaceWrites(cluster, namespace, proxied_inputs(cluster), [child for child, _ in entries])
        for (cluster, namespace), entries in writes.items()
    ]
    for site, steps in _previewed(scratch, view, sites):
        for (child, dry_run), step in zip(writes[site.cluster, site.namespace], steps, strict=True):
            _judge(view, site, child, step, dry_run)
    return dry_runs


def _previewed(
    scratch: Scratch, view: LiveView, sites: list[NamespaceWrites]
) -> Iterator[tuple[NamespaceWrites, list[PulumiStep]]]:
    for start in range(0, len(sites), _SITES_IN_A_RUN):
        some = sites[start : start + _SITES_IN_A_RUN]
        with ExitStack() as proxies:
            steps = pulumi_preview(scratch, [_proxied(site, view, proxies) for site in some])
        yield from zip(some, steps, strict=True)


def _proxied(site: NamespaceWrites, view: LiveView, proxies: ExitStack) -> NamespaceWrites:
    proxy = api_proxy.serve(view.client(site.cluster).asynchronous, [site.namespace])
    return site._replace(connection={**site.connection, "kubeconfig": proxies.enter_context(entered(proxy))})


def _judge(view: LiveView, site: NamespaceWrites, child: Child, step: PulumiStep, dry_run: DryRun) -> None:
    """The provider passes over a 403 in silence, be it for our rights or for a quota. So those are asked again."""
    if step.action:
        dry_run.actions[step.action] += 1
    if child.verdict is not Verdict.DECLARE:
        refusal = step.error
    elif step.answer:
        dry_run.answers[child.id], refusal = step.answer, ""
    else:
        refusal = _ask(view, site, child, dry_run) or step.error
    if refusal:
        dry_run.refusals[child.id] = Refusal(child.fingerprint, masked_config(refusal))


def _ask(view: LiveView, site: NamespaceWrites, child: Child, dry_run: DryRun) -> str:
    try:
        view.client(site.cluster).apply(urns.inputs_of(child), FIELD_MANAGER, dry_run=True)
    except ApiError as error:
        if error.status == 404:
            cause = f"the namespace {site.namespace} does not exist yet"
        elif error.status == 403 and ("cannot patch resource" in str(error) or "cannot create resource" in str(error)):
            cause = f"you may not {'patch' if 'cannot patch' in str(error) else 'create'} them"
        elif error.status == 403 and "cannot set" in str(error) and "ownerRef" in str(error):
            cause = "you may not set their owner references"
        else:
            return str(error)
        dry_run.skipped.setdefault(cause, []).append(child.id)
    return ""
