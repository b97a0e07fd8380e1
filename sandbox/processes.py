"""Processes and a scratch folder that cannot outlive their owner, however it ends."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.errors import SandboxError

_REAP = 'read _; kill -9 -"$1"; rm -rf "$2" || { sleep 1; chmod -R u+rwX "$2"; rm -rf "$2"; }'


class Server:
    """A process whose output goes to `log`."""

    def __init__(self, name: str, process: subprocess.Popen[bytes], log: Path) -> None:
        self.name, self.process, self.log = name, process, log

    def check(self) -> None:
        """Raise, with the end of the log, if the process has ended."""
        if self.process.poll() is not None:
            raise SandboxError(f"{self.name} exited with status {self.process.returncode}:\n{self.tail()}")

    def tail(self, lines: int = 15) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """While entered, it keeps its sockets and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class ProcessGroup:
    """A process group with a private `folder`.

    A reaper in a session of its own reads a pipe that only the owner holds. When that closes, through `close` or
    because the owner died, it kills the group and removes the folder.
    """

    def __init__(self, name: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"neutron-{name[:16]}-"))
        self._servers: list[Server] = []
        self._starts: dict[str, Callable[[], Server]] = {}
        self._ports: list[socket.socket] = []
        reading, writing = os.pipe()
        self._reaper_pipe = os.fdopen(writing, "wb")
        quiet: dict[str, Any] = {"stdin": reading, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._leader = subprocess.Popen(["cat"], process_group=0, **quiet)
        reap = ["sh", "-c", _REAP, "reaper", str(self._leader.pid), str(self.folder)]
        self._reaper = subprocess.Popen(reap, start_new_session=True, **quiet)
        os.close(reading)

    @property
    def id(self) -> int:
        """For the `process_group` of a process that is started some other way."""
        return self._leader.pid

    def spawn(self, name: str, command: Sequence[str | Path], **options: Any) -> Server:
        """Start a member in the folder; `options` are those of `subprocess.Popen`."""
        self._starts[name] = partial(self.spawn, name, command, **options)
        log = self.folder / f"{name}.log"
        with log.open("ab") as output:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "cwd": self.folder}
            options = {**defaults, **options}
            process = subprocess.Popen(command, process_group=self.id, **options)
        self._servers.append(server := Server(name, process, log))
        return server

    @contextlib.contextmanager
    def stopped(self, name: str) -> Iterator[None]:
        """While entered, the newest member of that name is down. It is then started again as it was."""
        server = next(each for each in reversed(self._servers) if each.name == name)
        server.kill()
        try:
            yield
        finally:
            server.process = self._starts[name]().process

    def reserve_port(self) -> int:
        """A loopback port that stays ours until `close`, also while its server is down.

        It is bound and never listened on. A server that sets SO_REUSEADDR (Go's and asyncio's do) can bind it too,
        and Linux hands it to nobody who asks for a free port.
        """
        holder = socket.socket()
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._ports.append(holder)
        return int(holder.getsockname()[1])

    def close(self) -> None:
        if self._reaper_pipe.closed:
            return
        for server in reversed(self._servers):
            server.kill()
        # A line and not just the end of the pipe, which a forked copy of the owner would hold open.
        self._leader.kill()
        with contextlib.suppress(BrokenPipeError), self._reaper_pipe:
            self._reaper_pipe.write(b"\n")
        self._reaper.wait()
        self._leader.wait()
        for holder in self._ports:
            holder.close()
