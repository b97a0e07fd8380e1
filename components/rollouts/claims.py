"""Which rollout holds a target.

Rollouts may run in different processes. So one first stores its claim, while still Pending, and starts only after a
later, uncached read of the others shows no rival. Of two that claim at once, at least one sees the other.
"""

from collections.abc import Iterable

from components.rollouts import rollout_status
from components.rollouts.rollout_status import TargetState
from kube.kinds import Json
from kube.objects import is_terminating

_NOT_CREATED_YET = "9999"


def is_claiming(rollout: Json) -> bool:
    return (
        rollout_status.phase_of(rollout) == "Pending" and rollout_status.reason_of(rollout) == rollout_status.CLAIMING
    )


def must_know_rivals(rollout: Json) -> bool:
    """Whether its next step is safe only with the other rollouts as they are right now."""
    return is_claiming(rollout) or rollout_status.is_rolling_back(rollout)


class Claims:
    """The names of other rollouts, by the UID of a target."""

    def __init__(self, rollout: Json, others: Iterable[Json]) -> None:
        self.holders: dict[str, str] = {}
        self.claimants: dict[str, str] = {}
        self.senior_claimants: dict[str, str] = {}
        """The claimants that are older than this rollout, and so go first."""
        self.repeating: dict[str, str] = {}
        """Older rollouts that repeat. Between rounds too, no other may accept their targets' edits."""
        for other in others:
            if other["metadata"].get("uid") == rollout["metadata"].get("uid") or is_terminating(other):
                continue
            if (
                rollout_status.repeats(other)
                and not rollout_status.has_patches(rollout)
                and _creation_order(other) < _creation_order(rollout)
            ):
                self.repeating |= dict.fromkeys((entry.uid for entry in rollout_status.entries_of(other)), _name(other))
            if rollout_status.phase_of(other) in rollout_status.ACTIVE:
                self.holders |= _targets(other)
            elif is_claiming(other):
                self.claimants |= _targets(other)
                if _creation_order(other) < _creation_order(rollout):
                    self.senior_claimants |= _targets(other)


def _targets(rollout: Json) -> dict[str, str]:
    entries = rollout_status.entries_of(rollout)
    if rollout_status.is_rolling_back(rollout):
        entries = [entry for entry in entries if entry.patched and entry.state is not TargetState.KEPT]
    return {entry.uid: _name(rollout) for entry in entries}


def _name(rollout: Json) -> str:
    return f"{'' if rollout_status.namespace_of(rollout) else 'cluster/'}{rollout['metadata']['name']}"


def _creation_order(rollout: Json) -> tuple[str, str]:
    return rollout["metadata"].get("creationTimestamp") or _NOT_CREATED_YET, _name(rollout)
