"""What every kind's status holds, and the columns that `kubectl get` prints."""

from typing import Annotated, Literal

from pydantic import Field

from crds.blocks.backup import BackupStatus, RestoreStatus
from crds.model import INT64_MAX, STORED, Int64, Model, State
from kube.kinds import Json

_QUALIFIED_NAME = (
    r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"
)


class Condition(Model):
    type: str = Field(max_length=316, pattern=_QUALIFIED_NAME, description="What the condition is about.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(
        min_length=1,
        max_length=1024,
        pattern=r"^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$",
        description="The cause, for programs.",
    )
    message: str = Field(max_length=32768, description="The cause, for people.")
    last_transition_time: str = Field(description="When `status` changed.", json_schema_extra={"format": "date-time"})
    observed_generation: Annotated[int, Field(ge=0, le=INT64_MAX)] | None = Field(
        None, description="The generation that the condition speaks of."
    )


class Status(Model):
    conditions: list[Condition] | None = Field(
        None,
        description="The state of each step, and `Ready`.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    observed_generation: Int64 = Field(
        -1, description="The generation last reconciled; -1 before the first.", json_schema_extra=STORED
    )


class PendingRestart(Model):
    kind: str = Field(description="The workload's kind.")
    name: str = Field(description="The workload's name.")
    changes: list[str] = Field(description="What its next restart brings.")
    faults: list[str] | None = Field(None, description="Those of the changes that mend a fault.")
    leaks: list[str] | None = Field(None, description="Those of the changes that mend a leak of secrets.")
    inputs: str | None = Field(None, description="A digest of the mounted files whose rotation restarts it.")


class Revisions(Model):
    requested: str = Field(description="The revision of the spec as it stands.")
    accepted: str = Field(description="The revision that the operator works towards; empty if that was lost.")
    alias: str | None = Field(None, description="Another ID of `requested`, if an earlier operator named that.")
    in_force: str | None = Field(None, description="The revision that the workloads are kept at.")
    rolled_out: str | None = Field(None, description="The last revision that was Ready and rolled out.")
    held_since: str | None = Field(None, description="Since when `requested` and `accepted` have differed.")
    failed: str | None = Field(None, description="The reason at which `requested` failed, if it was then taken back.")
    request: str | None = Field(None, description="The last value of the accept annotation that was acted on.")
    earlier: list[str] | None = Field(None, description="Digests of the values before it, which count no second time.")
    pinned: bool | None = Field(None, description="An undo keeps `accepted` back until the next edit.")


class Certificate(Model):
    source: str = Field(description="The Secret or ConfigMap.")
    key: str = Field(description="The key within it.")
    not_before: str = Field(description="When it becomes valid.")
    not_after: str = Field(description="When it expires. A bundle lasts as long as one authority in it does.")


class WorkloadStatus(Status):
    certificates: list[Certificate] | None = Field(None, description="The pods' 20 certificates that expire first.")
    inputs: dict[str, str] | None = Field(
        None, description="A keyed digest of each credential and mounted file that the pods were last given."
    )
    record_version: Int64 | None = Field(None, description="The version of the record that this status mirrors.")
    revisions: Revisions | None = Field(None, description="Which spec is asked for, and which is in force.")
    pending_restarts: list[PendingRestart] | None = Field(
        None, description="Workloads that keep an earlier operator's pods until something restarts them."
    )


class SchemaCheck(State):
    always = ("attempt",)

    attempt: str = Field("", description="The image and the database that this is about.")
    found: Literal["Empty", "Older", "Newer"] | None = Field(None, description="Why db-sync stopped at the schema.")
    detail: str = Field("", description="The same, in the words of the Job.")
    expired: str = Field("", description="The hash of that Job, if a policy deletes it once it has ended.")
    approved: bool = Field(False, description="db-sync may go on with what was found.")
    dumped: bool = Field(False, description="A backup was taken after the approval.")


class SchemaState(State):
    check: SchemaCheck = Field(default_factory=SchemaCheck, description="What db-sync found when it read the schema.")
    database: str = Field("", description="The server and schema that the release is installed in.")
    started: dict[str, str] = Field(
        default_factory=dict, description="The image of each migration of the change under way."
    )
    used_approvals: list[str] = Field(default_factory=list, description="Approvals that release nothing a second time.")
    synced: str = Field("", description="The hash of the last db-sync that succeeded.")
    synced_with: str = Field("", description="A digest of that Job's image and database.")
    synced_for: str = Field("", description="The UID of the resource for which that Job is kept.")
    expanded_to: str = Field("", description="The release to which an unfinished upgrade expanded the schema.")
    expanding: bool = Field(False, description="Expand is changing the schema, in an upgrade that may have no abort.")
    pass_waived: bool = Field(False, description="An approval lets expand run without the maintenance worker's pass.")
    upgrade_image: str = Field("", description="The image of an upgrade that has not finished.")
    older_images: list[str] = Field(
        default_factory=list, description="Digests of the releases before the installed one."
    )
    credentials: str = Field("", description="A digest of the credentials when the running Jobs began.")
    unknown: bool = Field(False, description="Nothing says which release the schema is at.")
    shared: bool = Field(False, description="Not used. Records of release 0.1.0 may have it.")


def schema_in(status: Json) -> SchemaState:
    return SchemaState.parse(status.get("schema"))


class AwaitedApproval(Model):
    annotation: str = Field(description="The annotation to set.")
    value: str = Field(description="The value to give it.")


class LastCheck(State):
    job: str = Field("", description="Its Job.")
    time: str = Field("", description="When it ended.")
    part: str = Field("", description="The part that failed; of several, one that keeps ports from OVN.")
    cause: str = Field("", description="Why it failed. Empty if it passed.")


class SchemaStatus(WorkloadStatus):
    schema_state: SchemaState | None = Field(None, alias="schema", description="What is known of the database schema.")
    awaited_approval: AwaitedApproval | None = Field(None, description="What releases the migration that waits.")
    backup: BackupStatus | None = Field(None, description="Backups of the database.")
    restore: RestoreStatus | None = Field(None, description="The last restore that was asked for.")
    last_check: LastCheck | None = Field(None, description="With `spec.checkSchedule`: the check that ended last.")


def column(name: str, path: str, type: str = "string") -> Json:
    return {"name": name, "type": type, "jsonPath": path}


READY_COLUMN = column("Ready", ".status.conditions[?(@.type=='Ready')].status")
SERVING_COLUMN = column("Serving", ".status.conditions[?(@.type=='Serving')].status")
AGE_COLUMN = column("Age", ".metadata.creationTimestamp", "date")
