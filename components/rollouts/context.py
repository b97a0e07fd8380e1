"""The state of one call of `decide`: its inputs, what it has decided so far, and the targets' timeouts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from components.plan.result import Event
from components.plan.view import ObjectRef
from components.rollouts import health, rollout_status
from components.rollouts.changes import Acceptance, SpecPatch, TargetChange
from components.rollouts.claims import Claims
from components.rollouts.rollout_status import Entry, TargetState
from crds import admission
from crds.annotations import PATCHED_BY
from crds.blocks import windows
from kube.kinds import Json
from kube.objects import condition, is_terminating, merged, seconds, timestamp

_TIMED_STATES = (
    TargetState.BLOCKED,
    TargetState.PATCHING,
    TargetState.UPDATING,
    TargetState.CHECKING,
    TargetState.REVERTING,
    TargetState.RESTORING,
)


Reads = Mapping[ObjectRef, Json | str | None]
"""For each address the object, None if there is none, or why that is not known."""


class Patch(NamedTuple):
    kind: str
    name: str
    """`NAMESPACE/NAME` in a ClusterNeutronRollout."""
    body: Json


class RefusedWrite(NamedTuple):
    """The API server's answer to a patch. One that is not `final` may pass when tried again."""

    message: str
    final: bool


class RolloutStop(NamedTuple):
    reason: str
    message: str
    roll_back: bool = False


class PhaseStatus(NamedTuple):
    phase: str
    reason: str
    message: str
    wave: str = ""


@dataclass
class Decision:
    status: Json
    patches: list[Patch] = field(default_factory=list)
    """To be made in this order. Each is guarded by the version of the target that was judged."""
    events: list[Event] = field(default_factory=list)
    """They mark the difference between the stored status and this one: send them only once it is written."""
    after: float | None = None
    dry_runs: list[Patch] = field(default_factory=list)
    """To be tried as dry runs before this status is written."""
    unread: set[ObjectRef] = field(default_factory=set)
    """If there are any, the decision is void: read them, and decide again."""
    jobs: dict[ObjectRef, Json] = field(default_factory=dict)
    """Checks to create."""


class RolloutContext:
    def __init__(
        self,
        rollout: Json,
        targets: Iterable[Json],
        others: Iterable[Json],
        now: float,
        refusals: Mapping[tuple[str, str], RefusedWrite],
        watching_since: float,
        reads: Reads | None = None,
    ) -> None:
        self.rollout, self.now, self.refusals, self.watching_since = rollout, now, refusals, watching_since
        self.spec = admission.rollout_spec(rollout)
        self.waves = {wave.name: wave for wave in self.spec.waves}
        self.resources = {target["metadata"]["uid"]: target for target in targets}
        self.claims = Claims(rollout, others)
        self.entries = rollout_status.entries_of(rollout)
        self.signature = rollout_status.signature_of(rollout)
        self._reads = reads or {}
        patches, read = self.spec.patches, self.read
        self.change: TargetChange = SpecPatch(patches, self.signature, read) if patches else Acceptance(rollout, read)
        self._last_place = max((entry.order for entry in self.entries), default=0)
        stopped = condition(rollout, rollout_status.STOPPED)
        self.stop = RolloutStop(stopped["reason"], stopped["message"]) if stopped else None
        self.decision = Decision({})

    @property
    def stamp(self) -> str:
        return datetime.fromtimestamp(self.now, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"

    def next_place(self) -> int:
        """Among the patches."""
        self._last_place += 1
        return self._last_place

    def target(self, entry: Entry) -> Json | None:
        found = self.resources.get(entry.uid)
        return None if is_terminating(found) else found

    def read(self, address: ObjectRef) -> Json | str | None:
        if address not in self._reads:
            self.decision.unread.add(address)
        return self._reads.get(address, "it has not been read")

    def say(self, reason: str, message: str) -> None:
        self.decision.events.append(Event("Normal", reason, message))

    def warn(self, reason: str, message: str) -> None:
        self.decision.events.append(Event("Warning", reason, message))

    def wake_at(self, moment: float) -> None:
        wait, earlier = max(moment - self.now, 0.0), self.decision.after
        self.decision.after = wait if earlier is None else min(wait, earlier)

    def patch(self, entry: Entry, target: Json, change: Json, signature: str | None) -> None:
        metadata = {key: target["metadata"][key] for key in ("uid", "resourceVersion")}
        body = merged({"metadata": metadata | {"annotations": {PATCHED_BY: signature}}}, change)
        self.decision.patches.append(Patch(entry.kind, entry.path, body))

    def move(self, entry: Entry, state: TargetState, message: str = "", *, reset_clock: bool = False) -> None:
        if state is not entry.state:
            if entry.state in _TIMED_STATES:
                entry.spent_seconds = round(entry.spent_seconds + max(self.now - seconds(entry.since), 0.0), 3)
            entry.since = self.stamp
        if reset_clock:
            entry.spent_seconds = 0.0
        entry.state, entry.message = state, message

    def deadline(self, entry: Entry) -> float:
        return seconds(entry.since) + self.spec.timeout_seconds - entry.spent_seconds

    def overdue(self, entry: Entry) -> bool:
        """If it is not, the rollout is reconciled again at the deadline."""
        if self.now < self.deadline(entry):
            self.wake_at(self.deadline(entry))
            return False
        return True

    def refused_for_good(self, entry: Entry) -> str:
        """The API server's refusal of the entry's patch, if trying again is no use or has gone on for the timeout."""
        refusal = self.refusals.get((entry.kind, entry.path))
        if refusal is None:
            return ""
        entry.message = f"the patch was refused: {refusal.message}"
        return entry.message if refusal.final or self.overdue(entry) else ""

    def await_health(self, entry: Entry, target: Json, state: TargetState) -> bool | None:
        """True once it is healthy, False if it was not in time, None until then. A wait for approval is not timed."""
        if awaited := self.change.taken_up(entry, target) and health.approval_wanted(target):
            if entry.state is not TargetState.AWAITING_APPROVAL:
                self.say("TargetAwaitingApproval", f"{entry.title}: {awaited}")
            self.move(entry, TargetState.AWAITING_APPROVAL, awaited)
            return None
        cause = self.change.shortfall(entry, target)
        if cause or entry.state is not TargetState.CHECKING:
            self.move(entry, state, cause)
        if not cause and health.healthy_since(target) <= self.deadline(entry):
            return True
        if not self.overdue(entry):
            return None if cause else True
        entry.message = f"not healthy within {self.spec.timeout}: {cause or 'it turned healthy too late'}"
        return False


def pause(ctx: RolloutContext) -> tuple[str, str] | None:
    """Its reason and message."""
    if ctx.spec.suspend:
        return "Suspended", "spec.suspend is set, so no target starts"
    openings = []
    for index, window in enumerate(ctx.spec.windows or ()):
        try:
            openings.append(windows.opening(window.schedule, window.duration, window.time_zone, ctx.now))
        except ValueError as error:
            return "Blocked", f"spec.windows[{index}] never opens: {error}"
    if not openings or min(openings) <= ctx.now:
        return None
    ctx.wake_at(min(openings))
    return "OutsideWindow", f"No target starts until the next window opens, at {timestamp(min(openings))}"
