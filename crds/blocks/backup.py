"""Backups of a Neutron's database: the spec's block, and what the status says of them."""

from typing import Literal

from pydantic import Field

from crds.blocks.workloads import Image
from crds.model import Int64, Model, ObjectName, Positive


class Backup(Model):
    claim_name: ObjectName = Field(max_length=253, description="The PersistentVolumeClaim that holds the dumps.")
    image: Image = Field(description="An image with `mariadb`, `mariadb-dump`, `gzip` and a shell.")
    keep: Positive = Field(7, description="How many of this cloud's dumps stay.")
    schedule: str | None = Field(None, description="A cron schedule without a time zone. It adds a CronJob.")


class Dump(Model):
    name: str = Field(description="The file's name on the claim.")
    cloud: str | None = Field(None, description="The cloud that it was taken from, if that is another.")
    release: str | None = Field(None, description="The release of its schema.")
    expanded_to: str | None = Field(None, description="The release to which an upgrade had expanded that schema.")
    size: Int64 | None = Field(None, description="Its size in bytes.")
    image: str | None = Field(None, description="The image that migrated its schema.")


class Inspection(Model):
    request: str = Field(description="The value of the annotation that was answered.")
    dumps: list[Dump] | None = Field(None, description="This cloud's dumps, newest first, and then those of others.")
    omitted: Int64 | None = Field(None, description="How many more the Job's log lists.")
    error: str | None = Field(None, description="Why there is no answer, or why the named dump cannot be restored.")


class BackupRun(Model):
    purpose: str = Field(description="The migration, restore or request that it is for.")
    request: str | None = Field(None, description="The value of the backup annotation when it began.")
    done: bool | None = Field(None, description="It has succeeded.")


class BackupStatus(Model):
    last_success_time: str | None = Field(None, description="When the last good backup ended.")
    last_dump: Dump | None = Field(None, description="What it wrote.")
    before_upgrade: str | None = Field(None, description="The dump that is not pruned until the upgrade has ended.")
    request: str | None = Field(None, description="The last value of the backup annotation that was served.")
    serial: Int64 | None = Field(None, description="Counts the runs, so that no Job passes for a later one.")
    run: BackupRun | None = Field(None, description="The backup that something waits for.")
    inspection: Inspection | None = Field(None, description="The last look at the claim.")


class RestoreStatus(Model):
    request: str = Field(description="The value of the restore annotation.")
    phase: Literal[
        "Checking", "BackingUp", "Stopping", "Loading", "SyncingOVN", "Starting", "Complete", "Refused", "Cancelled"
    ] = Field(description="How far it has come.")
    dump: Dump | None = Field(None, description="What is known of the dump.")
    database: str | None = Field(None, description="The server and schema that it overwrites.")
    undo: str | None = Field(None, description="The dump of what was in the database before.")
    overwritten: bool | None = Field(None, description="A load has begun, so nothing starts until a restore ends.")
    refusal: str | None = Field(None, description="Why it was refused.")
    edit: str | None = Field(
        None, description="The image and database that came with a refused or cancelled restore. They need an approval."
    )
    went_back_from: list[str] | None = Field(
        None, description="The images of the release that a restore left. Expand with one needs an approval."
    )
    earlier: list[str] | None = Field(None, description="Digests of the requests before this one.")
