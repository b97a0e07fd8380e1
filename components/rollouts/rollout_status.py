"""What a rollout stores in its status. These names are stored data."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from crds.annotations import ABORT, PROMOTE, RETRY, Request
from kube.kinds import CLUSTER_ROLLOUT, Json
from kube.objects import annotation, condition, dig, is_true, text_at

HALT, ROLLBACK = "halt", "rollback"
FIELD_MANAGER = "neutron-rollout"

STOPPED = "Stopped"
"""The condition that says why no further target starts."""
CLAIMING = "Claiming"
SETTLING = "Settling"
NOTHING_HELD = "NothingHeld"
AWAITING_PROMOTION = "AwaitingPromotion"

ACTIVE = ("Progressing", "AwaitingApproval")
FINISHED = ("Succeeded", "Failed", "RolledBack", "Aborted")


class TargetState(StrEnum):
    WAITING = "Waiting"
    BLOCKED = "Blocked"
    PATCHING = "Patching"
    UPDATING = "Updating"
    AWAITING_APPROVAL = "AwaitingApproval"
    CHECKING = "Checking"
    SOAKING = "Soaking"
    PASSED = "Passed"
    FAILED = "Failed"
    UNVERIFIED = "Unverified"
    REVERTING = "Reverting"
    RESTORING = "Restoring"
    RESTORED = "Restored"
    RESTORE_FAILED = "RestoreFailed"
    KEPT = "Kept"


class Entry(BaseModel):
    """One target's progress."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    kind: str
    name: str
    uid: str
    state: TargetState
    cluster: str = ""
    wave: str = ""
    message: str = ""
    since: str = ""
    """When it entered this state."""
    spent_seconds: float = 0.0
    """Of its timeout, before it entered this state."""
    undo: str = ""
    """A merge patch, as JSON text so that no tool drops its nulls."""
    undo_from: str = ""
    """The stored revision that has the rest of `undo`: the fields that hold a credential."""
    from_generation: int = 0
    """The generation that the next patch is meant for."""
    generation: int = 0
    """The generation that the patch made."""
    order: int = 0
    """Its place among the patches; 0 for a target that needed none."""
    health: str = ""
    """What has to stay the same for the soak."""
    relapses: int = 0
    reverted: bool = False
    namespace: str = ""
    """Only in a ClusterNeutronRollout."""
    checks_passed: int = 0
    revision: str = ""
    """The revision that this round brings. It and the fields below are only for a rollout without patches."""
    previous: str = ""
    """The revision that a rollback puts in force."""
    unverified: bool = False
    """This round or an earlier one started it, and it has neither passed nor been restored."""
    unfinished: str = ""
    """The revision that an earlier round was to bring, and did not see pass."""
    tried: str = ""
    """A revision that it has had, and failed on or lost again. Only a retry gives it that one a second time."""
    stalled: str = ""
    """The reason at which it had failed before it got the change, for as long as that lasts."""

    @property
    def path(self) -> str:
        """Its name, as seen from the rollout."""
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def title(self) -> str:
        return f"{self.kind}/{self.path}"

    @property
    def skipped(self) -> bool:
        return self.state is TargetState.PASSED and not self.generation

    @property
    def patched(self) -> bool:
        return bool(self.order and self.generation)

    @property
    def restorable(self) -> bool:
        return self.patched and not self.reverted and self.state not in (TargetState.KEPT, TargetState.RESTORE_FAILED)


def entries_of(rollout: Json) -> list[Entry]:
    return [Entry.model_validate(stored) for stored in dig(rollout, "status", "targets") or ()]


def stored(entries: Iterable[Entry]) -> list[Json]:
    return [entry.model_dump(mode="json", by_alias=True, exclude_defaults=True) for entry in entries]


def title_of(resource: Json) -> str:
    return f"{resource['kind']}/{resource['metadata']['name']}"


def signature_of(rollout: Json) -> str:
    return f"{rollout['metadata']['name']}/{rollout['metadata']['uid']}"


def phase_of(rollout: Json) -> str:
    return text_at(rollout, "status", "phase") or "Pending"


def reason_of(rollout: Json) -> str:
    """The reason of its Ready condition, which is more specific than its phase."""
    return text_at(condition(rollout, "Ready"), "reason")


def promoted_waves(rollout: Json) -> list[str]:
    return _requests(rollout, PROMOTE)


def abort_of(rollout: Json) -> str:
    return next(reversed(_requests(rollout, ABORT)), "")


def wants_retry(rollout: Json) -> bool:
    return bool(_requests(rollout, RETRY))


def for_this_round(rollout: Json, request: str) -> str:
    """An annotation's value, in the form that counts only in the current round."""
    return request if has_patches(rollout) else f"{request}#{round_of(rollout)}"


def with_plain_words(rollout: Json, key: str, value: str) -> str:
    """A command's value for an annotation. A plain word that it removed would count anew when Git puts that back."""
    plain = [word for word in _words(rollout, key) if not Request.parse(word).mark]
    return value if has_patches(rollout) else ",".join([*plain, value])


def all_requests(rollout: Json) -> list[str]:
    """As `status.spent` holds them."""
    return [f"{key}={word}" for key in (PROMOTE, ABORT, RETRY) for word in _words(rollout, key)]


def _words(rollout: Json, key: str) -> list[str]:
    return [word.strip() for word in annotation(rollout, key).split(",") if word.strip()]


def _requests(rollout: Json, key: str) -> list[str]:
    """`WORD#N` is for round N. A plain word is for the round in which it appeared."""
    spent, current = dig(rollout, "status", "spent") or (), ("", str(round_of(rollout)))
    words = (Request.parse(word) for word in _words(rollout, key) if f"{key}={word}" not in spent)
    return [word.subject for word in words if word.mark in current]


def has_patches(rollout: Json) -> bool:
    return bool(dig(rollout, "spec", "patches"))


def round_of(rollout: Json) -> int:
    return dig(rollout, "status", "round") or 1


def repeats(rollout: Json) -> bool:
    return dig(rollout, "spec", "repeat") is True


def namespace_of(rollout: Json) -> str:
    """Empty for a ClusterNeutronRollout."""
    return "" if rollout["kind"] == CLUSTER_ROLLOUT.name else text_at(rollout, "metadata", "namespace")


def full_title(rollout: Json) -> str:
    return f"{rollout['kind']} {'/'.join(filter(None, (namespace_of(rollout), rollout['metadata']['name'])))}"


def name_of(rollout: Json) -> str:
    return f"{'' if namespace_of(rollout) else 'cluster/'}{rollout['metadata']['name']}"


def arguments_of(rollout: Json) -> str:
    """How `neutronctl rollout` is told of it."""
    return f"-n {namespace} {name_of(rollout)}" if (namespace := namespace_of(rollout)) else name_of(rollout)


def is_rolling_back(rollout: Json) -> bool:
    return phase_of(rollout) in ACTIVE and is_true(rollout, STOPPED)


def can_roll_back(rollout: Json) -> bool:
    """Whether it has halted, and left something patched."""
    return phase_of(rollout) in ("Failed", "Aborted") and any(entry.restorable for entry in entries_of(rollout))


def is_over(rollout: Json) -> bool:
    """Of a rollout without patches, this speaks of the latest round."""
    return phase_of(rollout) in FINISHED and not (abort_of(rollout) == ROLLBACK and can_roll_back(rollout))


def may_go_on(rollout: Json) -> bool:
    """Whether anything is left to do, now or after a commit."""
    return not is_over(rollout) or repeats(rollout) or (wants_retry(rollout) and not has_patches(rollout))
