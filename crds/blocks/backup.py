"""Backups of a Neutron's database: the spec's block, and what the status says of them."""

from typing import Literal

from pydantic import Field

from crds.blocks.native import Quantity
from crds.blocks.workloads import Image
from crds.model import Int64, Model, ObjectName, Positive, State

RestorePhase = Literal[
    "Checking", "BackingUp", "Stopping", "Loading", "SyncingOVN", "Starting", "Complete", "Refused", "Cancelled"
]


class Backup(Model):
    claim_name: ObjectName = Field(max_length=253, description="The PersistentVolumeClaim that holds the dumps.")
    image: Image = Field(description="An image with `mariadb`, `mariadb-dump`, `gzip` and a shell.")
    keep: Positive = Field(7, description="How many of this cloud's dumps stay.")
    schedule: str | None = Field(None, description="A cron schedule without a time zone. It adds a CronJob.")
    rehearse_upgrades: bool = Field(False, description="Each upgrade waits until a rehearsal of it has passed.")
    scratch_size: Quantity = Field("4Gi", description="The most disk space that a rehearsal takes on its node.")


class Dump(State):
    always = ("name",)

    name: str = Field("", description="The file's name on the claim.")
    cloud: str = Field("", description="The cloud that it was taken from, if that is another.")
    release: str = Field("", description="The release of its schema.")
    expanded_to: str = Field("", description="The release to which an upgrade had expanded that schema.")
    size: Int64 = Field(0, description="Its size in bytes.")
    image: str = Field("", description="The image that migrated its schema.")


class Inspection(State):
    always = ("request",)

    request: str = Field("", description="The value of the annotation that was answered.")
    dumps: list[Dump] = Field(
        default_factory=list, description="This cloud's dumps, newest first, and then those of others."
    )
    omitted: Int64 = Field(0, description="How many more the Job's log lists.")
    error: str = Field("", description="Why there is no answer, or why the named dump cannot be restored.")


class BackupRun(State):
    always = ("purpose",)

    purpose: str = Field("", description="The migration, restore or request that it is for.")
    request: str = Field("", description="The value of the backup annotation when it began.")
    done: bool = Field(False, description="It has succeeded.")


class RehearsalStep(State):
    always = ("name",)

    name: str = Field("", description="Load, Expand, New API, Old API or Contract; in a restore drill, Load or API.")
    passed: bool = Field(False, description="It worked.")
    milliseconds: Int64 = Field(0, description="How long it took, if it worked.")
    migrations: dict[str, Int64] = Field(default_factory=dict, description="The milliseconds of each, by revision.")
    lost_rows: dict[str, Int64] = Field(
        default_factory=dict, description="How many fewer rows each table has after it."
    )


class Rehearsal(State):
    result: Literal["Running", "Passed", "Failed"] | None = Field(None, description="How it stands.")
    image: str = Field("", description="The image that it tries; none in a restore drill.")
    dump: str = Field("", description="The dump that it loaded.")
    steps: list[RehearsalStep] = Field(default_factory=list, description="Those that began, in order.")
    notes: list[str] = Field(default_factory=list, description="Where it differed from the cloud.")
    error: str = Field("", description="Why it failed.")
    logs: str = Field("", description="The command that shows the log of a Job that failed.")
    request: str = Field("", description="A digest of the annotation that asked for it.")
    change: str = Field("", description="A digest of the images, the options and the database that it tries.")
    setup: str = Field("", description="A digest of the settings that its Job ran with.")
    attempt: Int64 = Field(0, description="Counts the runs, so that no Job passes for a later one.")
    dumped: bool = Field(False, description="A backup was taken for it.")
    expires: bool = Field(False, description="A policy deletes its Job.")


class BackupStatus(State):
    last_success_time: str = Field("", description="When the last good backup ended.")
    last_dump: Dump = Field(default_factory=Dump, description="What it wrote.")
    before_upgrade: str = Field("", description="The dump that is not pruned until the upgrade has ended.")
    request: str = Field("", description="The last value of the backup annotation that was served.")
    serial: Int64 = Field(0, description="Counts the runs, so that no Job passes for a later one.")
    run: BackupRun = Field(default_factory=BackupRun, description="The backup that something waits for.")
    inspection: Inspection = Field(default_factory=Inspection, description="The last look at the claim.")
    rehearsal: Rehearsal = Field(default_factory=Rehearsal, description="The last rehearsal that was asked for.")
    upgrade_rehearsal: Rehearsal = Field(default_factory=Rehearsal, description="The last that an upgrade waited for.")
    rehearsed: list[str] = Field(default_factory=list, description="The last changes whose rehearsal has passed.")


class RestoreStatus(State):
    always = ("request", "phase")

    request: str = Field("", description="The value of the restore annotation.")
    phase: RestorePhase | None = Field(None, description="How far it has come.")
    dump: Dump = Field(default_factory=Dump, description="What is known of the dump.")
    database: str = Field("", description="The server and schema that it overwrites.")
    undo: str = Field("", description="The dump of what was in the database before.")
    overwritten: bool = Field(False, description="A load has begun, so nothing starts until a restore ends.")
    refusal: str = Field("", description="Why it was refused.")
    edit: str = Field(
        "", description="The image and database that came with a refused or cancelled restore. They need an approval."
    )
    went_back_from: list[str] = Field(
        default_factory=list,
        description="The images of the release that a restore left. Expand with one needs an approval.",
    )
    earlier: list[str] = Field(default_factory=list, description="Digests of the requests before this one.")
