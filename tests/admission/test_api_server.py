"""The table of rules, through a real API server with the webhooks registered."""

import itertools
import json
from contextlib import AsyncExitStack, contextmanager

import pytest
from hypothesis import HealthCheck, given, settings

from crds import documents
from crds.admission import default
from kube.blocking import run
from kube.client import Client, path_of
from kube.errors import ApiError
from kube.kinds import NEUTRON, kind_of
from reconcile_loop.controllers import webhooks
from reconcile_loop.runtime.tls_server import serve_tls
from sandbox import Sandbox
from sandbox.control_plane import VERSION
from sandbox.pki import Authority
from sandbox.waiting import until
from tests.admission.resources import agent, changed, neutron, rollout
from tests.admission.rules import ADMITTED, RULES, WARNINGS
from tests.admission.strategies import NAMESPACE, agents, neutrons

_numbers = itertools.count()
# Stored before the webhooks exist, as an earlier operator or a bypass leaves them.
REFUSED_KEY = {"extraConfig": {"ovn": {"ovn_sb_connection": "tcp:192.0.2.1:6642"}}}
BARE_VALUES = {
    "quotas": {"quota_port": 8, "track_quota_usage": False},
    "oslo_policy": {"policy_dirs": ["/usr/a", "/usr/b"]},
}
LEGACY = {
    "old-release": neutron({"openStackRelease": "2024.2"}),
    "refused-key": neutron(REFUSED_KEY),
    "agent-refused-key": agent(REFUSED_KEY),
    "unknown-option": neutron({"extraConfig": {"quotas": {"nope": "1"}}}),
    "n" * 41: neutron(),
    "eu.west": neutron({"extraConfig": BARE_VALUES}),
    "finalized": neutron({"/metadata.finalizers": ["example.com/hold"], "jobs.priorityClassName": "gone"}),
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its own control plane, since a registration would reach every other test."""
    identity = Authority("webhooks").issue("webhooks", "127.0.0.1")
    certificates = identity.write(tmp_path_factory.mktemp("certificates"))
    with Sandbox("admission", neighbour_crds=False, nodes=1, hypervisors=0) as sandbox:
        sandbox.create_namespace(NAMESPACE)
        for name, obj in LEGACY.items():
            backend = {"cache.backend": "dogpile.cache.pymemcache"} if obj["kind"] == "Neutron" else {}
            sandbox.client.create(changed(obj, {"/metadata.name": name, **backend}))
        stack = AsyncExitStack()
        client = run(stack.enter_async_context(Client(sandbox.client.credentials)))
        try:
            port = run(stack.enter_async_context(serve_tls(webhooks.application(client), "127.0.0.1", 0, certificates)))
            sandbox.apply(webhooks.configurations(f"https://127.0.0.1:{port}", identity.authority))
            probe = neutron({"region": "\n"})
            until(lambda: "admission webhook" in send(sandbox, probe)[1].get("message", ""), "both webhooks to answer")
            yield sandbox
        finally:
            run(stack.aclose())


def send(cluster, obj, method="POST"):
    """A dry run: its status, body and warnings."""
    name = obj["metadata"]["name"] if method == "PUT" else ""
    path = path_of(kind_of(obj), obj["metadata"]["namespace"], name)
    response = cluster.client.send(method, path, body=obj, params={"dryRun": "All", "fieldValidation": "Strict"})
    return response.status, json.loads(response.body), response.headers.get("Warning", "").replace('\\"', '"')


def stored(cluster, name):
    return cluster.client.get(kind_of(LEGACY[name]), "default", name)


@contextmanager
def refused(words):
    with pytest.raises(ApiError) as refusal:
        yield
    assert words in str(refusal.value)
    assert refusal.value.status == 422


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_the_api_server_refuses_what_breaks_a_rule(cluster, rule):
    if rule.old:
        live = cluster.client.create(changed(rule.old, {"/metadata.name": f"update-{next(_numbers)}"}))
        status, body, _ = send(cluster, {**rule.obj, "metadata": live["metadata"]}, "PUT")
    else:
        status, body, _ = send(cluster, rule.obj)
    path, words = rule.server or (rule.path, rule.words)
    if words == "unknown" or words.startswith("unknown field"):
        assert (status, f'unknown field "{path}"' in body["message"]) == (400, True), body
    else:
        assert status == 422, body
        assert not (rule.server and "admission webhook" in body["message"]), "the CRD alone must hold this rule"
        assert any(cause["field"] == path and words in cause["message"] for cause in body["details"]["causes"]), body


@pytest.mark.parametrize("obj", ADMITTED)
def test_the_api_server_stores_what_defaulting_gives(cluster, obj):
    status, body, warning = send(cluster, obj)
    assert (status, warning) == (201, ""), body
    assert body["spec"] == default(obj)["spec"]


def test_the_api_server_stores_any_admitted_object_with_our_defaults(cluster):
    @settings(max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(neutrons() | agents())
    def check(obj):
        status, body, _ = send(cluster, obj)
        assert status == 201, body
        assert body["spec"] == default(obj)["spec"]

    check()


@pytest.mark.parametrize(("obj", "words"), WARNINGS)
def test_a_warning_reaches_the_client(cluster, obj, words):
    status, body, warning = send(cluster, obj)
    assert status == 201, body
    assert words in warning


def test_a_minimal_resource_is_stored_with_the_go_operators_defaults(cluster):
    obj = neutron({"nova.serviceUser.secretRef.name": "nova", "apiServer.uwsgi": {}, "ovnDBSync": {}})
    spec = send(cluster, obj)[1]["spec"]
    account = {"projectName": "service", "userDomainName": "Default", "projectDomainName": "Default"}
    assert spec == obj["spec"] | {
        "cache": {"servers": ["cache.example:11211"], "backend": "dogpile.cache.pymemcache"},
        "messaging": {"secretRef": {"name": "bus", "key": "transport_url"}},
        "ovn": {"centralRef": {"name": "ovn", "namespace": "default"}},
        "serviceUser": {**account, "username": "neutron", "secretRef": {"name": "keystone", "key": "password"}},
        "nova": {
            "serviceUser": {**account, "username": "neutron-nova", "secretRef": {"name": "nova", "key": "password"}}
        },
        "deployment": {"replicas": 3},
        "workers": {"deployment": {"replicas": 3}},
        "apiServer": {"uwsgi": {"processes": 2, "threads": 1, "httpKeepAlive": True}},
        "ovnDBSync": {"syncMode": "log"},
        "logging": {"format": "text", "level": "INFO", "debug": False},
    }
    created = send(cluster, agent({"novaMetadata.sharedSecretRef.name": "s", "messaging.secretRef.name": "bus"}))[1]
    shared = {"name": "s", "key": "shared_secret"}
    assert created["spec"]["novaMetadata"] == {"port": 8775, "protocol": "http", "sharedSecretRef": shared}
    assert created["spec"]["messaging"] == {"secretRef": {"name": "bus"}}


def test_all_faults_come_in_one_answer(cluster):
    changes = {"region": "a\nb", "ovnDBSync.schedule": "never", "jobs.priorityClassName": "absent", **REFUSED_KEY}
    status, body, _ = send(cluster, neutron(changes))
    assert (status, body["reason"]) == (422, "Invalid")
    assert {cause["field"]: cause["reason"] for cause in body["details"]["causes"]} == {
        "spec.region": "FieldValueInvalid",
        "spec.ovnDBSync.schedule": "FieldValueInvalid",
        "spec.jobs.priorityClassName": "FieldValueNotFound",
        "spec.extraConfig[ovn][ovn_sb_connection]": "FieldValueForbidden",
    }
    assert 'spec.jobs.priorityClassName: Not found: "absent"' in body["message"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("old-release", 'spec.openStackRelease "2024.2" is below 2025.1, the oldest OpenStack release'),
        ("refused-key", "spec.extraConfig[ovn][ovn_sb_connection]: ovn_sb_connection is managed via"),
        ("refused-key", "is no longer accepted in extraConfig"),
        ("unknown-option", ""),
        ("n" * 41, ""),
        ("eu.west", ""),
    ],
)
def test_an_unrelated_edit_of_a_legacy_object_is_admitted(cluster, name, words):
    status, body, warning = send(cluster, changed(stored(cluster, name), {"region": "two"}), "PUT")
    assert status == 200, body
    assert words in warning if words else not warning


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("old-release", {"openStackRelease": "2024.1"}, "must be 2025.1 or later"),
        ("refused-key", {"extraConfig.ovn.ovn_sb_connection": "other"}, "must not be set in extraConfig"),
        ("agent-refused-key", {"metadataWorkers": 1}, "must not be set in extraConfig"),
        ("unknown-option", {"extraConfig.quotas.quota_port": "1"}, "no such option"),
    ],
)
def test_an_edit_that_touches_a_legacy_objects_fault_is_refused(cluster, name, changes, words):
    with refused(words):
        cluster.client.replace(changed(stored(cluster, name), changes))


def test_the_finalizer_of_an_invalid_object_can_be_removed(cluster):
    release = {"/metadata.finalizers": []}
    with refused("Not found"):
        cluster.client.replace(changed(stored(cluster, "finalized"), release))
    cluster.client.delete(NEUTRON, "default", "finalized")
    with refused("Not found"):
        cluster.client.replace(changed(stored(cluster, "finalized"), {**release, "region": "two"}))
    cluster.client.replace(changed(stored(cluster, "finalized"), release))
    assert stored(cluster, "finalized") is None


def test_bare_values_are_stored_without_the_webhooks_and_a_list_is_applied_whole(cluster):
    assert stored(cluster, "eu.west")["spec"]["extraConfig"] == BARE_VALUES
    for value in ("a", ["b", "c"], ["c"], 1):
        obj = neutron({"/metadata.name": "applied", "extraConfig.oslo_policy.policy_dirs": value})
        assert cluster.client.apply(obj)["spec"]["extraConfig"] == obj["spec"]["extraConfig"]


def test_a_rollout_takes_a_new_timeout_and_failure_policy(cluster):
    live = cluster.client.create(rollout({"/metadata.name": "tuned"}))
    updated = cluster.client.replace(changed(live, {"timeout": "1h", "onFailure": "Rollback"}))
    assert updated["spec"] == {**live["spec"], "timeout": "1h", "onFailure": "Rollback"}


def test_the_webhook_refuses_a_spec_past_the_limits(cluster):
    with refused("has more than 20000 values"):
        cluster.client.create(neutron({"extraConfig.plugin": {f"k{number}": "" for number in range(20_000)}}))
    with refused("is nested more than 100 levels deep"):
        cluster.client.create(rollout({"patches.Neutron.spec" + ".a" * 120: 1}))


def test_kubectl_prints_what_validate_reads(cluster, tmp_path):
    cluster.client.create(neutron({"/metadata.namespace": NAMESPACE}))
    for form in ("yaml", "json"):
        path = tmp_path / f"got.{form}"
        path.write_text(cluster.kubectl("get", "neutrons", "-n", NAMESPACE, "-o", form, "--show-managed-fields"))
        (document,), warnings = documents.load([path])
        assert (document.object, warnings) == (cluster.client.get(NEUTRON, NAMESPACE, "a"), [])


def test_unquoted_scalars_mean_what_they_mean_to_kubectl(cluster):
    words = (
        "y N yes Off tRUE ~ 1e3 0o17 017 089 0x1F 0b11 1_000 +1 .5 3.0 1:30 2026.10 2026-01-02 1.2.3 -0x1 '1' !!str.1"
    )
    values = "".join(f"\n    - {word.replace('!!str.', '!!str ')}" for word in words.split())
    text = (
        f"apiVersion: {NEUTRON.api_version}\nkind: NeutronRollout\nmetadata: {{name: a}}\n"
        f"spec:\n  base: &base {{a: 1, b: 2}}\n  merged: {{<<: *base, b: 3, on: 4, 5: 6}}\n  values:{values}\n"
    )
    printed = cluster.kubectl("create", "--dry-run=client", "--validate=false", "-o", "json", "-f", "-", input=text)
    assert json.dumps(documents.parse(text, "a")[0].object["spec"], sort_keys=True) == json.dumps(
        json.loads(printed)["spec"], sort_keys=True
    )


@pytest.mark.parametrize(
    ("command", "keeps"), [("create", True), ("apply --server-side", True), ("apply", False)], ids=str
)
def test_only_some_kubectl_commands_keep_a_null_in_a_patch(cluster, command, keeps):
    name, keeps = f"null-{next(_numbers)}", keeps or VERSION.startswith("1.29.")  # that kubectl drops none
    obj = rollout({"/metadata.name": name, "patches.Neutron.spec": {"region": "two", "nova": None}})
    cluster.kubectl(*command.split(), "-f", "-", input=json.dumps(obj))
    patch = cluster.client.get(kind_of(obj), "default", name)["spec"]["patches"]["Neutron"]["spec"]
    assert patch == ({"region": "two", "nova": None} if keeps else {"region": "two"})
