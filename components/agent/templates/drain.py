"""Has this pod's haproxies stop listening, and waits for their requests. Takes the most seconds to wait."""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path


def stop_softly() -> bool:
    """Whether one is left. The agent may have started it since the last look."""
    found = False
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            program, _, arguments = file.read_bytes().partition(b"\0")
            if program.endswith(b"haproxy") and b"/ovn-metadata-proxy/" in arguments:
                os.kill(int(file.parent.name), signal.SIGUSR1)
                found = True
    return found


deadline = time.monotonic() + float(sys.argv[1])
while stop_softly() and time.monotonic() < deadline:
    time.sleep(0.2)
