"""Why Kubernetes does not create the pods of a workload, or the Jobs of a CronJob: a quota, a policy, Pod Security.

A Deployment says so in a condition. The other kinds say it only in events, which are listed only while something lacks.
"""

import re
from collections.abc import Iterable

from components.plan.context import AnyContext
from components.plan.outcome import WORKLOAD_WAIT
from components.workloads.status import count
from crds.blocks.windows import opening
from kube.kinds import DAEMON_SET, DEPLOYMENT, EVENT, Json
from kube.objects import condition, dig, is_true, seconds, text_at

# Each try has another name, which would change the condition and cost a write.
_PREAMBLE = re.compile(
    r'^(\(combined from similar events\): )?(Error creating( job)?: )?(\S+ "[^"]*" is (forbidden|invalid): )?'
)
_LONGEST_QUOTE = 800
_CRON_JOB_DELAY, _LONGEST_CRON_JOB_WAIT = 5.0, 300.0


def of_pods(ctx: AnyContext, live: Json, pods: Iterable[Json]) -> str:
    """Of a Deployment, DaemonSet or Job that has these pods. Empty if none is refused."""
    if live["kind"] == DEPLOYMENT.name:
        failure = condition(live, "ReplicaFailure") or {}
        refused = (failure.get("status"), failure.get("reason")) == ("True", "FailedCreate")
        cause = _quote(failure) if refused else ""
    elif _lacks_pods(ctx, live):
        cause = _last_refusal(
            ctx, live, max((text_at(pod, "metadata", "creationTimestamp") for pod in pods), default="")
        )
    else:
        cause = ""
    return cause and f"Kubernetes refuses the pods of {live['kind']} {live['metadata']['name']}: {cause}"


def _lacks_pods(ctx: AnyContext, live: Json) -> bool:
    if live["kind"] == DAEMON_SET.name:
        return count(live, "currentNumberScheduled") < count(live, "desiredNumberScheduled")
    started = text_at(live, "status", "startTime")
    if not started or any(dig(live, "status", each) for each in ("active", "succeeded", "uncountedTerminatedPods")):
        return False
    if not is_true(live, "Failed"):  # no watch tells of an event
        ctx.look_again(min(max((ctx.view.now - seconds(started)) / 2, 1.0), WORKLOAD_WAIT))
    return True


def of_schedule(ctx: AnyContext, cron_job: Json | None) -> str:
    """Why the run that is due has no Job. The pass is repeated when the next one is."""
    if cron_job is None or dig(cron_job, "spec", "suspend") or dig(cron_job, "status", "active"):
        return ""
    last = text_at(cron_job, "status", "lastScheduleTime") or text_at(cron_job, "metadata", "creationTimestamp")
    try:
        due = opening(cron_job["spec"]["schedule"], "1s", "UTC", seconds(last) + 1)
    except ValueError:  # such as `@every 1h`
        due = seconds(last)
    late = ctx.view.now - due
    ctx.look_again(_CRON_JOB_DELAY + (-late if late < 0 else min(late, _LONGEST_CRON_JOB_WAIT)))
    cause = _last_refusal(ctx, cron_job, last) if late >= 0 else ""
    return cause and f"Kubernetes refuses the Jobs of CronJob {cron_job['metadata']['name']}: {cause}"


def _last_refusal(ctx: AnyContext, live: Json, since: str) -> str:
    """One from before the last success is over."""
    fields = {"involvedObject.uid": [text_at(live, "metadata", "uid")], "reason": ["FailedCreate"]}
    last = max(ctx.home.listed(EVENT, fields) or (), key=_time, default=None)
    return _quote(last) if last and _time(last) >= seconds(since) else ""


def _time(event: Json) -> float:
    return seconds(
        text_at(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime") or ""
    )


def _quote(said: Json) -> str:
    return _PREAMBLE.sub("", text_at(said, "message"))[:_LONGEST_QUOTE]
