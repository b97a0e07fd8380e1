"""The reasons that a step may give. They are part of the contract, and `docs/conditions.md` explains them."""

from typing import Literal

# fmt: off
Reason = Literal[
    # Any step
    "ApplyFailed", "CapabilityProbeFailed", "ChangeHeld", "InvalidSpec", "TargetClusterUnavailable",
    # SecretsReady
    "SecretsAvailable", "ClusterSecretStoreUnsupported", "ConfigError", "SecretStoreNotReady",
    "WaitingForDBCredentials", "WaitingForExtraMount", "WaitingForMessagingCredentials", "WaitingForNovaMetadataCA",
    "WaitingForNovaNotifierCredentials", "WaitingForNovaSharedSecret", "WaitingForServiceUserCredentials",
    "WaitingForExtraConfig",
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
    "RestoreInProgress",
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
