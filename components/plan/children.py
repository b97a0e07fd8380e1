"""The verdicts of one pass.

Steps declare and drop children here. Whatever we own and no step mentioned is held, so a closed gate or an error
never shrinks the tree. An object that is not ours gets no verdict at all.
"""

import contextlib
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import orjson

from components.plan.child import Child, ChildId, Refusal, Verdict
from components.plan.ownership import Owner, controller_of
from components.plan.view import Namespace, ReadError
from crds.annotations import MANIFEST_HASH, RECORD_LABEL, REPAIR_NONCE
from kube.kinds import BY_NAME, CHILD_KINDS, DEPLOYMENT, SECRET, VPA, Json, Kind
from kube.managed_fields import covered, owned_part
from kube.objects import annotation, is_terminating, is_true, label, merged


@dataclass(frozen=True)
class Failure:
    """A child that a step could not write, or could not delete."""

    child: ChildId
    message: str
    deleting: bool = False


def manifest(kind: Kind, name: str, labels: Mapping[str, str] | None = None, **body: object) -> Json:
    metadata = {"name": name, **({"labels": dict(labels)} if labels else {})}
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, **body}


def _hash(document: Json) -> str:
    """A Secret's values stay out of it: the hash is published, and they are compared directly."""
    public = {**document, "data": sorted(document.get("data", ()))} if document["kind"] == SECRET.name else document
    return hashlib.sha256(orjson.dumps(public, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def _matches(document: Json, live: Json) -> bool:
    return live.get("data") == document.get("data") if document["kind"] == SECRET.name else covered(document, live)


def _named(objects: list[Json], name: str) -> Json | None:
    for obj in objects:
        if obj["metadata"]["name"] == name:
            return obj
    return None


class Children:
    def __init__(self, owner: Owner, home: Namespace, refusals: Mapping[ChildId, Refusal]) -> None:
        self._owner, self._home, self._refusals = owner, home, refusals
        self._marks = {"metadata": {"namespace": home.name, **owner.marks()}}
        self.decided: dict[ChildId, Child] = {}
        self._related: dict[Kind, list[Json]] = {}
        self._owned: dict[Kind, list[Json]] = {}
        self.kinds = CHILD_KINDS[BY_NAME[owner.key.kind]]
        self.failures: list[Failure] = []

    def related(self, kind: Kind) -> list[Json]:
        if kind not in self._related:
            found = self._home.view.related(self._home.cluster, kind, self._owner.key)
            self._related[kind] = [obj for obj in found if not label(obj, RECORD_LABEL)]
        return self._related[kind]

    def owned(self, kind: Kind) -> list[Json]:
        if kind not in self._owned:
            self._owned[kind] = list(filter(self._owner.owns, self.related(kind)))
        return self._owned[kind]

    def live(self, kind: Kind, name: str) -> Json | None:
        """The object of that name, whoever owns it."""
        return _named(self.related(kind), name) or self._home.get(kind, name)

    def declare(
        self,
        document: Json,
        *,
        extra_fields: Json | None = None,
        replace: bool = False,
        scaled: bool = False,
        pre_patch: Json | None = None,
    ) -> Child:
        """Ask for a child. `extra_fields` go along with a write, but never cause one."""
        child_id = ChildId(BY_NAME[document["kind"]], document["metadata"]["name"])
        live = self.live(*child_id)
        if objection := self._owner.objection(live):
            return self._hold(child_id, live, Failure(child_id, objection))
        if is_terminating(live):
            return self._hold(child_id, live)
        if replace and live and not self._owner.owns_or_inherits(live):
            cause = f"it was not created by this {self._owner.key.kind}, and cannot be adopted as it is; delete it"
            message = f"refusing to replace pre-existing {child_id.kind.name} {self._home.name}/{child_id.name}"
            return self._hold(child_id, live, Failure(child_id, f"{message}: {cause}"))

        document = self._marked(document)
        digest = _hash(document)
        current = live is not None and annotation(live, MANIFEST_HASH) == digest
        in_sync = live is not None and current and not replace and self._owner.owns(live) and _matches(document, live)
        bookkeeping = {MANIFEST_HASH: digest}
        if live and current and not replace:
            # Pulumi sends nothing unless the inputs differ from those of its last write.
            nonce = annotation(live, REPAIR_NONCE) if in_sync else live["metadata"]["resourceVersion"]
            bookkeeping |= {REPAIR_NONCE: nonce} if nonce else {}
        document = merged(
            merged(document, extra_fields) if extra_fields else document, {"metadata": {"annotations": bookkeeping}}
        )
        verdict = Verdict.REPLACE if replace and live else Verdict.DECLARE
        return self._decide(Child(child_id, verdict, live, document, in_sync, scaled, None if in_sync else pre_patch))

    def _marked(self, document: Json) -> Json:
        marked = merged(document, self._marks)
        loose = document["kind"] == DEPLOYMENT.name and self._is_loose(document["metadata"]["name"])
        return merged(marked, {"metadata": self._owner.loose_marks()}) if loose else marked

    def _is_loose(self, name: str) -> bool:
        """A VerticalPodAutoscaler refuses a Deployment whose controller has a scale subresource, as a Neutron has."""
        with contextlib.suppress(ReadError):
            live = self.live(DEPLOYMENT, name)
            if live and not controller_of(live) and self._owner.owns(live):
                return True
            return is_true(_named(self.owned(VPA), name), "ConfigUnsupported")
        return False

    def hash_of(self, document: Json) -> str:
        """The hash that the child has once this manifest is written."""
        return _hash(self._marked(document))

    def drop(self, kind: Kind, name: str) -> bool:
        """Delete the child of that name if it is ours. True while it is still there."""
        live = _named(self.owned(kind), name)
        if live is None:
            return False
        if not is_terminating(live):
            self._decide(Child(ChildId(kind, name), Verdict.DROP, live))
        return True

    def withdraw(self, chosen: Callable[[Child], bool]) -> None:
        """Take back verdicts of this pass, so that those children are held."""
        self.decided = {child.id: child for child in self.decided.values() if not chosen(child)}

    def awaits_retry(self, kind: Kind, name: str) -> bool:
        """Whether its last write failed or was undone, and may not be tried again yet."""
        return ChildId(kind, name) in self._refusals

    def refuse(self, kind: Kind, name: str, message: str) -> None:
        """Fail the running step over a child that must not be written."""
        self.failures.append(Failure(ChildId(kind, name), message))

    def claimable(self, kind: Kind, name: str) -> bool:
        """Whether the name is free or ours. If not, the running step fails."""
        if objection := self._owner.objection(self.live(kind, name)):
            self.refuse(kind, name, objection)
        return objection is None

    def _decide(self, child: Child) -> Child:
        refusal = self._refusals.get(child.id)
        if child.pending and refusal and refusal.fingerprint == child.fingerprint:
            return self._hold(child.id, child.live, Failure(child.id, refusal.message, child.verdict is Verdict.DROP))
        self.decided[child.id] = child
        return child

    def _hold(self, child_id: ChildId, live: Json | None, failure: Failure | None = None) -> Child:
        if failure:
            self.failures.append(failure)
        return Child(child_id, Verdict.HOLD, live)

    def take_up_inherited(self) -> None:
        """Mark as ours, and change in no other way, what was handed over to us and no step has declared."""
        for kind in self.kinds:
            with contextlib.suppress(ReadError):
                for live in self.related(kind):
                    if (kind, live["metadata"]["name"]) not in self.decided and self._owner.inherits(live):
                        self.declare(owned_part(live))

    def verdicts(self, *, hold_all: bool = False) -> dict[ChildId, Child]:
        """A verdict for every child. One of an unreadable kind gets none, which keeps it out of Pulumi's reach."""
        verdicts = {} if hold_all else dict(self.decided)
        for kind in self.kinds:
            with contextlib.suppress(ReadError):
                for live in self.owned(kind):
                    child_id = ChildId(kind, live["metadata"]["name"])
                    if child_id not in verdicts:
                        verdicts[child_id] = Child(child_id, Verdict.HOLD, live)
        return verdicts
