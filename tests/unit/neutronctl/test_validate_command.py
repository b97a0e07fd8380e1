"""`neutronctl validate` and `neutronctl crds`, as a user runs them."""

import subprocess
import sys

import yaml
from click.testing import CliRunner

from crds.definitions import DEFINITIONS, manifest
from neutronctl.main import cli
from tests.admission.resources import agent, neutron
from tests.support.examples import ROOT


def run(*arguments, input=None):
    return CliRunner().invoke(cli, list(map(str, arguments)), input=input, catch_exceptions=False)


def test_one_bad_file_hides_nothing_about_the_others(tmp_path):
    (tmp_path / "a.yaml").write_text("kind: [")
    (tmp_path / "b.yaml").write_text(yaml.safe_dump(neutron({"regoin": "one", "deployment.replicas": -1})))
    (tmp_path / "c.yaml").write_text(yaml.safe_dump_all([agent(), {"apiVersion": "v1", "kind": "Namespace"}]))
    result = run("validate", "-f", tmp_path)
    first, *rest = result.output.replace(f"{tmp_path}/", "").splitlines()
    assert first.startswith("error: a.yaml:2: not valid YAML or JSON")
    assert rest == [
        "error: b.yaml:16: Neutron/a: spec.deployment.replicas: Invalid value: -1: replicas must be at least 1",
        'error: b.yaml:28: Neutron/a: spec.regoin: Forbidden: unknown field; did you mean "region"?',
        "valid: c.yaml: NeutronMetadataAgent/a",
        "1 valid, 1 refused, 1 unreadable file, 1 other object passed over",
    ]
    assert result.exit_code == 1


def test_a_warning_fails_only_on_request():
    text = yaml.safe_dump(agent({"extraConfig.DEFAULT.logfile": "a"}))
    assert run("validate", "-f", "-", input=text).exit_code == 0
    assert run("validate", "-f", "-", "--warnings-as-errors", input=text).exit_code == 1


def test_validate_reads_a_pipe_and_loads_no_cluster_library():
    command = [sys.executable, "-X", "importtime", "-m", "neutronctl", "validate", "-f", "-"]
    result = subprocess.run(command, input=yaml.safe_dump(neutron()).encode("utf-16"), capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"valid: <stdin>: Neutron/a\n1 valid, 0 refused\n")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"pulumi", "kubernetes", "aiohttp", "jinja2", "rich", "components"}


def test_crds_prints_every_definition():
    printed = {crd["spec"]["names"]["kind"]: crd for crd in yaml.safe_load_all(run("crds").output)}
    assert printed == {name: manifest(definition) for name, definition in DEFINITIONS.items()}


def test_the_examples_are_valid():
    """`test_production_example.py` builds the one that is a kustomization."""
    folders = [each for each in (ROOT / "examples").iterdir() if each.is_dir()]
    result = run("validate", "-R", *(f"--filename={each}" for each in folders if each.name != "production"))
    assert "valid: " in result.output
    assert result.exit_code == 0, result.output
