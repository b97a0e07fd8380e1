"""A standalone project with one Neutron, run as its user would."""

import itertools
import json
import os
import secrets
import subprocess
import sys
import time

from benchmarks.support import clouds
from benchmarks.support.rig import Rig
from kube.kinds import DEPLOYMENT
from stacks import toolchain


class Project:
    def __init__(self, rig: Rig) -> None:
        root, self._surges = rig.sandbox.processes.folder / "standalone", itertools.count(2)
        self._folder, self._manifest = root / "cloud", root / "neutron.json"
        self._client = rig.client
        root.mkdir()
        self._environment = os.environ | toolchain.ensure().environment(root / "home")
        self._environment |= {
            "KUBECONFIG": str(rig.sandbox.kubeconfig),
            "PULUMI_BACKEND_URL": root.as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": secrets.token_hex(),
        }
        inputs, self._neutron = clouds.cloud("standalone", "neutron")
        rig.sandbox.apply(inputs)
        subprocess.run([sys.executable, "-m", "neutronctl", "init", self._folder], check=True, capture_output=True)
        self._pulumi("stack", "init", "benchmark")
        self._pulumi("config", "set", "manifests", str(self._manifest))
        self.edit()

    def edit(self) -> float:
        """The seconds of one `pulumi up`, from its start to its end."""
        surge = next(self._surges)
        self._neutron["spec"] |= clouds.with_surge(surge, self._neutron["spec"]["deployment"])
        self._manifest.write_text(json.dumps(self._neutron))
        started = time.monotonic()
        self._pulumi("up", "--yes", "--skip-preview")
        seconds = time.monotonic() - started
        written = self._client.get(DEPLOYMENT, "standalone", "neutron")
        if not written or written["spec"]["strategy"]["rollingUpdate"]["maxSurge"] != surge:
            raise RuntimeError("pulumi up did not write the edit")
        return seconds

    def _pulumi(self, *arguments: str) -> None:
        command = ["pulumi", "--non-interactive", *arguments]
        done = subprocess.run(command, cwd=self._folder, env=self._environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"pulumi {arguments[0]} failed: {done.stdout}{done.stderr}")
