"""What the steps of a Neutron hand on to later ones."""

from typing import NamedTuple

from components.plan.child import ChildId
from components.plan.context import PlanContext
from crds.neutron import NeutronSpec
from kube.kinds import DEPLOYMENT

API_PORT = 9696
WORKERS = ("periodic-workers", "ovn-maintenance-worker")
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


class NeutronContext(PlanContext[NeutronSpec]):
    @property
    def upgrade(self) -> str:
        """The releases of the upgrade under way, as messages name them."""
        return f"{self.status.get('installedRelease', '')} → {self.status.get('targetRelease', '')}"
