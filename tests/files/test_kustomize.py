"""`-k`, with Kustomize itself, and what `-f` does with a folder that needs it."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

from neutron_base.errors import UserError
from neutronctl import preview, render, rollout, validate
from sandbox.control_plane import programs
from tests.support.examples import EXAMPLES
from tests.toolchain.conftest import write_program

PRODUCTION = EXAMPLES / "production"
REGIONS = [PRODUCTION / "regions" / name for name in ("north", "south", "west")]
COMMANDS = [validate.command, render.command, preview.command, rollout.plan]


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def overlay(folder, **fields):
    resources = [os.path.relpath(PRODUCTION / "base", folder)]
    (folder / "kustomization.yaml").write_text(yaml.safe_dump({"resources": resources, **fields}))
    return folder


@pytest.mark.parametrize("region", REGIONS, ids=lambda path: path.name)
def test_a_region_validates_and_renders_with_its_patches(region):
    assert run(validate.command, "--warnings-as-errors", "-k", region).output.endswith("2 valid, 0 refused\n")
    rendered = run(render.command, "-k", region, "-f", PRODUCTION / "inputs.yaml").stdout
    assert f"dns_domain = {region.name}.cloud.example.com.\n" in rendered


@pytest.mark.parametrize("region", REGIONS, ids=lambda path: path.name)
def test_the_shipped_workflow_validates_and_previews_a_region(sandbox, namespace, tmp_path, region):
    clouds = tmp_path / "clouds"
    clouds.mkdir()
    shutil.copy(PRODUCTION / "inputs.yaml", clouds)
    resources = [os.path.relpath(region, clouds), "inputs.yaml"]
    (clouds / "kustomization.yaml").write_text(yaml.safe_dump({"namespace": namespace, "resources": resources}))
    for name, script in {"neutronctl": f'exec {sys.executable} -m neutronctl "$@"', "gh": "cat > comment"}.items():
        write_program(tmp_path / name, f"#!/bin/sh\n{script}\n")
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KUBECONFIG_TEXT": sandbox.kubeconfig.read_text()}
    workflow = yaml.safe_load((EXAMPLES / "gitops/.github/workflows/preview.yaml").read_text())
    script = "\n".join(step.get("run", "") for step in workflow["jobs"]["preview"]["steps"])
    script = script.replace("--prune", f"--prune -n {namespace}")  # other tests have resources on this server

    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | variables, capture_output=True)
    comment = (tmp_path / "comment").read_text()
    assert (done.returncode, b"2 valid" in done.stdout) == (0, True), comment + done.stderr.decode()
    assert "2 resources: 2 with changes, 0 unchanged, 0 refused" in comment
    of_one_region = {"south": "HorizontalPodAutoscaler", "west": "neutron-rpc-server"}
    assert {name for name, child in of_one_region.items() if child in comment} == {region.name} - {"north"}


@pytest.mark.parametrize("with_kubectl", [False, True])
def test_a_kustomization_is_built_with_no_kustomize_on_the_path(monkeypatch, tmp_path, with_kubectl):
    monkeypatch.setenv("PATH", str(programs() if with_kubectl else tmp_path))
    assert run(validate.command, "-k", REGIONS[0]).output.endswith("2 valid, 0 refused\n")


def test_a_fault_that_a_patch_brings_is_found(tmp_path):
    patch = {"target": {"kind": "Neutron"}, "patch": "- {op: add, path: /spec/regoin, value: a}"}
    result = run(validate.command, "-k", overlay(tmp_path, patches=[patch]))
    assert result.exit_code == 1
    assert f"error: {tmp_path} (built):" in result.output and 'did you mean "region"' in result.output


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"patches": [{"patch": "stringData:\n  any: s3cr3t\n"}]}, "unable to parse SM or JSON patch"),
        ({"secretGenerator": [{"name": "a", "literals": ["any=s3cr3t", "s3cr3t"]}]}, "expected key=value"),
    ],
)
def test_a_failed_build_is_told_in_kustomizes_words_without_a_password(tmp_path, command, fields, words):
    overlay(tmp_path, **fields)
    with pytest.raises(UserError, match=f"Kustomize cannot build {tmp_path}: .*{words}") as refusal:
        run(command, "-k", tmp_path)
    assert "s3cr3t" not in str(refusal.value)


@pytest.mark.fast
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        (["-f", REGIONS[0]], REGIONS[0]),
        (["-f", REGIONS[0] / "kustomization.yaml"], REGIONS[0]),
        (["-f", PRODUCTION / "base"], PRODUCTION / "base"),
        (["-R", "-f", PRODUCTION / "regions"], REGIONS[0]),
    ],
)
def test_a_kustomization_given_as_files_is_refused_with_the_fix(command, arguments, folder):
    with pytest.raises(UserError, match=f"-f does not build a kustomization; use -k {folder},"):
        run(command, *arguments)


@pytest.mark.fast
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
@pytest.mark.parametrize("text", ["{apiVersion: a.example/v1, kind: Thing}", "{apiVersion: v1, kind: Pod, metadata: }"])
def test_a_check_that_finds_no_resource_fails(tmp_path, command, text):
    (tmp_path / "other.yaml").write_text(text)
    with pytest.raises(UserError, match=r"no Neutron|and found 0"):
        run(command, "-f", tmp_path)
