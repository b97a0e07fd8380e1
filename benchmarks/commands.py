"""The command line, from the start of its process to the end."""

import json
import subprocess
import sys
import time

from benchmarks import changes, clouds
from benchmarks.report import Samples
from benchmarks.rig import Rig


def _time(rounds: int, status: int, *arguments: str) -> Samples:
    seconds = []
    for _ in range(rounds):
        started = time.monotonic()
        result = subprocess.run([sys.executable, "-m", "neutronctl", *arguments], capture_output=True, text=True)
        seconds.append(time.monotonic() - started)
        if result.returncode != status:
            raise RuntimeError(f"neutronctl {arguments[0]} exited with {result.returncode}: {result.stderr}")
    return Samples(seconds)


def measure(rig: Rig, floor: float) -> None:
    file = rig.sandbox.processes.folder / "previewed.json"
    file.write_text(json.dumps(clouds.cloud(changes.NAMESPACE, changes.NAME, "minimal", logging={"debug": True})[1]))
    for title, arguments in (("--help", ["--help"]), ("validate", ["validate", "-f", str(file)])):
        samples = _time(7, 0, *arguments)
        rig.report.add(f"`neutronctl {title}`", samples, "0.6 s", samples.median <= 0.6)
    samples = _time(5, 2, "preview", "-f", str(file), "--kubeconfig", str(rig.sandbox.kubeconfig))
    floors = samples.median / floor
    rig.report.add(
        "`neutronctl preview` of a config change", f"{samples}: {floors:.1f} × floor", "4 × floor", floors <= 4
    )
