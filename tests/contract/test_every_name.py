"""Every reason, event and metric of the contract is produced by some scenario.

`SchemaDriftDetected` and `WaitingForConfig` cannot occur, and are not listed.
"""

from kube.kinds import AGENT, NEUTRON
from sandbox.waiting import until
from tests.planner.scenarios import FALSE, TRUE
from tests.support import examples, policy
from tests.support.cloud import Cloud
from tests.targets.in_process import finalize_at
from tests.targets.placing import PLACED
from tests.targets.registering import registration

REASONS = """
    APIHealthy APIUnhealthy AllReady CapabilityProbeFailed CentralNotExternallyReachable CentralNotFound
    CentralNotReady CentralReadError ChassisNotFound ChassisNotReady ChassisOnAnotherCluster ChassisReadError
    ChassisResolved ClusterNotReady ClusterSecretStoreUnsupported ConfigError ConnectionFailed ContractFailed
    ContractInProgress DBSyncFailed DBSyncInProgress DaemonSetError DaemonSetProgressing DaemonSetReady DatabaseSynced
    DeploymentReady DowngradeNotSupported EndpointNotReady ExpandFailed ExpandInProgress GatewayAPINotInstalled
    HPANotRequired HPAReady HTTPRouteAccepted HTTPRouteNotAccepted HTTPRouteNotRequired HealthCheckFailed
    HealthCheckTimeout ImageReleaseMismatch MigrateFailed MigrateInProgress NetworkPolicyNotRequired NetworkPolicyReady
    NoOwnedKeysOverridden NotAllReady OVNCentralNotFound OVNCentralReadError OVNClientSecretIncomplete
    OVNClientSecretMirrorFailed OVNClientSecretPending OVNClientSecretReadError OVNDBSyncJobFailed OVNDBSyncNotRequired
    OVNDBSyncScheduled OVNDBSyncSuspended OVNEndpointsPending OVNEndpointsResolved SecretStoreNotReady SecretsAvailable
    TargetClusterUnavailable UpgradePathInvalid UpgradeRollingUpdate UpgradeTargetChanged VPAError VPANotInstalled
    VPANotRequired VPAReady VersionParseError WaitingForDBCredentials WaitingForDatabase WaitingForDeployment
    WaitingForMessagingCredentials WaitingForNovaMetadataCA WaitingForNovaNotifierCredentials WaitingForNovaSharedSecret
    WaitingForServiceUserCredentials WaitingForWorkers WorkersReady
"""
EVENTS = """
    ContractFailed DBSyncFailed DBSyncMetricEmissionDeferred DatabaseFinalized DatabaseSynced DeploymentRolloutComplete
    DowngradeNotSupported ExpandComplete ExpandFailed ExtraConfigOwnedKeyOverride FinalizingDatabase
    ImageReleaseMismatch MetadataSharedSecretMirrorReaped MigrateComplete MigrateFailed OVNDBSyncJobFailed
    OVNDBSyncMetricEmissionDeferred RemoteChildrenAbandoned UpgradeAborted UpgradeComplete UpgradeInitiated
    UpgradePathInvalid UpgradeTargetChanged VersionParseError
"""
METRICS = """
    db_sync_duration_seconds db_sync_total ovn_db_sync_duration_seconds ovn_db_sync_total reconcile_duration_seconds
    reconcile_errors_total
"""
MIRROR = {"labels": {"neutron.openstack.c5c3.io/metadata-shared-secret-mirror": "true"}}


def count_jobs_late(cloud):
    """The annotations that mark a Job as counted cannot be written at first."""

    def probe():
        marked = {"metadata": {"annotations": {"cobaltcore.c5c3.io/last-probe": "x"}}}
        cloud.patch(NEUTRON, "neutron", marked, dry_run=True)

    cloud.apply(examples.neutron("cobaltcore", ovnDBSync={"suspend": True}))
    marks = "has(object.metadata.annotations) && object.metadata.annotations.exists(k, k.contains('/last-'))"
    with policy.refusing(cloud, "neutrons", marks, probe):
        cloud.apply(examples.inputs("cobaltcore"))
        cloud.ready()
        cloud.kubectl("create", "job", "run", "--from=cronjob/neutron-ovn-db-sync")
        until(lambda: cloud.events("OVNDBSyncMetricEmissionDeferred"), "the second deferral")
    cloud.annotate({"example.com/look": "again"})
    until(lambda: cloud.operator.metric("neutron_operator_db_sync_total"), "the next pass to count them")
    cloud.edit(openStackRelease="2027.1", image={"tag": "2027.1"})
    cloud.shows("DatabaseReady", "UpgradePathInvalid")
    cloud.quiet()


def reap_a_mirror(cloud):
    """The target is the same API server under another name."""
    cloud.apply(registration("site-b", cloud.sandbox.kubeconfig.read_text()), examples.agent(**PLACED))
    cloud.apply(examples.patched(examples.secret("mirror", shared_secret="x"), {"metadata": MIRROR}))
    cloud.ready(AGENT)
    cloud.delete(AGENT)
    until(lambda: not cloud.get(AGENT), "the agent to go")


def abandon(cloud):
    metadata = {"name": "lost", "finalizers": ["openstack.c5c3.io/remote-children"]}
    (resource,) = cloud.apply(examples.agent("minimal", metadata, targetClusterRef={"name": "lost"}))
    cloud.delete(AGENT, "lost")
    finalize_at(cloud.sandbox, resource, 0, 302)


def test_the_operator_produces_every_child_under_its_promised_name(sandbox, namespace):
    benches = [scenario().run() for scenario in (TRUE | FALSE).values()]
    reasons = {entry["reason"] for bench in benches for entry in bench.status["conditions"]}
    events = {event.reason for bench in benches for event in bench.events}

    with Cloud(sandbox, namespace, f"--clusters-namespace={namespace}") as cloud:
        count_jobs_late(cloud)
        samples = {sample.name.removesuffix("_count") for sample in cloud.operator.samples() if sample.value}
        reap_a_mirror(cloud)
        cloud.delete(NEUTRON)
        until(lambda: cloud.events("DatabaseFinalized"), "the finalizer")
    abandon(cloud)
    events |= {event["reason"] for event in cloud.events()}

    assert set(REASONS.split()) - reasons == set()
    assert set(EVENTS.split()) - events == set()
    assert {f"neutron_operator_{name}" for name in METRICS.split()} - samples == set()
