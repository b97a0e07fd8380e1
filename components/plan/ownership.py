"""Whose object it is. Nothing is written or deleted without asking here first."""

import json
import re
from dataclasses import dataclass

import orjson

from components.plan.view import OwnerKey, cluster_of
from crds.annotations import MANIFEST_HASH, RECORD_LABEL, RELEASED, STACK_LABEL
from kube.kinds import AGENT, API_VERSION, NEUTRON, SECRET, Json
from kube.objects import annotation, dig, label, text_at

OWNER_LABELS = tuple(f"openstack.c5c3.io/owner-{part}" for part in OwnerKey._fields)
COMMITMENTS = ("installedRelease", "installedImage", "targetRelease", "upgradePhase")

_LABEL_VALUE_LIMIT = 63
_SCHEDULED = ("ovn-db-sync", "db-backup", "check")
_SUFFIXES = {"ConfigMap": "-config-[0-9a-f]{8}", "Job": "-(?:db|keystone)-[a-z]+"}


def commitments(status: Json) -> Json:
    """The part of a status that later steps take for granted, and that the children alone could not bring back."""
    return {name: value for name in COMMITMENTS if (value := text_at(status, name))}


def controller_of(obj: Json) -> Json | None:
    references: list[Json] = dig(obj, "metadata", "ownerReferences") or []
    for reference in references:
        if reference.get("controller"):
            return reference
    return None


def _labelled_owner(obj: Json) -> OwnerKey | None:
    key = OwnerKey(*(label(obj, name) for name in OWNER_LABELS))
    return key if all(key) else None


def _release_note(obj: Json) -> Json:
    try:
        note = orjson.loads(annotation(obj, RELEASED) or "{}")
    except ValueError:
        return {}
    return note if isinstance(note, dict) else {}


def _restored_owner(obj: Json) -> tuple[str, str] | None:
    """The kind and name of the resource that wrote an object, for one that a restore has left without an owner.

    Secrets and MariaDB objects are left out: they are adopted only when a step declares them.
    """
    name = obj["metadata"]["name"]
    if kind := label(obj, RECORD_LABEL):
        return kind, name.split(".", 2)[-1]
    if not annotation(obj, MANIFEST_HASH) or obj.get("kind") == SECRET.name:
        return None
    kind = AGENT.name if label(obj, "app.kubernetes.io/name") == AGENT.name.lower() else NEUTRON.name
    suffix = _SUFFIXES.get(obj.get("kind", ""))
    found = re.fullmatch(f"(.+){suffix}", name) if suffix else None
    owner = found[1] if found else label(obj, "app.kubernetes.io/instance")
    return (kind, owner) if owner else None


def _named_owner(obj: Json) -> tuple[str, str] | None:
    note = _release_note(obj)
    return (text_at(note, "kind"), text_at(note, "name")) if note else _restored_owner(obj)


def related_to(obj: Json) -> OwnerKey | None:
    """The resource that an object concerns, from its metadata alone. That is wider than owning it."""
    namespace = obj["metadata"].get("namespace", "")
    controller = controller_of(obj)
    if controller and controller.get("apiVersion") == API_VERSION:
        return OwnerKey(controller["kind"], namespace, controller["name"])
    if labelled := _labelled_owner(obj):
        return labelled if labelled.namespace == namespace else None
    if label(obj, "app.kubernetes.io/component") in _SCHEDULED and obj.get("kind") == "Job":
        return OwnerKey(NEUTRON.name, namespace, label(obj, "app.kubernetes.io/instance"))
    named = _named_owner(obj)
    return OwnerKey(named[0], namespace, named[1]) if named else None


@dataclass(frozen=True)
class Owner:
    """A resource as the owner of children: run by the operator, or by the standalone stack named in `stack`."""

    key: OwnerKey
    uid: str
    cluster: str
    stack: str = ""

    @classmethod
    def of(cls, resource: Json, stack: str = "") -> "Owner":
        metadata = resource["metadata"]
        key = OwnerKey(resource["kind"], metadata["namespace"], metadata["name"])
        return cls(key, metadata.get("uid", ""), cluster_of(resource), stack)

    def marks(self) -> Json:
        """The metadata that makes an object ours. An owner reference cannot leave the resource's own cluster."""
        if self.cluster or self.stack:
            labels = dict(zip(OWNER_LABELS, self.key, strict=True))
            return {"labels": {**labels, STACK_LABEL: self.stack} if self.stack else labels}
        reference = {"apiVersion": API_VERSION, "kind": self.key.kind, "name": self.key.name, "uid": self.uid}
        return {"ownerReferences": [{**reference, "controller": True, "blockOwnerDeletion": True}]}

    def loose_marks(self) -> Json:
        """The same for an object that goes when the resource does, but does not name it as its controller."""
        references = [each | {"controller": False} for each in self.marks().get("ownerReferences", ())]
        labels = dict(zip(OWNER_LABELS, self.key, strict=True))
        return {"labels": labels, "ownerReferences": references} if references else self.marks()

    def owns(self, obj: Json) -> bool:
        if label(obj, STACK_LABEL) != self.stack:
            return False
        if controller := controller_of(obj):
            return bool(self.uid) and controller.get("uid") == self.uid
        return _labelled_owner(obj) == self.key

    def inherits(self, obj: Json) -> bool:
        """Whether a resource of this kind and name released or lost the object, and nobody has adopted it since."""
        held = controller_of(obj) or _labelled_owner(obj) or label(obj, STACK_LABEL)
        return not held and _named_owner(obj) == (self.key.kind, self.key.name)

    def owns_or_inherits(self, obj: Json) -> bool:
        return self.owns(obj) or self.inherits(obj)

    def inherited_status(self, obj: Json) -> Json:
        return commitments(_release_note(obj)) if self.inherits(obj) else {}

    def release(self, obj: Json, status: Json) -> Json:
        """The merge patch that releases an owned object, so that a resource of the same name can adopt it."""
        metadata = obj["metadata"]
        note = {"kind": self.key.kind, "name": self.key.name} | commitments(status)
        others = [ref for ref in metadata.get("ownerReferences") or () if ref.get("uid") != self.uid]
        return {
            "metadata": {
                "uid": metadata["uid"],
                "ownerReferences": None if label(obj, RECORD_LABEL) else others or None,
                "labels": dict.fromkeys((*OWNER_LABELS, STACK_LABEL)),
                "annotations": {RELEASED: json.dumps(note, sort_keys=True)},
            }
        }

    def objection(self, live: Json | None) -> str | None:
        """Why we may not write the object that has a child's name, or None if we may."""
        if (self.cluster or self.stack) and len(self.key.name) > _LABEL_VALUE_LIMIT:
            return f"refusing to claim children for {self.key}: a label holds at most {_LABEL_VALUE_LIMIT} characters"
        if live is None or self.owns_or_inherits(live):
            return None
        name = f"{live['metadata']['namespace']}/{live['metadata']['name']}"
        holder = _holder(live)
        if not (holder or self.cluster or self.stack or live["kind"] == "ConfigMap"):
            return None
        cause = f"it was not created by this {self.key.kind}" + (f"; it belongs to {holder}" if holder else "")
        if live["kind"] == "ConfigMap":
            owner = f"{self.key.namespace}/{self.key.name}"
            return f"existing ConfigMap {name} is not owned by {owner}" + (
                f"; it belongs to {holder}" if holder else ""
            )
        if live["kind"] == "Secret" and name.endswith("-transport-url"):
            return f"refusing to overwrite derived Secret {name}: {cause}"
        return f"refusing to adopt pre-existing {live['kind']} {name}: {cause}"


def _holder(obj: Json) -> str:
    if stack := label(obj, STACK_LABEL):
        return f"the Pulumi stack {stack}"
    if controller := controller_of(obj):
        ours = controller.get("apiVersion") == API_VERSION
        return f"{'the operator, for ' if ours else ''}{controller['kind']} {controller['name']}"
    labelled = _labelled_owner(obj)
    return f"the operator, for {labelled}" if labelled else ""
