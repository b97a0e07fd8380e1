"""The CronJob of `spec.checkSchedule`."""

from components.neutron.check.job import COMPONENT, job_template
from components.neutron.context import NeutronContext
from components.plan.child import Child
from components.plan.children import manifest
from components.workloads.containers import labels
from kube.kinds import CRON_JOB

_LATEST_START_SECONDS = 300


def cron_job_name(name: str) -> str:
    return f"{name}-{COMPONENT}"


def schedule_check(ctx: NeutronContext, api: Child) -> None:
    """It is written together with the API's Deployment, so that the two never differ."""
    name = cron_job_name(ctx.name)
    if not ctx.spec.check_schedule:
        ctx.children.drop(CRON_JOB, name)
    elif api.manifest:
        spec = {
            "schedule": ctx.spec.check_schedule,
            "suspend": False,
            "concurrencyPolicy": "Forbid",
            "startingDeadlineSeconds": _LATEST_START_SECONDS,
            "successfulJobsHistoryLimit": 1,
            "jobTemplate": job_template(api.manifest),
        }
        ctx.children.declare(manifest(CRON_JOB, name, labels(ctx), spec=spec))
