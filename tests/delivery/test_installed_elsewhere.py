"""`neutronctl` installed outside the checkout: from a wheel, and from a git URL."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from kube.kinds import DEPLOYMENT
from sandbox.waiting import until
from stacks import toolchain
from tests.chaos.processes import command_line
from tests.delivery.programs import ROOT, run
from tests.support import examples, manual

LEFT_BEHIND = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE", "KUBECONFIG", "PULUMI_")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the files as they are now."""
    folder = tmp_path_factory.mktemp("source") / "checkout"
    shutil.copytree(
        ROOT, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", ".venv", "*_cache", "__pycache__")
    )
    git = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--message=tests"]):
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture
def user(request, wheel, source, tmp_path_factory):
    """The environment of someone who has installed it, with the versions of the lock file."""
    toolchain.ensure()
    home = tmp_path_factory.mktemp("user")
    (home / "locked.txt").write_text(
        run("uv", "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=source).stdout
    )
    variables = {name: value for name, value in os.environ.items() if not name.startswith(LEFT_BEHIND)} | {
        "UV_TOOL_DIR": str(home / "tools"),
        "UV_TOOL_BIN_DIR": str(home / "bin"),
        "UV_CONSTRAINT": str(home / "locked.txt"),
        "PULUMI_HOME": str(home / "pulumi"),
        "PULUMI_SKIP_CONFIRMATIONS": "true",
        "PATH": f"{home / 'bin'}:{os.environ['PATH']}",
    }
    origin = wheel if request.param == "wheel" else f"git+file://{source}"
    (install,) = manual.blocks("docs/install.md", "sh", "The command line")
    shell(install.replace(" .", f" {origin}"), variables, home)
    assert shutil.which("neutronctl", path=variables["PATH"]) == str(home / "bin" / "neutronctl")
    return variables


def shell(script, variables, folder):
    return run("bash", "-eo", "pipefail", "-c", script, env=variables, cwd=folder).stdout


@pytest.mark.parametrize("user", ["wheel"], indirect=True)
def test_the_demo_runs_and_stays_up_until_ctrl_c(user, tmp_path):
    with subprocess.Popen(
        ["neutronctl", "demo", "--keep"],
        env=user,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    ) as demo:
        try:
            said = "".join(itertools.takewhile(lambda line: "export KUBECONFIG" not in line, demo.stdout))
            look = next(demo.stdout)
            assert "deployment.apps/neutron " in shell(look, user, tmp_path)
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(60) == 130
    for text in (
        "pods are simulated",
        "neutron:index:Database:",
        "is on the management cluster",
        "quota_network = 200",
    ):
        assert text in said
    assert said.index("$ neutronctl preview") < said.index("pods started") < said.index("round 1: Succeeded")
    until(lambda: not any(map(command_line, started)), "every process to end")


@pytest.mark.parametrize("user", ["git URL"], indirect=True)
def test_the_manuals_standalone_stack_runs(user, sandbox, tmp_path):
    shutil.copytree(examples.EXAMPLES, tmp_path / "examples")
    sandbox.apply(examples.inputs())
    variables = user | {"KUBECONFIG": str(sandbox.kubeconfig)}
    start, destroy = manual.blocks("docs/standalone.md", "sh")

    assert '"release":"2026.1"' in shell(start, variables, tmp_path)
    assert sandbox.client.get(DEPLOYMENT, "openstack", "neutron")["status"]["readyReplicas"] == 2
    shell(f'eval "$(neutronctl env)"\n{destroy}', variables, tmp_path / "my-cloud")
    assert not sandbox.client.list(DEPLOYMENT, "openstack")


def test_the_toolchain_is_carried_to_an_empty_cache(tmp_path):
    export, restore = manual.blocks("docs/install.md", "sh", "With no network")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    shell(export, variables, tmp_path)
    offline = variables | {"NEUTRONCTL_CACHE": str(tmp_path / "cache"), "NEUTRONCTL_RELEASES": "off", "GOPROXY": "off"}
    shell(restore, offline, tmp_path)
    offline["PULUMI_HOME"] = str(tmp_path / "home")
    assert shell('eval "$(neutronctl env)"; which pulumi; pulumi version', offline, tmp_path).startswith(str(tmp_path))
