"""The node's own subtree in each cgroup hierarchy of the machine, version 1 or 2."""

import contextlib
import os
import signal
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sandbox.errors import SandboxError

MOUNT = Path("/sys/fs/cgroup")
DAEMONS = "daemons"
"""The group of the node's processes that are not pods. In version 2, a group with children holds no process."""

_NEEDED = {"cpu", "memory", "pids"}


class Hierarchy(NamedTuple):
    """`controllers` is empty for version 2. `mount` is where it is mounted, and `own` is this process's group."""

    controllers: str
    mount: Path
    own: Path

    def parent(self) -> Path:
        """Where the node's subtree goes: below our own group, so that its limits hold for the node too.

        Version 2 gives no controller to the children of a group with processes, so there it is the nearest group that
        does hand them down.
        """
        if self.controllers or self.mount.name == "unified":
            return self.own
        for folder in (self.own, *self.own.parents):
            if folder.is_relative_to(self.mount) and _words(folder / "cgroup.subtree_control") >= _NEEDED:
                return folder
        raise SandboxError(f"no cgroup from {self.own} upwards enables {', '.join(sorted(_NEEDED))} for its children")


def hierarchies(membership: str, root: Path = MOUNT) -> list[Hierarchy]:
    """From the text of /proc/PID/cgroup. Beside version 1, version 2 may be mounted at `unified`, or not at all."""
    rows = [line.split(":", 2) for line in membership.splitlines()]
    second = root if (root / "cgroup.controllers").exists() else root / "unified"
    found = [(names, root / names.removeprefix("name=") if names else second, path) for _, names, path in rows]
    return [Hierarchy(names, mount, mount / path.lstrip("/")) for names, mount, path in found if mount.is_dir()]


def subtrees(name: str) -> list[Path]:
    return [hierarchy.parent() / name for hierarchy in hierarchies(Path("/proc/self/cgroup").read_text())]


def create(subtree: Path) -> None:
    for folder in (subtree, subtree / DAEMONS):
        folder.mkdir()
        # A new cpuset of version 1 has neither CPUs nor memory nodes, and so takes no process.
        if (folder / "cpuset.cpu_exclusive").exists():
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (folder / setting).write_text((folder.parent / setting).read_text())


def joining(groups: Iterable[Path], command: Sequence[str]) -> list[str]:
    """A command that enters these groups, and then becomes `command`."""
    script = 'until [ "$1" = -- ]; do echo 0 >"$1/cgroup.procs"; shift; done; shift; exec "$@"'
    return ["sh", "-ec", script, "sh", *map(str, groups), "--", *command]


def remove(subtree: Path) -> None:
    """End what still runs in it, and remove it."""
    deadline = time.monotonic() + 60
    while subtree.exists():
        if time.monotonic() > deadline:
            raise SandboxError(f"cannot remove the cgroup {subtree}")
        for folder, _, _ in os.walk(subtree, topdown=False):
            with contextlib.suppress(OSError):
                for pid in _words(Path(folder, "cgroup.procs")):
                    os.kill(int(pid), signal.SIGKILL)
                Path(folder).rmdir()
        time.sleep(0.05)


def peak_memory(subtrees: list[Path]) -> dict[str, int]:
    """The most bytes that each pod has been charged so far, page cache included, by its UID."""
    peaks = {}
    for subtree in subtrees:
        for pod in (*subtree.glob("kubepods/pod*"), *subtree.glob("kubepods/*/pod*")):
            for counter in ("memory.max_usage_in_bytes", "memory.peak"):
                with contextlib.suppress(OSError):
                    peaks[pod.name.removeprefix("pod")] = int((pod / counter).read_text())
    return peaks


def _words(file: Path) -> set[str]:
    return set(file.read_text().split())
