"""Telling a lock that one of our own dead runs left from one that somebody holds."""

import getpass
import os
import re
import socket
from datetime import datetime

import psutil

_HOLDER = re.compile(r"created by (?P<user>\S*)@(?P<host>\S+) \(pid (?P<pid>\d+)\) at (?P<time>\S+)")


def all_stale(refusal: str, run_timeout: float, now: float) -> bool:
    """Whether every lock that Pulumi's refusal lists is of our user, and of a run that cannot be alive."""
    holders = list(_HOLDER.finditer(refusal))
    return bool(holders) and all(_stale(holder, run_timeout, now) for holder in holders)


def _stale(holder: re.Match[str], run_timeout: float, now: float) -> bool:
    if holder["user"] not in _our_names():
        return False
    taken = datetime.fromisoformat(holder["time"]).timestamp()
    if holder["host"] != socket.gethostname():
        return now - taken > run_timeout  # an earlier leader's, and no run outlives its deadline
    try:
        process = psutil.Process(int(holder["pid"]))
        return (
            process.status() == psutil.STATUS_ZOMBIE or process.name() != "pulumi" or process.create_time() > taken + 2
        )
    except psutil.NoSuchProcess:
        return True


def _our_names() -> set[str]:
    try:
        return {getpass.getuser(), psutil.Process().username()}
    except (KeyError, OSError):  # a container's user need not have a name
        return {str(os.getuid())}
