"""For each reason that the planner can give, the shortest way to get there."""

from components.neutron.database.job_guards import Finding
from components.plan.child import ChildId
from components.plan.settings import Settings
from components.plan.view import Probe
from crds.annotations import ALLOWED_NAMESPACES, REHEARSE
from kube.kinds import (
    CLUSTER_SECRET_STORE,
    CONFIG_MAP,
    DAEMON_SET,
    DATABASE,
    DEPLOYMENT,
    HTTP_ROUTE,
    MARIADB,
    OVN_CENTRAL,
    OVN_CHASSIS,
    RABBITMQ,
    SECRET,
    VPA,
)
from tests.planner.bench import agent, neutron
from tests.planner.dumps import JOB_OF_BACKUP, backed_up
from tests.support.certificates import identity
from tests.support.examples import RELEASE_1, RELEASE_2, patched, secret

REHEARSED = RELEASE_2 | {"backup": {"rehearseUpgrades": True}}
GATEWAY = {"hostname": "neutron.example.com", "parentRef": {"name": "edge"}}
VERTICAL = {"verticalAutoscaling": {"updateMode": "Off"}}
ELSEWHERE = {"targetClusterRef": {"name": "elsewhere"}}
RIVAL = {
    "apiVersion": DATABASE.api_version,
    "kind": DATABASE.name,
    "metadata": {"name": "first"},
    "spec": {"mariaDbRef": {"name": "mariadb"}, "name": "neutron"},
}
API = ChildId(DEPLOYMENT, "neutron")


def release(name):
    return {"openStackRelease": name, "image": {"tag": name}}


def seeing(bench, **view):
    for name, value in view.items():
        setattr(bench.view, name, value)
    return bench


def unreadable(bench, kind, name):
    return seeing(bench, unreadable={(kind, name)})


def answering(**probe):
    return seeing(neutron(), api_root=Probe(**probe))


def upgrading(**spec):
    return neutron(**spec).run().edit(**RELEASE_2)


def restoring():
    return backed_up(**RELEASE_2).ask_for_restore()


def past_deadline(bench, name):
    stalled = {"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}
    live = bench.get(DEPLOYMENT, name)
    status = live.setdefault("status", {})
    status |= {
        "observedGeneration": live["metadata"]["generation"],
        "conditions": [*status.get("conditions", ()), stalled],
    }
    return bench


def with_installed_release(name):
    bench = neutron().run()
    bench.status["installedRelease"] = name
    return bench


# What makes a Neutron's or an agent's condition True, and what makes it False.
def with_foreign_central(allowed=None):
    """The OVNCentral and its client Secret are in the namespace `ovn`."""
    bench = neutron(ovn={"centralRef": {"namespace": "ovn"}})
    metadata = {"namespace": "ovn", "annotations": {ALLOWED_NAMESPACES: allowed}}
    found = (bench.get(OVN_CENTRAL, "ovn"), bench.get(SECRET, "ovn-client"))
    return bench.put(*(patched(each, {"metadata": metadata}) for each in found)).remove(SECRET, "ovn-client")


ADMIN = secret("admin", password="admin-password")
REGISTRATION = {
    "region": "one",
    "keystoneRegistration": {"admin": {"secretRef": {"name": "admin"}}, "publicEndpoint": "https://a.example"},
}


def registering(**spec):
    return neutron("minimal", **REGISTRATION, **spec).put(ADMIN)


TRUE = {
    ("CertificatesValid", "CertificatesValid"): lambda: neutron().put(secret("ovn-client", **identity())),
    ("Ready", "AllReady"): neutron,
    ("RolledOut", "RolloutComplete"): neutron,
    ("SecretsReady", "SecretsAvailable"): neutron,
    ("OVNEndpointsReady", "OVNEndpointsResolved"): neutron,
    ("DatabaseReady", "DatabaseSynced"): upgrading,
    ("DeploymentReady", "DeploymentReady"): neutron,
    ("WorkersReady", "WorkersReady"): neutron,
    ("NeutronAPIReady", "APIHealthy"): neutron,
    ("ExtraConfigHealthy", "NoOwnedKeysOverridden"): neutron,
    ("Suspended", "Suspended"): lambda: neutron(suspend=True),
    ("OVNDBSyncReady", "OVNDBSyncNotRequired"): lambda: upgrading().hang("neutron-db-expand").run().edit(**RELEASE_1),
    ("OVNDBSyncReady", "OVNDBSyncScheduled"): lambda: neutron(ovnDBSync={}),
    ("OVNDBSyncReady", "OVNDBSyncSuspended"): lambda: neutron(ovnDBSync={"suspend": True}),
    ("HTTPRouteReady", "HTTPRouteNotRequired"): neutron,
    ("HTTPRouteReady", "HTTPRouteAccepted"): lambda: neutron(gateway=GATEWAY),
    ("HPAReady", "HPANotRequired"): neutron,
    ("HPAReady", "HPAReady"): lambda: neutron(autoscaling={"maxReplicas": 3, "targetCPUUtilization": 80}),
    ("VPAReady", "VPANotRequired"): agent,
    ("VPAReady", "VPAReady"): lambda: agent(**VERTICAL),
    ("NetworkPolicyReady", "NetworkPolicyNotRequired"): neutron,
    ("NetworkPolicyReady", "NetworkPolicyReady"): lambda: neutron(
        networkPolicy={"ingress": [{"namespaceSelector": {}}]}
    ),
    ("BackupReady", "BackupConfigured"): backed_up,
    ("Rehearsed", "RehearsalPassed"): lambda: backed_up().annotate({REHEARSE: "#1"}),
    ("Restored", "RestoreComplete"): lambda: restoring().edit(**RELEASE_1),
    ("ChassisReady", "ChassisResolved"): agent,
    ("DaemonSetReady", "DaemonSetReady"): agent,
}
FALSE = {
    ("SecretsReady", "WaitingForKeystoneAdmin"): lambda: registering().remove(SECRET, "admin"),
    ("SecretsReady", "RegistrationInProgress"): lambda: registering().hang("neutron-keystone-users"),
    ("NeutronAPIReady", "RegistrationFailed"): lambda: registering().fail("neutron-keystone-endpoints"),
    ("CertificatesValid", "CertificateRefused"): lambda: (
        neutron().run().change(SECRET, "ovn-client", data={"ca.crt": "eA=="})
    ),
    ("CertificatesValid", "CertificateInvalid"): lambda: neutron().put(
        secret("ovn-client", **identity() | {"tls.key": identity(2)["tls.key"]})
    ),
    ("Ready", "NotAllReady"): lambda: neutron().hang(API),
    ("RolledOut", "RolloutInProgress"): lambda: neutron().hang(API),
    ("RolledOut", "ProgressDeadlineExceeded"): lambda: past_deadline(neutron().hang(API).run(), "neutron"),
    ("SecretsReady", "InvalidSpec"): lambda: neutron(keystoneEndpoint="keystone"),
    ("SecretsReady", "TargetClusterUnavailable"): lambda: seeing(neutron(**ELSEWHERE), clusters={""}),
    ("SecretsReady", "SecretStoreNotReady"): lambda: neutron().remove(CLUSTER_SECRET_STORE, "openbao-cluster-store"),
    ("SecretsReady", "ClusterSecretStoreUnsupported"): lambda: neutron(settings=Settings(namespace_scoped=True)),
    ("SecretsReady", "WaitingForDBCredentials"): lambda: neutron().remove(SECRET, "neutron-db"),
    ("SecretsReady", "WaitingForServiceUserCredentials"): lambda: neutron().remove(SECRET, "neutron-keystone"),
    ("SecretsReady", "WaitingForNovaNotifierCredentials"): lambda: neutron(
        nova={"serviceUser": {"secretRef": {"name": "absent"}}}
    ),
    ("SecretsReady", "WaitingForMessagingCredentials"): lambda: neutron().remove(RABBITMQ, "rabbitmq"),
    ("SecretsReady", "WaitingForExtraMount"): lambda: agent(
        extraMounts=[{"mountPath": "/etc/extra", "secretRef": {"name": "absent"}}]
    ),
    ("SecretsReady", "WaitingForNovaSharedSecret"): lambda: agent().remove(SECRET, "nova-metadata"),
    ("SecretsReady", "WaitingForNovaMetadataCA"): lambda: agent(
        novaMetadata={"protocol": "https", "caBundleSecretRef": {"name": "absent"}}
    ),
    ("SecretsReady", "WaitingForExtraConfig"): lambda: neutron(
        extraConfigFrom=[{"section": "designate", "option": "password", "secretKeyRef": {"name": "dns", "key": "a"}}]
    ),
    ("SecretsReady", "ConfigError"): lambda: neutron().refuse(CONFIG_MAP),
    ("ExtraConfigHealthy", "OwnedKeysOverridden"): lambda: neutron(extraConfig={"DEFAULT": {"debug": "true"}}),
    ("OVNEndpointsReady", "OVNCentralNotFound"): lambda: neutron().remove(OVN_CENTRAL, "ovn"),
    ("OVNEndpointsReady", "OVNCentralReadError"): lambda: unreadable(neutron(), OVN_CENTRAL, "ovn"),
    ("OVNEndpointsReady", "OVNEndpointsPending"): lambda: neutron().change(OVN_CENTRAL, "ovn", status=None),
    ("OVNEndpointsReady", "OVNClientSecretPending"): lambda: neutron().remove(SECRET, "ovn-client"),
    ("OVNEndpointsReady", "OVNClientSecretReadError"): lambda: unreadable(neutron(), SECRET, "ovn-client"),
    ("OVNEndpointsReady", "OVNClientSecretIncomplete"): lambda: neutron().change(
        SECRET, "ovn-client", data={"tls.key": None}
    ),
    ("OVNEndpointsReady", "OVNClientSecretMirrorFailed"): lambda: (
        neutron().run().remove(SECRET, "neutron-ovn-client").refuse(SECRET)
    ),
    ("OVNEndpointsReady", "OVNCentralNotAllowed"): lambda: with_foreign_central(),
    ("DatabaseReady", "SchemaNewerThanImage"): lambda: neutron().find(Finding.NEWER),
    ("OVNDBSyncReady", "OVNDBSyncJobFailed"): lambda: neutron(ovnDBSync={}).run().start_ovn_sync("run", "Failed"),
    ("DatabaseReady", "ClusterNotReady"): lambda: neutron().change(MARIADB, "mariadb", status=None),
    ("DatabaseReady", "WaitingForDatabase"): lambda: neutron().hang(ChildId(DATABASE, "neutron")),
    ("DatabaseReady", "DatabaseMoveRefused"): lambda: neutron().run().edit(database={"database": "other"}),
    ("DatabaseReady", "DatabaseInUse"): lambda: neutron().put(RIVAL),
    ("DatabaseReady", "DBSyncInProgress"): lambda: neutron().hang("neutron-db-sync"),
    ("DatabaseReady", "DBSyncFailed"): lambda: neutron().fail("neutron-db-sync"),
    ("DatabaseReady", "ImageReleaseMismatch"): lambda: (
        neutron(image={"tag": "latest"}).run().edit(openStackRelease="2026.2")
    ),
    ("DatabaseReady", "DowngradeNotSupported"): lambda: with_installed_release("2026.2"),
    ("DatabaseReady", "VersionParseError"): lambda: with_installed_release("zed"),
    ("DatabaseReady", "UpgradePathInvalid"): lambda: neutron().run().edit(**release("2027.1")),
    ("DatabaseReady", "UpgradeTargetChanged"): lambda: (
        upgrading().hang("neutron-db-expand").run().edit(**release("2027.1"))
    ),
    ("DatabaseReady", "AwaitingApproval"): lambda: upgrading(approvals=["Expand"]),
    ("DatabaseReady", "ExpandInProgress"): lambda: upgrading().hang("neutron-db-expand"),
    ("DatabaseReady", "ExpandFailed"): lambda: upgrading().fail("neutron-db-expand"),
    ("DatabaseReady", "MigrateInProgress"): lambda: upgrading().hang("neutron-db-migrate"),
    ("DatabaseReady", "MigrateFailed"): lambda: upgrading().fail("neutron-db-migrate"),
    ("DatabaseReady", "UpgradeRollingUpdate"): lambda: upgrading().hang(API),
    ("DatabaseReady", "ContractInProgress"): lambda: upgrading().hang("neutron-db-contract"),
    ("DatabaseReady", "ContractFailed"): lambda: upgrading().fail("neutron-db-contract"),
    ("DatabaseReady", "BackupInProgress"): lambda: backed_up().hang(JOB_OF_BACKUP).edit(**RELEASE_2),
    ("DatabaseReady", "BackupFailed"): lambda: backed_up().fail(JOB_OF_BACKUP).edit(**RELEASE_2),
    ("DatabaseReady", "BackupClaimMissing"): lambda: (
        backed_up().hang(JOB_OF_BACKUP).edit(backup={"claimName": "absent"}, **RELEASE_2)
    ),
    ("DatabaseReady", "RehearsalInProgress"): lambda: backed_up().hang("neutron-db-rehearsal").edit(**REHEARSED),
    ("DatabaseReady", "RehearsalFailed"): lambda: backed_up().fail("neutron-db-rehearsal").edit(**REHEARSED),
    ("DatabaseReady", "RestoreAwaitingSpec"): restoring,
    ("DatabaseReady", "RestoreInProgress"): lambda: restoring().edit(**RELEASE_1).hang("neutron-db-restore"),
    ("DatabaseReady", "RestoreFailed"): lambda: restoring().edit(**RELEASE_1).fail("neutron-db-ovnsync"),
    ("Restored", "RestoreRefused"): lambda: backed_up().ask_for_restore("absent"),
    ("DeploymentReady", "WaitingForDeployment"): lambda: neutron().hang(API),
    ("DeploymentReady", "ApplyFailed"): lambda: neutron().refuse(DEPLOYMENT),
    ("WorkersReady", "WaitingForWorkers"): lambda: neutron().hang("neutron-periodic-workers"),
    ("HTTPRouteReady", "HTTPRouteNotAccepted"): lambda: neutron(gateway=GATEWAY).hang(ChildId(HTTP_ROUTE, "neutron")),
    ("HTTPRouteReady", "GatewayAPINotInstalled"): lambda: seeing(neutron(gateway=GATEWAY), unserved={HTTP_ROUTE}),
    ("HTTPRouteReady", "CapabilityProbeFailed"): lambda: seeing(neutron(), undiscoverable={HTTP_ROUTE}),
    ("NeutronAPIReady", "APIUnhealthy"): lambda: answering(status=503),
    ("NeutronAPIReady", "EndpointNotReady"): lambda: answering(failure="dns"),
    ("NeutronAPIReady", "HealthCheckTimeout"): lambda: answering(failure="timeout"),
    ("NeutronAPIReady", "ConnectionFailed"): lambda: answering(failure="connection"),
    ("NeutronAPIReady", "HealthCheckFailed"): lambda: answering(failure="other"),
    ("VPAReady", "VPANotInstalled"): lambda: seeing(neutron(deployment=VERTICAL), unserved={VPA}),
    ("VPAReady", "VPAError"): lambda: agent(**VERTICAL).refuse(VPA),
    ("ChassisReady", "ChassisNotFound"): lambda: agent().remove(OVN_CHASSIS, "hypervisors"),
    ("ChassisReady", "ChassisReadError"): lambda: unreadable(agent(), OVN_CHASSIS, "hypervisors"),
    ("ChassisReady", "ChassisOnAnotherCluster"): lambda: agent(**ELSEWHERE),
    ("ChassisReady", "ChassisNotReady"): lambda: (
        agent()
        .change(OVN_CHASSIS, "hypervisors", status=None)
        .change(OVN_CENTRAL, "ovn", status={"clientSecretName": None})
    ),
    ("ChassisReady", "CentralNotFound"): lambda: agent().remove(OVN_CENTRAL, "ovn"),
    ("ChassisReady", "CentralReadError"): lambda: unreadable(agent(), OVN_CENTRAL, "ovn"),
    ("ChassisReady", "CentralNotReady"): lambda: agent().change(OVN_CENTRAL, "ovn", status=None),
    ("ChassisReady", "CentralNotExternallyReachable"): lambda: agent().change(OVN_CENTRAL, "ovn", spec=ELSEWHERE),
    ("DaemonSetReady", "DaemonSetProgressing"): lambda: agent().hang("agent-metadata-agent"),
    ("DaemonSetReady", "DaemonSetError"): lambda: agent().refuse(DAEMON_SET),
}
