"""An annotation of ours that would not do what its author meant draws a warning, and is never refused."""

import pytest
import yaml

from crds import annotations
from crds.admission import review
from tests.admission.resources import agent, neutron, rollout
from tests.unit.neutronctl.test_validate_command import run

OURS = annotations.PREFIX
IMAGE = "host:5000/c5c3/neutron:2026.2"


def cluster_rollout(changes):
    return rollout({**changes, "/kind": "ClusterNeutronRollout", "/metadata.namespace": None})


def rounds(changes):
    return rollout({**changes, "patches": None})


def warnings_of(build, key, value, field="annotations"):
    verdict = review(build({f"/metadata.{field}": {key: value}}))
    assert verdict.faults == []
    return verdict.warnings


@pytest.mark.parametrize(
    ("build", "key", "value", "words"),
    [
        (neutron, OURS + "orphaned", "true", f'did you mean "{OURS}orphan"?'),
        (agent, OURS + "Restart", "1", f'did you mean "{OURS}restart"?'),
        (neutron, OURS + "approve-db-sync", IMAGE, f'did you mean "{OURS}approve-dbsync"?'),
        (cluster_rollout, OURS + "promoted", "all", f'did you mean "{OURS}promote"?'),
        (rollout, OURS + "paused", "true", "a NeutronRollout takes promote, abort, retry"),
        (agent, OURS + "backup", "1", "only read on: Neutron"),
        (rollout, OURS + "orphan", "true", "only read on: Neutron, NeutronMetadataAgent"),
        (neutron, OURS + "abort", "halt", "only read on: NeutronRollout, ClusterNeutronRollout"),
        (neutron, OURS + "allowed-namespaces", "a", "only read on: OVNCentral"),
        (neutron, "neutron.openstack.c5c3.io/orphan", "true", f'did you mean "{OURS}orphan"?'),
        (neutron, "nuetron.c5c3.io/orphaned", "true", f'did you mean "{OURS}orphan"?'),
        (neutron, "neutron.c3c5.io/restore", "a", f'did you mean "{OURS}restore"?'),
        (agent, "Neutron.C5C3.io/orphan", "true", f'did you mean "{OURS}orphan"?'),
        (rollout, "neutron.c5c3.io.abort", "halt", f'did you mean "{OURS}abort"?'),
        (neutron, OURS + "orphan", "True", '"True": write "true"'),
        (agent, OURS + "orphan", "", 'write "true"'),
        (agent, OURS + "accept", "true", "write a revision"),
        (neutron, OURS + "approve-expand", "2026.2", "write the whole image"),
        (neutron, OURS + "approve-contract", f"{IMAGE} #2", "write the whole image"),
        (neutron, OURS + "approve-dbsync", "neutron@sha256:abc", "write the whole image"),
        (neutron, OURS + "restore", "a.sql.gz?backup=false", "the options are cloud=CLOUD and backup=no"),
        (neutron, OURS + "restore", "#1", "is no dump's name"),
        (neutron, OURS + "inspect-backups", "/backup/a.sql.gz", "is no dump's name"),
        (neutron, OURS + "cluster-domain", "my_cluster.local", "RFC 1123 subdomain"),
        (rollout, OURS + "abort", "Rollback", 'write "halt" or "rollback"'),
        (cluster_rollout, OURS + "abort", "halt#now", 'write "halt" or "rollback"'),
        (rollout, OURS + "promote", "all,al", 'no wave "al"; did you mean "all"?'),
        (rollout, OURS + "promote", "all#first", "round's number"),
        (rounds, OURS + "retry", "again#today", "round's number"),
        (rollout, OURS + "retry", "1", "a rollout with patches has no rounds"),
    ],
)
def test_a_wrong_key_or_value_of_an_annotation_is_named(build, key, value, words):
    (warning,) = warnings_of(build, key, value)
    assert warning.startswith(f"metadata.annotations[{key}]: ")
    assert words in warning


@pytest.mark.parametrize(
    ("build", "name", "values"),
    [
        (agent, "orphan", ["true", "false"]),
        (agent, "accept", ["", "0123abcdef", "0123abcdef#yes-2026-01-02T03:04:05Z"]),
        *((agent, name, ["", "any text #1"]) for name in ("restart", "refresh", "commit")),
        (neutron, "backup", ["before the move"]),
        (neutron, "approve-expand", ["", IMAGE, f"{IMAGE}#2", f"{IMAGE}@sha256:{'0' * 64}", f"a@sha256:{'0' * 64}"]),
        (neutron, "restore", ["", "a.sql.gz", "a.sql.gz?cloud=b&backup=no#2"]),
        (neutron, "inspect-backups", ["#1", "a.sql.gz#1"]),
        (neutron, "cluster-domain", ["", "k8s.example", " .K8s.Example. "]),
        (cluster_rollout, "promote", ["", "all", "all#1, all#12,"]),
        (rollout, "abort", ["halt", "rollback", "halt#1,rollback#2"]),
        (rounds, "retry", ["2026-01-02", "retry#3"]),
        *((neutron, name, ["x"]) for name in ("operator-settings", "refreshed", "deletion-marker", "patched-by")),
        (neutron, "target-identity", ["x"]),
        (neutron, "retain-database", ["true"]),
    ],
)
def test_what_the_manual_shows_and_what_the_operator_sets_draws_no_warning(build, name, values):
    assert [warning for value in values for warning in warnings_of(build, OURS + name, value)] == []


@pytest.mark.parametrize(
    "key",
    [annotations.job_annotation("db-sync"), "velero.io/backup", "neutron.acme.io/commit", "commit", "c5c3.io/team"],
)
def test_the_annotations_of_other_programs_draw_no_warning(key):
    assert warnings_of(neutron, key, "x") == []


def test_an_annotation_written_as_a_label_is_named():
    (warning,) = warnings_of(neutron, annotations.ORPHAN, "true", "labels")
    assert "move it to metadata.annotations" in warning


def test_validate_gives_the_line_of_the_annotation_and_fails_on_request():
    text = yaml.safe_dump(agent({"/metadata.annotations": {"a": "b", annotations.ORPHAN: "True"}}))
    assert run("validate", "-f", "-", input=text).exit_code == 0
    result = run("validate", "-f", "-", "--warnings-as-errors", input=text)
    assert result.exit_code == 1
    assert f"warning: <stdin>:6: NeutronMetadataAgent/a: metadata.annotations[{annotations.ORPHAN}]" in result.output
