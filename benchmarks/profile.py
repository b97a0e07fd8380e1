"""Where the time of an edit goes, as seen from outside: by when the processes of its run come and go."""

import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks import changes
from benchmarks.rig import Rig

_PHASES = (
    "until the CLI starts",
    "until the CLI starts the provider",
    "until the child is written",
    "until the CLI has ended",
)


def measure(rig: Rig) -> None:
    changes.settled_edit(rig)
    medians = [statistics.median(phase) for phase in zip(*(_phases(rig) for _ in range(9)), strict=True)]
    for title, seconds in zip(_PHASES, medians, strict=True):
        rig.report.add(f"Part of an edit: {title}", f"{1000 * seconds:.0f} ms")


def _phases(rig: Rig) -> list[float]:
    """The worker that was used last is used again."""
    workers = psutil.Process(rig.operator.pid).children()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(_watch, [worker.pid for worker in workers])
        seconds = changes.edit(rig)
        written = time.monotonic()
        cli, provider, ended = watching.result()
    rig.settle()
    return [cli - (written - seconds), provider - cli, written - provider, ended - written]


def _watch(workers: list[int]) -> tuple[float, float, float]:
    while not (cli := [child for worker in workers for child in _children(worker)]):
        time.sleep(0.004)
    started = time.monotonic()
    while not _children(cli[0]):
        time.sleep(0.004)
    provider = time.monotonic()
    while psutil.pid_exists(cli[0]):
        time.sleep(0.004)
    return started, provider, time.monotonic()


def _children(pid: int) -> list[int]:
    """psutil would read every process of the machine for this, which takes time from the run."""
    found = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            found += [int(child) for child in (thread / "children").read_text().split()]
    return found
