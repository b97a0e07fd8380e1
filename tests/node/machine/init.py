"""Process 1 of the node. It separates the node's files and settings from the machine's, and then reaps orphans."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.node.machine import cgroups

MACHINE_SETTINGS = (
    "kernel/keys/root_maxbytes",
    "kernel/keys/root_maxkeys",
    "kernel/panic",
    "kernel/panic_on_oops",
    "vm/overcommit_memory",
    "vm/panic_on_oom",
)
"""What the kubelet writes under /proc/sys that no namespace confines."""


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", *arguments], check=True)


def cover(file: Path, text: str) -> None:
    """Put a plain file of the node's own in its place."""
    (substitute := Path("/run/covers", file.name)).parent.mkdir(exist_ok=True)
    substitute.write_text(text)
    mount("--bind", substitute, file)


def separate_files(folder: Path, name_server: str) -> None:
    resolver = Path("/etc/resolv.conf").resolve()
    mount("--types=tmpfs", "--options=mode=755", "tmpfs", "/run")
    for name in ("lib", "log"):
        (folder / name).mkdir()
        mount("--bind", folder / name, f"/var/{name}")
    if resolver.is_relative_to("/run"):
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.touch()
    cover(resolver, f"nameserver {name_server}\n")
    for file in (Path("/proc/sys", setting) for setting in MACHINE_SETTINGS):
        cover(file, file.read_text())


def separate_sys() -> None:
    """Mounted anew, /sys lists the node's interfaces, and the root of each cgroup hierarchy is the node's subtree."""
    hierarchies = cgroups.hierarchies(Path("/proc/self/cgroup").read_text())
    subprocess.run(["umount", "--lazy", "/sys"], check=True)
    mount("--types=sysfs", "sysfs", "/sys")
    mount("--options=remount,bind,ro", "/sys")
    if hierarchies[0].mount != cgroups.MOUNT:
        mount("--types=tmpfs", "tmpfs", cgroups.MOUNT)
    for controllers, folder, _ in hierarchies:
        folder.mkdir(exist_ok=True)
        if controllers:
            mount("--types=cgroup", f"--options={controllers.replace('name=', 'none,name=')}", "cgroup", folder)
        else:
            mount("--types=cgroup2", "cgroup2", folder)
        (folder / cgroups.DAEMONS / "cgroup.procs").write_text("0")
        if folder == cgroups.MOUNT:
            available = (folder / "cgroup.controllers").read_text().split()
            (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in available))


def main(folder: str, name: str, name_server: str) -> None:
    if os.getpid() != 1:
        sys.exit("this would change the machine's mounts: only tests.node.machine.supervisor may start it")
    separate_files(Path(folder), name_server)
    separate_sys()
    # For Bidirectional volumes. The node's mounts have no tie to the machine's any more.
    mount("--make-rshared", "/")
    socket.sethostname(name)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("started", flush=True)
    while True:
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
