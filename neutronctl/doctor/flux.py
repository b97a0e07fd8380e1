"""Flux takes over what a manager named `kubectl…` has set on its objects, and deletes it unless Git has it too."""

from collections.abc import Iterator

from kube.kinds import Json
from kube.objects import LAST_APPLIED, annotation, dig, entries
from neutronctl.common.formatting import title
from neutronctl.doctor.findings import Diagnosis

_KEPT = "--field-manager=flux-client-side-apply"
_CONTROLLER = "kustomize-controller"
_DOMAIN = "kustomize.toolkit.fluxcd.io"


def reverted(obj: Json) -> Iterator[Diagnosis]:
    if paths := _only_by_kubectl(obj):
        text = f"Flux will undo what kubectl set on {title(obj)}: {', '.join(paths)}"
        yield Diagnosis("warn", "Flux", text, f"put it in the manifest, or remove it and set it again with {_KEPT}")


def _only_by_kubectl(obj: Json) -> list[str]:
    managers = [each for each in entries(obj, "metadata", "managedFields") if not each.get("subresource")]
    spared = annotation(obj, f"{_DOMAIN}/reconcile").lower() == "disabled"
    spared |= annotation(obj, f"{_DOMAIN}/ssa").lower() in ("merge", "ignore", "ifnotpresent")
    if spared or all(each["manager"] != _CONTROLLER for each in managers):
        return []
    by_kubectl, by_others = set[str](), set[str]()
    for each in managers:
        (by_kubectl if each["manager"].startswith("kubectl") else by_others).update(
            _leaves(dig(each, "fieldsV1") or {})
        )
    return sorted(by_kubectl - by_others - {f"metadata.annotations.{LAST_APPLIED}"})


def _leaves(fields: Json, prefix: str = "") -> Iterator[str]:
    for key, below in fields.items():
        if key.startswith("f:"):
            inner = list(_leaves(below, f"{prefix}{key[2:]}."))
            yield from inner or ([] if "." in below else [prefix + key[2:]])
