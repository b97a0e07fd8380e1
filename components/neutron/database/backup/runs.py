"""Running one of these Jobs once."""

from collections.abc import Sequence

import orjson

from components.neutron.context import NeutronContext
from components.neutron.database.backup.manifests import FORMER_CLOUD
from components.neutron.database.backup.reports import is_readable
from components.neutron.database.jobs import ending, no_job_running
from components.neutron.database.migrations import Progress, credentials, wants_retry
from components.plan.child import pod_spec
from components.plan.digests import digest
from components.workloads.containers import add_temporary_folder, main_container
from components.workloads.template_diff import unchanged_template
from components.workloads.volumes import copies_in, mount_copies
from crds.annotations import CREDENTIALS_HASH, POD_SPEC_HASH, RUN
from crds.blocks.backup import Backup
from kube.kinds import CLAIM, JOB, Json
from kube.objects import annotation, copied, is_terminating, merged


def drive(ctx: NeutronContext, document: Json, run: str, after: Sequence[str] = (), *, start: bool = True) -> Progress:
    """A Job of this run that is not complete starts again when its spec changes. It waits for the Jobs in `after`."""
    name = document["metadata"]["name"]
    if not ctx.children.claimable(JOB, name):
        return Progress.RUNNING
    live = ctx.children.live(JOB, name)
    spec_hash = digest(orjson.dumps(document["spec"], option=orjson.OPT_SORT_KEYS))
    if live and annotation(live, RUN) == run and not is_terminating(live):
        end = ending(live)
        same = annotation(live, POD_SPEC_HASH) == spec_hash or _same_but_for_the_script(ctx, document, live)
        if end and not is_readable(ctx, name):
            return Progress.RUNNING
        if end == "Complete" and _database(live) == _database(document):
            return Progress.DONE
        if end == "Failed" and same and not wants_retry(ctx, live):
            return Progress.FAILED
        if not end:
            if not same:
                ctx.children.drop(JOB, name)
            return Progress.RUNNING
    if no_job_running(ctx, [name, *after]) and start and not is_terminating(live):
        add_temporary_folder(ctx, document)  # outside the hash, so that a Job that ran without it does not run again
        mount_copies(ctx.readings.copies, pod_spec(document))
        notes = {RUN: run, POD_SPEC_HASH: spec_hash, CREDENTIALS_HASH: credentials(ctx)}
        ctx.children.declare(merged(document, {"metadata": {"annotations": notes}}), replace=True)
    return Progress.RUNNING


def _database(job: Json) -> list[Json]:
    """What a Job has found or done in one database says nothing of another."""
    variables = (entry for each in pod_spec(job)["containers"] for entry in each.get("env", ()))
    return [entry for entry in variables if entry["name"] in ("DB_HOST", "DB_PORT", "DB_NAME")]


def missing_claim(ctx: NeutronContext, block: Backup) -> str:
    """What to say if it is known not to exist. Where claims cannot be listed, the pod that waits for one says so."""
    claims = ctx.home.listed(CLAIM, {})
    if claims is None or any(each["metadata"]["name"] == block.claim_name for each in claims):
        return ""
    return f"{ctx.home.ref(CLAIM, block.claim_name)}, which spec.backup.claimName names, does not exist"


def _same_but_for_the_script(ctx: NeutronContext, document: Json, live: Json) -> bool:
    """A new operator neither ends a Job nor runs it again because it has another script or name for the cloud."""
    main = main_container(document)
    values = {entry["name"]: entry.get("value") for entry in main["env"]}
    named = any(entry["name"] == FORMER_CLOUD for each in pod_spec(live)["containers"] for entry in each.get("env", ()))
    if FORMER_CLOUD in values and not named:
        former = {"value": values[FORMER_CLOUD]}
        env = [each | former if each.get("value") == values["CLOUD"] else each for each in main["env"]]
        main = main | {"env": [each for each in env if each["name"] != FORMER_CLOUD]}
    wanted = copied(merged(document, {"spec": {"template": {"spec": {"containers": [main]}}}}))
    mount_copies(copies_in(ctx, live), pod_spec(wanted))
    return unchanged_template(wanted, live, ("command",))
