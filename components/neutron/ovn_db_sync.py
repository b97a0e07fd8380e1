"""The OVNDBSync step: the CronJob that compares OVN with Neutron, and its newest finished run."""

from components.neutron import pods
from components.neutron.context import NeutronContext
from components.neutron.jobs import count_once, ending
from components.plan.children import manifest
from components.plan.containers import container, labels
from components.plan.outcome import Done, Outcome, Proceed
from components.plan.ownership import controller_of
from components.plan.rendering import rendered
from components.plan.result import Event
from crds.neutron import OvnDbSync
from kube.kinds import CRON_JOB, JOB, Json
from kube.objects import dig, text_at

ONE_POD_AT_A_TIME = {"podReplacementPolicy": "Failed"}
"""For a Job's spec. By default its next pod starts while the last is still ending."""

_COMPONENT = "ovn-db-sync"


def ovn_db_sync(ctx: NeutronContext) -> Outcome:
    name, block = f"{ctx.name}-{_COMPONENT}", ctx.spec.ovn_db_sync
    if block is None:
        ctx.children.drop(CRON_JOB, name)
        return Done("OVNDBSyncNotRequired", "No OVN database synchronisation is scheduled: spec.ovnDBSync is unset")

    schedule = block.schedule or "0 * * * *"
    run = _newest_finished(ctx, ctx.children.declare(rendered(ctx, _cron_job(ctx, name, block, schedule))).live)
    failure = _failure(run["metadata"]["name"]) if run and ending(run) == "Failed" else ""
    if run:
        count_once(ctx, _COMPONENT, run, Event("Warning", "OVNDBSyncJobFailed", failure) if failure else None)
    plan = f'"{schedule}" in "{block.sync_mode}" mode'
    if block.suspend:
        message = f"OVN database synchronisation is suspended; once resumed it runs {plan}"
        return Done("OVNDBSyncSuspended", f"{message}. {failure}" if failure else message)
    if failure:
        return Proceed("OVNDBSyncJobFailed", failure, blocks=False)
    return Done("OVNDBSyncScheduled", f"OVN database synchronisation scheduled {plan}")


def _newest_finished(ctx: NeutronContext, cron_job: Json | None) -> Json | None:
    uid = text_at(cron_job, "metadata", "uid")
    runs = [job for job in ctx.children.related(JOB) if uid and dig(controller_of(job), "uid") == uid and ending(job)]
    return max(runs, key=lambda job: (job["metadata"]["creationTimestamp"], job["metadata"]["name"]), default=None)


def _failure(job: str) -> str:
    return (
        f"OVN database synchronisation Job {job} failed; inspect its pod logs. "
        'A "Could not retrieve schema from <address>" line means the Northbound database was unreachable '
        "rather than out of step"
    )


def sync_template(ctx: NeutronContext, name: str, mode: str, component: str = "") -> Json:
    """The pod of one run. `name` is its container's."""
    used = pods.mounts(ctx)
    main = container(
        ctx,
        name,
        pods.command("neutron-ovn-db-sync-util", "--ovn-neutron_sync_mode", mode),
        used,
        env=ctx.env(*pods.WORKER_VARIABLES),
        resources=pods.job_resources(ctx, "256Mi", limit_memory=False),
    )
    return pods.job_template(ctx, main, used, component)


def _cron_job(ctx: NeutronContext, name: str, block: OvnDbSync, schedule: str) -> Json:
    metadata = {"labels": labels(ctx, _COMPONENT)}
    template = sync_template(ctx, _COMPONENT, block.sync_mode, _COMPONENT)
    job = {"metadata": metadata, "spec": {"activeDeadlineSeconds": 3600, "backoffLimit": 0, "template": template}}
    spec = {"schedule": schedule, "suspend": block.suspend, "concurrencyPolicy": "Forbid", "jobTemplate": job}
    return manifest(CRON_JOB, name, labels(ctx), spec=spec)
