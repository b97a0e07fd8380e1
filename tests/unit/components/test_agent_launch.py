"""The script that starts the agent's program, on a stand-in for Neutron. tests/node runs it on the real one."""

import subprocess
import sys

import pytest

from components.workloads.containers import main_container
from kube.kinds import DAEMON_SET
from tests.planner.bench import agent

NEUTRON = """
import types
errors = []
class MetadataAgent:
    def provision_datapath(self, port):
        print("provision")
        if errors:
            raise errors.pop()
class PortBindingEvent:
    def run(self):
        MetadataAgent().provision_datapath("port")
class Proxy:
    def wait(self):
        pass
metadata_server = types.SimpleNamespace(UnixDomainMetadataProxy=Proxy)
"""
PROGRAM = """
import sys, threading, time
def main():
    from neutron.agent.ovn.metadata import agent
    agent.errors += {errors}
    threading.Thread(target=agent.PortBindingEvent().run).start()
    time.sleep(0.1)
    print("answer")
    agent.Proxy().wait()
"""


@pytest.fixture(scope="module")
def command():
    return main_container(agent().run().get(DAEMON_SET, "agent-metadata-agent"))["command"]


def launch(command, folder, program=None):
    (package := folder / "neutron/agent/ovn/metadata").mkdir(parents=True)
    (package / "agent.py").write_text(NEUTRON)
    if program:
        (folder / "neutron-ovn-metadata-agent").write_text(program)
        (folder / "neutron-ovn-metadata-agent").chmod(0o755)
    env = dict.fromkeys(("PATH", "TMPDIR"), str(folder))
    return subprocess.run([sys.executable, "-S", *command[1:]], cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("errors", "tries", "last_error"),
    [("[]", 1, []), ("[RuntimeError('exists')]", 2, []), ("[ValueError('no MTU')]", 1, ["ValueError: no MTU"])],
)
def test_the_agent_answers_first_and_tries_again_only_after_a_conflict(command, tmp_path, errors, tries, last_error):
    assert launch(command, tmp_path, PROGRAM.format(errors=errors)).stdout.split() == ["answer", *["provision"] * tries]
    assert [file.read_text() for file in tmp_path.glob("last-error")] == last_error


def test_a_wrapper_of_the_images_own_runs_as_it_is(command, tmp_path):
    assert launch(command, tmp_path, '#!/bin/sh\necho "$@"\n').stdout.split() == command[-2:]


def test_a_missing_program_is_named(command, tmp_path):
    done = launch(command, tmp_path)
    assert (done.returncode, done.stderr) == (1, "the image has no neutron-ovn-metadata-agent on its PATH\n")
