"""Pods roll on every input that they read once, only when they can get the new value, and no input is written."""

import pytest

from components.plan.settings import Settings
from components.workloads.rendering import NEWEST, rendering_of
from kube.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT, SECRET
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.support.certificates import bundle, identity
from tests.support.examples import secret

BROKER = {"secretRef": {"name": "broker"}, "clusterRef": None}
BROKER_TLS = {"tls": {"caBundleSecretRef": {"name": "broker-ca", "key": "bundle"}}}
DATABASE_TLS = {"mode": "require", "caBundleSecretRef": {"name": "db-ca"}, "clientCertSecretRef": {"name": "db-client"}}
NOVA_TLS = {"protocol": "https", "caBundleSecretRef": {"name": "nova-ca"}}
CONTENTS = {
    "broker": lambda n: {"transport_url": f"rabbit://user:password{n}@broker.example.com/"},
    "broker-ca": lambda n: {"bundle": bundle(n)},
    "db-ca": lambda n: {"ca.crt": bundle(n)},
    "db-client": identity,
    "nova-ca": lambda n: {"ca.crt": bundle(n)},
    "ovn-client": identity,
    "neutron-db": lambda n: {"username": "neutron", "password": f"password{n}"},
    "neutron-keystone": lambda n: {"password": f"pass$word{n}"},
    "nova-metadata": lambda n: {"shared_secret": f"pass$word{n}"},
}
WORKLOADS = {
    neutron: [(DEPLOYMENT, f"neutron{end}") for end in ("", "-ovn-maintenance-worker", "-periodic-workers")],
    agent: [(DAEMON_SET, "agent-metadata-agent")],
}
MOUNTED = [
    *((neutron, name) for name in ("db-ca", "db-client", "broker-ca")),
    *((agent, name) for name in ("ovn-client", "nova-ca", "broker-ca")),
]


def version(name, number):
    return secret(name, **CONTENTS[name](number))


def with_everything(kind):
    if kind is neutron:
        bench = neutron(messaging=BROKER | BROKER_TLS, database={"tls": DATABASE_TLS})
    else:
        chassis = {"southbound": "ssl:192.0.2.1:6642", "clientSecretRef": {"name": "ovn-client"}}
        bench = agent(messaging=BROKER | BROKER_TLS, novaMetadata=NOVA_TLS, chassisRef=None, chassis=chassis)
    return bench.put(*(version(name, 1) for name in CONTENTS))


def rolled(bench, kind):
    return [workload for workload in WORKLOADS[kind] if f"declare {workload[0].name} {workload[1]}" in bench.writes]


@pytest.mark.parametrize(("kind", "name"), MOUNTED)
@pytest.mark.parametrize("old", [False, True])
def test_a_new_certificate_rolls_the_pods_once(kind, name, old):
    bench = with_everything(kind)
    assert (released(bench) if old else bench.run()).run().writes == []
    assert bench.put(secret(name, **CONTENTS[name](1), unmounted="key")).run().writes == []
    assert rolled(bench.put(version(name, 2)).run(), kind) == WORKLOADS[kind]
    assert bench.ready and rendering_of(bench.get(*WORKLOADS[kind][0])) == NEWEST and bench.run().writes == []


@pytest.mark.parametrize(("kind", "name"), [each for each in MOUNTED if each[1] != "nova-ca"])
@pytest.mark.parametrize("old", [False, True])
def test_a_missing_certificate_neither_stops_nor_rolls_anything(kind, name, old):
    bench = with_everything(kind)
    (released(bench) if old else bench).run()
    assert bench.remove(SECRET, name).run().writes == [] and bench.ready
    assert bench.put(version(name, 1)).run().writes == []
    assert rolled(bench.remove(SECRET, name).run().put(version(name, 2)).run(), kind) == WORKLOADS[kind]


DERIVED = [
    (neutron, "broker", "neutron-transport-url"),
    (neutron, "neutron-db", "neutron-db-connection"),
    (neutron, "ovn-client", "neutron-ovn-client"),
    (neutron, "neutron-keystone", "neutron-escaped-credentials"),
    (agent, "broker", "agent-transport-url"),
    (agent, "nova-metadata", "agent-escaped-secret"),
]


@pytest.mark.parametrize(("kind", "source", "derived"), DERIVED)
def test_pods_wait_for_a_derived_secret_that_is_being_deleted(kind, source, derived):
    bench = with_everything(kind).run()
    bench.change(SECRET, derived, metadata={"deletionTimestamp": "2027-01-01T00:00:00Z", "finalizers": ["a.b/hold"]})
    assert bench.put(version(source, 2)).run().writes == []
    assert derived in bench.says("Ready")[2] and "a.b/hold" in bench.says("Ready")[2]

    bench.remove(SECRET, derived).run()
    assert bench.ready and bench.writes[0] == f"declare Secret {derived}" and rolled(bench, kind) == WORKLOADS[kind]


@pytest.mark.parametrize(("kind", "source", "derived"), DERIVED)
def test_pods_wait_for_a_derived_secret_that_is_refused(kind, source, derived):
    bench = with_everything(kind).run().refuse(SECRET).put(version(source, 2)).run()
    assert bench.writes == [] and not bench.ready
    assert rolled(bench.refuse().run(), kind) == WORKLOADS[kind]


def naming(name):
    ref = {"name": name}
    return [
        {"messaging": {"tls": {"caBundleSecretRef": ref}}},
        {"imagePullSecrets": [ref]},
        {"extraMounts": [{"mountPath": "/etc/extra", "secretRef": ref}]},
    ]


@pytest.mark.parametrize(
    ("kind", "name", "edit"),
    [
        *((kind, name, edit) for kind, _, name in DERIVED for edit in naming(name)),
        (
            neutron,
            "neutron-db-connection",
            {"database": {"tls": {"caBundleSecretRef": {"name": "neutron-db-connection"}}}},
        ),
        (agent, "agent-transport-url", {"chassis": {"clientSecretRef": {"name": "agent-transport-url"}}}),
    ],
)
def test_an_input_with_the_name_of_a_derived_secret_is_left_alone(kind, name, edit):
    bench = with_everything(kind).edit(**edit).put(secret(name, mine="precious"))
    # Admission refuses such a name when it is new, and lets one stand that is stored.
    bench.settings = Settings(admitted=True)
    before = bench.get(SECRET, name)
    assert "the spec names it as an input" in bench.run().says("Ready")[2]
    assert bench.get(SECRET, name) == before and name not in bench.children()


def test_a_derived_secret_that_has_become_an_input_is_not_deleted():
    bench = with_everything(agent).run()
    bench.edit(messaging=None, imagePullSecrets=[{"name": "agent-transport-url"}]).run()
    assert bench.ready and bench.get(SECRET, "agent-transport-url")


def test_an_earlier_config_map_that_has_become_an_input_is_not_pruned():
    bench = agent().run()
    (oldest,) = bench.children(CONFIG_MAP)
    for workers in (10, 11, 12):
        bench.edit(metadataWorkers=workers).run()
    bench.edit(metadataWorkers=13, extraMounts=[{"mountPath": "/etc/old", "configMapRef": {"name": oldest}}]).run()
    assert bench.ready and bench.get(CONFIG_MAP, oldest)
