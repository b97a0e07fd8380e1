"""The Job of a rehearsal, and the NetworkPolicy that shuts it in.

A scratch MariaDB runs as a sidecar. Each step is a container after it, so Kubernetes stops at the first that fails.
"""

from components.inputs import ini
from components.neutron import pods
from components.neutron.context import NeutronContext
from components.neutron.database.backup.manifests import FOLDER, claim_variables, pod_without_secrets, script
from components.neutron.database.rehearsal.change import Change, Side
from components.plan.children import manifest
from components.workloads import volumes
from components.workloads.containers import container, image_fields, labels
from crds.blocks.backup import Backup
from crds.blocks.workloads import Image
from crds.config.options import as_lines
from crds.values import quantity
from kube.kinds import JOB, NETWORK_POLICY, Json
from kube.objects import dig, present

UPGRADE, REQUEST = "db-rehearsal", "db-trial"
"""The Job that an upgrade waits for, and the one that the annotation asks for."""
SCRATCH = "scratch"

_WORK = "/tmp"
_DEADLINE_SECONDS = 6 * 3600
_EPHEMERAL = "ephemeral-storage"
_NO_MESH = {"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"}


def _selector(ctx: NeutronContext) -> dict[str, str]:
    """With another name than the cloud's pods have, so that no policy for those lets these out."""
    return {"app.kubernetes.io/name": "neutron-rehearsal", "app.kubernetes.io/instance": ctx.name}


def policy(ctx: NeutronContext) -> Json:
    spec = {"podSelector": {"matchLabels": _selector(ctx)}, "policyTypes": ["Ingress", "Egress"]}
    return manifest(NETWORK_POLICY, f"{ctx.name}-{UPGRADE}", labels(ctx), spec=spec)


def job(ctx: NeutronContext, block: Backup, change: Change, suffix: str) -> Json:
    size = quantity.canonical(block.scratch_size)
    scratch = volumes.writable(SCRATCH, _WORK, emptyDir={"sizeLimit": size})
    claim = volumes.read_only("backup", FOLDER, persistentVolumeClaim={"claimName": block.claim_name, "readOnly": True})

    def run(name: str, image: Image, command: list[str], memory: str, *more: volumes.Mount, **values: str) -> Json:
        values |= {"WORK": _WORK, "REPORT": "/dev/termination-log"}
        # Kubernetes expands `$(NAME)` in a value.
        env = [present(name=variable, value=value.replace("$", "$$")) for variable, value in values.items()]
        made = container(ctx, name, command, [scratch, *more], env=env, resources=_resources(ctx, memory))
        return made | image_fields(ctx, image)

    def step(title: str, side: Side, *phase: str) -> Json:
        values = {"STEP": title, "CONFIG": ini.render(side.options), "WITHOUT_OVN": _without_ovn(side.options)}
        command = [*pods.python_command("rehearse"), *phase]
        return run(title.lower().replace(" ", "-"), side.image, command, "512Mi", **values)

    # The rest is for the redo log, and for the files in which a migration sorts.
    mib = int(quantity.parse(size)) >> 20
    limits = {"DATA_MIB": str(max(mib * 2 // 3, 12)), "LOG_MIB": str(min(max(mib // 16, 4), 256))}
    server = run("mariadb", block.image, ["/bin/sh", "-c", script("scratch-server")], "768Mi", **limits)
    server["resources"]["requests"][_EPHEMERAL] = size
    where = claim_variables(ctx, block) | {"RELEASE": change.old_release}
    steps = [
        server | {"restartPolicy": "Always"},
        run("load", block.image, ["/bin/sh", "-c", script("scratch-load")], "256Mi", claim, **where),
        *([step("Expand", change.new, "--expand")] if change.migrates else []),
        *([step("API", change.old)] if change.is_none else [step("New API", change.new), step("Old API", change.old)]),
        *([step("Contract", change.new, "--contract")] if change.migrates else []),
    ]
    pull_secrets = dict.fromkeys(ref.name for spec in (ctx.spec, change.spec) for ref in spec.image_pull_secrets or ())
    pod = pod_without_secrets(ctx, steps[-1] | {"name": suffix}, [scratch, claim]) | {
        "initContainers": steps[:-1],
        **present(imagePullSecrets=[{"name": name} for name in pull_secrets]),
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["127.0.0.1"]},
    }
    # Without `spec.podAnnotations`, by which a pod gets further networks and injected secrets.
    metadata = {"labels": (ctx.spec.pod_labels or {}) | _selector(ctx) | _NO_MESH, "annotations": _NO_MESH}
    spec = {"backoffLimit": 0, "activeDeadlineSeconds": _DEADLINE_SECONDS}
    return manifest(JOB, f"{ctx.name}-{suffix}", spec=spec | {"template": {"metadata": metadata, "spec": pod}})


def _resources(ctx: NeutronContext, memory: str) -> Json:
    """Those of `spec.jobs`, but with at least this memory, and with the disk left to `scratchSize`."""
    resources = pods.job_resources(ctx, memory)
    for amounts in (resources.setdefault("requests", {}), resources.get("limits", {})):
        amounts.pop(_EPHEMERAL, None)
        if "memory" in amounts:
            amounts["memory"] = max(amounts["memory"], memory, key=quantity.parse)
    return resources


def _without_ovn(options: Json) -> str:
    """The lines for an image that cannot run a scratch OVN. Neutron's own router plugin stands in for OVN's."""

    def names(section: str, option: str) -> str:
        listed = "".join(as_lines(dig(options, section, option))[-1:]).strip("\"'").split(",")
        named = ("router" if each.strip() == "ovn-router" else each.strip() for each in listed)
        return ",".join(each for each in named if "ovn" not in each.lower())

    changed = {"DEFAULT": "service_plugins", "ml2": "mechanism_drivers"}
    return ini.render({section: {option: names(section, option)} for section, option in changed.items()})
