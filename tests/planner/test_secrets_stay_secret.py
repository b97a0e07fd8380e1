"""Nothing but a Secret has a password or its plain hash, and no namespace gets another's keys unasked."""

import hashlib
import json
from unittest import mock

import pytest
from oslo_config import cfg

from components.plan.child import pod_template
from components.workloads.rendering import pending_lines
from crds.annotations import ALLOWED_NAMESPACES, RESTART
from kube.kinds import CONFIG_MAP, CRON_JOB, DEPLOYMENT, JOB, OVN_CENTRAL, RABBITMQ, SECRET
from kube.objects import secret_data
from tests.planner import accidents
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.scenarios import with_foreign_central
from tests.planner.test_secret_options import AGENT, API, effective, with_option
from tests.support.certificates import identity
from tests.support.examples import RELEASE_2, patched, secret

WORD = "Tr0ub4dor"
KEY = "key.neutron.neutron"
INLINE = {
    "extraConfig": {
        "designate": {"password": f"{WORD}-1", "url": f"https://u:{WORD}-2@dns.example"},
        "site": {"api_key": f"{WORD}-3", "plain": "shown"},
        "cache": {"backend_argument": ["a:b", f"auth:{WORD}-4"]},
    },
    "extraConfigSections": ["site"],
}
EVERYWHERE = INLINE | {
    "keystoneEndpoint": f"http://u:{WORD}-5@keystone.example/v3",
    "keystonePublicEndpoint": f"https://u:{WORD}-6@keystone.example/v3",
    "nova": {"serviceUser": {"secretRef": {"name": "nova"}}},
    "extraConfigFrom": [
        {"section": "placement", "option": "password", "secretKeyRef": {"name": "nova", "key": "password"}}
    ],
    "extraMounts": [{"mountPath": "/etc/extra", "secretRef": {"name": "nova"}}],
    "ovnDBSync": {},
    "rpc": {},
}


def public(bench):
    objects = [obj for key, obj in bench.view.objects.items() if key[1] != SECRET]
    metadata = [obj["metadata"] for key, obj in bench.view.objects.items() if key[1] == SECRET]
    return json.dumps([objects, metadata, [plan.status for plan in bench.plans], bench.events])


def digests(bench, workload=API):
    return set(pod_template(bench.get(*workload))["metadata"]["annotations"].values())


def plant(bench, round_):
    names = ("neutron-keystone", "nova", "neutron-db", "rabbitmq-default-user")
    for name in names:
        values = {"username": "u", "host": "h", "port": "1", "password": f"{WORD}-{name}-{round_}"}
        bench.put(secret(name, **values))
    return bench.put(secret("nova-metadata", shared_secret=f"{WORD}-shared-{round_}"))


@pytest.mark.parametrize("make", [lambda: neutron(**EVERYWHERE), lambda: agent(**INLINE)], ids=["neutron", "agent"])
def test_a_planted_password_and_its_hash_are_only_in_secrets(make):
    bench, hashed = make(), set()

    def sha256(value=b"", real=hashlib.sha256):
        hashed.add(real(value).hexdigest()[:8]) if WORD.encode() in value else None
        return real(value)

    with mock.patch("hashlib.sha256", sha256):
        plant(plant(bench, 1).run(), 2).run().edit(**RELEASE_2).run()
    revisions = {
        entry[:8]
        for plan in bench.plans
        for entry in plan.status.get("revisions", {}).values()
        if isinstance(entry, str)
    }
    shown = public(bench)
    assert bench.ready and WORD not in shown and "plain = shown" in shown
    assert len(hashed - revisions) > 1 and not [each for each in hashed - revisions if each in shown]


def test_every_pod_reads_a_moved_option_as_it_was_written():
    bench = plant(neutron(**EVERYWHERE), 1).run().edit(**RELEASE_2).run()
    for child in (child for child in bench.plan().children if child.kind in (DEPLOYMENT, JOB, CRON_JOB)):
        assert effective(bench, child, "designate", cfg.StrOpt("password")) == f"{WORD}-1"
        assert effective(bench, child, "cache", cfg.MultiStrOpt("backend_argument")) == ["a:b", f"auth:{WORD}-4"]
        assert effective(bench, child, "placement", cfg.StrOpt("password")) == f"{WORD}-nova-1"
    assert effective(bench, API, "keystone_authtoken", cfg.StrOpt("auth_url")) == EVERYWHERE["keystoneEndpoint"]
    assert effective(agent(**INLINE).run(), AGENT, "site", cfg.StrOpt("api_key")) == f"{WORD}-3"


def test_a_mount_in_the_folder_of_the_secret_options_stays():
    mount = {"mountPath": "/etc/neutron-secret-options", "secretRef": {"name": "neutron-db"}}
    bench = neutron(extraMounts=[mount], **INLINE).run()
    paths = [each["mountPath"] for each in bench.pod()["containers"][0]["volumeMounts"]]
    assert len(set(paths)) == len(paths) and effective(bench, API, "site", cfg.StrOpt("api_key")) == f"{WORD}-3"


def test_an_inline_password_that_waits_reaches_its_migration_and_no_pod():
    bench = neutron(approvals=["Expand"], **INLINE).run()
    bench.edit(extraConfig={"designate": {"password": "next"}}, **RELEASE_2).run()
    bench.view.now += 120
    accidents.approve(bench.run()).hang("neutron-db-expand").run()
    assert effective(bench, API, "designate", cfg.StrOpt("password")) == f"{WORD}-1"
    assert effective(bench, (JOB, "neutron-db-expand"), "designate", cfg.StrOpt("password")) == "next"
    assert f"{WORD}-1" not in repr(bench.hang().run().secret("neutron-secret-options"))


@pytest.mark.parametrize("rendering", [2, 3])
def test_a_migration_that_waited_reads_its_own_options_from_secrets(rendering):
    bench = with_option(neutron, "value", approvals=["Expand"])
    released(bench, 2) if rendering == 2 else bench.run()
    entries = bench.resource["spec"]["extraConfigFrom"]
    bench.edit(extraConfigFrom=[*entries, entries[0] | {"option": "second"}], **RELEASE_2).run()
    bench.view.now += 120
    accidents.approve(bench.run()).hang("neutron-db-expand").run()
    assert effective(bench, (JOB, "neutron-db-expand"), "site", cfg.StrOpt("second")) == "value"
    assert effective(bench, API, "site", cfg.StrOpt("second")) is None


@pytest.mark.parametrize(("kind", "workload"), [(neutron, API), (agent, AGENT)])
def test_a_running_cloud_is_mended_at_its_restart_and_its_old_config_maps_go(kind, workload):
    bench = released(kind(**INLINE), 2)
    before = bench.get(*workload)
    assert bench.run().get(*workload) == before and WORD in public(bench)
    assert not [write for write in bench.writes if "Secret" not in write]
    leaks = [
        line
        for line in pending_lines(bench.status)
        if line.startswith(f"{workload[0].name} {workload[1]} mends a leak")
    ]
    assert "from a ConfigMap to a Secret" in leaks[0] and "plain hash" in leaks[0]

    bench.hang(workload[1]).annotate({RESTART: "1"}).run()
    assert WORD in public(bench)
    assert WORD not in public(bench.hang().run()) and "pendingRestarts" not in bench.status


def test_the_config_map_of_a_password_that_was_removed_goes_at_once():
    bench = released(released(neutron(**INLINE), 2).edit(extraConfig=None), 2)
    assert WORD not in public(bench.run()) and len(bench.children(CONFIG_MAP)) == 1


def test_two_neutrons_with_the_same_secrets_share_no_digest():
    first, second = neutron().run(), neutron()
    second.view.entropy = b"other"
    assert len(digests(first)) == 4 and not digests(first) & digests(second.run())


def test_only_a_rotation_or_a_lost_key_changes_a_digest():
    bench = neutron().run()
    before, bench.view.entropy = digests(bench), b"other"
    for accident in (accidents.lose_status, accidents.restore, accidents.orphan_and_recreate):
        assert digests(accident(bench).run()) == before
    assert len(digests(bench.put(secret("neutron-keystone", password="rotated")).run()) - before) == 1
    bench.remove(SECRET, KEY).run()
    assert bench.ready and bench.writes.count("declare Deployment neutron") == 1 and bench.run().writes == []


def test_a_suspended_resource_gets_no_key():
    assert not released(neutron(), 2).remove(SECRET, KEY).edit(suspend=True).run().get(SECRET, KEY)


def test_cached_tokens_are_encrypted_unless_the_user_says_otherwise():
    def cache(bench):
        names = ("memcache_security_strategy", "memcache_secret_key")
        return [effective(bench, API, "keystone_authtoken", cfg.StrOpt(name)) for name in names]

    strategy, key = cache(neutron().run())
    assert strategy == "ENCRYPT" and len(key) == 64
    own = {"keystone_authtoken": {"memcache_secret_key": "mine"}}
    assert cache(neutron(extraConfig=own).run()) == ["ENCRYPT", "mine"]
    own = {"keystone_authtoken": {"memcache_security_strategy": "None"}}
    assert cache(neutron(extraConfig=own).run()) == ["None", None]


@pytest.mark.parametrize(
    ("allowed", "copied"), [(None, False), ("openstack-2", False), ("a, openstack", True), ("*", True)]
)
def test_another_namespace_must_allow_the_copy_of_its_ovn_key(allowed, copied):
    bench = with_foreign_central(allowed).run()
    assert (bench.ready, bool(bench.get(SECRET, "neutron-ovn-client"))) == (copied, copied)


def test_a_copy_from_before_stays_and_is_not_renewed():
    bench = with_foreign_central("openstack").run()

    def change(kind, name, **patch):
        bench.put(patched(bench.view.objects["", kind, "ovn", name], patch))

    change(OVN_CENTRAL, "ovn", metadata={"annotations": None})
    change(SECRET, "ovn-client", stringData=identity())
    assert bench.run().writes == [] and bench.run().ready
    (warning,) = (event for event in bench.events if event.type == "Warning")
    assert warning.reason == "OVNCentralNotAllowed" and f"{ALLOWED_NAMESPACES}=openstack" in warning.message

    change(OVN_CENTRAL, "ovn", metadata={"annotations": {ALLOWED_NAMESPACES: "openstack"}})
    assert bench.run().secret("neutron-ovn-client") == identity()


def test_a_copy_of_its_own_key_opens_no_other_ovn():
    bench = neutron().run().put(with_foreign_central().view.objects["", OVN_CENTRAL, "ovn", "ovn"])
    bench.edit(ovn={"centralRef": {"namespace": "ovn"}}).run()
    assert bench.reason("OVNEndpointsReady") == "OVNCentralNotAllowed" and bench.writes == []


@pytest.mark.parametrize("running", [False, True])
def test_a_broker_cannot_name_another_namespaces_secret(running):
    bench = neutron().run() if running else neutron()
    theirs = secret("theirs", username="u", password=WORD, host="h", port="1")
    bench.put(patched(theirs, {"metadata": {"namespace": "other"}}))
    bench.change(
        RABBITMQ, "rabbitmq", status={"defaultUser": {"secretReference": {"name": "theirs", "namespace": "other"}}}
    )
    assert not any("Deployment" in write for write in bench.run().writes)
    assert WORD not in repr(secret_data(bench.get(SECRET, "neutron-transport-url"))) and bench.ready == running
