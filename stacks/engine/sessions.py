"""Ending a worker together with all that it started.

Pulumi gives each provider a process group of its own, and a provider outlives a killed CLI. They all stay in the
worker's session.
"""

import contextlib
import os
import signal

import psutil


def kill_session(leader: int) -> None:
    """Kill every member but the calling process, and go on until none is left that could have started another."""
    killed = {os.getpid()}
    while members := {pid for pid in psutil.pids() if pid not in killed and _session_of(pid) == leader}:
        for pid in members:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        killed |= members


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None
