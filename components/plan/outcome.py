"""How a step ends. A reason of None leaves the step's condition as it is."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from components.plan.view import ObjectRef

T = TypeVar("T")

# The reasons are part of the contract, and `docs/conditions.md` explains each that is False.
# fmt: off
Reason = Literal[
    # Any step
    "ApplyFailed", "CapabilityProbeFailed", "ChangeHeld", "InvalidSpec", "TargetClusterUnavailable",
    # SecretsReady
    "SecretsAvailable", "ClusterSecretStoreUnsupported", "ConfigError", "SecretStoreNotReady",
    "WaitingForDBCredentials", "WaitingForExtraMount", "WaitingForMessagingCredentials", "WaitingForNovaMetadataCA",
    "WaitingForNovaNotifierCredentials", "WaitingForNovaSharedSecret", "WaitingForServiceUserCredentials",
    "WaitingForExtraConfig", "CertificateRefused",
    # Registering in Keystone
    "RegistrationFailed", "RegistrationInProgress", "WaitingForKeystoneAdmin",
    # OVNEndpointsReady
    "OVNEndpointsResolved", "OVNCentralNotFound", "OVNCentralReadError", "OVNClientSecretIncomplete",
    "OVNClientSecretMirrorFailed", "OVNClientSecretPending", "OVNClientSecretReadError", "OVNEndpointsPending",
    "OVNCentralNotAllowed",
    # ChassisReady
    "ChassisResolved", "CentralNotExternallyReachable", "CentralNotFound", "CentralNotReady", "CentralReadError",
    "ChassisNotFound", "ChassisNotReady", "ChassisOnAnotherCluster", "ChassisReadError",
    # OVNDBSyncReady
    "OVNDBSyncNotRequired", "OVNDBSyncScheduled", "OVNDBSyncSuspended", "OVNDBSyncJobFailed",
    "OVNDBSyncFoundDifferences",
    # DatabaseReady
    "DatabaseSynced", "AwaitingApproval", "ClusterNotReady", "ContractFailed", "ContractInProgress", "DBSyncFailed",
    "DBSyncInProgress", "DowngradeNotSupported", "ExpandFailed", "ExpandInProgress", "ImageReleaseMismatch",
    "MigrateFailed", "MigrateInProgress", "UpgradePathInvalid", "UpgradeRollingUpdate", "UpgradeTargetChanged",
    "VersionParseError", "WaitingForDatabase", "DatabaseInUse", "DatabaseMoveRefused", "SchemaNewerThanImage",
    "BackupClaimMissing", "BackupFailed", "BackupInProgress", "RestoreAwaitingSpec", "RestoreFailed",
    "RestoreInProgress", "RehearsalFailed", "RehearsalInProgress",
    # The workloads
    "DeploymentReady", "WaitingForDeployment", "WorkersReady", "WaitingForWorkers",
    "DaemonSetReady", "DaemonSetError", "DaemonSetProgressing",
    # NeutronAPIReady
    "APIHealthy", "APIUnhealthy", "ConnectionFailed", "EndpointNotReady", "HealthCheckFailed", "HealthCheckTimeout",
    # The optional children
    "HTTPRouteAccepted", "HTTPRouteNotRequired", "GatewayAPINotInstalled", "HTTPRouteNotAccepted",
    "HPAReady", "HPANotRequired", "VPAReady", "VPANotRequired", "VPAError", "VPANotInstalled",
    "NetworkPolicyReady", "NetworkPolicyNotRequired",
]
# fmt: on

# Upper bounds on a wait, in seconds. Everything that a pass reads also wakes it.
NEXT_PASS = 0.0
WORKLOAD_WAIT = 10.0
INPUT_WAIT = 15.0
DATABASE_WAIT = 30.0


@dataclass(frozen=True)
class Done(Generic[T]):
    """The condition is True and the pass goes on. Later steps get `value` from `PlanContext.result`."""

    reason: Reason | None = None
    message: str = ""
    value: T | None = None


@dataclass(frozen=True)
class Proceed:
    """The condition is False, and yet the pass goes on."""

    reason: Reason
    message: str
    announce: bool = False
    after: float | None = None
    migration: str | None = None
    blocks: bool = True
    """False for a report on the past, which nobody should wait for."""


@dataclass(frozen=True)
class Wait:
    """The condition is False and the pass ends. With `announce`, entering this state is also an event."""

    reason: Reason | None
    message: str
    after: float | None = INPUT_WAIT
    announce: bool = False
    migration: str | None = None
    """The migration that waits for an approval."""
    missing: ObjectRef | None = None
    """The input that is absent or incomplete."""
    defer_rotation: bool = False
    """It is normally over in seconds."""
    absent: tuple[ObjectRef, ...] = ()
    """With `missing`: all the inputs that do not exist."""


@dataclass(frozen=True)
class Fail:
    """Like `Wait`, but it counts as an error and is tried again with backoff. `warning` is its event's text."""

    reason: Reason | None
    message: str
    warning: str = ""


Outcome = Done[Any] | Proceed | Wait | Fail
