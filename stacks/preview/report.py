"""The result of a preview. It holds no secret value, and its fields are the keys of `--json`."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from pydantic.alias_generators import to_camel

from components.judge import RISKS, Risk

Outcome = Literal["unchanged", "changes", "refused"]
Action = Literal["create", "update", "replace", "delete"]
EXIT_STATUS: dict[Outcome, int] = {"unchanged": 0, "changes": 2, "refused": 1}
EXIT_TOO_RISKY = 3
FORMAT_VERSION = 1


@dataclass(frozen=True)
class FieldChange:
    path: str
    before: Any
    after: Any
    """None stands for an absent field, on either side."""


@dataclass(frozen=True)
class ObjectChange:
    action: Action
    kind: str
    name: str
    fields: list[FieldChange]
    drift: bool
    """Someone else changed it, and the write puts it back."""


@dataclass(frozen=True)
class PodChange:
    action: Literal["restart", "start", "stop", "wait"]
    kind: str
    name: str
    pods: int | None
    """None for a DaemonSet whose nodes are not known yet."""
    reasons: list[str]
    all_at_once: bool = False
    overlap: bool | None = None
    """For an agent's restart: whether each old pod serves until its successor does."""


@dataclass(frozen=True)
class JobRun:
    name: str
    migration: str
    image: str
    changes_schema: bool


@dataclass(frozen=True)
class StageReport:
    phase: str | None
    objects: list[ObjectChange]
    pods: list[PodChange]
    jobs: list[JobRun]
    awaits: list[str]
    irreversible: str | None
    """Why reverting the change does not undo this stage."""


@dataclass(frozen=True)
class FileDiff:
    file: str
    new: bool
    lines: list[str]
    """Each starts with `+`, `-`, or a space for the section that the next lines are in."""


@dataclass(frozen=True)
class Stop:
    """Where the change would come to a halt. One that was asked for, `approval` or `suspended`, is no refusal."""

    type: Literal["admission", "gate", "approval", "suspended", "error"]
    reason: str
    messages: list[str]
    condition: str | None = None


@dataclass
class Preview:
    kind: str
    namespace: str
    name: str
    cluster: str | None
    exists: bool
    outcome: Outcome = "unchanged"
    edits: list[str] = field(default_factory=list)
    """The fields of the resource, and the inputs, that differ from the cluster's."""
    stages: list[StageReport] = field(default_factory=list)
    config: list[FileDiff] = field(default_factory=list)
    data_risks: list[str] = field(default_factory=list)
    stop: Stop | None = None
    pulumi: dict[str, int] = field(default_factory=dict)
    """How many objects Pulumi's preview would create, update, replace and delete, over all stages."""
    not_validated: list[str] = field(default_factory=list)
    """The writes that the API server did not judge, and why."""
    warnings: list[str] = field(default_factory=list)
    risk: Risk = "none"
    held: bool = False
    """The stages begin only once the edit is accepted."""
    deleted: bool = False
    once_approved: list[StageReport] = field(default_factory=list)
    """The stages that follow `stages`, if those end at a wait for an approval."""
    no_abort: str | None = None
    """Why the upgrade cannot be aborted once its Expand has started."""

    @property
    def all_stages(self) -> list[StageReport]:
        return [*self.stages, *self.once_approved]

    def conclude(self) -> None:
        if self.stop and self.stop.type not in ("approval", "suspended"):
            self.outcome = "refused"
        elif self.stop or self.edits or self.deleted or not self.exists or any(stage.objects for stage in self.stages):
            self.outcome = "changes"


def outcome_of(previews: list[Preview]) -> Outcome:
    found = {preview.outcome for preview in previews}
    return "refused" if "refused" in found else "changes" if "changes" in found else "unchanged"


def risk_of(previews: list[Preview]) -> Risk:
    return max((preview.risk for preview in previews), key=RISKS.index, default="none")


def exit_status(previews: list[Preview], fail_on: Risk | None = None) -> int:
    """A refusal is 1 at any level."""
    outcome = outcome_of(previews)
    if fail_on is None or outcome == "refused":
        return EXIT_STATUS[outcome]
    return EXIT_TOO_RISKY if RISKS.index(risk_of(previews)) >= RISKS.index(fail_on) else 0


def as_json(previews: list[Preview], warnings: list[str], error: str | None = None) -> dict[str, Any]:
    outcome = "refused" if error else outcome_of(previews)
    return {
        "version": FORMAT_VERSION,
        "outcome": outcome,
        "risk": risk_of(previews),
        "error": error,
        "warnings": warnings,
        "resources": _plain(previews),
    }


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {to_camel(each.name): _plain(getattr(value, each.name)) for each in fields(value)}
    return [_plain(item) for item in value] if isinstance(value, list) else value
