"""What the pods of a Neutron share. The order of every list is part of the contract: another order restarts pods."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from components.inputs.messaging import TRANSPORT_URL, broker_ca
from components.inputs.references import SecretKeys
from components.neutron.context import NeutronContext
from components.plan.children import manifest
from components.workloads import volumes
from components.workloads.containers import NEUTRON_ID, container, labels, pod, resources, selector, template
from components.workloads.volumes import CONFIG_FOLDER, OVN_TLS_FOLDER, STATE_FOLDER, Mount
from crds.annotations import CREDENTIALS_HASH
from crds.blocks.workloads import DEFAULT_GRACE_SECONDS, DEFAULT_PRE_STOP_SECONDS
from crds.names import Derived
from crds.neutron import NeutronSpec
from crds.shared import Database, DatabaseTls, Deployment, Jobs, Uwsgi
from kube.kinds import DEPLOYMENT, Json
from kube.objects import present

DATABASE_URL = "OS_DATABASE__CONNECTION"
_LOGIN_OPTIONS = ("PASSWORD", "APPLICATION_CREDENTIAL_ID", "APPLICATION_CREDENTIAL_SECRET")
SERVICE_LOGIN = tuple(f"OS_KEYSTONE_AUTHTOKEN__{option}" for option in _LOGIN_OPTIONS)
NOTIFIER_LOGIN = tuple(f"OS_NOVA__{option}" for option in _LOGIN_OPTIONS)
WORKER_VARIABLES = (DATABASE_URL, TRANSPORT_URL, *NOTIFIER_LOGIN)

DB_TLS_FOLDER = "/etc/neutron-db-tls/"
CPU_REQUEST = "70m"
PROCESS_MEMORY = "368Mi"

_OWNER_READS = 0o400
_DEFAULT_STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
_DEFAULT_UWSGI = Uwsgi.model_construct()
_DEFAULT_JOBS = Jobs.model_construct()


def command(program: str, *arguments: str) -> list[str]:
    options = ("--config-file", f"{CONFIG_FOLDER}/neutron.conf", "--config-file", f"{CONFIG_FOLDER}/ml2_conf.ini")
    return [program, *options, *arguments]


def uwsgi_of(spec: NeutronSpec) -> Uwsgi:
    return (spec.api_server and spec.api_server.uwsgi) or _DEFAULT_UWSGI


def has_ovn_identity(spec: NeutronSpec) -> bool:
    return not spec.ovn.external or spec.ovn.external.client_secret_ref is not None


def database_tls(database: Database) -> DatabaseTls | None:
    return database.tls if database.tls and database.tls.mode not in (None, "disabled") else None


def database_files(database: Database) -> list[SecretKeys]:
    if not (tls := database_tls(database)):
        return []
    keys = ((tls.ca_bundle_secret_ref, ["ca.crt"]), (tls.client_cert_secret_ref, ["tls.crt", "tls.key"]))
    return [(ref.name, names) for ref, names in keys if ref]


def _database_mounts(database: Database) -> list[Mount]:
    if not (files := database_files(database)):
        return []
    sources = [{"secret": {"name": name, "items": [{"key": k, "path": k} for k in keys]}} for name, keys in files]
    return [volumes.read_only("db-tls", DB_TLS_FOLDER, projected={"defaultMode": _OWNER_READS, "sources": sources})]


def mounts(ctx: NeutronContext, *, migration: bool = False, tmp: bool = True) -> list[Mount]:
    identity = {"secretName": ctx.derived(Derived.OVN_CLIENT), "defaultMode": _OWNER_READS}
    return [
        volumes.config(),
        *([volumes.read_only("ovn-tls", OVN_TLS_FOLDER, secret=identity)] if has_ovn_identity(ctx.spec) else []),
        *([] if migration else [volumes.writable("state", STATE_FOLDER)]),
        *_database_mounts(ctx.spec.database),
        *([] if migration else broker_ca(ctx.spec.messaging)),
        *([volumes.writable("tmp", "/tmp")] if tmp and not migration else []),
        *volumes.extra_mounts(ctx),
    ]


def job_pod(ctx: NeutronContext, main: Json, used: Sequence[Mount]) -> Json:
    """A pod that runs once. Each setting that `spec.jobs` leaves out comes from `spec.deployment`."""
    own, api = ctx.spec.jobs or _DEFAULT_JOBS, ctx.spec.deployment
    node_affinity = present(nodeAffinity=(api.affinity or {}).get("nodeAffinity"))
    return pod(
        ctx,
        main,
        used,
        restartPolicy="Never",
        securityContext={"fsGroup": NEUTRON_ID},
        priorityClassName=api.priority_class_name if own.priority_class_name is None else own.priority_class_name,
        nodeSelector=api.node_selector if own.node_selector is None else own.node_selector,
        tolerations=api.tolerations if own.tolerations is None else own.tolerations,
        affinity=node_affinity if own.affinity is None else own.affinity,
    )


def job_resources(ctx: NeutronContext, memory: str, *, limit_memory: bool = True) -> Json:
    return resources((ctx.spec.jobs or _DEFAULT_JOBS).resources, CPU_REQUEST, memory, limit_memory=limit_memory)


def job_template(ctx: NeutronContext, main: Json, used: Sequence[Mount], component: str = "") -> Json:
    return template(ctx, job_pod(ctx, main, used), component)


def serving_container(
    ctx: NeutronContext, name: str, argv: Sequence[str], used: Sequence[Mount], block: Deployment, **fields: Any
) -> Json:
    pause = DEFAULT_PRE_STOP_SECONDS if block.pre_stop_sleep_seconds is None else block.pre_stop_sleep_seconds
    lifecycle = {"preStop": {"exec": {"command": ["/bin/sh", "-c", f"sleep {pause}"]}}}
    fields["terminationMessagePolicy"] = "FallbackToLogsOnError"
    return container(ctx, name, argv, used, lifecycle=lifecycle, **fields)


def deployment(
    ctx: NeutronContext,
    name: str,
    component: str,
    block: Deployment,
    main: Json,
    used: Sequence[Mount],
    *,
    scaled: bool = False,
) -> Json:
    matching = {"matchLabels": selector(ctx, component)}
    spread = block.topology_spread_constraints
    if spread is None:
        spread = [
            {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": matching}
            for key in ("topology.kubernetes.io/zone", "kubernetes.io/hostname")
        ]
    pod_spec = pod(
        ctx,
        main,
        used,
        terminationGracePeriodSeconds=block.termination_grace_period_seconds or DEFAULT_GRACE_SECONDS,
        securityContext={"fsGroup": NEUTRON_ID},
        priorityClassName=block.priority_class_name,
        nodeSelector=block.node_selector,
        tolerations=block.tolerations,
        affinity=block.affinity,
        topologySpreadConstraints=spread,
    )
    spec = {
        **({} if scaled else {"replicas": block.replicas}),
        "selector": matching,
        "strategy": _DEFAULT_STRATEGY if block.strategy is None else block.strategy,
        "template": template(ctx, pod_spec, component, ctx.digests | {CREDENTIALS_HASH: ctx.connection_digest}),
    }
    return manifest(DEPLOYMENT, name, labels(ctx, component), spec=spec)


@cache
def python_command(name: str) -> tuple[str, ...]:
    """A program of `scripts/`, for the interpreter of Neutron's image.

    Without comments, so that a better comment restarts no pod. Kubernetes would expand a `$`, so none has one.
    """
    text = (files("components.neutron") / "scripts" / f"{name}.py").read_text()
    return "python3", "-c", re.sub(r"(?m)^ *(#.*)?\n", "", text)
