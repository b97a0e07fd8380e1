"""What Flux would undo or delete."""

from collections.abc import Iterator

from kube.kinds import Json, Kind
from kube.objects import LAST_APPLIED, annotation, dig, entries, label
from neutronctl.common.formatting import title
from neutronctl.doctor.findings import Diagnosis

_KEPT = "--field-manager=flux-client-side-apply"
_CONTROLLER = "kustomize-controller"
_DOMAIN = "kustomize.toolkit.fluxcd.io"
_FORCE = f"{_DOMAIN}/force"
KUSTOMIZATION = Kind(f"{_DOMAIN}/v1", "Kustomization", "kustomizations")


def kustomization_of(obj: Json) -> tuple[str, str]:
    """Its namespace and name, which are empty unless Flux applies the object."""
    return label(obj, f"{_DOMAIN}/namespace"), label(obj, f"{_DOMAIN}/name")


def forced(obj: Json, kustomization: Json) -> Iterator[Diagnosis]:
    """Under `force`, Flux takes any invalid edit for that of an immutable field, and deletes the object to make it."""
    text = f"Flux will delete {title(obj)}, and so its pods, when a commit to it is refused"
    if dig(kustomization, "spec", "force"):
        yield Diagnosis("warn", "Flux", text, f"remove spec.force from {title(kustomization)}")
    if "enabled" in (annotation(obj, _FORCE).lower(), label(obj, _FORCE).lower()):
        yield Diagnosis("warn", "Flux", text, f"remove {_FORCE} from its manifest")


def reverted(obj: Json) -> Iterator[Diagnosis]:
    """Flux takes over what a manager named `kubectl…` has set, and removes it unless Git has it too."""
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
