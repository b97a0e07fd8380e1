"""Jobs: which image one runs, how it ended, counting each end once, and running them one at a time."""

import contextlib
from collections.abc import Sequence

from components.neutron.context import NeutronContext
from components.neutron.database.job_guards import Finding, finding_of
from components.plan.child import own_container, pod_spec
from components.plan.result import Event, FinishedJob
from components.workloads import refusals
from components.workloads.pod_states import (
    JOB_NAME,
    explained,
    failure,
    has_ended,
    has_started,
    hindrance,
    killed_by,
    pods_with,
)
from components.workloads.status import count
from crds.annotations import job_annotation
from crds.blocks.workloads import Image
from crds.values import release
from crds.values.release import Release
from kube.kinds import CRON_JOB, JOB, Json, Kind
from kube.objects import annotation, condition, dig, is_terminating, is_true, label, seconds, text_at

JOB_UID = "batch.kubernetes.io/controller-uid"

_COUNTS_OF_ENDED = ("failed", "succeeded", "terminating", "uncountedTerminatedPods")


def ending(job: Json | None) -> str:
    """`Failed`, `Complete`, or nothing while it runs."""
    return next((type_ for type_ in ("Failed", "Complete") if is_true(job, type_)), "")


def runs_image(live: Json | None, image: str) -> bool:
    return any(container["image"] == image for container in pod_spec(live).get("containers", ()))


def count_once(ctx: NeutronContext, suffix: str, job: Json, event: Event | None) -> None:
    uid, end = job["metadata"].get("uid", ""), ending(job)
    if annotation(ctx.resource, job_annotation(suffix)) != uid:
        finished = seconds(text_at(condition(job, end), "lastTransitionTime"))
        duration = max(0.0, finished - seconds(text_at(job, "metadata", "creationTimestamp")))
        ctx.finished_jobs.append(FinishedJob(suffix, uid, end == "Complete", duration, event))


def no_job_running(ctx: NeutronContext, names: Sequence[str]) -> bool:
    """Whether none of these Jobs, and no pod of one, is under way. A Job that cannot start is dropped for that."""
    jobs = (ctx.children.live(JOB, name) for name in names)
    unfinished = [job for job in jobs if job and not ending(job) and not ctx.owner.objection(job)]
    pods = [pod for pod in pods_with(ctx, {JOB_NAME: names}) or () if not has_ended(pod)]
    for job in unfinished:
        name = job["metadata"]["name"]
        if _never_started(job, [pod for pod in pods if label(pod, JOB_NAME) == name]):
            ctx.children.drop(JOB, name)
    return not (unfinished or pods)


def ours(ctx: NeutronContext, kind: Kind) -> list[Json]:
    """Also those that a restored or recreated resource has not taken up yet."""
    return [live for live in ctx.children.related(kind) if ctx.owner.owns_or_inherits(live)]


def is_under_way(ctx: NeutronContext, names: Sequence[str], *, pods: bool = False) -> bool:
    """Whether one of these Jobs has not ended. With `pods`, a pod that outlives its Job counts too."""
    if any(job["metadata"]["name"] in names and not ending(job) for job in ctx.children.related(JOB)):
        return True
    return pods and not all(map(has_ended, pods_with(ctx, {JOB_NAME: names}) or ()))


def scheduled_backups(ctx: NeutronContext) -> list[Json]:
    return [job for job in ctx.children.related(JOB) if label(job, "app.kubernetes.io/component") == "db-backup"]


def pause_scheduled_backups(ctx: NeutronContext) -> str:
    """Returns what is to be waited for until they have paused, or nothing."""
    ctx.pauses_backups = True
    return scheduled_backup_in_the_way(ctx)


def scheduled_backup_in_the_way(ctx: NeutronContext) -> str:
    """A run that cannot start is not waited for: only its deadline would end it."""
    name = f"{ctx.name}-db-backup"
    if any(each["metadata"]["name"] == name and not each["spec"].get("suspend") for each in ours(ctx, CRON_JOB)):
        return f"CronJob {name} to pause"
    for run in (job["metadata"]["name"] for job in scheduled_backups(ctx) if not ending(job)):
        pods = pods_with(ctx, {JOB_NAME: [run]})
        if not pods or not all(map(failure, pods)):
            return f"the scheduled backup {run}"
    return ""


def may_have_run(ctx: NeutronContext, name: str) -> bool:
    job, pods = ctx.children.live(JOB, name), pods_with(ctx, {JOB_NAME: [name]}) or []
    stopped_ahead = finding_of(job) not in (None, Finding.LOCKED) and dig(job, "status", "failed") in (None, 1)
    return job is not None and not stopped_ahead and bool(ending(job) or not _never_started(job, pods))


def _never_started(job: Json, pods: list[Json]) -> bool:
    if pods:
        return not any(map(has_started, pods))
    # Its pods cannot be made, or cannot be read. They have no probes, so one that runs counts as ready.
    return dig(job, "status", "ready") == 0 and not any(dig(job, "status", each) for each in _COUNTS_OF_ENDED)


def with_job_trouble(ctx: NeutronContext, message: str, names: Sequence[str]) -> str:
    """The message, and after it what keeps one of these Jobs from running."""
    listed = pods_with(ctx, {JOB_NAME: names}) or []
    pods = [pod for pod in listed if not has_ended(pod)]
    if ending_pod := next(filter(is_terminating, pods), None):
        return f"{message}; waiting for pod {ending_pod['metadata']['name']} to end"
    running = (job for job in ctx.children.related(JOB) if job["metadata"]["name"] in names and not ending(job))
    first = next(filter(None, (hindrance(ctx, job, _pods_of(job, listed)) for job in running)), "")
    return explained(f"{message}; {first}" if first else message, pods)


def _pods_of(job: Json, pods: Sequence[Json]) -> list[Json]:
    """Without those of an earlier Job of its name."""
    named = (pod for pod in pods if label(pod, JOB_NAME) == job["metadata"]["name"])
    return [pod for pod in named if label(pod, JOB_UID) in ("", job["metadata"].get("uid"))]


def failure_cause(ctx: NeutronContext, job: Json | None) -> str:
    """What Kubernetes says of a failed Job. Empty if its program failed, since then the log has the cause."""
    if job is None or ending(job) != "Failed":
        return ""
    failed, listed = condition(job, "Failed") or {}, pods_with(ctx, {JOB_NAME: [job["metadata"]["name"]]})
    pods = sorted(_pods_of(job, listed or ()), key=lambda pod: text_at(pod, "metadata", "creationTimestamp"))
    causes = []
    if failed.get("reason") not in (None, "BackoffLimitExceeded", "PodFailurePolicy"):
        causes.append(f"{failed['reason']}: {text_at(failed, 'message')}".rstrip(": "))
        causes.append("" if count(job, "failed") else refusals.of_pods(ctx, job, pods))
    if pods and (killer := killed_by(pods[-1])):
        causes.append(f"pod {pods[-1]['metadata']['name']}: {killer}")
    elif listed is not None and not (pods or causes) and count(job, "failed"):
        causes.append(f"{failed.get('reason')}, and its pods were deleted, as by an eviction or a clean-up")
    return "; ".join(filter(None, causes))


def release_of(image: str) -> Release | None:
    with contextlib.suppress(ValueError):
        return release.parse(Image.parse(image).tag or "")
    return None


def image_of(live: Json | None) -> str:
    """That of our own container, beside any that a policy has added."""
    return text_at(own_container(text_at(live, "metadata", "name"), pod_spec(live).get("containers") or ()), "image")
