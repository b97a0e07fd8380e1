"""What outlasts a forecast: the judge's word on it, its Jobs, and the stages that reverting does not undo."""

from collections.abc import Iterator

from components.forecast import Forecast
from components.judge import Judgement, judge
from components.neutron.database.backup.manifests import BACKUP, CHECK, LOAD, REPAIR
from components.neutron.database.migrations import CONTRACT, DB_SYNC, EXPAND, MIGRATIONS
from components.neutron.database.rehearsal.manifests import REQUEST, UPGRADE
from components.plan.child import Verdict, pod_spec
from components.plan.result import Plan
from components.plan.view import View
from crds.blocks.backup import RestoreStatus
from kube.kinds import JOB, Json
from kube.objects import dig
from stacks.preview import holding
from stacks.preview.report import JobRun

_RESTORE = "Restore"
_BESIDE_MIGRATIONS = {BACKUP: "Backup", CHECK: "a check of the dump", LOAD: _RESTORE, REPAIR: "a repair of OVN"}
_BESIDE_MIGRATIONS |= dict.fromkeys((UPGRADE, REQUEST), "a rehearsal on a copy of the database")


def job_runs(plan: Plan, earlier: list[JobRun], *, moves: bool = False) -> Iterator[JobRun]:
    """A db-sync finds nothing to do with the image that installed or contracted the schema, unless it moves."""
    at_head = {plan.status.get("installedImage")} | {run.image for run in earlier if run.migration == CONTRACT.title}
    by_name = {f"{plan.owner.key.name}-{migration.suffix}": migration for migration in MIGRATIONS}
    for child in plan.pending:
        starts = child.manifest and (child.live is None or child.verdict is Verdict.REPLACE)
        if child.id.kind == JOB and starts and (migration := by_name.get(child.id.name)):
            image = pod_spec(child.manifest)["containers"][0]["image"]
            changes = (moves or image not in at_head) if migration is DB_SYNC else migration in (EXPAND, CONTRACT)
            yield JobRun(child.id.name, migration.title, image, changes)
        elif child.id.kind == JOB and starts:
            suffix = child.id.name.removeprefix(f"{plan.owner.key.name}-")
            if title := _BESIDE_MIGRATIONS.get(suffix):
                yield JobRun(child.id.name, title, pod_spec(child.manifest)["containers"][0]["image"], suffix == LOAD)


def irreversible(plan: Plan, runs: list[JobRun], no_abort: str = "") -> str | None:
    installed = plan.status.get("installedRelease")
    for run in runs:
        if run.migration == _RESTORE:
            return "the database is overwritten, and only another restore leads back"
        if run.migration == CONTRACT.title or (run.migration == EXPAND.title and no_abort):
            return f"once {run.migration} has started, only a database backup leads back to {installed}"
        if run.migration == DB_SYNC.title and run.changes_schema and installed:
            return "a migration that is approved for db-sync cannot be taken back"
    return None


def judged(live: Json | None, result: Forecast, view: View, stack: str = "") -> Judgement:
    """From the revision in force now to the one that the forecast ends with."""
    before = holding.revision_at(live, view, "inForce", stack) if live else None
    if not (after := holding.revision_at(result.resource, result.view, "accepted", stack)):
        return Judgement()
    restores = any(run.migration == _RESTORE for stage in result.stages for run in job_runs(stage.plan, []))
    dump = RestoreStatus.parse(dig(result.resource, "status", "restore")).dump if restores else None
    record = holding.record_of(live, view, stack) if live else {}
    return judge(before.spec if before else None, after.spec, record, dump=dump)


def dropped(runs: list[JobRun]) -> list[str]:
    """It raises no risk, since the new release does not read them."""
    contracts = any(run.migration == CONTRACT.title for run in runs)
    return ["The Contract migration drops the tables and columns that only the old release reads."] * contracts


def refusals(before: Json | None, after: Json) -> list[str]:
    """A refused restore stops nothing else, so no gate shows it."""
    was, now = (RestoreStatus.parse(dig(each, "status", "restore")) for each in (before, after))
    return [f"the restore would be refused: {now.refusal}"] if now.refusal and now != was else []
