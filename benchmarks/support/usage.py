"""What a process and everything below it uses."""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil

MIB = 1024 * 1024


class Usage(NamedTuple):
    mib: float
    """Resident memory, with pages that processes share counted for each."""
    cpu_seconds: float
    processes: int
    threads: int
    descriptors: int


def usage(pid: int) -> Usage:
    root = psutil.Process(pid)
    rows = []
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied), process.oneshot():
            cpu = sum(process.cpu_times()[:4])
            rows.append((process.memory_info().rss / MIB, cpu, process.num_threads(), process.num_fds()))
    memory, cpu, threads, descriptors = map(sum, zip(*rows, strict=True))
    return Usage(memory, cpu, len(rows), int(threads), int(descriptors))


def peak_during(pid: int, action: Callable[[], object], interval: float = 0.02) -> float:
    """The most MiB seen while the action runs."""
    with ThreadPoolExecutor(1) as pool:
        running, peak = pool.submit(action), 0.0
        while not running.done():
            peak = max(peak, usage(pid).mib)
            time.sleep(interval)
        running.result()
    return peak


class AtRest(NamedTuple):
    mib: float
    percent: float
    """Of one core."""
    tree_mib: float
    """The peak, with all that runs below the process."""
    tree_percent: float


def at_rest(pid: int, seconds: float) -> AtRest:
    process = psutil.Process(pid)
    own, tree = sum(process.cpu_times()[:2]), usage(pid).cpu_seconds
    peak = peak_during(pid, lambda: time.sleep(seconds), 0.1)
    own, tree = sum(process.cpu_times()[:2]) - own, usage(pid).cpu_seconds - tree
    return AtRest(process.memory_info().rss / MIB, 100 * own / seconds, peak, 100 * tree / seconds)
