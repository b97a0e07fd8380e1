"""Revisions of a spec: which one is asked for, which is accepted, and which is in force.

An edit is accepted at once, unless `changePolicy` is `Held`. It is in force once the first workload has been written
from it. Until then, repairs and rotations go on from the revision before.
"""

from components.judge import Judgement, database_identity, judge
from components.plan.context import AnyContext
from components.plan.digests import digest
from components.plan.kstatus import STALLING
from components.plan.result import Event
from components.revisions.counts import differ_in_optional_blocks
from components.revisions.record import Records
from components.revisions.revision import Revision, known_as, stored_revision, unpacked
from crds.annotations import ACCEPT, Request
from crds.neutron import NeutronSpec
from kube.kinds import Json
from kube.objects import annotation, present, seconds, text_at, timestamp

YES = "yes"
"""After the `#` of an accept value, alone or before a `-`: it may move the database or begin an upgrade."""
ROLLBACK = "rollback"
"""In the same place: nobody is watching, so it counts only if the way is open."""

_REQUESTS_KEPT = 50


def is_held(resource: Json) -> bool:
    return text_at(resource, "spec", "changePolicy") == "Held"


def _fingerprint(request: str) -> str:
    return digest(request.encode())[:10]


class Revisions:
    """`requested` is None for a spec that was refused.

    `installed` says that workloads exist although the status names no revision in force, and `recognised` is the one
    that they were found to run. `accepted` is empty if an edit may be held and nothing says what runs.
    """

    def __init__(
        self,
        resource: Json,
        requested: Revision | None,
        status: Json,
        records: Records,
        now: float,
        *,
        installed: bool = False,
        recognised: Revision | None = None,
    ) -> None:
        self._resource, self._status, self.records, self.now = resource, status, records, timestamp(now)
        self._before: Json = status.get("revisions") or {}
        self._known: dict[str, Revision] = {}
        if requested:
            requested = self._as_stored(requested.named_by(self._before))
            recognised = requested if recognised and recognised.plain_id == requested.plain_id else recognised
        self._asked = requested
        self._known |= {each.id: each for each in (recognised, requested) if each}
        self.requested = requested.id if requested else self._before.get("requested", "")
        self.in_force: str = recognised.id if recognised else self._before.get("inForce", "")
        self.last_accepted: str = self._before.get("accepted", "")
        self.events: list[Event] = []
        self._request: str = self._before.get("request", "")
        self._earlier: list[str] = self._before.get("earlier") or []
        self._pinned = False
        self.accepted = self._accept(installed)
        if requested and self.accepted != self.requested and self._is(self.accepted, requested):
            self.requested, self._pinned = self.accepted, False

    def _as_stored(self, requested: Revision) -> Revision:
        if requested.id == self._before.get("requested"):
            return requested
        names = (*(self._before.get(each, "") for each in ("accepted", "requested", "inForce")), *self.records.specs)
        return requested._replace(id=next((name for name in names if self._is(name, requested)), requested.id))

    def _is(self, name: str, revision: Revision) -> bool:
        """Whether the two differ at most in their numbers of pods."""
        found = self.get(name)
        return found is not None and found.plain_id == revision.plain_id

    def _accept(self, installed: bool) -> str:
        held, earlier = is_held(self._resource), self._before.get("accepted") or self.in_force
        edited = self.requested != self._before.get("requested")
        if edited:  # a spec that comes back can be accepted by its bare name again
            names = set(map(_fingerprint, self._names_of_requested))
            self._earlier = [each for each in self._earlier if each not in names]
        if named := self._take_request():
            self._pinned = not held and named != self.requested
            return named
        first_install = not (self.in_force or (held and installed))
        # Going back to what runs changes nothing, so it needs no accepting.
        if first_install or (edited and self.requested == self.in_force):
            return self.requested
        self._pinned = bool(self._before.get("pinned") and not held and (not edited or self._redoes_unasked()))
        return str(earlier) if held or self._pinned else self.requested

    @property
    def _names_of_requested(self) -> tuple[str, ...]:
        return (self.requested, self._asked.plain_id, self._asked.counted_id) if self._asked else (self.requested,)

    def _redoes_unasked(self) -> bool:
        """Whether an edit of something else would bring back a move or an upgrade that was undone."""
        undone, edit = self.get(self._before["requested"]), self.get(self.requested)
        if not (undone and edit and (judgement := self.judged(self.requested))):
            return False
        old, new = undone.spec, edit.spec
        if not (isinstance(old, NeutronSpec) and isinstance(new, NeutronSpec)):
            return False
        same_move = judgement.moves and database_identity(old.database) == database_identity(new.database)
        return same_move or (judgement.migrates and old.image.reference == new.image.reference)

    def _take_request(self) -> str:
        """The revision that the annotation puts forward now, if any. Each value counts once.

        `REVISION#anything` names any stored revision. A bare one waits to be the requested one, so one that Git goes on
        applying never takes a resource back.
        """
        request = annotation(self._resource, ACCEPT)
        named, marked, mark = Request.parse(request)
        if request == self._request:
            return ""
        named = self._resolved(named, exactly=marked)
        if not (marked or named in ("", self.requested)):
            return ""
        spent = _fingerprint(request) in self._earlier
        others = [each for each in self._earlier if each != _fingerprint(request)]
        if self._request:
            others.append(_fingerprint(self._request))
        self._request, self._earlier = request, others[-_REQUESTS_KEPT:]
        # Without a record, a value may have been acted on long ago.
        if spent or not named or not (self._before or named in (self.requested, self.in_force)):
            return ""
        if not (judgement := self.judged(named)):
            return self._refuse(request, f"revision {named} is not stored")
        word = mark.partition("-")[0]
        if word == ROLLBACK and judgement.objection:
            return self._refuse(request, str(judgement.objection))
        # Whoever names the revision of the spec has asked for it twice.
        agreed = named in (self.requested, self._before.get("requested")) or word == YES
        if judgement.needs_yes and (word == ROLLBACK or not agreed):
            advice = f"to agree, run `neutronctl undo --to {named}`, or set the value {named}#{YES}-ANYTHING"
            return self._refuse(request, f"{advice}. {' '.join(judgement.reasons)}")
        if judgement.findings and named != self._before.get("accepted"):
            message = f"Revision {named} is accepted. {' '.join(judgement.reasons)}"
            self.events.append(Event("Normal", "ChangeAccepted", message))
        return named

    def _resolved(self, named: str, *, exactly: bool) -> str:
        """Any ID of the spec means the requested one. A rollout waits for `exactly` the stored one that it names."""
        if not named or (exactly and named in self.records.specs):
            return named
        if named in self._names_of_requested:
            return self.requested
        named = known_as(self._resource, self.records, named)
        return self.requested if self._asked and self._is(named, self._asked) else named

    def _refuse(self, request: str, why: str) -> str:
        self.events.append(Event("Warning", "AcceptRefused", f"{ACCEPT}={request[:100]} changes nothing: {why[:900]}"))
        return ""

    def judged(self, revision: str) -> Judgement | None:
        """What it would mean to put it in force. None if it is not stored."""
        named = (self.get(each) for each in (self.in_force, revision, self.last_accepted))
        before, after, accepted = (each.spec if each else None for each in named)
        return judge(before, after, self._status, accepted=accepted) if after else None

    def get(self, revision: str) -> Revision | None:
        if revision not in self._known and (found := stored_revision(self._resource, self.records, revision)):
            self._known[revision] = found
        return self._known.get(revision)

    def adopt(self, revision: Revision) -> None:
        """For a cloud whose spec in force was never stored."""
        self._known[revision.id], self.in_force = revision, revision.id

    @property
    def held_since(self) -> str:
        """A suspended resource writes no record, so only its status may know."""
        noted = self._before.get("heldSince") or text_at(self._resource, "status", "revisions", "heldSince")
        return (noted or self.now) if self.requested != self.accepted else ""

    @property
    def failure(self) -> str:
        """The reason at which the requested revision failed, if it has had its turn and is held again."""
        results = (entry["result"] for entry in reversed(self.records.history) if entry["revision"] == self.requested)
        last = next((each for each in results if each in (*STALLING, "RolledOut")), "")
        return last if last in STALLING and self.requested != self.accepted else ""

    def status(self, rolled_out: bool) -> Json:
        last = self.accepted if rolled_out else self._before.get("rolledOut")
        if not rolled_out and last == self.accepted != self._before.get("accepted"):
            last = ""  # it has been accepted again, and has yet to roll out again
        pointers = present(inForce=self.in_force, rolledOut=last, heldSince=self.held_since, pinned=self._pinned)
        alias = self._asked.plain_id if self._asked else self._before.get("alias")
        pointers |= present(alias=alias != self.requested and alias)
        pointers |= present(failed=self.failure, request=self._request, earlier=self._earlier)
        return {"requested": self.requested, "accepted": self.accepted, **pointers} if self.requested else {}

    @property
    def in_use(self) -> tuple[str, ...]:
        return self.in_force, self.accepted, self.requested, self._before.get("rolledOut", "")

    def packed(self, revision: str) -> str | None:
        """As it is stored, unless that is missing or damaged, or has numbers of pods that would count again.

        Those of an optional block do, once an edit that waits has taken the block out of the spec.
        """
        stored, known = self.records.specs.get(revision), self._known.get(revision)
        if not known or stored == known.packed:
            return stored
        spec = unpacked(stored or "")
        return stored if spec and not differ_in_optional_blocks(spec, unpacked(known.packed) or {}) else known.packed


_LONG_SECONDS = 24 * 3600


def report_held(ctx: AnyContext, revisions: Revisions) -> None:
    """One event when it is held, and one more when that has lasted a day."""
    if revisions.requested == revisions.accepted:
        return
    long = ctx.view.now - seconds(revisions.held_since) >= _LONG_SECONDS
    held = f"has been held since {revisions.held_since}" if long else "is held"
    command = f"neutronctl accept -n {ctx.namespace} {ctx.name}"
    accepted = f"{revisions.accepted} is accepted" if revisions.accepted else "no record says which one runs"
    message = f"Revision {revisions.requested} {held}, and {accepted}; run `{command}`"
    if revisions.failure:
        message += f". It failed at {revisions.failure}, and was taken back"
    if (judgement := revisions.judged(revisions.requested)) and judgement.needs_yes:
        message += f". {' '.join(judgement.reasons)}"
    if ctx.conditions.set("RolledOut", False, "ChangeHeld", message):
        ctx.events.append(
            Event("Warning", "ChangeHeldTooLong", message) if long else Event("Normal", "ChangeHeld", message)
        )
