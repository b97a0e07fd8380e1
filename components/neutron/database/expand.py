"""What expand waits for because of the two releases: a way back, and the maintenance worker's pass."""

from components.judge import traps
from components.neutron.context import MAINTENANCE_WORKER, NeutronContext
from components.neutron.database import approvals, migrations
from components.neutron.database.job_guards import Finding, detail_of, explain, finding_of
from components.neutron.database.jobs import ending, image_of, may_have_run, release_of
from components.neutron.database.migrations import EXPAND
from components.neutron.maintenance import AWAIT_PASS
from components.plan.outcome import Wait
from components.workloads.pod_states import JOB_NAME, pods_with
from crds import releases
from crds.annotations import POD_SPEC_HASH
from kube.kinds import JOB
from kube.objects import annotation, dig, entries


def note_progress(ctx: NeutronContext) -> None:
    """Tells the judge, through the record, from when on a trap rules out the abort."""
    target, name = ctx.status.get("targetRelease", ""), migrations.job_name(ctx, EXPAND)
    if not releases.traps(ctx.status.get("installedRelease", ""), target):
        return
    live = ctx.children.live(JOB, name)
    # Without a record of its start, the Job may be that of the upgrade before.
    of_this_upgrade = EXPAND.title in ctx.schema.started or str(release_of(image_of(live))) == target
    touched = ctx.phase == "Expanding" and of_this_upgrade and may_have_run(ctx, name)
    # What a Job has done outlasts that Job, and a phase can start again.
    if ctx.phase != "Expanding" or (touched and ending(live)) or (ctx.schema.expanding and live is None):
        ctx.schema.expanded_to = target
    ctx.schema.expanding = touched


def cause_for_approval(ctx: NeutronContext) -> str:
    """With `spec.backup`, a dump comes first in any case."""
    if ctx.spec.backup or not (trap := traps.of_upgrade(ctx.in_force, ctx.spec, ctx.dump_status())):
        return ""
    return f"This upgrade has no abort, because {trap}. Set spec.backup, or take a dump of your own and approve. "


def gave_up(ctx: NeutronContext) -> bool:
    """Whether the Job has ended while it waited for the pass."""
    return finding_of(ctx.children.live(JOB, migrations.job_name(ctx, EXPAND))) is Finding.NO_PASS


def without_pass(ctx: NeutronContext) -> Wait | None:
    """After such a Job, an approval lets the next one run without the pass."""
    name = migrations.job_name(ctx, EXPAND)
    live = ctx.children.live(JOB, name)
    if not (live and gave_up(ctx)) or ctx.schema.pass_waived:
        return None
    if migrations.wants_retry(ctx, live) or not migrations.is_current(ctx, EXPAND, annotation(live, POD_SPEC_HASH)):
        return None
    if approvals.is_approved(ctx, EXPAND.title):
        approvals.use(ctx, EXPAND.title)
        ctx.schema.pass_waived = True
        return None
    cause = (
        f"Nothing is migrated yet: {explain(Finding.NO_PASS, detail_of(ctx, live))}. See the log of Deployment "
        f"{ctx.name}-{MAINTENANCE_WORKER}, and stop any other Neutron on this OVN. Delete Job {name} to wait again. "
    )
    return migrations.parked(ctx, EXPAND, cause)


def with_awaited_pass(ctx: NeutronContext, message: str) -> str:
    pods = pods_with(ctx, {JOB_NAME: [migrations.job_name(ctx, EXPAND)]}) or ()
    states = (each for pod in pods for each in entries(pod, "status", "initContainerStatuses"))
    waits = any(each.get("name") == AWAIT_PASS and dig(each, "state", "running") for each in states)
    return f"{message}; waiting for the OVN maintenance worker to finish a pass" if waits else message
