"""What the planner returns."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from components.plan.child import Child, ChildId
from components.plan.ownership import Owner
from components.plan.view import ObjectRef
from kube.kinds import Json


class Event(NamedTuple):
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


class FinishedJob(NamedTuple):
    """A Job that ended and has not been counted. Its metric and event follow once its UID is stored on the resource."""

    suffix: str
    uid: str
    succeeded: bool
    seconds: float
    event: Event | None


class StepRecord(NamedTuple):
    name: str
    condition: str
    seconds: float
    error: str | None


@dataclass(frozen=True)
class PlanStop:
    """Where a plan falls short, in the words of the condition."""

    kind: Literal["waiting", "failed", "approval", "suspended"]
    condition: str
    reason: str
    message: str
    migration: str | None = None
    missing: ObjectRef | None = None
    approval: str = ""
    """The value that approves the migration."""
    absent: tuple[ObjectRef, ...] = ()
    """With `missing`, which is the first input that will not do: all that do not exist."""

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


@dataclass
class Plan:
    owner: Owner
    status: Json
    children: dict[ChildId, Child] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    """They mark the difference between the stored status and this one: send them only once it is written."""
    finished_jobs: list[FinishedJob] = field(default_factory=list)
    steps: list[StepRecord] = field(default_factory=list)
    after: float | None = None
    """When to look again at the latest."""
    stop: PlanStop | None = None
    installed: bool = False
    """Every step has been reached before."""
    records: list[Json] = field(default_factory=list)
    """Objects for the driver to apply itself, after the status and before any child."""

    @property
    def pending(self) -> list[Child]:
        return [child for child in self.children.values() if child.pending]

    @property
    def errors(self) -> list[str]:
        return [f"{step.name}: {step.error}" for step in self.steps if step.error]
