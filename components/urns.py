"""Where each child sits in the Pulumi tree, and what Pulumi is given for it.

Type tokens and logical names make the URNs, and URNs are stored data: under another URN, Pulumi creates the same
object again and then deletes it. So both follow from a child's kind and name alone, and never change.
"""

from typing import NamedTuple

from components.plan.child import Child, ChildId
from components.plan.view import OwnerKey
from kube.kinds import CRON_JOB, DEPLOYMENT, SECRET, SERVICE, Json, Kind
from kube.managed_fields import FIELD_MANAGER, owned_part
from kube.objects import merged

PROVIDER_TOKEN = "pulumi:providers:kubernetes"

_COMPONENTS = {
    "ConfigMap": "Config",
    "CronJob": "OvnDbSync",
    "DaemonSet": "Agent",
    "Database": "Database",
    "Deployment": "Api",
    "Grant": "Database",
    "HTTPRoute": "Route",
    "HorizontalPodAutoscaler": "Autoscaling",
    "Job": "Database",
    "NetworkPolicy": "NetworkPolicy",
    "PodDisruptionBudget": "Api",
    "Secret": "Secrets",
    "Service": "Api",
    "User": "Database",
    "VerticalPodAutoscaler": "Autoscaling",
}


class Address(NamedTuple):
    """A resource's place in the tree: the type tokens from the root down to it, and its logical name."""

    tokens: tuple[str, ...]
    name: str

    @property
    def token(self) -> str:
        return self.tokens[-1]

    def urn(self, project: str, stack: str) -> str:
        return f"urn:pulumi:{stack}::{project}::{'$'.join(self.tokens)}::{self.name}"


def token_of(kind: Kind) -> str:
    return f"kubernetes:{kind.api_version if kind.group else 'core/v1'}:{kind.name}"


def root_address(owner: OwnerKey) -> Address:
    return Address((f"neutron:index:{owner.kind}",), f"{owner.namespace}/{owner.name}")


def provider_address(owner: OwnerKey) -> Address:
    root = root_address(owner)
    return Address((*root.tokens, PROVIDER_TOKEN), root.name)


def component_address(owner: OwnerKey, child: ChildId) -> Address:
    """One component for each step that writes."""
    name = _COMPONENTS[child.kind.name]
    if child.kind == DEPLOYMENT and child.name != owner.name:
        name = "Workers"
    elif child == (SECRET, f"{owner.name}-ovn-client"):
        name = "Ovn"
    elif child == (CRON_JOB, f"{owner.name}-db-backup"):
        name = "Database"
    elif child == (CRON_JOB, f"{owner.name}-check"):
        name = "Api"
    root = root_address(owner)
    return Address((*root.tokens, f"neutron:index:{name}"), root.name)


def child_address(owner: OwnerKey, child: ChildId) -> Address:
    return Address((*component_address(owner, child).tokens, token_of(child.kind)), f"{owner.namespace}/{child.name}")


def inputs_of(child: Child, *, wait: bool = False) -> Json:
    """The manifest, or for a child without one the fields that we own, with what the provider needs to be told."""
    document = child.manifest or owned_part(child.live or {})
    settings = {
        "pulumi.com/patchFieldManager": FIELD_MANAGER,
        "pulumi.com/patchForce": "true",
        # In the foreground, the deletion of a replaced Deployment would race with the creation of the next.
        "pulumi.com/deletionPropagationPolicy": "background",
        **({} if wait and child.id.kind != SERVICE else {"pulumi.com/skipAwait": "true"}),
    }
    return merged(document, {"metadata": {"annotations": settings}})
