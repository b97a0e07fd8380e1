"""What the containers and pods of both kinds have in common."""

from collections.abc import Sequence
from typing import Any

from components.plan.child import pod_spec
from components.plan.context import AnyContext
from components.workloads import volumes
from components.workloads.volumes import SECRET_OPTIONS_FILE, Mount
from crds.names import Derived
from crds.shared import Image
from crds.values.quantity import canonical
from kube.kinds import Json
from kube.objects import present

NEUTRON_ID = 42424
SETTLE_SECONDS = 10
"""A process with a bad configuration takes several seconds to import Neutron and exit."""
CONFIG_FILES = "OS_NEUTRON_CONFIG_FILES"

RESTRICTED: Json = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": True,
    "runAsUser": NEUTRON_ID,
    "runAsGroup": NEUTRON_ID,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def _base_labels(ctx: AnyContext, **more: str) -> dict[str, str]:
    labels = {"name": ctx.owner.key.kind.lower(), "instance": ctx.name, **more}
    return {f"app.kubernetes.io/{key}": value for key, value in labels.items() if value}


def selector(ctx: AnyContext, component: str = "") -> dict[str, str]:
    return _base_labels(ctx, component=component)


def labels(ctx: AnyContext, component: str = "") -> dict[str, str]:
    return _base_labels(ctx, **{"managed-by": f"{ctx.owner.key.kind.lower()}-operator", "component": component})


def quantities(amounts: Json | None) -> dict[str, str]:
    return {name: canonical(amount) for name, amount in (amounts or {}).items()}


def resources(block: Json | None, cpu: str, memory: str, *, limit_memory: bool = True) -> Json:
    """The user's block, with a default for CPU and for memory where it names neither a request nor a limit."""
    block = block or {}
    requests, limits = quantities(block.get("requests")), quantities(block.get("limits"))
    named = requests.keys() | limits.keys()
    if "cpu" not in named:
        requests["cpu"] = cpu
    if "memory" not in named:
        requests["memory"] = canonical(memory)
        limits |= {"memory": requests["memory"]} if limit_memory else {}
    return present(requests=requests, limits=limits, claims=block.get("claims"))


def image_fields(ctx: AnyContext, image: Image) -> Json:
    policy = image.pull_policy or ctx.settings.default_pull_policy or ("IfNotPresent" if image.digest else "Always")
    return {"image": image.reference, "imagePullPolicy": policy}


def container(ctx: AnyContext, name: str, command: Sequence[str], mounts: Sequence[Mount], **fields: Any) -> Json:
    return {
        "name": name,
        **image_fields(ctx, ctx.spec.image),
        "command": list(command),
        "securityContext": RESTRICTED,
        "volumeMounts": [entry.mount for entry in mounts],
        **present(**fields),
    }


def pod(ctx: AnyContext, main: Json, mounts: Sequence[Mount], **fields: Any) -> Json:
    pull_secrets = [{"name": ref.name} for ref in ctx.spec.image_pull_secrets or ()]
    volumes = [entry.volume for entry in mounts]
    spec = {"containers": [main], "volumes": volumes, **present(imagePullSecrets=pull_secrets, **fields)}
    if ctx.spec.extra_config_from:
        mount_secret_options(ctx, spec, SECRET_OPTIONS_FILE)
    return spec


def mount_secret_options(ctx: AnyContext, pod: Json, key: str) -> None:
    """Makes a pod read that key of the Secret, after its other config files. Under uWSGI a variable names them all."""
    (volume, mount), main = volumes.secret_options(ctx, key), pod["containers"][0]
    if mounted := next((each for each in pod["volumes"] if each["name"] == volume["name"]), None):
        mounted |= volume
        return
    command, path = list(main["command"]), volumes.secret_options_path(ctx)
    if flags := [index for index, word in enumerate(command) if word == "--config-file"]:
        command[flags[-1] + 2 : flags[-1] + 2] = ["--config-file", path]
    names = [name for name, ref in ctx.secret_env.items() if ref["name"] == ctx.derived(Derived.SECRET_OPTIONS)]
    env = [
        entry | {"value": f"{entry['value']};{path}"} if entry["name"] == CONFIG_FILES else entry
        for entry in main.get("env", ())
        if entry["name"] not in names
    ]
    changed = present(command=command, env=[*env, *ctx.env(*names)], volumeMounts=[*main["volumeMounts"], mount])
    pod |= {"containers": [main | changed], "volumes": [*pod["volumes"], volume]}


def add_temporary_folder(ctx: AnyContext, workload: Json) -> None:
    """The root is read-only. Python, and WebOb for a request's body, write to /tmp."""
    pod, (volume, mount) = pod_spec(workload), volumes.writable("tmp", "/tmp")
    if volume not in pod["volumes"]:
        pod["volumes"].append(volume)
        for each in (*pod.get("initContainers", ()), *pod["containers"]):
            each["volumeMounts"].append(mount)


def template(ctx: AnyContext, spec: Json, component: str = "", annotations: Json | None = None) -> Json:
    """A pod template, with the user's metadata under ours. Without a component it gets no label of ours."""
    metadata = present(
        labels=(ctx.spec.pod_labels or {}) | (labels(ctx, component) if component else {}),
        annotations=(ctx.spec.pod_annotations or {}) | (annotations or {}),
    )
    return {**present(metadata=metadata), "spec": spec}


def main_container(workload: Json) -> Json:
    """Of a manifest of ours. In a live object, an injected sidecar may come first."""
    main: Json = pod_spec(workload)["containers"][0]
    return main
