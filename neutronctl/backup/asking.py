"""Asking for a backup, a look at the claim or a restore with an annotation, and following the answer."""

import contextlib
import time
from collections.abc import Callable
from datetime import UTC, datetime

import click

from components.neutron.database.backup.state import BACKUP_READY, ON_REQUEST, RESTORED
from components.plan.view import cluster_of
from components.workloads.pod_states import JOB_NAME, explained
from crds.annotations import BACK_UP, INSPECT_BACKUPS, replacing, standing
from crds.blocks.backup import BackupStatus, Dump, Inspection, RestoreStatus
from crds.values.dump_request import DumpRequest
from kube.blocking import BlockingClient
from kube.errors import KubeError
from kube.kinds import NEUTRON, POD, Json
from kube.objects import annotation, condition, current_condition, dig, text_at
from neutron_base.errors import UserError
from neutron_base.redact import printable

_PAUSE = 0.3


def new_suffix() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class BackupClient:
    def __init__(self, client: BlockingClient, resource: Json, timeout: float) -> None:
        self._client, self._timeout, self.resource = client, timeout, resource
        self.namespace, self.name = resource["metadata"]["namespace"], resource["metadata"]["name"]
        self.title = f"Neutron {self.namespace}/{self.name}"
        self._refuse_if_no_job_would_run()

    def _refuse_if_no_job_would_run(self) -> None:
        """There is a `BackupReady` if the revision that the operator works from has `spec.backup`."""
        resource, revisions = self.resource, self.status("revisions")
        if dig(resource, "spec", "suspend"):
            raise UserError(f"{self.title} is suspended, so no Job would run; unset spec.suspend")
        seen = dig(resource, "status", "observedGeneration") == resource["metadata"].get("generation")
        kept_back = seen and revisions.get("requested") != revisions.get("accepted")
        invalid = current_condition(resource, "SecretsReady")
        invalid = invalid if invalid.get("reason") == "InvalidSpec" else {}
        if condition(resource, BACKUP_READY) and (kept_back or invalid):
            return
        if not dig(resource, "spec", "backup"):
            raise UserError(f"{self.title} has no spec.backup, which names the claim for its dumps")
        if invalid:
            raise UserError(
                printable(f"spec.backup of {self.title} is in a spec that is refused: {invalid['message']}")
            )
        if kept_back:
            command = f"neutronctl accept -n {self.namespace} {self.name}"
            raise UserError(f"spec.backup of {self.title} is in an edit that is not accepted; run `{command}` first")

    def ask(self, key: str, value: str, spec: Json | None = None) -> None:
        patch = {"metadata": {"annotations": {key: value}}, **({"spec": spec} if spec else {})}
        self.resource = self._client.patch(NEUTRON, self.namespace, self.name, patch)

    def follow(self, key: str, value: str, state: Callable[[], str | None]) -> None:
        """Shows each new state, until it is None."""
        deadline, shown = time.monotonic() + self._timeout, ""
        while (said := state()) is not None:
            self._refuse_if_no_job_would_run()
            if said != shown:
                click.echo(printable(shown := said), err=True)
            if time.monotonic() > deadline:
                raise UserError(printable(f"gave up after {self._timeout:g} s, and the request stands: {said}"))
            time.sleep(_PAUSE)
            if (found := self._client.get(NEUTRON, self.namespace, self.name)) is None:
                raise UserError(f"{self.title} was deleted")
            self.resource = found
            if standing(annotation(found, key), self.backup.run.request) != value and state() is not None:
                raise UserError(f"someone else changed the annotation {key}; see `neutronctl status {self.name}`")

    def status(self, *path: str) -> Json:
        return dig(self.resource, "status", *path) or {}

    @property
    def backup(self) -> BackupStatus:
        return BackupStatus.parse(self.status("backup"))

    @property
    def restore(self) -> RestoreStatus:
        return RestoreStatus.parse(self.status("restore"))

    def obstacle(self) -> str:
        """For a request that has not been taken up."""
        ready = condition(self.resource, "Ready") or {}
        return "Waiting for the operator" + (f"; {ready['message']}" if ready.get("status") == "False" else "")

    def back_up(self) -> Dump:
        def state() -> str | None:
            if self.backup.request == value:
                return None
            run, said = self.backup.run, condition(self.resource, BACKUP_READY) or {}
            if run.request != value or said.get("status") != "False":
                # A backup for a migration is waited for, and a failed one is started again.
                return self.obstacle() if run.purpose != ON_REQUEST else "Waiting for an earlier backup"
            if said["reason"] != "BackupInProgress":
                raise UserError(printable(said["message"]))
            return str(said["message"])

        self.ask(BACK_UP, value := replacing(annotation(self.resource, BACK_UP), new_suffix()))
        self.follow(BACK_UP, value, state)
        return self.backup.last_dump

    def inspect(self, request: DumpRequest | None) -> Inspection:
        """Checks the dump that the request names, or else lists all."""

        def state() -> str | None:
            if self.backup.inspection.request == value:
                return None
            return explained(f"Checking {request.dump}" if request else "Reading the claim", self._pods("db-dumps"))

        self.ask(INSPECT_BACKUPS, value := request.value(new_suffix()) if request else f"#{new_suffix()}")
        self.follow(INSPECT_BACKUPS, value, state)
        answer = self.backup.inspection
        if answer.error:
            raise UserError(printable(answer.error))
        return answer

    def _pods(self, suffix: str) -> list[Json]:
        """Only to say why one does not start."""
        with contextlib.suppress(KubeError):
            if not cluster_of(self.resource):
                return list(self._client.list(POD, self.namespace, labels=f"{JOB_NAME}={self.name}-{suffix}"))
        return []

    def restore_state(self, value: str) -> str | None:
        """None once the restore is over, whichever way. Raises where it needs a person."""
        restore, said = self.restore, current_condition(self.resource, RESTORED)
        if restore.request != value or not said:
            return self.obstacle()
        if restore.phase == "Refused":
            return None
        if said["reason"] in ("RestoreFailed", "RestoreAwaitingSpec"):
            raise UserError(printable(said["message"]))
        for type_ in ("DatabaseReady", "DeploymentReady", "WorkersReady", "Ready"):
            entry = current_condition(self.resource, type_)
            if entry.get("reason") in ("DBSyncFailed", "SchemaNewerThanImage", "AwaitingApproval"):
                raise UserError(printable(f"the dump is loaded, but {entry['message']}"))
            if entry.get("status") != "True":
                return text_at(entry, "message") or said["message"]
        return None if restore.phase == "Complete" else str(said["message"])
