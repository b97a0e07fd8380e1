"""The OVNDBSync step: the CronJob that compares OVN with Neutron, and its newest finished run."""

from components.neutron import pods
from components.neutron.context import NeutronContext
from components.neutron.database.backup.reports import Report, is_readable, logs_of, report_of
from components.neutron.database.jobs import count_once, ending, failure_cause
from components.neutron.logins import shared_login
from components.neutron.pods import python_command
from components.plan.children import manifest
from components.plan.outcome import Done, Outcome, Proceed, Reason
from components.plan.ownership import controller_of
from components.plan.result import Event
from components.workloads import refusals
from components.workloads.containers import container, labels
from components.workloads.rendering import rendered
from crds.annotations import job_annotation
from crds.neutron import OvnDbSync
from kube.kinds import CRON_JOB, JOB, Json
from kube.objects import annotation, condition, dig, text_at

ONE_POD_AT_A_TIME = {"podReplacementPolicy": "Failed"}
"""For a Job's spec. By default its next pod starts while the last is still ending."""

_COMPONENT = "ovn-db-sync"
_LATEST_START_SECONDS = 300
_FOUND_NOTHING: tuple[Reason, ...] = ("OVNDBSyncScheduled", "OVNDBSyncSuspended")


def ovn_db_sync(ctx: NeutronContext) -> Outcome:
    name, block = f"{ctx.name}-{_COMPONENT}", ctx.spec.ovn_db_sync
    if block is None:
        ctx.children.drop(CRON_JOB, name)
        return Done("OVNDBSyncNotRequired", "No OVN database synchronisation is scheduled: spec.ovnDBSync is unset")

    schedule = block.schedule or "0 * * * *"
    live = ctx.children.declare(rendered(ctx, _cron_job(ctx, name, block, schedule))).live
    runs = _runs(ctx, live)
    run = next(filter(ending, runs), None)
    warning = _warning(ctx, run) if run else None
    if not block.suspend and (refusal := refusals.of_runs(ctx, live, runs)):
        return Proceed("OVNDBSyncJobFailed", f"OVN database synchronisation cannot run: {refusal}", blocks=False)
    plan = f'"{schedule}" in "{block.sync_mode}" mode'
    message = f"OVN database synchronisation scheduled {plan}"
    if block.suspend:
        message = f"OVN database synchronisation is suspended; once resumed it runs {plan}"
    if warning is None:
        return Done("OVNDBSyncSuspended" if block.suspend else "OVNDBSyncScheduled", message)
    if ending(run) == "Complete":
        return Done("OVNDBSyncFoundDifferences", f"{message}. {warning.message}")
    if block.suspend:
        return Done("OVNDBSyncSuspended", f"{message}. {warning.message}")
    return Proceed("OVNDBSyncJobFailed", warning.message, blocks=False)


def _warning(ctx: NeutronContext, run: Json) -> Event | None:
    """The pods of a run that found nothing are read once, so that a steady resource lists none."""
    name, failed = run["metadata"]["name"], ending(run) == "Failed"
    counted = annotation(ctx.resource, job_annotation(_COMPONENT)) == run["metadata"].get("uid")
    if counted and not failed and text_at(condition(ctx.resource, "OVNDBSyncReady"), "reason") in _FOUND_NOTHING:
        return None
    if not (failed or is_readable(ctx, name)):
        return None
    report, warning = report_of(ctx, run), None
    if failed:
        warning = Event("Warning", "OVNDBSyncJobFailed", _failure(name, report, failure_cause(ctx, run)))
    elif report.total:
        message = f"Job {name} found differences between OVN and Neutron, which remain: {report.some_differences}"
        warning = Event("Warning", "OVNDBSyncFoundDifferences", f"{message}; see {logs_of(ctx, name)}")
    count_once(ctx, _COMPONENT, run, warning)
    return warning


def _runs(ctx: NeutronContext, cron_job: Json | None) -> list[Json]:
    """Newest first."""
    uid = text_at(cron_job, "metadata", "uid")
    runs = [job for job in ctx.children.related(JOB) if uid and dig(controller_of(job), "uid") == uid]
    return sorted(runs, key=lambda job: (job["metadata"]["creationTimestamp"], job["metadata"]["name"]), reverse=True)


def _failure(job: str, report: Report, cause: str) -> str:
    if report.found and report.error:
        return f"OVN database synchronisation Job {job} failed, and changed nothing: {report.error}"
    if cause:
        return f"OVN database synchronisation Job {job} failed: {cause}"
    return (
        f"OVN database synchronisation Job {job} failed; inspect its pod logs. "
        'A "Could not retrieve schema from <address>" line means the Northbound database was unreachable '
        "rather than out of step"
    )


def sync_template(ctx: NeutronContext, name: str, script: str, mode: str, component: str = "") -> Json:
    """The pod of one run. `name` is its container's, and `script` the file in `scripts` that runs the tool."""
    used = pods.mounts(ctx, tmp=bool(component))  # a Job of our own gets it outside its hash
    main = container(
        ctx,
        name,
        [*python_command(script), *pods.command("neutron-ovn-db-sync-util", "--ovn-neutron_sync_mode", mode)],
        used,
        env=[*ctx.env(*pods.WORKER_VARIABLES), *(shared_login(ctx) if component else ())],
        resources=pods.job_resources(ctx, "256Mi", limit_memory=False),
    )
    return pods.job_template(ctx, main, used, component)


def _cron_job(ctx: NeutronContext, name: str, block: OvnDbSync, schedule: str) -> Json:
    metadata = {"labels": labels(ctx, _COMPONENT)}
    template = sync_template(ctx, _COMPONENT, "ovn_scheduled", block.sync_mode, _COMPONENT)
    limits = {"activeDeadlineSeconds": 3600, "backoffLimit": 0, **ONE_POD_AT_A_TIME}
    job = {"metadata": metadata, "spec": limits | {"template": template}}
    spec = {"schedule": schedule, "suspend": block.suspend, "concurrencyPolicy": "Forbid", "jobTemplate": job}
    # Without a deadline, a CronJob that is resumed makes up for its missed turn at once.
    return manifest(CRON_JOB, name, labels(ctx), spec=spec | {"startingDeadlineSeconds": _LATEST_START_SECONDS})
