"""A bad certificate rolls no pod and reaches none, whatever mounts it. Each rotation leaves one event."""

from datetime import UTC, datetime, timedelta
from functools import cache
from unittest import mock

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from components.forecast import forecast
from components.inputs import pem
from components.plan.child import mounted
from crds.annotations import BACK_UP
from kube.kinds import CONFIG_MAP, CRON_JOB, DEPLOYMENT, JOB, SECRET
from reconcile_loop.controllers.metrics import StatusGauges
from sandbox.pki import Authority
from stacks.preview.builder import build_report
from stacks.preview.dry_run import DryRun
from stacks.preview.report import Preview
from tests.planner.accidents import lose_records, lose_status
from tests.planner.bench import agent, neutron
from tests.planner.dumps import BACKUP
from tests.planner.released import released
from tests.planner.test_rotation import CONTENTS, WORKLOADS, rolled, version, with_everything
from tests.planner.test_spec_in_force import STOPS
from tests.support.certificates import LONG, authority, bundle, identity
from tests.support.examples import secret

NOW = datetime.fromtimestamp(neutron().view.now, UTC)
DAY = timedelta(days=1)
PAST, FUTURE, ONE_MORE_DAY = (NOW - 9 * DAY, NOW - DAY), (NOW + DAY, NOW + 9 * DAY), (NOW - DAY, NOW + DAY)
EXTRA = {"extraMounts": [{"mountPath": "/etc/keystone", "secretRef": {"name": "keystone-tls"}}]}
IDENTITIES = [(neutron, "ovn-client"), (neutron, "db-client"), (agent, "ovn-client"), (neutron, "keystone-tls")]
BUNDLES = [
    *((kind, name, "ca.crt") for kind in (neutron, agent) for name in ("ovn-client", "keystone-tls")),
    *((kind, "broker-ca", "bundle") for kind in (neutron, agent)),
    (neutron, "db-ca", "ca.crt"),
    (agent, "nova-ca", "ca.crt"),
]


def dated(valid):
    return authority().issue("client", valid=valid).secret_data


BAD_IDENTITIES = {
    "holds no certificate": {"tls.crt": "garbage"},
    "has a certificate that does not parse": {"tls.crt": identity(2)["tls.crt"][:-200]},
    "tls.key is missing or empty": {"tls.key": ""},
    "does not fit tls.key": {"tls.crt": identity(2)["tls.crt"]},
    "expired at": dated(PAST),
    "is not valid before": dated(FUTURE),
}
BAD_BUNDLES = {
    "expired at": Authority("old", PAST).certificate,
    "does not parse": bundle(2) + bundle(3).replace("M", "!", 1),
}


def running(kind, old=False):
    bench = with_everything(kind).edit(**EXTRA).put(secret("keystone-tls", **identity(1), policy="first"))
    return (released(bench, 2) if old else bench).run()


def write(bench, name, values):
    return bench.put(secret(name, **bench.secret(name) | values)).run()


def in_pods(bench, kind):
    """Every value of every Secret that the pods can read."""
    names = {name for each in WORKLOADS[kind] for type_, name in mounted(bench.get(*each)) if type_ == SECRET}
    return {value for name in names for value in bench.secret(name).values()}


def said(bench, reason):
    return [event.message for event in bench.events if event.reason == reason]


def is_refused(bench, name, cause):
    state, reason, message = bench.says("CertificatesValid")
    assert (state, reason) == ("False", "CertificateRefused") and f"openstack/{name}," in message and cause in message
    return said(bench, reason)[-1] == message and "BEGIN" not in repr((bench.status, bench.events))


@pytest.mark.parametrize(("kind", "name"), IDENTITIES)
def test_a_bad_identity_rolls_no_pod_and_is_named(kind, name):
    bench = running(kind)
    good = bench.secret(name)
    assert bench.reason("CertificatesValid") == "CertificatesValid"
    for cause, values in BAD_IDENTITIES.items():
        assert write(bench, name, good | values).writes == [] and bench.ready and is_refused(bench, name, cause)
    assert write(bench, name, good).writes == [] and not said(bench, "Rotated")
    assert rolled(write(bench, name, identity(2)), kind) == WORKLOADS[kind]
    assert identity(2)["tls.key"] in in_pods(bench, kind) and bench.says("CertificatesValid")[0] == "True"
    assert len(said(bench, "Rotated")) == 1


@pytest.mark.parametrize(("kind", "name", "key"), BUNDLES)
@pytest.mark.parametrize("old", [False, True], ids=["new pods", "an earlier operator's"])
def test_a_bad_bundle_stays_out_of_the_pods_that_another_rotation_starts(kind, name, key, old):
    bench = running(kind, old)
    for cause, text in BAD_BUNDLES.items():
        assert write(bench, name, {key: text}).writes == [] and is_refused(bench, name, cause)
    assert rolled(lose_status(bench).put(version("broker", 2)).run(), kind) == WORKLOADS[kind]
    assert text not in in_pods(bench, kind) and bench.ready
    assert rolled(write(bench, name, {key: BAD_BUNDLES["expired at"] + bundle(2)}), kind) == WORKLOADS[kind]


@pytest.mark.parametrize("kind", [neutron, agent])
@pytest.mark.parametrize("rendering", [1, 2])
def test_a_new_operator_restarts_nothing_for_its_copies_even_of_what_has_expired(kind, rendering):
    bench = released(with_everything(kind).put(secret("ovn-client", **dated(PAST))), rendering)
    for name in (name for name in bench.children(SECRET) if "certificates" in name):
        bench.remove(SECRET, name)
    lose_status(lose_records(bench)).run()
    assert bench.writes and all(write.startswith("declare Secret") for write in bench.writes) and bench.ready
    assert rolled(write(bench, "ovn-client", identity(2)), kind) == WORKLOADS[kind]


def test_jobs_get_the_good_certificates_too():
    bench = running(neutron).edit(backup=BACKUP | {"schedule": "@daily"}, ovnDBSync={}).run()
    write(bench, "db-ca", {"ca.crt": "garbage"}).edit(logging={"debug": True}).annotate({BACK_UP: "1"}).run()
    owners = [bench.get(kind, name) for kind in (JOB, CRON_JOB) for name in bench.children(kind)]
    assert len(owners) == 4 and not any((SECRET, "db-ca") in mounted(each) for each in owners)
    assert bench.ready and bench.run().writes == []


@cache
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def self_signed(key, form, encryption=None):
    name = x509.Name.from_rfc4514_string("CN=client")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *(each.replace(tzinfo=None) for each in LONG))
    signed = draft.sign(key, hashes.SHA256() if isinstance(key, rsa.RSAPrivateKey) else None)
    private = key.private_bytes(serialization.Encoding.PEM, form, encryption or serialization.NoEncryption())
    return {"tls.crt": signed.public_bytes(serialization.Encoding.PEM).decode(), "tls.key": private.decode()}


PKCS1, PKCS8 = serialization.PrivateFormat.TraditionalOpenSSL, serialization.PrivateFormat.PKCS8
PARAMETERS = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
GOOD = {
    "a chain": lambda: identity(2) | {"tls.crt": identity(2)["tls.crt"] + bundle() + BAD_BUNDLES["expired at"]},
    "CRLF": lambda: {key: value.replace("\n", "\r\n") for key, value in identity(2).items()},
    "text around it": lambda: {key: f"Bag Attributes\n  a: b\n{value}# end" for key, value in identity(2).items()},
    "EC parameters": lambda: identity(2) | {"tls.key": PARAMETERS + identity(2)["tls.key"]},
    "one file for both": lambda: dict.fromkeys(("tls.crt", "tls.key"), "".join(identity(2).values())),
    "a trusted certificate": lambda: {"ca.crt": bundle(2).replace("CERTIFICATE", "TRUSTED CERTIFICATE")},
    "RSA in PKCS#1": lambda: self_signed(rsa_key(), PKCS1),
    "RSA in PKCS#8": lambda: self_signed(rsa_key(), PKCS8),
    "Ed25519": lambda: self_signed(ed25519.Ed25519PrivateKey.generate(), PKCS8),
    "an issuer's clock ahead": lambda: dated((NOW + timedelta(seconds=20), NOW + DAY)),
}
ALSO_BAD = {
    "is encrypted": lambda: self_signed(rsa_key(), PKCS8, serialization.BestAvailableEncryption(b"word")),
    "does not fit": lambda: identity(2) | {"tls.crt": bundle() + identity(2)["tls.crt"]},
    "holds no private key": lambda: {"tls.crt": identity(2)["tls.key"], "tls.key": identity(2)["tls.crt"]},
    "does not parse": lambda: {"ca.crt": bundle(2).rstrip() + bundle(3)},
    "expired": lambda: identity(2) | {"tls.crt": identity(2)["tls.crt"] + Authority("authority 1", PAST).certificate},
}


def test_the_forms_that_openssl_takes_pass_and_others_do_not():
    bench = neutron("minimal").put(secret("ovn-client", **identity(1))).run()
    for form, values in GOOD.items():
        assert rolled(write(bench, "ovn-client", values()), neutron), (form, bench.says("CertificatesValid"))
    for cause, values in ALSO_BAD.items():
        assert write(bench, "ovn-client", values()).writes == [] and is_refused(bench, "ovn-client", cause)


@pytest.mark.parametrize(("kind", "name"), IDENTITIES)
def test_a_certificate_that_expires_in_place_stops_nothing_and_is_renewed(kind, name):
    bench = write(running(kind), name, dated(ONE_MORE_DAY))
    first = bench.status["certificates"][0]
    assert (first["source"], first["notAfter"]) == (f"Secret openstack/{name}", f"{NOW + DAY:%FT%TZ}")
    (metric,) = (each for each in StatusGauges(lambda: [bench.resource]).collect() if "expiry" in each.name)
    assert metric.samples[0].value == (NOW + DAY).timestamp() and bench.plan().after <= DAY.total_seconds()
    bench.view.now += 2 * DAY.total_seconds()
    assert bench.run().writes == [] and bench.ready and bench.reason("CertificatesValid") == "CertificateInvalid"
    assert bench.remove(*WORKLOADS[kind][0]).run().ready
    assert rolled(bench.put(version("broker", 2)).run(), kind) == WORKLOADS[kind]
    assert rolled(write(bench, name, identity(2)), kind) == WORKLOADS[kind]
    assert bench.says("CertificatesValid")[0] == "True"


def test_a_certificate_goes_ahead_once_it_is_valid():
    bench = write(running(agent), "ovn-client", dated(FUTURE))
    assert bench.plan().after <= DAY.total_seconds()
    bench.view.now += DAY.total_seconds()
    assert rolled(bench.run(), agent) and len(said(bench, "Rotated")) == 1


@pytest.mark.parametrize("kind", [neutron, agent])
@pytest.mark.parametrize("rendering", [1, 2, 3])
def test_a_placeholder_is_installed_and_only_a_certificate_replaces_it(kind, rendering):
    bench = released(kind("minimal", **EXTRA).put(secret("keystone-tls", **{"ca.crt": "example"})), rendering)
    assert bench.run().writes == [] and bench.ready and "ovn-client, tls.key holds no" in bench.says("SecretsReady")[2]
    for name, good in (("ovn-client", identity(1)), ("keystone-tls", {"ca.crt": bundle()})):
        assert write(bench, name, {"ca.crt": "garbage"}).writes == [] and is_refused(bench, name, "ca.crt holds no")
        assert rolled(write(bench, name, good), kind) == WORKLOADS[kind]


@pytest.mark.parametrize(
    "edit",
    [
        {"ovn": {"external": {"clientSecretRef": {"name": "new"}}}},
        {"messaging": {"tls": {"caBundleSecretRef": {"name": "new"}}}},
        {"extraMounts": [{"mountPath": "/etc/new", "secretRef": {"name": "new"}}]},
    ],
    ids=str,
)
def test_an_edit_that_names_a_bad_certificate_waits_for_a_good_one(edit):
    bench = neutron("minimal").run().put(secret("new", **identity(1) | {"ca.crt": "garbage"}))
    assert bench.edit(**edit).run().writes == [] and "In Secret openstack/new, ca.crt" in bench.says("Ready")[2]
    assert bench.remove(DEPLOYMENT, "neutron").run().get(DEPLOYMENT)
    assert write(bench, "new", identity(1)).ready and not said(bench, "Rotated")


def test_a_folders_other_files_go_on_and_an_option_says_which_must_be_there():
    def folder(**data):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "trust"}, "data": data}

    mounts = [{"mountPath": "/etc/trust", "configMapRef": {"name": "trust"}}]
    bench = neutron("minimal", extraMounts=mounts, extraConfig={"nova": {"cafile": "/etc/trust/roots"}})
    bench.put(folder(roots=bundle(), policy="first")).run()
    for roots in ({"roots": "garbage"}, {}):
        assert bench.put(folder(policy="first", **roots)).run().writes == [] and is_refused(bench, "trust", "roots")
    assert rolled(bench.put(folder(policy="second")).run(), neutron)
    assert {bundle(), "second"} <= in_pods(bench, neutron) and (CONFIG_MAP, "trust") not in mounted(
        bench.get(DEPLOYMENT)
    )
    assert [name for name in bench.edit(extraMounts=None).run().children(SECRET) if "certificates" in name] == []


def test_a_folders_first_certificate_is_guarded_too():
    bench = agent("minimal", **EXTRA).put(secret("keystone-tls", policy="first")).run()
    assert write(bench, "keystone-tls", dated(PAST)).writes == [] and is_refused(bench, "keystone-tls", "expired")
    assert rolled(write(bench, "keystone-tls", identity(1)), agent) and len(said(bench, "Rotated")) == 1


@pytest.mark.parametrize("harm", ["edited", "deleted"])
def test_a_copy_is_repaired_and_its_loss_rolls_nothing(harm):
    bench = agent("minimal").put(secret("ovn-client", **identity(1))).run()
    (copy,) = (name for name in bench.children(SECRET) if "certificates" in name)

    def harmed():
        return bench.remove(SECRET, copy) if harm == "deleted" else bench.change(SECRET, copy, data={"ca.crt": "eA=="})

    assert harmed().run().writes == [f"declare Secret {copy}"]
    write(bench, "ovn-client", {"tls.crt": "garbage"})
    assert harmed().run().writes == []
    assert write(bench, "ovn-client", identity(1)).writes == [f"declare Secret {copy}"]


@pytest.mark.parametrize("stop", ["parked", "invalid", "missing input"])
def test_the_guard_and_the_events_work_beside_an_edit_that_waits(stop):
    bench = STOPS[stop](neutron("minimal").put(secret("ovn-client", **identity(1))).run()).run()
    assert write(bench, "ovn-client", dated(PAST)).writes == [] and is_refused(bench, "ovn-client", "expired")
    assert rolled(write(bench, "ovn-client", identity(2)), neutron) and len(said(bench.run(), "Rotated")) == 1


@pytest.mark.parametrize("kind", [neutron, agent])
def test_each_rotation_leaves_one_event_with_no_secret(kind):
    options = [{"section": "DEFAULT", "option": "host", "secretKeyRef": {"name": "option", "key": "value"}}]
    bench = running(kind).put(secret("option", value="first")).edit(extraConfigFrom=options).run()
    assert not said(bench, "Rotated")
    for changed in (*(version(name, 2) for name in CONTENTS), secret("option", value="password2")):
        bench.events.clear()
        rolls = rolled(lose_status(bench).put(changed).run(), kind)
        names = [message.split()[1] for message in said(bench.run(), "Rotated")]
        assert names == [f"openstack/{changed['metadata']['name']}"] * bool(rolls)
        assert "word2" not in repr((bench.events, bench.status))
    bench.events.clear()
    assert not said(bench.remove(SECRET, f"key.{bench.resource['kind'].lower()}.{kind.__name__}").run(), "Rotated")


def test_a_preview_names_it():
    bench = running(neutron).put(secret("db-ca", **{"ca.crt": "garbage"}))
    preview = Preview("Neutron", "openstack", "neutron", None, exists=True)
    build_report(preview, forecast(bench.resource, bench.view, bench.settings), DryRun(), bench.resource, bench.view)
    assert preview.stages == [] and any("openstack/db-ca, ca.crt holds no" in each for each in preview.warnings)


def test_a_steady_pass_parses_nothing():
    bench = running(neutron)
    with mock.patch.object(pem, "_certificates") as parse:
        assert not bench.plan().pending and not parse.called
