"""Why Kubernetes does not create the pods of a workload, or the Jobs of a CronJob: a quota, a policy, Pod Security.

A Deployment says so in a condition. The other kinds say it only in events, which are listed only while something lacks.
"""

import re
from collections.abc import Iterable
from typing import Protocol

from components.plan.outcome import WORKLOAD_WAIT
from components.plan.view import Labels, Namespace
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


class Reader(Protocol):
    """What is needed of a plan's context."""

    home: Namespace

    def look_again(self, seconds: float) -> None: ...


def of_pods(ctx: Reader, live: Json, pods: Iterable[Json]) -> str:
    """Of a Deployment, DaemonSet or Job that has these pods. Empty if none is refused."""
    if live["kind"] == DEPLOYMENT.name:
        return of_deployment(live)
    if not lacks_pods(live):
        return ""
    if (started := text_at(live, "status", "startTime")) and not is_true(live, "Failed"):  # no watch tells of an event
        ctx.look_again(min(max((ctx.home.view.now - seconds(started)) / 2, 1.0), WORKLOAD_WAIT))
    return among(ctx.home.listed(EVENT, events_of(live)) or (), live, pods)


def of_deployment(live: Json) -> str:
    failure = condition(live, "ReplicaFailure") or {}
    refused = (failure.get("status"), failure.get("reason")) == ("True", "FailedCreate")
    return _refused("pods", live, failure if refused else None)


def lacks_pods(live: Json) -> bool:
    """Of a DaemonSet, or of a Job that its controller has seen."""
    if live["kind"] == DAEMON_SET.name:
        return count(live, "updatedNumberScheduled") < count(live, "desiredNumberScheduled")
    counts = (dig(live, "status", each) for each in ("active", "succeeded", "uncountedTerminatedPods"))
    return bool(dig(live, "status", "startTime")) and not any(counts)


def events_of(live: Json) -> Labels:
    return {"involvedObject.uid": [text_at(live, "metadata", "uid")], "reason": ["FailedCreate"]}


def among(events: Iterable[Json], live: Json, pods: Iterable[Json]) -> str:
    newest = max((text_at(pod, "metadata", "creationTimestamp") for pod in pods), default="")
    return _refused("pods", live, _last(events, newest))


def of_schedule(ctx: Reader, cron_job: Json | None) -> str:
    """Why the run that is due has no Job. The pass is repeated when the next one is."""
    if cron_job is None or dig(cron_job, "spec", "suspend") or dig(cron_job, "status", "active"):
        return ""
    last = text_at(cron_job, "status", "lastScheduleTime") or text_at(cron_job, "metadata", "creationTimestamp")
    try:
        due = opening(cron_job["spec"]["schedule"], "1s", "UTC", seconds(last) + 1)
    except ValueError:  # such as `@every 1h`
        due = seconds(last)
    late = ctx.home.view.now - due
    ctx.look_again(_CRON_JOB_DELAY + (-late if late < 0 else min(late, _LONGEST_CRON_JOB_WAIT)))
    events = ctx.home.listed(EVENT, events_of(cron_job)) if late >= 0 else None
    return _refused("Jobs", cron_job, _last(events or (), last))


def of_runs(ctx: Reader, cron_job: Json | None, runs: Iterable[Json]) -> str:
    """For a CronJob whose Jobs have no retry: why one of these has no pod, or the one that is due was not created."""
    running = [each for each in runs if not (is_true(each, "Failed") or is_true(each, "Complete"))]
    return of_pods(ctx, running[0], ()) if running else of_schedule(ctx, cron_job)


def _last(events: Iterable[Json], since: str) -> Json | None:
    """A refusal from before the last success is over."""
    return max((each for each in events if _time(each) >= seconds(since)), key=_time, default=None)


def _time(event: Json) -> float:
    return seconds(
        text_at(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime") or ""
    )


def _refused(what: str, live: Json, said: Json | None) -> str:
    cause = _PREAMBLE.sub("", text_at(said, "message"))[:_LONGEST_QUOTE]
    return cause and f"Kubernetes refuses the {what} of {live['kind']} {live['metadata']['name']}: {cause}"
