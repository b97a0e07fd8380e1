"""`Reconciling` and `Stalled`, the conditions by which Flux and other users of kstatus judge any kind.

kstatus takes the first of the two that is True, so a resource has at most one, and neither once it is done.
"""

from collections.abc import Iterable

from components.plan.conditions import Conditions
from kube.kinds import Json

RECONCILING, STALLED = "Reconciling", "Stalled"
# fmt: off
STALLING = frozenset({
    "ApplyFailed", "BackupFailed", "RestoreFailed", "DBSyncFailed", "ExpandFailed", "MigrateFailed", "ContractFailed",
    "InvalidSpec", "DowngradeNotSupported", "ImageReleaseMismatch", "UpgradePathInvalid", "SchemaNewerThanImage",
    "OVNCentralNotAllowed", "TargetClusterChanged", "ProgressDeadlineExceeded", "NoNodes", "RehearsalFailed",
    "RegistrationFailed",
})
"""The reasons that waiting is unlikely to cure."""
# fmt: on
_REPORTS = ("BackupReady", "Restored", "Rehearsed")


def _unmet(conditions: Iterable[Json], generation: int) -> dict[str, Json]:
    current = (entry for entry in conditions if entry.get("observedGeneration") == generation)
    return {entry["type"]: entry for entry in current if entry["status"] == "False"}


def stall(conditions: Iterable[Json], generation: int) -> Json | None:
    """The condition at which a Neutron or an agent has failed.

    Reports such as `BackupReady` do not count: a failure there that holds anything up shows on `DatabaseReady` too.
    """
    unmet = (entry for type_, entry in _unmet(conditions, generation).items() if type_ not in _REPORTS)
    return next((entry for entry in unmet if entry["reason"] in STALLING), None)


def report_workload(conditions: Conditions) -> None:
    """For a Neutron or an agent, once all its other conditions are set."""
    unmet = _unmet(conditions.as_list(), conditions.generation)
    failure = stall(conditions.as_list(), conditions.generation)
    cause = failure or unmet.get("Ready") or unmet.get("RolledOut")
    report(conditions, (cause["reason"], cause["message"]) if cause else None, failed=failure is not None)


def report(conditions: Conditions, cause: tuple[str, str] | None, *, failed: bool) -> None:
    """`cause` is the reason and the message of a resource that is not done."""
    wanted, other = (STALLED, RECONCILING) if failed else (RECONCILING, STALLED)
    conditions.remove(other)
    if cause:
        conditions.set(wanted, True, *cause)
    else:
        conditions.remove(wanted)
