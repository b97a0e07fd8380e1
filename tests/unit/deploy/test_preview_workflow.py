"""The script of the example workflow, with stand-ins that record how they are called."""

import os
import subprocess

import pytest
import yaml

from neutronctl.preview import command
from tests.support.examples import EXAMPLES


@pytest.mark.parametrize(
    ("status", "printed", "comment"), [(0, "safe", "safe"), (3, "risky", "risky"), (1, "", "failed")]
)
def test_the_workflow_comments_and_then_exits_as_the_preview_did(tmp_path, status, printed, comment):
    workflow = yaml.safe_load((EXAMPLES / "gitops/.github/workflows/preview.yaml").read_text())
    scripts = {"neutronctl": f'echo "$@" > arguments; printf "{printed}"; exit {status}', "gh": "cat > comment"}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KUBECONFIG_TEXT": "", "PULL_REQUEST": "1"}
    script = workflow["jobs"]["preview"]["steps"][-1]["run"]

    assert subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=variables).returncode == status
    assert comment in (tmp_path / "comment").read_text()
    parsed = command.make_context("preview", (tmp_path / "arguments").read_text().split()[1:]).params
    assert (parsed["fail_on"], parsed["prune"], parsed["markdown"]) == ("irreversible", True, True)
