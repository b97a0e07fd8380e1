"""The real `neutronctl operator` process, pointed at a sandbox."""

import itertools
import json
import os
import subprocess
import sys
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from kube.kinds import Json
from sandbox.cluster import Cluster
from sandbox.processes import Server
from sandbox.waiting import until
from stacks import toolchain

_numbers = itertools.count(1)
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Operator:
    """It listens on loopback, runs without webhooks, and ends with its sandbox. `flags` override any of that."""

    def __init__(
        self, sandbox: Cluster[Any], *flags: str, kubeconfig: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self._processes, self._name = sandbox.processes, f"operator-{next(_numbers)}"
        self.state_dir = self._processes.folder / f"{self._name}-state"
        self.scratch = self._processes.folder / f"{self._name}-tmp"
        """Its TMPDIR."""
        metrics, health = (f"127.0.0.1:{self._processes.reserve_port()}" for _ in range(2))
        self.metrics_url, self.health_url = f"http://{metrics}/metrics", f"http://{health}/healthz"
        self.flags = [
            f"--kubeconfig={kubeconfig or sandbox.kubeconfig}",
            f"--state-dir={self.state_dir}",
            f"--metrics-bind-address={metrics}",
            f"--health-probe-bind-address={health}",
            "--enable-webhooks=false",
            *flags,
        ]
        self.env = {"TMPDIR": str(self.scratch), **(env or {})}
        self.launcher: list[str] = []
        """A command that confines it, and takes its own as arguments."""
        self._server: Server | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Returns once it answers its health probe."""
        toolchain.ensure()
        self.scratch.mkdir(exist_ok=True)
        command = [*self.launcher, sys.executable, "-m", "neutronctl", "operator", *self.flags]
        server = self._server = self._processes.spawn(self._name, command, env=os.environ | self.env)

        def up() -> bool:
            server.check()
            return self.healthy()

        until(up, "the operator to start", 120)
        return self

    @property
    def process(self) -> subprocess.Popen[bytes]:
        assert self._server, "the operator has not been started"
        return self._server.process

    @property
    def pid(self) -> int:
        return self.process.pid

    def stop(self) -> int:
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def healthy(self) -> bool:
        try:
            with _DIRECT.open(self.health_url, timeout=10):
                return True
        except OSError:
            return False

    def logs(self) -> str:
        """Of all its starts."""
        return (self._processes.folder / f"{self._name}.log").read_text(errors="replace")

    def records(self, message: str = "") -> list[Json]:
        """The JSON log lines whose text starts with `message`."""
        records = (json.loads(line) for line in self.logs().splitlines() if line.startswith("{") and line.endswith("}"))
        return [record for record in records if record["msg"].startswith(message)]

    def scrape(self, *names: str) -> bytes:
        """Of these metrics, or of all. With many resources, a whole scrape takes the operator a while."""
        with _DIRECT.open(f"{self.metrics_url}?{urlencode({'name[]': names}, doseq=True)}", timeout=30) as answer:
            return bytes(answer.read())

    def samples(self, *names: str) -> list[Sample]:
        families = text_string_to_metric_families(self.scrape(*names).decode())
        return [sample for family in families for sample in family.samples]

    def metric(self, name: str, /, **labels: str) -> float:
        """The sum of the samples that have these labels; 0 if there is none."""
        return sum(s.value for s in self.samples(name) if s.name == name and labels.items() <= s.labels.items())

    def runs(self) -> int:
        """How often it has run `pulumi up` since its last start."""
        return int(self.metric("neutron_operator_engine_runs_total", operation="up"))
