"""The command line, from the start of its process to the end."""

import json
import subprocess
import sys
import time

from benchmarks import changes, clouds
from benchmarks.references import References
from benchmarks.report import Samples
from benchmarks.rig import Rig


def _time(status: int, *arguments: str) -> float:
    started = time.monotonic()
    result = subprocess.run([sys.executable, "-m", "neutronctl", *arguments], capture_output=True, text=True)
    if result.returncode != status:
        raise RuntimeError(f"neutronctl {arguments[0]} exited with {result.returncode}: {result.stderr}")
    return time.monotonic() - started


def measure(rig: Rig, references: References) -> None:
    file = rig.sandbox.processes.folder / "previewed.json"
    file.write_text(json.dumps(clouds.cloud(changes.NAMESPACE, changes.NAME, "minimal", logging={"debug": True})[1]))
    for title, arguments in (("--help", ["--help"]), ("validate", ["validate", "-f", str(file)])):
        samples = Samples([_time(0, *arguments) for _ in range(7)])
        rig.report.add(f"`neutronctl {title}`", samples, "0.6 s", samples.median <= 0.6)
    preview = ("preview", "-f", str(file), "--kubeconfig", str(rig.sandbox.kubeconfig))
    floor, samples = map(Samples, zip(*((references.floor(), _time(2, *preview)) for _ in range(5)), strict=True))
    floors = samples.median / floor.median
    rig.report.add(
        "`neutronctl preview` of a config change", f"{samples}: {floors:.1f} × floor", "4 × floor", floors <= 4
    )
