"""What the steps of a Neutron hand on to later ones."""

from dataclasses import dataclass
from typing import NamedTuple

from components.judge import database_identity
from components.plan.child import ChildId
from components.plan.context import PlanContext
from crds.blocks.backup import BackupStatus, RestoreStatus
from crds.blocks.status import SchemaState
from crds.neutron import NeutronSpec, UpgradePhase
from kube.kinds import DEPLOYMENT, Json
from kube.objects import present

API_PORT = 9696
MAINTENANCE_WORKER = "ovn-maintenance-worker"
WORKERS = ("periodic-workers", MAINTENANCE_WORKER)
RPC_SERVER = "rpc-server"


def deployments(name: str) -> list[ChildId]:
    """The API's, then the workers'."""
    return [ChildId(DEPLOYMENT, name), *(ChildId(DEPLOYMENT, f"{name}-{component}") for component in WORKERS)]


class Ovn(NamedTuple):
    """The two databases, and where the Secret with the client identity is. Its name is empty if there is none."""

    northbound: str
    southbound: str
    secret_cluster: str
    secret_namespace: str
    secret_name: str
    frozen: bool = False
    """That Secret may not be read, and the pods keep the copy that they have."""


@dataclass
class BackupPass:
    """What a plan has done about backups so far."""

    inspected: bool = False
    taking: bool = False
    """Something asked for the Job `NAME-db-backup`."""
    reported: bool = False
    is_news: bool = False
    """Whether that report changed the condition."""


class NeutronContext(PlanContext[NeutronSpec]):
    connection_digest = ""
    """Of the database's URL. That in `digests` is of its first address, which Jobs and the first rendering go by."""
    provisioned = False
    """The Database, User and Grant are ready."""
    users_registered: bool | None = None
    """Whether Keystone has the logins that the pods are to use. None until that step has run."""
    pauses_backups = False
    """A Job needs the schema to itself."""

    def load_status(self, status: Json) -> None:
        self.status = dict(status)
        self.schema = SchemaState.parse(self.status.pop("schema", None))
        self._backup = BackupStatus.parse(self.status.pop("backup", None))
        self._restore = RestoreStatus.parse(self.status.pop("restore", None))
        self.backup_pass = BackupPass()

    def dump_status(self) -> Json:
        parts = {"schema": self.schema, "backup": self.backup, "restore": self.restore}
        return self.status | present(**{name: part.stored() for name, part in parts.items()})

    @property
    def first_run(self) -> "NeutronContext":
        """A run for upkeep shares the state of backups and restores with the run that stopped."""
        return self.stopped or self

    @property
    def backup(self) -> BackupStatus:
        return self.first_run._backup

    @property
    def restore(self) -> RestoreStatus:
        return self.first_run._restore

    @property
    def database(self) -> str:
        """The server and schema that the spec names."""
        return database_identity(self.spec.database)

    @property
    def has_moved(self) -> bool:
        """Whether that is another than the one that the release was installed in."""
        return self.schema.database not in ("", self.database)

    @property
    def phase(self) -> UpgradePhase | None:
        return self.status.get("upgradePhase")

    @property
    def upgrade(self) -> str:
        """The releases of the upgrade under way, as messages name them."""
        return f"{self.status.get('installedRelease', '')} → {self.status.get('targetRelease', '')}"
