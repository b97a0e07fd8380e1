"""The metrics about Neutrons and agents."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from components.neutron.database.backup.state import BACKUP_READY
from components.plan.result import FinishedJob, StepRecord
from components.plan.view import OwnerKey
from components.serving.checked import CHECK_PASSED
from components.serving.verdict import SERVING
from crds.blocks.backup import BackupStatus
from crds.blocks.windows import opening
from crds.values import duration
from kube.kinds import Json
from kube.objects import condition, dig, is_terminating, seconds, text_at

_JOB_BUCKETS = (1, 5, 10, 30, 60, 120, 300, 600)
_OF_NEUTRON = ["neutron", "namespace"]

_STEP_SECONDS = Histogram(
    "neutron_operator_reconcile_duration_seconds",
    "Time to plan one step.",
    ["sub_reconciler"],
    buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
)
_STEP_ERRORS = Counter(
    "neutron_operator_reconcile_errors_total", "Steps that ended in an error.", ["sub_reconciler", "condition_type"]
)
_REPAIRS = Counter(
    "neutron_operator_drift_repairs_total",
    "Children that were put back after someone else had changed or deleted them.",
    ["kind", "namespace", "name", "child_kind"],
)
_MIGRATIONS = (
    Counter("neutron_operator_db_sync_total", "Finished migration Jobs.", [*_OF_NEUTRON, "result"]),
    Histogram("neutron_operator_db_sync_duration_seconds", "Their length.", _OF_NEUTRON, buckets=_JOB_BUCKETS),
)
_OVN_SYNCS = (
    Counter("neutron_operator_ovn_db_sync_total", "Finished runs of the OVN sync.", [*_OF_NEUTRON, "result"]),
    Histogram("neutron_operator_ovn_db_sync_duration_seconds", "Their length.", _OF_NEUTRON, buckets=_JOB_BUCKETS),
)


def count_steps(steps: Iterable[StepRecord]) -> None:
    for step in steps:
        _STEP_SECONDS.labels(step.name).observe(step.seconds)
        if step.error is not None:
            _STEP_ERRORS.labels(step.name, step.condition).inc()


def count_job(owner: OwnerKey, job: FinishedJob) -> None:
    total, seconds = _OVN_SYNCS if job.suffix == "ovn-db-sync" else _MIGRATIONS
    total.labels(owner.name, owner.namespace, "succeeded" if job.succeeded else "failed").inc()
    seconds.labels(owner.name, owner.namespace).observe(job.seconds)


def count_repair(owner: OwnerKey, child_kind: str) -> None:
    _REPAIRS.labels(*owner, child_kind).inc()


def forget_repairs(owner: OwnerKey) -> None:
    _REPAIRS.remove_by_labels(owner._asdict())


def forget_jobs(owner: OwnerKey) -> None:
    for metric in (*_MIGRATIONS, *_OVN_SYNCS):
        metric.remove_by_labels({"neutron": owner.name, "namespace": owner.namespace})


@lru_cache(maxsize=16384)
def _next_run(schedule: str, after: str) -> float | None:
    try:
        if schedule.startswith("@every "):
            return seconds(after) + duration.seconds(schedule.removeprefix("@every "))
        return opening(schedule, "1s", "UTC", seconds(after) + 1)
    except ValueError:
        return None


def _due(resource: Json, schedule: str, last: str, type_: str) -> float | None:
    """Before the first run, it counts from when the condition appeared. Without that, the schedule is not in force."""
    since = text_at(condition(resource, type_), "lastTransitionTime")
    return _next_run(schedule, last or since) if schedule and since else None


def _known_conditions(resource: Json) -> Iterator[Json]:
    """Nothing judges a resource that is being deleted, so its last `Serving` must wake nobody."""
    for entry in dig(resource, "status", "conditions") or [{"type": "Ready", "status": "False"}]:
        if entry["status"] != "Unknown" and not (entry["type"] == SERVING and is_terminating(resource)):
            yield entry


class StatusGauges(Collector):
    """Read from the resources at each scrape, so a deleted one leaves no series behind."""

    def __init__(self, resources: Callable[[], Iterable[Json]]) -> None:
        self._resources = resources

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"neutron_operator_{name}", meaning, labels=["namespace", "name", *labels])

        conditions = gauge("resource_condition", "1 while a condition is True, 0 while it is False.", "kind", "type")
        releases = gauge("installed_release", "1 for the release of a Neutron's schema.", "release")
        phases = gauge("upgrade_phase", "1 for the phase of an upgrade under way.", "phase")
        stalled = gauge("progress_deadline_exceeded", "1 while a changed workload is past its deadline.", "kind")
        held = gauge("change_held_since_timestamp_seconds", "Since when an edit has waited to be accepted.", "kind")
        backed_up = gauge("last_backup_timestamp_seconds", "When the last good backup ended; 0 before the first.")
        scheduled = gauge("backup_scheduled", "1 if a Neutron's backups have a schedule.")
        backup_due = gauge("backup_due_timestamp_seconds", "When the backup after the last good one is to start.")
        serving = gauge("serving_reason", "1 for the reason of the condition Serving.", "kind", "reason")
        checked = gauge("last_check_timestamp_seconds", "When the last check ended, well or not.")
        check_due = gauge("check_due_timestamp_seconds", "When the check after the last one is to start.")
        of_a_file = ("kind", "source", "key")
        starts = gauge("certificate_start_timestamp_seconds", "When a mounted certificate became valid.", *of_a_file)
        expiries = gauge("certificate_expiry_timestamp_seconds", "When it expires.", *of_a_file)
        for resource in self._resources():
            names, status = [resource["metadata"][key] for key in ("namespace", "name")], resource.get("status") or {}
            for entry in _known_conditions(resource):
                conditions.add_metric([*names, resource["kind"], entry["type"]], entry["status"] == "True")
                if entry.get("reason") == "ProgressDeadlineExceeded" and entry["type"] == "RolledOut":
                    stalled.add_metric([*names, resource["kind"]], 1)
            for family, field in ((releases, "installedRelease"), (phases, "upgradePhase")):
                if status.get(field):
                    family.add_metric([*names, status[field]], 1)
            if since := text_at(status, "revisions", "heldSince"):
                held.add_metric([*names, resource["kind"]], seconds(since))
            if backup := dig(resource, "spec", "backup"):
                last = BackupStatus.parse(status.get("backup")).last_success_time
                backed_up.add_metric(names, seconds(last))
                scheduled.add_metric(names, bool(backup.get("schedule")))
                if due := _due(resource, text_at(backup, "schedule"), last, BACKUP_READY):
                    backup_due.add_metric(names, due)
            if reason := text_at(condition(resource, SERVING), "reason"):
                serving.add_metric([*names, resource["kind"], reason], 1)
            if last := text_at(status, "lastCheck", "time"):
                checked.add_metric(names, seconds(last))
            if due := _due(resource, text_at(resource, "spec", "checkSchedule"), last, CHECK_PASSED):
                check_due.add_metric(names, due)
            for entry in status.get("certificates") or ():
                for family, field in ((starts, "notBefore"), (expiries, "notAfter")):
                    family.add_metric([*names, resource["kind"], entry["source"], entry["key"]], seconds(entry[field]))
        yield from (conditions, releases, phases, stalled, held, backed_up, scheduled)
        yield from (backup_due, serving, checked, check_due, starts, expiries)
