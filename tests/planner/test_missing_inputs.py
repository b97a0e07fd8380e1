"""Every missing input is named at once: in the condition, in a preview and by `render`."""

import pytest

from components.forecast import forecast
from components.plan.missing import ALSO
from components.workloads.pod_states import JOB_NAME
from kube.kinds import CLUSTER_SECRET_STORE, EXTERNAL_SECRET, JOB, OVN_CENTRAL, OVN_CHASSIS, SECRET, SECRET_STORE
from stacks.preview.builder import build_report
from stacks.preview.dry_run import DryRun
from stacks.preview.report import Preview
from tests.planner.bench import Bench, agent, neutron
from tests.planner.dumps import BACKUP
from tests.support import examples
from tests.support.examples import secret

SHARED = {
    "extraMounts": [
        {"mountPath": "/etc/a", "secretRef": {"name": "files"}},
        {"mountPath": "/etc/b", "configMapRef": {"name": "policy"}},
        {"mountPath": "/etc/c", "secretRef": {"name": "files"}},
    ],
    "extraConfigFrom": [
        {"section": "profiler", "option": "hmac_keys", "secretKeyRef": {"name": "first", "key": "a"}},
        {"section": "profiler", "option": "connection_string", "secretKeyRef": {"name": "second", "key": "b"}},
    ],
    "messaging": {"secretRef": {"name": "neutron-broker"}, "tls": {"caBundleSecretRef": {"name": "broker-ca"}}},
    "imagePullSecrets": [{"name": "registry"}],
}
OF_BOTH = ["files", "policy", "first", "second", "neutron-broker", "broker-ca", "registry", "ovn-client"]
DATABASE_TLS = {"database": {"tls": {"mode": "verify-ca", "caBundleSecretRef": {"name": "db-ca"}}}}


def bare(resource, *inputs):
    bench = Bench(resource, inputs)
    bench.view.unserved = {EXTERNAL_SECRET, SECRET_STORE, CLUSTER_SECRET_STORE}
    return bench


def previewed(bench):
    preview = Preview(bench.resource["kind"], "openstack", "neutron", None, exists=False)
    build_report(preview, forecast(bench.resource, bench.view, bench.settings), DryRun(), None, bench.view)
    return preview


@pytest.mark.parametrize(
    ("resource", "reason", "own"),
    [
        (
            examples.neutron(nova={"serviceUser": {"secretRef": {"name": "nova"}}}, **DATABASE_TLS, **SHARED),
            "WaitingForDBCredentials",
            ["neutron-db", "neutron-keystone", "nova", "db-ca"],
        ),
        (
            examples.agent(novaMetadata={"protocol": "https", "caBundleSecretRef": {"name": "nova-ca"}}, **SHARED),
            "WaitingForNovaSharedSecret",
            ["nova-metadata", "nova-ca"],
        ),
    ],
    ids=["Neutron", "agent"],
)
def test_an_empty_namespace_gets_one_list_with_each_object_once(resource, reason, own):
    bench = bare(resource).run()
    _, said, message = bench.says("SecretsReady")
    assert (said, bench.writes) == (reason, [])
    assert sorted(ref.name for ref in bench.plan().stop.absent) == sorted([*own, *OF_BOTH])
    assert [message.count(f"openstack/{name}") for name in (*OF_BOTH, *own[:1])] == [1] * (len(OF_BOTH) + 1)
    *lines, summary = previewed(bench).stop.messages
    assert lines == message.split(ALSO) and summary.endswith("are neither in the cluster nor in the files")


def test_every_missing_key_is_named_and_the_list_shrinks_as_inputs_come():
    bench = bare(examples.neutron(), secret("neutron-db", other="x"), secret("ovn-client", **{"ca.crt": "x"})).run()
    message = bench.says("SecretsReady")[2]
    assert 'has no value under "username", "password"' in message and "carries no tls.crt, tls.key" in message

    bench.put(*examples.inputs()).remove(SECRET, "neutron-keystone").run()
    assert bench.says("SecretsReady")[2] == "Service-user credentials: Secret openstack/neutron-keystone does not exist"


def test_references_to_neighbours_and_the_claim_are_listed_too():
    message = Bench(examples.neutron("cobaltcore", backup=BACKUP), []).run().says("SecretsReady")[2]
    wanted = ("openbao-cluster-store", "neutron-db", "neutron-keystone", "RabbitmqCluster", "OVNCentral", "MariaDB")
    assert [each for each in (*wanted, "PersistentVolumeClaim") if each not in message] == []

    bench = agent().remove(OVN_CHASSIS, "hypervisors").remove(SECRET, "nova-metadata").run()
    assert "nova-metadata" in bench.says("ChassisReady")[2]


def test_a_secret_that_external_secrets_should_fill_still_names_its_keys():
    bench = neutron().put(secret("neutron-db", username="x")).run()
    assert bench.says("SecretsReady")[2].endswith('Secret openstack/neutron-db has no value under "password"')


def test_an_unreadable_input_hides_no_other_and_the_list_writes_nothing():
    bench = neutron().run().remove(SECRET, "neutron-db").remove(SECRET, "neutron-transport-url")
    bench.remove(SECRET, "neutron-keystone").view.unreadable = {(OVN_CENTRAL, "ovn")}
    assert "neutron-keystone" in bench.run().says("SecretsReady")[2] and bench.writes == []


def test_a_certificate_that_only_the_kubelet_waits_for_is_named():
    bench = neutron("minimal", **DATABASE_TLS)
    assert previewed(bench).warnings == ["new pods would wait for Secret openstack/db-ca, which does not exist"]

    bench.hang("neutron-db-sync").run().add_pod("one", {JOB_NAME: "neutron-db-sync"}).put(secret("db-ca", a="b")).run()
    assert bench.get(JOB, "neutron-db-sync")
    assert bench.says("DatabaseReady")[2].endswith("wait for Secret openstack/db-ca, which has no ca.crt")
