"""The pods that dump, list, check and load, and the one that repairs OVN. The folder `scripts` has what they run."""

import copy
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from components.judge.dumps import image_for
from components.neutron import pods
from components.neutron.connection import db_connection_secret
from components.neutron.context import NeutronContext
from components.neutron.database import staging
from components.neutron.database.backup.state import UNDER_WAY
from components.neutron.database.progress import schema_as_it_is
from components.neutron.ovn_db_sync import ONE_POD_AT_A_TIME, sync_template
from components.plan.children import manifest
from components.plan.digests import digest
from components.workloads import volumes
from components.workloads.containers import container, image_fields, labels, template
from components.workloads.rendering import with_config
from crds.blocks.backup import Backup, Dump
from crds.values.dump_request import DumpRequest
from kube.kinds import CRON_JOB, JOB, Json
from kube.objects import merged, present

BACKUP, INSPECT, CHECK, LOAD, REPAIR = "db-backup", "db-dumps", "db-check", "db-restore", "db-ovnsync"
COPY = "db-copy"

SCRIPTS = {
    "dump": ("common", "client", "dump"),
    "list": ("common", "list"),
    "check": ("common", "client", "before-check", "check"),
    "load": ("common", "client", "before-load", "check", "load"),
    "scratch-server": ("scratch-server",),
    "scratch-load": ("common", "newest", "scratch-load"),
    "hold": ("hold",),
    "offer": ("common", "newest", "offer"),
    "admit": ("common", "keep", "admit"),
    "receive": ("common", "keep", "receive"),
}

FORMER_CLOUD = "FORMER_CLOUD"

FOLDER = "/backup"
_SCHEDULED_SECONDS = 2 * 3600
# Otherwise each mount changes the group of every file on the claim, also of other clouds' files.
_KEEP_GROUPS = {"fsGroupChangePolicy": "OnRootMismatch"}


@cache
def script(name: str) -> str:
    """Kubernetes turns `$$` in a command into `$`, so no script has that."""
    text = "".join((files(__package__) / "scripts" / f"{part}.sh").read_text() for part in SCRIPTS[name])
    return re.sub(r"(?m)^ *(#.*)?\n", "", text)


def cloud_of(ctx: NeutronContext) -> str:
    """What tells this cloud's dumps from others. It outlives the resource, the cluster and the database."""
    region = ctx.spec.region or ""
    mark = "" if _in_file_name(region) == region else f"_{digest(region.encode())[:12]}"
    return _former_cloud_of(ctx) + mark


def _former_cloud_of(ctx: NeutronContext) -> str:
    """The cloud as dumps without a format line name it. Several regions can share this name."""
    return "_".join(filter(None, (ctx.namespace, ctx.name, _in_file_name(ctx.spec.region or ""))))


def _in_file_name(region: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "-", region)[:64]


def claim_variables(ctx: NeutronContext, block: Backup) -> dict[str, str]:
    """What every script on the claim reads."""
    return {
        "FOLDER": FOLDER,
        "WORK": "/tmp",
        "REPORT": "/dev/termination-log",
        "CLAIM": block.claim_name,
        "CLOUD": cloud_of(ctx),
        FORMER_CLOUD: _former_cloud_of(ctx),
    }


def _template(ctx: NeutronContext, block: Backup, suffix: str, name: str, component: str = "", **values: str) -> Json:
    database, connection = ctx.spec.database, ctx.result(db_connection_secret)
    tls = pods.database_tls(database)
    used = [
        volumes.writable("backup", FOLDER, persistentVolumeClaim={"claimName": block.claim_name}),
        volumes.writable("tmp", "/tmp"),
        *(each for each in pods.mounts(ctx, migration=True) if each.volume["name"] == "db-tls"),
    ]
    values |= {
        **claim_variables(ctx, block),
        "DB_HOST": connection.host,
        "DB_PORT": str(connection.port),
        "DB_NAME": database.database,
        "TLS_MODE": tls.mode or "" if tls else "",
        "TLS_FOLDER": pods.DB_TLS_FOLDER,
    }
    secrets = {"MYSQL_PWD": "password"}
    if database.cluster_ref and database.credentials_mode != "Dynamic":
        values["DB_USER"] = ctx.name
    else:
        secrets["DB_USER"] = "username"
    env: list[Json] = [present(name=variable, value=value) for variable, value in values.items()]
    for variable, key in secrets.items():
        env.append({"name": variable, "valueFrom": {"secretKeyRef": {"name": database.secret_ref.name, "key": key}}})
    main = container(
        ctx, suffix, ["/bin/sh", "-c", script(name)], used, env=env, resources=pods.job_resources(ctx, "256Mi")
    )
    made = pods.job_template(ctx, main | image_fields(ctx, block.image), used, component)
    return merged(made, {"spec": {"securityContext": _KEEP_GROUPS}})


def _job(ctx: NeutronContext, suffix: str, pod: Json, retries: int) -> Json:
    return manifest(JOB, f"{ctx.name}-{suffix}", spec={"backoffLimit": retries, **ONE_POD_AT_A_TIME, "template": pod})


def _dump_template(ctx: NeutronContext, block: Backup, component: str = "") -> Json:
    release, image, expanded_to = schema_as_it_is(ctx.first_run)
    if ctx.first_run.schema.database != ctx.database:
        release = image = expanded_to = ""  # the record speaks of another database
    restoring = ctx.restore.phase in UNDER_WAY
    needed = (ctx.backup.before_upgrade, ctx.restore.dump.name if restoring else "")
    keep = "" if restoring and not component else str(block.keep)
    values = {"RELEASE": release, "IMAGE": image, "EXPANDED_TO": expanded_to, "KEEP": keep}
    return _template(ctx, block, BACKUP, "dump", component, **values, PROTECTED=" ".join(filter(None, needed)))


def backup_job(ctx: NeutronContext, block: Backup) -> Json:
    return _job(ctx, BACKUP, _dump_template(ctx, block), retries=1)


def backup_cron_job(ctx: NeutronContext, block: Backup) -> Json:
    spec = {"activeDeadlineSeconds": _SCHEDULED_SECONDS, "backoffLimit": 1, **ONE_POD_AT_A_TIME}
    job = {"metadata": {"labels": labels(ctx, BACKUP)}, "spec": spec | {"template": _dump_template(ctx, block, BACKUP)}}
    timing = {"schedule": block.schedule, "suspend": False, "concurrencyPolicy": "Forbid"}
    return manifest(CRON_JOB, f"{ctx.name}-{BACKUP}", labels(ctx), spec=timing | {"jobTemplate": job})


def _dump_variables(ctx: NeutronContext, request: DumpRequest) -> dict[str, str]:
    return {"DUMP": request.dump, "OF_CLOUD": request.cloud or cloud_of(ctx)}


def inspect_job(ctx: NeutronContext, block: Backup, request: DumpRequest | None) -> Json:
    """It checks the dump that the request names, and otherwise lists all."""
    values = _dump_variables(ctx, request) | {"REQUEST": ""} if request else {}
    return _job(ctx, INSPECT, _template(ctx, block, INSPECT, "check" if request else "list", **values), retries=0)


def _restore_variables(ctx: NeutronContext, request: DumpRequest, request_id: str, dump: Dump) -> dict[str, str]:
    """The Job fails without an error for a dump of another release or image than these."""
    release, image = dump.release or ctx.spec.open_stack_release, dump.image or ctx.spec.image.reference
    return _dump_variables(ctx, request) | {"REQUEST": request_id, "RELEASE": release, "IMAGE": image}


def check_job(ctx: NeutronContext, block: Backup, request: DumpRequest, request_id: str) -> Json:
    dump = ctx.restore.dump
    # A dump whose image does not count is checked against its own header, and any other against the spec.
    values = _restore_variables(ctx, request, request_id, Dump() if image_for(dump, ctx.dump_status()) else dump)
    return _job(ctx, CHECK, _template(ctx, block, CHECK, "check", **values), retries=0)


def load_job(ctx: NeutronContext, block: Backup, request: DumpRequest, request_id: str) -> Json:
    values = _restore_variables(ctx, request, request_id, ctx.restore.dump)
    return _job(ctx, LOAD, _template(ctx, block, LOAD, "load", **values), retries=2)


def copy_job(ctx: NeutronContext, block: Backup, name: str, seconds: int, *, writable: bool) -> Json:
    """It only mounts the claim, for `neutronctl backup get` and `put`. It is no child, and has no credential."""
    source = {"claimName": block.claim_name, **present(readOnly=not writable)}
    mount = volumes.writable if writable else volumes.read_only
    used = [mount("backup", FOLDER, persistentVolumeClaim=source), volumes.writable("tmp", "/tmp")]
    values = claim_variables(ctx, block) | {"REPORT": "/dev/null", "PARTIAL": f".put+{name}"}
    env = [{"name": variable, "value": value} for variable, value in values.items()]
    command, resources = ["/bin/sh", "-c", script("hold")], pods.job_resources(ctx, "256Mi")
    main = container(ctx, COPY, command, used, env=env, resources=resources) | image_fields(ctx, block.image)
    spec = {"backoffLimit": 0, "activeDeadlineSeconds": seconds, "ttlSecondsAfterFinished": 60}
    return manifest(JOB, name, spec=spec | {"template": template(ctx, pod_without_secrets(ctx, main, used))})


def pod_without_secrets(ctx: NeutronContext, main: Json, used: Sequence[volumes.Mount]) -> Json:
    """A Job's pod on the claim that gets neither the secret options nor a token."""
    plain = copy.copy(ctx)
    plain.spec = ctx.spec.model_copy(update={"extra_config_from": None})
    pod = pods.job_pod(plain, main, used) | {"automountServiceAccountToken": False, "enableServiceLinks": False}
    return merged(pod, {"securityContext": _KEEP_GROUPS})


def repair_job(ctx: NeutronContext) -> Json:
    job = _job(ctx, REPAIR, sync_template(ctx, REPAIR, "ovn_after_restore", "repair"), retries=2)
    job = with_config(ctx, job, max(ctx.published))
    return staging.staged(ctx, job) if staging.is_staged(ctx) else job
