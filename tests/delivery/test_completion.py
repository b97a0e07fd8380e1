import os
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.delivery.programs import run

VARIABLES = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize(("line", "offered"), [("do", "doctor"), ("cluster add --man", "--management-context")])
def test_bash_completes_commands_and_options(line, offered):
    script = f"""
        eval "$(neutronctl completion bash)"
        COMP_WORDS=(neutronctl {line}) COMP_CWORD={len(line.split())}
        _neutronctl_completion neutronctl
        echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-ec", script, env=VARIABLES).stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_of_their_own(shell):
    assert f"_NEUTRONCTL_COMPLETE={shell}_complete" in run("neutronctl", "completion", shell, env=VARIABLES).stdout


def test_the_version_is_the_packages():
    assert run("neutronctl", "--version", env=VARIABLES).stdout.split()[-1] == version("pulumi-neutron")
