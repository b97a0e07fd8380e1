"""What outlasts a change: migrations, what reverting does not undo, and what can cost data."""

from collections.abc import Iterator

from components.neutron.backup.manifests import BACKUP, CHECK, LOAD, REPAIR
from components.neutron.migrations import CONTRACT, DB_SYNC, EXPAND, MIGRATIONS
from components.plan.child import Child, Verdict, pod_spec
from components.plan.result import Plan
from kube.kinds import CRON_JOB, JOB, Json
from kube.objects import dig
from stacks.preview.report import JobRun

_DROPS = "The Contract migration drops the tables and columns that only the old release reads."
_RESTORE = "Restore"
_BESIDE_MIGRATIONS = {BACKUP: "Backup", CHECK: "a check of the dump", LOAD: _RESTORE, REPAIR: "a repair of OVN"}


def job_runs(plan: Plan, earlier: list[JobRun]) -> Iterator[JobRun]:
    """A db-sync finds nothing to do with the image that installed or contracted the schema."""
    at_head = {plan.status.get("installedImage")} | {run.image for run in earlier if run.migration == CONTRACT.title}
    by_name = {f"{plan.owner.key.name}-{migration.suffix}": migration for migration in MIGRATIONS}
    for child in plan.pending:
        starts = child.manifest and (child.live is None or child.verdict is Verdict.REPLACE)
        if child.id.kind == JOB and starts and (migration := by_name.get(child.id.name)):
            image = pod_spec(child.manifest)["containers"][0]["image"]
            changes = image not in at_head if migration is DB_SYNC else migration in (EXPAND, CONTRACT)
            yield JobRun(child.id.name, migration.title, image, changes)
        elif child.id.kind == JOB and starts:
            suffix = child.id.name.removeprefix(f"{plan.owner.key.name}-")
            if title := _BESIDE_MIGRATIONS.get(suffix):
                yield JobRun(child.id.name, title, pod_spec(child.manifest)["containers"][0]["image"], suffix == LOAD)


def irreversible(plan: Plan, runs: list[JobRun]) -> str | None:
    installed = plan.status.get("installedRelease")
    for run in runs:
        if run.migration == _RESTORE:
            return "the database is overwritten, and only another restore leads back"
        if run.migration == CONTRACT.title:
            return f"once Contract has started, only a database backup leads back to {installed}"
        if run.migration == DB_SYNC.title and run.changes_schema and installed:
            return "db-sync applies any migration that the new image holds, and no migration can be taken back"
    return None


def data_risks(before: Json | None, after: Json, children: list[Child], runs: list[JobRun]) -> list[str]:
    risks = [_DROPS for run in runs if run.migration == CONTRACT.title]
    if any(run.migration == _RESTORE for run in runs):
        risks.append(
            f"The restore of {dig(after, 'status', 'restore', 'dump', 'name')} stops the API and replaces the whole "
            "database. Whatever was made or changed since that dump is lost, in OVN too."
        )
    moved = before is not None and _schema(before) != _schema(after)
    if moved:
        risks.append(
            f"The database moves from {_schema(before or {})} to {_schema(after)}. No data is copied: unless that is "
            "the same schema under another address, Neutron starts without its networks."
        )
    for child in children:
        if child.id.kind == CRON_JOB and _repairs(child.manifest) and (moved or not _repairs(child.live)):
            risks.append(f"{child.id} runs in repair mode, which deletes from OVN whatever Neutron's database lacks.")
    return list(dict.fromkeys(risks))


def refusals(before: Json | None, after: Json) -> list[str]:
    """A refused restore stops nothing else, so no gate shows it."""
    was, now = (dig(each, "status", "restore") or {} for each in (before, after))
    return [f"the restore would be refused: {now['refusal']}"] if now.get("refusal") and now != was else []


def _schema(resource: Json) -> str:
    block = dig(resource, "spec", "database") or {}
    return f"{block.get('host') or dig(block, 'clusterRef', 'name')}/{block.get('database')}"


def _repairs(cron_job: Json | None) -> bool:
    commands = (container.get("command") or () for container in pod_spec(cron_job).get("containers") or ())
    return not dig(cron_job, "spec", "suspend") and any("repair" in command for command in commands)
