"""An install whose inputs come late, and what `neutronctl status` says of a stuck one."""

from kube.kinds import AGENT, DEPLOYMENT, JOB, SECRET
from sandbox.kubelet.simulated import owned_by
from sandbox.waiting import until
from tests.support import examples
from tests.support.cli import neutronctl

INPUTS = {
    (obj["kind"], obj["metadata"]["name"]): obj for obj in [*examples.inputs("cobaltcore"), examples.store("own")]
}

# Each wait, and the input that ends it.
WAITS = [
    ("SecretsReady", "SecretStoreNotReady", ("SecretStore", "own")),
    ("SecretsReady", "WaitingForDBCredentials", ("Secret", "neutron-db")),
    ("SecretsReady", "WaitingForServiceUserCredentials", ("Secret", "neutron-keystone")),
    ("SecretsReady", "WaitingForMessagingCredentials", ("RabbitmqCluster", "rabbitmq")),
    ("SecretsReady", "WaitingForMessagingCredentials", ("Secret", "rabbitmq-default-user")),
    ("OVNEndpointsReady", "OVNCentralNotFound", ("OVNCentral", "ovn")),
    ("OVNEndpointsReady", "OVNClientSecretPending", ("Secret", "ovn-client")),
    ("DatabaseReady", "ClusterNotReady", ("MariaDB", "mariadb")),
]
AGENT_WAITS = [
    ("ChassisReady", "ChassisNotFound", ("OVNChassis", "hypervisors")),
    ("SecretsReady", "WaitingForNovaSharedSecret", ("Secret", "nova-metadata")),
]


def status(cloud, name, check=0):
    return neutronctl("status", name, "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, check=check)


def test_an_install_waits_for_each_input_when_they_come_in_the_worst_order(cloud):
    syncing = cloud.sandbox.kubelet.hang(cloud.namespace, owned_by("neutron-db-sync"))
    cloud.apply(examples.neutron("cobaltcore", secretStoreRef={"kind": "SecretStore", "name": "own"}))
    for type_, reason, missing in WAITS:
        cloud.quiet()
        assert cloud.shows(type_, reason)["status"] == "False"
        cloud.apply(INPUTS[missing])
    cloud.shows("DatabaseReady", "DBSyncInProgress")
    cloud.quiet()
    assert cloud.get(JOB, "neutron-db-sync") and not cloud.list(DEPLOYMENT)
    syncing.release()
    cloud.ready()

    cloud.apply(examples.agent("cobaltcore"))
    for type_, reason, missing in AGENT_WAITS:
        assert cloud.shows(type_, reason, AGENT)["status"] == "False"
        cloud.apply(INPUTS[missing])
    cloud.ready(AGENT)

    # No watch tells of an API coming up, or of pods. So those waits may also end by a timer.
    changes = cloud.operator.records("status changed")
    polled = ("NeutronAPIReady", "DatabaseReady: db_sync", "DeploymentReady", "WorkersReady", "DaemonSetReady")
    probed = {index + 1 for index, change in enumerate(changes) if change["detail"].startswith(polled)}
    assert len(changes) > len(WAITS + AGENT_WAITS)
    assert {change["cause"] for index, change in enumerate(changes) if index not in probed} == {"watch"}


def test_status_shows_the_failed_job_without_credentials_and_then_the_failing_pods(cloud):
    log = (
        "connecting to mysql+pymysql://neutron:example-database-password@mariadb/neutron\n"
        "tried example-broker-password too; password = another-one\n"
        "OperationalError: Access denied for user 'neutron' (using password: YES)"
    )
    failing = cloud.sandbox.kubelet.fail(cloud.namespace, owned_by("neutron-db-sync"), log=log)
    cloud.sandbox.kubelet.never_start(cloud.namespace, owned_by("neutron"))
    cloud.apply(examples.inputs(), examples.neutron())
    cloud.shows("DatabaseReady", "DBSyncFailed")

    said = status(cloud, "neutron").stdout
    assert "Waiting for Database: DBSyncFailed" in said
    assert said.endswith(
        "The end of the log of Job neutron-db-sync:\n"
        "  connecting to mysql+pymysql://neutron:***@mariadb/neutron\n"
        "  tried *** too; password = ***\n"
        "  OperationalError: Access denied for user 'neutron' (using password: YES)\n"
    )
    assert "\x1b" not in said

    failing.release()
    cloud.patch(SECRET, "neutron-db", {"stringData": {"password": "the-right-one"}})
    cloud.shows("DeploymentReady", "WaitingForDeployment")

    def with_two_failing_pods():
        text = status(cloud, "neutron").stdout
        return text.partition("Pods that are not well")[2].count("ImagePullBackOff") == 2 and text

    said = until(with_two_failing_pods, "two pods")
    assert "Waiting for Deployment: WaitingForDeployment" in said
    assert "db-sync" not in said

    assert "is called nothing in namespace" in status(cloud, "nothing", check=1).stderr
    refusal = neutronctl("approve", "neutron", "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, check=1)
    assert "waits for no approval: DatabaseReady is DatabaseSynced" in refusal.stderr
