"""The command line, from the start of its process to the end."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import changes
from benchmarks.support import clouds
from benchmarks.support.references import References
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig
from kube.kinds import NEUTRON, SECRET
from sandbox.waiting import until

_TARGET = "lost"


def _time(status: int, *arguments: str) -> float:
    started = time.monotonic()
    result = subprocess.run([sys.executable, "-m", "neutronctl", *arguments], capture_output=True, text=True)
    if result.returncode != status:
        raise RuntimeError(f"neutronctl {arguments[0]} exited with {result.returncode}: {result.stderr}")
    return time.monotonic() - started


def _changed_manifest(rig: Rig) -> Path:
    file = rig.sandbox.processes.folder / "previewed.json"
    file.write_text(json.dumps(clouds.cloud(changes.NAMESPACE, changes.NAME, "minimal", logging={"debug": True})[1]))
    return file


def preview(rig: Rig) -> float:
    return _time(2, "preview", "-f", str(_changed_manifest(rig)), "--kubeconfig", str(rig.sandbox.kubeconfig))


def measure(rig: Rig, references: References) -> None:
    for title, arguments in (("--help", ["--help"]), ("validate", ["validate", "-f", str(_changed_manifest(rig))])):
        samples = Samples([_time(0, *arguments) for _ in range(7)])
        rig.report.add(f"`neutronctl {title}`", samples, "0.6 s", samples.median <= 0.6)
    floor, samples = map(Samples, zip(*((references.floor(), preview(rig)) for _ in range(5)), strict=True))
    floors = samples.median / floor.median
    rig.report.add(
        "`neutronctl preview` of a config change", f"{samples}: {floors:.1f} × floor", "4 × floor", floors <= 4
    )


def with_a_target_down(rig: Rig) -> None:
    """The target is the same API server, and then a port that accepts connections and says nothing."""
    login, kubeconfig = rig.sandbox.kubeconfig.read_text(), ("--kubeconfig", str(rig.sandbox.kubeconfig))
    rig.register(_TARGET, login)
    rig.install(*clouds.cloud(_TARGET, changes.NAME, targetClusterRef={"name": _TARGET}))

    def timed(preview_status: int) -> list[Samples]:
        runs = ((0, "status"), (preview_status, "preview"))
        return [Samples([_time(status, name, "-A", *kubeconfig) for _ in range(3)]) for status, name in runs]

    up = timed(0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rig.register(
            _TARGET, login.replace(rig.client.credentials.server, f"https://127.0.0.1:{silent.getsockname()[1]}")
        )
        down = timed(1)
    for name, before, after in zip(("status", "preview"), up, down, strict=True):
        more = after.median - before.median
        result = f"{after}: {more:.1f} s more than with all up"
        rig.report.add(f"`neutronctl {name} -A` with one target down", result, "5 s more", more <= 5)

    rig.register(_TARGET, login)
    rig.client.delete(NEUTRON, _TARGET, changes.NAME)
    until(lambda: not rig.client.list(NEUTRON, _TARGET), "the placed Neutron to go")
    rig.client.delete(SECRET, "c5c3-clusters", _TARGET)
