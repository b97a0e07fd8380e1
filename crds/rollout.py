"""The `NeutronRollout` and `ClusterNeutronRollout` resources."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, WithJsonSchema

from crds.blocks import native
from crds.blocks.status import AGE_COLUMN, Status, column
from crds.model import STORED, Model, ObjectName, Positive, cel, checked_by
from crds.values import duration
from kube.kinds import CLUSTER_ROLLOUT, ROLLOUT, Json, Kind

Duration = Annotated[str, Field(max_length=32, pattern=r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$")]
OpenObject = Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
ONE_CHECK = "a check has either builtIn: true or cronJobRef"


def _immutable(name: str) -> Json:
    return cel("self == oldSelf", f"{name} is immutable")


class CronJobRef(Model):
    name: ObjectName = Field(
        max_length=52, description="Looked for on the management cluster, and then on the target's own."
    )
    namespace: ObjectName | None = Field(
        None, max_length=63, description="Only in a ClusterNeutronRollout; by default the target's."
    )


class Check(Model):
    cel_rules = (cel("has(self.cronJobRef) != (has(self.builtIn) && self.builtIn)", ONE_CHECK),)

    built_in: bool = Field(False, description="Runs `neutronctl check` on each Neutron, but for agents and upgrades.")
    cron_job_ref: CronJobRef | None = Field(None, description="Or runs the template of this CronJob for each target.")


class Window(Model):
    schedule: str = Field(max_length=128, description="When it opens, in cron's five fields.")
    duration: Duration = Field(description="How long it stays open, such as `4h`.")
    time_zone: str = Field("UTC", max_length=64, description="Of the schedule, such as `Europe/Berlin`.")


class Wave(Model):
    name: str = Field(
        min_length=1, max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", description="Unique in the rollout."
    )
    selector: native.LabelSelector | None = Field(None, description="Which targets join; all that are left when unset.")
    max_parallel: Positive = Field(1, description="Targets that change at once.", json_schema_extra=STORED)
    soak: Duration | None = Field(None, description="How long a target must stay healthy, such as `10m`.")
    require_approval: bool = Field(False, description="Wait for `neutronctl rollout promote` before this wave.")
    optional: bool = Field(False, description="The wave may select nothing. Otherwise that stops the rollout's start.")
    checks: list[Check] | None = Field(
        None, max_length=8, description="Jobs that must succeed for each target, in this order, before its soak."
    )

    @property
    def soak_seconds(self) -> float:
        return duration.seconds(self.soak) if self.soak else 0.0


class RolloutSpec(Model):
    """One change to many Neutrons and agents, wave by wave."""

    cel_rules: ClassVar[tuple[Json, ...]] = (
        cel("has(self.patches) == has(oldSelf.patches)", "patches is immutable", fieldPath=".patches"),
        cel(
            "!has(self.patches) || !has(self.repeat) || !self.repeat",
            "repeat is only for a rollout without patches",
            fieldPath=".repeat",
        ),
    )

    selector: native.LabelSelector = Field(
        description="The Neutrons and agents to change. Immutable.",
        json_schema_extra=checked_by(_immutable("selector")),
    )
    patches: dict[str, OpenObject] = Field(
        default_factory=dict,
        min_length=1,
        max_length=2,
        description="A JSON merge patch for each kind to change. Without any, held edits are accepted. Immutable.",
        json_schema_extra=checked_by(
            _immutable("patches"),
            cel(
                "self.all(k, k == 'Neutron' || k == 'NeutronMetadataAgent')",
                "patches may only name Neutron and NeutronMetadataAgent",
            ),
        ),
    )
    waves: list[Wave] = Field(
        min_length=1,
        max_length=64,
        description="A target joins the first wave that matches. Immutable.",
        json_schema_extra=checked_by(
            _immutable("waves"),
            cel("self.all(a, self.exists_one(b, a.name == b.name))", "wave names must be unique"),
        ),
    )
    timeout: Duration = Field("30m", description="Time for each target to become healthy.", json_schema_extra=STORED)
    on_failure: Literal["Halt", "Rollback"] = Field(
        "Halt", description="`Rollback` also takes back what it has changed.", json_schema_extra=STORED
    )
    repeat: bool = Field(False, description="Without `patches`: start a new round for each later commit.")
    settle: Duration = Field("15s", description="Without `patches`: how long no spec may change before a round starts.")
    windows: list[Window] | None = Field(None, max_length=32, description="If any, targets start only within one.")
    suspend: bool = Field(False, description="No target starts. Those under way are followed to their end.")

    @property
    def timeout_seconds(self) -> float:
        return duration.seconds(self.timeout)


class ClusterRolloutSpec(RolloutSpec):
    """One change to Neutrons and agents of many namespaces, wave by wave."""

    namespace_selector: native.LabelSelector | None = Field(None, description="Which namespaces; all when unset.")


Phase = Literal["Pending", "Progressing", "AwaitingApproval", "Succeeded", "Failed", "RolledBack", "Aborted"]


class RolloutStatus(Status):
    phase: Phase | None = Field(None, description="Where the rollout, or its latest round, stands.")
    message: str | None = Field(None, description="What it waits for, or why it stopped.")
    current_wave: str | None = Field(None, description="Name of the wave under way.")
    targets: list[OpenObject] | None = Field(None, description="The progress of each target.")
    waves: list[OpenObject] | None = Field(None, description="The progress of each wave.")
    round: Positive | None = Field(None, description="Without `patches`: the number of the latest round.")
    spent: list[str] | None = Field(None, description="Requests in annotations that were meant for an earlier round.")


SPECS: dict[Kind, type[RolloutSpec]] = {ROLLOUT: RolloutSpec, CLUSTER_ROLLOUT: ClusterRolloutSpec}
COLUMNS = (
    column("Phase", ".status.phase"),
    column("Wave", ".status.currentWave"),
    column("Round", ".status.round", "integer"),
    AGE_COLUMN,
)
