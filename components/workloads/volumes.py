"""A volume together with its mount, and the user's own `extraMounts`."""

import base64
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from components.plan.child import pod_spec
from components.plan.context import AnyContext
from components.plan.outcome import Wait
from components.plan.view import Namespace, ObjectRef
from crds.names import Derived
from crds.shared import ExtraMount, SecretRef
from kube.kinds import BY_NAME, CONFIG_MAP, SECRET, Json
from kube.objects import entries, text_at

CONFIG_FOLDER = "/etc/neutron"
STATE_FOLDER = "/var/lib/neutron"
OVN_TLS_FOLDER = "/etc/ovn/tls"
SECRET_OPTIONS_FOLDER = "/etc/neutron-secret-options"
SECRET_OPTIONS_FILE = "options.conf"


class Mount(NamedTuple):
    volume: Json
    mount: Json


def read_only(name: str, path: str, **source: Json) -> Mount:
    return Mount({"name": name, **source}, {"name": name, "mountPath": path, "readOnly": True})


def writable(name: str, path: str, **source: Json) -> Mount:
    return Mount({"name": name, **(source or {"emptyDir": {}})}, {"name": name, "mountPath": path})


def config() -> Mount:
    """`rendering.with_config` names the ConfigMap."""
    return read_only("config", CONFIG_FOLDER, configMap={})


def secret_options_path(ctx: AnyContext) -> str:
    return f"{secret_options(ctx, SECRET_OPTIONS_FILE).mount['mountPath']}/{SECRET_OPTIONS_FILE}"


def secret_options(ctx: AnyContext, key: str) -> Mount:
    """A spec without `extraConfigFrom` may have a mount of its own in the usual folder."""
    taken = any(f"{each.mount_path}/".startswith(f"{SECRET_OPTIONS_FOLDER}/") for each in ctx.spec.extra_mounts or ())
    items = [{"key": key, "path": SECRET_OPTIONS_FILE}]
    source = {"secretName": ctx.derived(Derived.SECRET_OPTIONS), "defaultMode": 0o400, "items": items}
    folder = f"{STATE_FOLDER}/secret-options" if taken else SECRET_OPTIONS_FOLDER
    return read_only("secret-options", folder, secret=source)


def ca_bundle(name: str, path: str, ref: SecretRef) -> Mount:
    items = [{"key": ref.key or "ca.crt", "path": "ca.crt"}]
    return read_only(name, path, secret={"secretName": ref.name, "defaultMode": 0o444, "items": items})


def extra_mounts(ctx: AnyContext) -> list[Mount]:
    mounts = []
    for index, extra in enumerate(ctx.spec.extra_mounts or ()):
        kind, name = _source(extra)
        source = {"secret": {"secretName": name}} if kind == "Secret" else {"configMap": {"name": name}}
        mounts.append(read_only(f"extra-{index}", extra.mount_path, **source))
    return mounts


def _source(extra: ExtraMount) -> tuple[str, str]:
    if extra.config_map_ref:
        return "ConfigMap", extra.config_map_ref.name
    return "Secret", extra.secret_ref.name if extra.secret_ref else ""


def _files(ctx: AnyContext, kind: str, name: str) -> dict[str, bytes] | None:
    if kind == "Secret":
        return ctx.input_secret(name)
    found = ctx.home.get(CONFIG_MAP, name)
    if found is None:
        return None
    binary = {key: base64.b64decode(value) for key, value in (found.get("binaryData") or {}).items()}
    return binary | {key: value.encode() for key, value in (found.get("data") or {}).items()}


def mounted_files(ctx: AnyContext, folder: str) -> tuple[ObjectRef, dict[str, bytes]]:
    """The source of the extra mount at that path, and what it holds."""
    kind, name = next(_source(each) for each in ctx.spec.extra_mounts or () if each.mount_path.rstrip("/") == folder)
    return ctx.home.ref(BY_NAME[kind], name), _files(ctx, kind, name) or {}


def missing_mounts(ctx: AnyContext) -> Iterator[Wait]:
    for extra in ctx.spec.extra_mounts or ():
        kind, name = _source(extra)
        if _files(ctx, kind, name) is None:
            source = ctx.home.ref(BY_NAME[kind], name)
            message = f"{source}, which spec.extraMounts puts at {extra.mount_path}, does not exist"
            yield Wait("WaitingForExtraMount", message, missing=source)


def unmountable(home: Namespace, workload: Json | None) -> Iterator[str]:
    """What the workload's pods mount from a Secret that lacks it. They wait for that with no reason in their status."""
    for volume in entries(pod_spec(workload), "volumes"):
        sources = (each.get("secret") for each in (volume, *entries(volume, "projected", "sources")))
        for source in (each for each in sources if each and not each.get("optional")):
            ref = home.ref(SECRET, source.get("secretName") or source["name"])
            if (secret := home.view.get(*ref)) is None:
                yield f"{ref}, which does not exist"
            elif keys := [
                item["key"] for item in entries(source, "items") if item["key"] not in secret.get("data", ())
            ]:
                yield f"{ref}, which has no {', '.join(keys)}"


def extra_sources(ctx: AnyContext) -> Iterator[tuple[str, str, ObjectRef, dict[str, bytes]]]:
    """Each extra mount's volume, folder and source, and what that holds."""
    for extra, (volume, _) in zip(ctx.spec.extra_mounts or (), extra_mounts(ctx), strict=True):
        kind, name = _source(extra)
        yield volume["name"], extra.mount_path, ctx.home.ref(BY_NAME[kind], name), _files(ctx, kind, name) or {}


def copies_in(ctx: AnyContext, live: Json) -> dict[tuple[str, int], str]:
    """Those that a Job was made with. Its template cannot change."""
    names = {}
    for volume in entries(pod_spec(live), "volumes"):
        for place, each in enumerate(entries(volume, "projected", "sources") or [volume]):
            names[volume["name"], place] = text_at(each, "secret", "secretName") or text_at(each, "secret", "name")
    return {slot: name for slot, name in names.items() if is_copy(ctx, name)}


def is_copy(ctx: AnyContext, name: str) -> bool:
    return name == ctx.derived(Derived.CERTIFICATES, name[-8:]) and name not in ctx.input_secrets


def mount_copies(copies: Mapping[tuple[str, int], str], pod: Json) -> None:
    """Points the volumes with certificates at the copies that only good ones reach, in place."""
    for volume in pod["volumes"] if copies else ():
        for place, source in enumerate(entries(volume, "projected", "sources")):
            if copy := copies.get((volume["name"], place)):
                source["secret"]["name"] = copy
        if volume.keys() & {"secret", "configMap"} and (copy := copies.get((volume["name"], 0))):
            volume.pop("configMap", None)
            volume["secret"] = volume.get("secret", {}) | {"secretName": copy}
