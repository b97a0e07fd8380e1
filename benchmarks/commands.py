"""The command line, from the start of its process to the end."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import changes
from benchmarks.support import clouds
from benchmarks.support.references import References
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig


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
