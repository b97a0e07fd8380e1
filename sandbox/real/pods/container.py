"""One run of a container under bubblewrap.

As on a node, its command is process 1 of a namespace, and so ignores a signal that it has no handler for. In a pod that
shares its process namespace, process 1 is an init that reaps orphans, and the command gets signals like any process.
"""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from kube.kinds import Json
from sandbox.real.network import Namespace
from sandbox.real.pods.filesystem import HOME, IMAGE_PREFIX
from sandbox.real.requirements import SYSTEM_PATH

_IMAGE_ENVIRONMENT = {"PATH": f"{IMAGE_PREFIX}/bin:{SYSTEM_PATH}", "HOME": HOME, "LANG": "C.UTF-8"}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    security: Json
    mounts: list[str | Path]
    hostname: str
    shares_processes: bool = False


class Container:
    def __init__(self, launch: Launch, network: Namespace, process_group: int) -> None:
        self._launch, self._network, self._group = launch, network, process_group
        self._environment = _IMAGE_ENVIRONMENT | launch.environment
        self._privileged = bool(launch.security.get("privileged"))
        self.pid = 0
        """Of its process 1, as the machine numbers it."""

    async def start(self, log: Path) -> None:
        launch = self._launch
        options: list[str | Path] = ["--unshare-pid", "--unshare-ipc", "--die-with-parent"]
        # As a runtime does. The oslo.messaging of 2025.1 looks its process group up in /proc.
        options += ["--new-session"]
        options += [] if launch.shares_processes else ["--as-pid-1"]
        options += ["--unshare-uts", "--hostname", launch.hostname[:63], "--chdir", "/", *launch.mounts]
        if self._privileged:
            # Root of the sandbox's user namespace, and so of the node's network, but of nothing on the machine.
            options += ["--cap-add", "ALL"]
        else:
            user, group = (str(launch.security[field]) for field in ("runAsUser", "runAsGroup"))
            options += ["--unshare-user", "--uid", user, "--gid", group, "--cap-drop", "ALL"]
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as info:
            with os.fdopen(writing, "wb"), log.open("ab") as output:
                command = self._network.enter(["bwrap", "--info-fd", str(writing), *options, "--", *launch.command])
                self._process = await asyncio.create_subprocess_exec(
                    *command,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[writing],
                    process_group=self._group,
                )
            if said := await asyncio.to_thread(info.read):
                self.pid = json.loads(said)["child-pid"]

    async def wait(self) -> int:
        status = await self._process.wait()
        return status if status >= 0 else 128 - status

    def signal(self, number: signal.Signals) -> None:
        """Send it to the command. SIGKILL ends every process of the container."""
        if self.pid and self._process.returncode is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                receivers = [psutil.Process(self.pid)]
                if self._launch.shares_processes and number != signal.SIGKILL:
                    receivers = sorted(receivers[0].children(), key=lambda child: (child.create_time(), child.pid))
                for oldest in receivers[:1]:
                    oldest.send_signal(number)

    async def execute(self, command: Sequence[str]) -> tuple[int, str]:
        """The exit status and the output of another command inside."""
        process = await self.spawn(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        output, _ = await process.communicate()
        return await process.wait(), output.decode(errors="replace")

    async def spawn(self, command: Sequence[str], *, stdin: int, stderr: int) -> asyncio.subprocess.Process:
        """Start another command inside, as the same user."""
        spaces = ["--mount", "--pid", "--uts", "--ipc", "--root", "--wd", *(() if self._privileged else ["--user"])]
        inside = ["nsenter", f"--target={self.pid}", *spaces, "--preserve-credentials", *command]
        return await asyncio.create_subprocess_exec(
            *self._network.enter(inside),
            env=self._environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            process_group=self._group,
        )
