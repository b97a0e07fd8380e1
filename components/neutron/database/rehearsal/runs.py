"""Running one rehearsal's Job to its end, and keeping which changes have passed."""

import orjson

from components.neutron.context import NeutronContext
from components.neutron.database.backup.reports import is_readable, last_pod
from components.neutron.database.backup.runs import missing_claim
from components.neutron.database.jobs import ending, with_job_trouble
from components.neutron.database.rehearsal import manifests, reports
from components.neutron.database.rehearsal.change import Change
from components.plan.digests import digest
from components.workloads.pod_states import JOB_NAME, failure, pods_with
from crds.annotations import POD_SPEC_HASH, RUN
from crds.blocks.backup import Backup, Rehearsal
from kube.kinds import JOB, Json
from kube.objects import annotation, dig, entries, is_terminating, merged, text_at

_PASSES_KEPT = 5


def setup_of(ctx: NeutronContext, block: Backup, change: Change) -> str:
    """A digest of the spec's say in how the Job runs. A newer operator does not change it."""
    spec, api = ctx.first_run.spec, ctx.first_run.spec.deployment
    parts = [block.image, spec.jobs, *(spec.image_pull_secrets or ()), *(change.spec.image_pull_secrets or ())]
    models = [each.model_dump(mode="json", exclude_defaults=True) for each in parts if each]
    placement = [api.node_selector, api.tolerations, api.affinity, api.priority_class_name, spec.pod_labels]
    facts = [block.claim_name, block.scratch_size, models, placement]
    return digest(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS))[:16]


def next_attempt(last: Rehearsal, request: str = "") -> Rehearsal:
    return Rehearsal(result="Running", attempt=last.attempt + 1, request=request)


def is_to_run_again(ctx: NeutronContext, state: Rehearsal, suffix: str) -> bool:
    """Whether a stack's update has asked for that."""
    uid = text_at(ctx.children.live(JOB, f"{ctx.name}-{suffix}"), "metadata", "uid")
    return state.result == "Failed" and uid in ctx.first_run.rerun and bool(state.logs)


def advance(ctx: NeutronContext, block: Backup, change: Change, state: Rehearsal, suffix: str) -> str:
    """Returns what is waited for, or nothing once `state` has its result.

    A Job that runs is followed to its end, even if the spec has moved on. It counts for the change that it names.
    """
    name, setup = f"{ctx.name}-{suffix}", setup_of(ctx, block, change)
    if not ctx.children.claimable(JOB, name):
        return f"Job {name} belongs to someone else"
    live, attempt = ctx.children.live(JOB, name), digest(f"{state.attempt} {state.request}".encode())[:16]
    its_attempt, _, tried = annotation(live, RUN).partition("/")
    is_ours = its_attempt == attempt
    if live and is_ours and ending(live) and is_readable(ctx, name):
        _conclude(ctx, live, state, tried)
        return ""
    shut_in = ctx.children.declare(manifests.policy(ctx)).in_sync
    outdated = (tried, annotation(live, POD_SPEC_HASH)) != (change.id, setup) and _is_stuck(ctx, live)
    if shut_in and (outdated or not is_ours) and not is_terminating(live):
        state.change, state.image = change.id, "" if change.is_none else change.new.image.reference
        notes = {RUN: f"{attempt}/{change.id}", POD_SPEC_HASH: setup}
        document = manifests.job(ctx.first_run, block, change, suffix)
        ctx.children.declare(merged(document, {"metadata": {"annotations": notes}}), replace=True)
    return missing_claim(ctx, block) or with_job_trouble(
        ctx, f"Rehearsal job {name} is running{_step(ctx, live)}", [name]
    )


def _step(ctx: NeutronContext, live: Json | None) -> str:
    pod = last_pod(ctx, live) if live else None
    statuses = (*entries(pod, "status", "initContainerStatuses")[1:], *entries(pod, "status", "containerStatuses"))
    return next((f" its container {each['name']}" for each in statuses if dig(each, "state", "running")), "")


def _is_stuck(ctx: NeutronContext, live: Json | None) -> bool:
    if not live or ending(live):
        return False
    pods = pods_with(ctx, {JOB_NAME: [live["metadata"]["name"]]})
    return any(map(failure, pods)) if pods else not dig(live, "status", "active")


def _conclude(ctx: NeutronContext, job: Json, state: Rehearsal, tried: str) -> None:
    reports.read(ctx, job, state)
    state.change, state.setup = tried, annotation(job, POD_SPEC_HASH)
    state.expires = dig(job, "spec", "ttlSecondsAfterFinished") is not None
    others = [each for each in ctx.backup.rehearsed if each != tried]
    ctx.backup.rehearsed = [*others, tried][-_PASSES_KEPT:] if state.result == "Passed" else others
