"""Names that no child could have, inputs that a child would overwrite, and edits that cannot be carried out."""

import pytest

from crds.admission import review
from crds.blocks.workloads import Image
from crds.definitions import DEFINITIONS, openapi
from crds.names import named_secrets
from tests.admission.resources import agent, changed, neutron
from tests.admission.rules import EXTERNAL, PINNED, from_secret

MANAGED = neutron({"database.host": None, "database.clusterRef.name": "one"})


def paths(findings):
    return [finding.path for finding in findings]


@pytest.mark.parametrize("name", ["eu.west", "1region"])
def test_a_name_that_no_service_can_have_is_refused_at_creation_only(name):
    obj = neutron({"/metadata.name": name})
    assert paths(review(obj).faults) == ["metadata.name"]
    assert review(changed(obj, {"region": "two"}), obj).faults == []
    assert review(agent({"/metadata.name": name})).faults == []


@pytest.mark.parametrize(
    ("build", "changes"),
    [
        (neutron, {"messaging.tls.caBundleSecretRef.name": "a-transport-url"}),
        (neutron, {"database.secretRef.name": "a-db-connection"}),
        (neutron, {"database.tls.caBundleSecretRef.name": "a-db-connection-0123abcd"}),
        (neutron, {"imagePullSecrets": [{"name": "key.neutron.a"}]}),
        (neutron, {"nova.serviceUser.secretRef.name": "a-escaped-credentials"}),
        (neutron, {"imagePullSecrets": [{"name": "a-ovn-client"}]}),
        (neutron, {"extraMounts": [{"mountPath": "/a", "configMapRef": {"name": "record.neutron.a"}}]}),
        (neutron, {"extraMounts": [{"mountPath": "/a", "secretRef": {"name": "revisions.neutron.a"}}]}),
        (agent, {"novaMetadata.sharedSecretRef.name": "a-escaped-secret"}),
        (
            agent,
            {
                "extraConfigFrom": [
                    {**from_secret("cache", "password"), "secretKeyRef": {"name": "a-secret-config", "key": "k"}}
                ]
            },
        ),
    ],
)
def test_an_input_with_the_name_of_a_child_is_refused_unless_it_was_stored(build, changes):
    obj = build(changes)
    (fault,) = review(obj).faults
    assert "the operator writes an object of this name" in fault.detail
    assert review(obj, build()).faults == [fault]
    kept = review(obj, obj)
    assert (kept.faults, paths(kept.cautions)) == ([], [fault.path])


@pytest.mark.parametrize(
    "changes",
    [
        {"messaging.secretRef.name": "a-transport-url"},
        {"ovn": {"external": {**EXTERNAL, "clientSecretRef": {"name": "a-ovn-client"}}}},
    ],
)
def test_a_secret_that_stands_in_for_its_own_copy_only_gets_a_warning(changes):
    verdict = review(neutron(changes))
    assert (verdict.faults, len(verdict.cautions)) == ([], 1)


def test_a_name_is_free_while_the_operator_writes_no_such_child():
    verdict = review(agent({"novaMetadata.sharedSecretRef.name": "a-transport-url"}))
    assert (verdict.faults, verdict.cautions) == ([], [])


def test_the_name_of_a_staged_connection_stops_no_spec_that_may_be_stored():
    assert review(neutron({"database.secretRef.name": "a-db-connection-0123abcd"})).lasting_faults == []
    assert review(neutron({"database.secretRef.name": "a-db-connection-next"})).faults == []


@pytest.mark.parametrize("kind", ["Neutron", "NeutronMetadataAgent"])
def test_named_secrets_finds_every_reference_in_the_schema(kind):
    expected = set()

    def filled(schema, path):
        if "items" in schema:
            return [filled(schema["items"], path)]
        if path.lower().endswith(("secretref", "secretkeyref", "secrets")):
            expected.add(path)
            return {"name": path}
        return {name: filled(below, f"{path}.{name}") for name, below in schema.get("properties", {}).items()}

    assert named_secrets(filled(openapi(DEFINITIONS[kind].spec), "spec")) == expected != set()


@pytest.mark.parametrize(
    ("reference", "parts"),
    [
        ("host:5000/neutron", ("host:5000/neutron", None, None)),
        ("host:5000/neutron:2026.1", ("host:5000/neutron", "2026.1", None)),
        ("neutron@sha256:00", ("neutron", None, "sha256:00")),
        ("neutron:2026.1@sha256:00", ("neutron", "2026.1", "sha256:00")),
    ],
)
def test_an_image_reference_is_split_into_repository_tag_and_digest(reference, parts):
    image = Image.parse(reference)
    assert ((image.repository, image.tag, image.digest), image.reference) == (parts, reference)


def test_the_folder_of_secret_options_is_reserved_only_beside_them():
    obj = agent({"extraMounts": [{"mountPath": "/etc/neutron-secret-options", "secretRef": {"name": "b"}}]})
    assert review(obj).faults == []
    obj = changed(obj, {"extraConfigFrom": [from_secret("cache", "password")]})
    assert paths(review(obj).faults) == ["spec.extraMounts[0].mountPath"]


@pytest.mark.parametrize("path", ["database.clusterRef.name", "database.database"])
def test_a_managed_database_cannot_be_moved(path):
    assert paths(review(changed(MANAGED, {path: "two"}), MANAGED).faults) == [f"spec.{path}"]


def test_an_external_database_can_be_moved_and_a_managed_one_left():
    moved = neutron({"database.host": "other", "database.database": "two"})
    for old, new in ((neutron(), moved), (MANAGED, moved), (moved, MANAGED)):
        assert review(new, old).faults == []


def test_a_new_tag_on_the_old_digest_gets_a_warning():
    pinned = neutron(PINNED)
    assert paths(review(changed(pinned, {"image.tag": "2026.1-p1"}), pinned).cautions) == ["spec.image.digest"]
    assert review(pinned, changed(pinned, {"image.tag": None})).cautions == []


@pytest.mark.parametrize(("name", "value"), [("hostname", "https://a.example"), ("path", "neutron")])
def test_a_gateway_that_no_route_can_have_gets_a_warning(name, value):
    gateway = {"hostname": "*.a.example", "parentRef": {"name": "a"}, name: value}
    assert paths(review(neutron({"gateway": gateway})).cautions) == [f"spec.gateway.{name}"]
