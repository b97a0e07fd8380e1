"""A cloud without the rest of CobaltCore: no CRD but ours, its own OVN, plain Secrets and a private registry."""

import pytest

from kube.kinds import AGENT, CONFIG_MAP, CRD, CRON_JOB, DAEMON_SET, GROUP, JOB, NEUTRON, POD, SECRET
from sandbox import Sandbox
from sandbox.errors import SandboxError
from sandbox.waiting import until
from tests.support import examples
from tests.support.certificates import bundle
from tests.support.cloud import Cloud

POLICY = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "policy"}, "data": {"policy.yaml": "{}"}}
AUTHORITY = examples.secret("keystone-ca", **{"ca.crt": bundle()})
EXTRAS = {
    "imagePullSecrets": [{"name": "registry"}],
    "extraMounts": [
        {"mountPath": "/etc/keystone-ca", "secretRef": {"name": "keystone-ca"}},
        {"mountPath": "/etc/neutron-policy", "configMapRef": {"name": "policy"}},
    ],
}
SERVING = [
    *["agent-metadata-agent"] * 2,
    *["neutron"] * 2,
    "neutron-ovn-maintenance-worker",
    "neutron-periodic-workers",
]


@pytest.fixture(scope="module")
def plain():
    with Sandbox("plain", neighbour_crds=False) as sandbox, Cloud(sandbox, sandbox.create_namespace("plain")) as cloud:
        cloud.install(agent=True)
        yield cloud


def both_ready(cloud):
    for kind in (NEUTRON, AGENT):
        cloud.ready(kind)
    cloud.quiet()


def test_the_minimal_example_is_ready_with_no_crd_but_ours(plain):
    assert {crd["spec"]["group"] for crd in plain.client.list(CRD)} == {GROUP}
    for kind in (NEUTRON, AGENT):
        assert {entry["status"] for entry in plain.conditions(kind).values()} == {"True"}
        assert plain.operator.metric("neutron_operator_resource_condition", kind=kind.name, type="Ready") == 1
    files = {name: text for obj in plain.list(CONFIG_MAP) for name, text in obj["data"].items()}
    assert "ovn_nb_connection = ssl:192.0.2.10:6641\n" in files["ml2_conf.ini"]
    assert "ovn_sb_connection = ssl:192.0.2.20:6642\n" in files["neutron_ovn_metadata_agent.ini"]
    assert plain.get(SECRET, "neutron-ovn-client")["data"] == plain.get(SECRET, "ovn-client")["data"]
    pod = plain.get(DAEMON_SET, "agent-metadata-agent")["spec"]["template"]["spec"]
    assert pod["nodeSelector"] == {"example.com/hypervisor": "true"}
    assert plain.status(AGENT)["numberReady"] == 2


@pytest.mark.parametrize(
    ("kind", "change", "refusal"),
    [
        (NEUTRON, '{"ovn": {"centralRef": {"name": "ovn"}}}', "exactly one of"),
        (AGENT, '{"chassisRef": {"name": "hypervisors"}}', "exactly one of"),
        (NEUTRON, '{"approvals": ["Migrate"]}', "Unsupported value"),
        (NEUTRON, '{"extraMounts": [{"mountPath": "/etc/extra"}]}', "exactly one of"),
    ],
)
def test_the_schema_refuses_a_bad_spec_without_the_webhooks(plain, kind, change, refusal):
    name = plain.get(kind)["metadata"]["name"]
    with pytest.raises(SandboxError, match=refusal):
        plain.kubectl("patch", kind.plural, name, "--type=merge", f'--patch={{"spec": {change}}}')


@pytest.mark.parametrize(
    ("change", "shown", "text"),
    [
        ({"ovn": {"external": {"northbound": "192.0.2.10:6641"}}}, "InvalidSpec", "spec.ovn.external.northbound"),
        ({"extraMounts": [{"mountPath": "/etc/neutron/a", "secretRef": {"name": "a"}}]}, "InvalidSpec", "collides"),
        ({"requireSecretStore": True}, "SecretStoreNotReady", "openbao-cluster-store"),
        ({"serviceUser": {"secretRef": {"name": "x"}}}, "WaitingForServiceUserCredentials", "plain/x does not exist"),
    ],
)
def test_what_the_schema_lets_through_closes_a_gate_and_touches_no_child(plain, change, shown, text):
    before, spec = plain.writes(), plain.get(NEUTRON)["spec"]
    plain.edit(**change)
    assert text in plain.shows("SecretsReady", shown)["message"]
    until(lambda: not plain.operator.metric("neutron_operator_resource_condition", kind="Neutron", type="Ready"), "0")
    plain.edit(**{name: spec.get(name) for name in change})
    plain.ready()
    assert plain.writes() == before


def test_pull_secrets_and_extra_files_reach_every_pod_and_a_changed_file_rolls_them(plain):
    before = plain.writes()
    plain.edit(ovnDBSync={"suspend": True}, **EXTRAS)
    plain.edit(AGENT, **EXTRAS)
    for missing in (AUTHORITY, POLICY):
        for kind in (NEUTRON, AGENT):
            text = f"{missing['kind']} plain/{missing['metadata']['name']}"
            until(lambda: text in plain.shows("SecretsReady", "WaitingForExtraMount", kind)["message"], text)  # noqa: B023
        assert plain.writes() == before
        plain.apply(missing)
    both_ready(plain)
    plain.delete(JOB, "neutron-db-sync")  # no such edit runs it again
    until(lambda: plain.pod_starts().count("neutron-db-sync") == 2, "another db-sync")
    both_ready(plain)

    until(lambda: len(plain.list(POD)) == len(SERVING) + 1, "the old pods to go")
    scheduled = plain.get(CRON_JOB, "neutron-ovn-db-sync")["spec"]["jobTemplate"]["spec"]["template"]
    for pod in (*plain.list(POD), scheduled):
        assert pod["spec"]["imagePullSecrets"] == [{"name": "registry"}]
        read_only = {m["mountPath"] for m in pod["spec"]["containers"][0]["volumeMounts"] if m.get("readOnly")}
        assert read_only >= {"/etc/keystone-ca", "/etc/neutron-policy"}

    earlier, before = len(plain.pod_starts()), plain.writes()
    plain.patch(SECRET, "keystone-ca", {"stringData": {"ca.crt": "garbage"}})
    for kind in (NEUTRON, AGENT):
        plain.shows("CertificatesValid", "CertificateRefused", kind)
    assert plain.writes() == before
    plain.patch(CONFIG_MAP, "policy", {"data": {"policy.yaml": '{"get_network": "!"}'}})
    until(lambda: len(plain.pod_starts()) >= earlier + len(SERVING), "new pods", 120)
    both_ready(plain)
    assert sorted(plain.pod_starts()[earlier:]) == SERVING
    assert [event["count"] for event in plain.events("Rotated") if "policy" in event["message"]] == [1, 1]
