"""The `CheckPassed` condition, from the newest check that has ended: a scheduled one, or one of `neutronctl check`.

The status remembers it, so its pods are read once, and its Job may go.
"""

from dataclasses import dataclass

from components.neutron.check.job import COMPONENT, PORT_PARTS, failed_part, faults_in, report_in
from components.neutron.check.schedule import cron_job_name
from components.neutron.database.jobs import ending
from components.plan.ownership import Owner
from components.plan.result import Plan
from components.plan.view import Namespace
from components.serving.verdict import Verdict, look_again, put
from components.workloads import refusals
from components.workloads.pod_states import JOB_NAME, has_ended, killed_by
from crds.annotations import CHECK_LABEL
from crds.blocks.status import LastCheck
from kube.kinds import CRON_JOB, JOB, POD, Json
from kube.objects import condition, label, present, seconds, text_at
from neutron_base.redact import printable, redact

CHECK_PASSED = "CheckPassed"

_REPORT_WAIT_SECONDS = 10


@dataclass
class _Reader:
    home: Namespace
    planned: Plan

    def look_again(self, seconds: float) -> None:
        look_again(self.planned, seconds)


def note_last_check(planned: Plan, resource: Json, owner: Owner, home: Namespace) -> None:
    last = LastCheck.parse(planned.status.get("lastCheck"))
    cron_job = home.get(CRON_JOB, cron_job_name(owner.key.name))
    verdict = None
    if cron_job and owner.owns_or_inherits(cron_job):
        since = max((last.time, last.job), (text_at(cron_job, "metadata", "creationTimestamp"), ""))
        jobs = list(filter(_is_whole_check, home.view.related(home.cluster, JOB, owner.key)))
        newest = max(filter(ending, jobs), key=_end, default=None)
        if newest and _end(newest) > since:
            last = _read(planned, home, newest) or last
        refusal = refusals.of_runs(_Reader(home, planned), cron_job, jobs)
        verdict = Verdict(False, "CheckFailed", f"The check cannot run: {refusal}") if refusal else _verdict(last)
    others = {name: value for name, value in planned.status.items() if name != "lastCheck"}
    planned.status = others | present(lastCheck=verdict and last.stored())
    put(planned, resource, home.view.now, verdict, CHECK_PASSED)


def outage_found(status: Json) -> Verdict | None:
    last = LastCheck.parse(status.get("lastCheck"))
    message = f"No new port reaches OVN: the last check failed at {last.part}"
    return Verdict(False, "CheckFailed", message) if last.part in PORT_PARTS else None


def _is_whole_check(job: Json) -> bool:
    """That of a rollout leaves parts out."""
    return label(job, "app.kubernetes.io/component") == COMPONENT and not label(job, CHECK_LABEL)


def _end(job: Json) -> tuple[str, str]:
    return text_at(condition(job, ending(job)), "lastTransitionTime"), job["metadata"]["name"]


def _read(planned: Plan, home: Namespace, job: Json) -> LastCheck | None:
    """None while the list of pods is older than the Job's end."""
    time, name = _end(job)
    if ending(job) == "Complete":
        return LastCheck(job=name, time=time)
    pods, part = home.listed(POD, {JOB_NAME: [name]}) or [], failed_part(job)
    if not all(map(has_ended, pods)) and home.view.now - seconds(time) < _REPORT_WAIT_SECONDS:
        look_again(planned, 1)
        return None
    cause = "; ".join(f"{each}: {text}" for each, text in faults_in(report_in(pods)).items())
    why = next(filter(None, map(killed_by, pods)), "") or refusals.of_pods(_Reader(home, planned), job, pods)
    cause = cause or part or f"it came to no result: {why or text_at(condition(job, 'Failed'), 'message')}"
    return LastCheck(job=name, time=time, part=part, cause=redact(printable(cause)))


def _verdict(last: LastCheck) -> Verdict:
    if not last.job:
        return Verdict(None, "NotCheckedYet", "No check has ended yet")
    if last.cause:
        return Verdict(False, "CheckFailed", f"The last check failed: {last.cause}")
    return Verdict(True, CHECK_PASSED, "The last check passed")
