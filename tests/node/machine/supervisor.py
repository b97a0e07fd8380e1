"""Makes the node's cgroups and namespaces, and removes them when its standard input closes.

It runs in a session of its own, so it outlives an owner that is killed. Arguments: the node's folder and name, the
address of its DNS server, and its cgroup subtrees.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.node.machine import cgroups

# When process 1 of these ends, so does every process and mount in them.
_NAMESPACES = ["unshare", "--mount", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]


def main(folder: str, name: str, name_server: str, *subtrees: str) -> None:
    with ExitStack() as cleanup:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        cleanup.callback(shutil.rmtree, folder)
        for subtree in map(Path, subtrees):
            cleanup.callback(cgroups.remove, subtree)
            cgroups.create(subtree)
        init = ["unshare", "--cgroup", sys.executable, "-m", "tests.node.machine.init", folder, name, name_server]
        namespaces = subprocess.Popen([*_NAMESPACES, *cgroups.joining(map(Path, subtrees), init)])
        cleanup.callback(namespaces.wait)
        cleanup.callback(namespaces.kill)
        cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        # Only process 1 holds the owner's pipe now, so the owner notices if that fails.
        os.close(sys.stdout.fileno())
        sys.stdin.readline()


if __name__ == "__main__":
    main(*sys.argv[1:])
