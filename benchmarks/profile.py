"""Where the time of an edit goes, as seen from outside: by its run's processes and its lock on the stack."""

import contextlib
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks import changes
from benchmarks.support.rig import Rig

_PHASES = (
    "until the CLI starts",
    "until the CLI locks the stack",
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
    (locks,) = rig.operator.state_dir.glob(f"**/locks/**/{changes.NAMESPACE}.{changes.NAME}.*")
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(_watch, [worker.pid for worker in workers], locks)
        seconds = changes.edit(rig)
        written = time.monotonic()
        started, locked, ended = watching.result()
    rig.settle()
    return [started - (written - seconds), locked - started, written - locked, ended - written]


def _watch(workers: list[int], locks: Path) -> tuple[float, float, float]:
    def running() -> bool:
        return any(map(_has_children, workers))

    return _when(running), _when(lambda: any(locks.iterdir())), _when(lambda: not running())


def _when(happened: Callable[[], bool]) -> float:
    while not happened():
        time.sleep(0.004)
    return time.monotonic()


def _has_children(pid: int) -> bool:
    """psutil would read every process of the machine for this, which takes time from the run."""
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    return False
