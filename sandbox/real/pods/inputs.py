"""A container's environment, command and files, from its pod and the Secrets and ConfigMaps that the pod names."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path

from kube.kinds import CONFIG_MAP, SECRET, Json, Kind
from kube.objects import text_at
from sandbox.errors import SandboxError
from sandbox.kubelet.references import volume_sources

Sources = dict[tuple[Kind, str], dict[str, bytes]]
"""The content of each Secret and ConfigMap that exists, by kind and name."""

IMAGE_USER = 42424

_KEY_REFERENCES = {"secretKeyRef": SECRET, "configMapKeyRef": CONFIG_MAP}
_WHOLE_REFERENCES = {"secretRef": SECRET, "configMapRef": CONFIG_MAP}


def content_of(obj: Json) -> dict[str, bytes]:
    text, encoded = ({}, obj.get("data")) if obj["kind"] == SECRET.name else (obj.get("data"), obj.get("binaryData"))
    return {key: value.encode() for key, value in (text or {}).items()} | {
        key: base64.b64decode(value) for key, value in (encoded or {}).items()
    }


def expand(text: str, variables: dict[str, str]) -> str:
    """Kubernetes' substitution: `$(NAME)` if that variable is set, and `$$` for `$`."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda found: variables.get(found[1], found[0]) if found[1] is not None else "$", text
    )


def environment(container: Json, sources: Sources, pod: Json | None = None) -> dict[str, str]:
    variables: dict[str, str] = {}
    for origin in container.get("envFrom", []):
        for field in origin.keys() & _WHOLE_REFERENCES.keys():
            content = sources.get((_WHOLE_REFERENCES[field], origin[field]["name"]), {})
            variables |= {origin.get("prefix", "") + key: value.decode() for key, value in content.items()}
    for entry in container.get("env", []):
        if "valueFrom" not in entry:
            variables[entry["name"]] = expand(entry.get("value", ""), variables)
            continue
        [(field, reference)] = entry["valueFrom"].items()
        if field == "fieldRef":
            variables[entry["name"]] = text_at(pod, *reference["fieldPath"].split("."))
            continue
        if field not in _KEY_REFERENCES:
            raise SandboxError(f"the sandbox cannot fill {entry['name']} from a {field}")
        value = sources.get((_KEY_REFERENCES[field], reference["name"]), {}).get(reference["key"])
        if value is not None:
            variables[entry["name"]] = value.decode()
    return variables


def security_context(pod: Json, container: Json) -> Json:
    """The container's settings over the pod's, over the image's user."""
    settings = pod["spec"].get("securityContext", {}) | container.get("securityContext", {})
    user = settings.get("runAsUser", IMAGE_USER)
    return {"runAsUser": user, "runAsGroup": IMAGE_USER if user == IMAGE_USER else 0, **settings}


def write_files(folder: Path, volume: Json, sources: Sources, security: Json) -> None:
    """Write the files of a Secret, ConfigMap or projected volume, as one container may use them.

    On a node they belong to root and to the pod's fsGroup. Here every user is the same one underneath, so the owner's
    permissions are set to those that the container's user would have had.
    """
    for path, content, mode in _files(volume, sources):
        if security["runAsUser"] == 0:
            granted = 0o4 | (mode >> 6)
        elif "fsGroup" in security:
            granted = 0o4 | (mode >> 3)
        else:
            granted = mode >> 3 if security["runAsGroup"] == 0 else mode
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        file.chmod((granted & 0o7) << 6)


def _files(volume: Json, sources: Sources) -> Iterator[tuple[str, bytes, int]]:
    for kind, name, source in volume_sources(volume):
        content = sources.get((kind, name), {})
        mode = volume.get("projected", source).get("defaultMode", 0o644)
        for item in source.get("items") or [{"key": key, "path": key} for key in content]:
            if item["key"] in content:
                yield item["path"], content[item["key"]], item.get("mode", mode)
