"""The suite's own tests of installs, upgrades, the chart and admission, on the oldest Kubernetes that we support."""

import os
import subprocess
import sys

import pytest

from tests.support.examples import ROOT

pytestmark = [pytest.mark.neighbours, pytest.mark.timeout(1800)]

OLDEST = "1.29.4"
FILES = (
    "admission/test_api_server",
    "contract/test_plain_cluster",
    "contract/test_upgrade",
    "delivery/test_chart_install",
    "delivery/test_upgrading_and_uninstalling",
)
VERSION = "from sandbox import Sandbox\nwith Sandbox() as s: print(s.client.request('GET', '/version')['gitVersion'])"


def python(*arguments):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    variables = inherited | {"SANDBOX_KUBERNETES": OLDEST}
    done = subprocess.run([sys.executable, *arguments], env=variables, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-2000:]
    return done.stdout


def test_the_sandbox_runs_that_version():
    assert python("-c", VERSION).startswith(f"v{OLDEST}")


def test_the_suite_passes_on_it(tmp_path):
    python("-m", "pytest", "-n0", "--tb=short", f"--basetemp={tmp_path}", *(f"tests/{name}.py" for name in FILES))
