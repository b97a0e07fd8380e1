"""The operator's end of one engine worker."""

import asyncio
import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stacks.engine.protocol import HEADER_BYTES, RunResult, frame
from stacks.engine.sessions import kill_session
from stacks.internals.folders import Backend
from stacks.toolchain import Toolchain


class WorkerDiedError(Exception):
    """The text is the last line that the worker printed."""


class WorkerProcess:
    def __init__(self, process: subprocess.Popen[bytes], scratch: Path) -> None:
        self._process, self._scratch = process, scratch
        self._replies = asyncio.StreamReader()
        self._pipes: list[asyncio.BaseTransport] = []
        self.runs = 0
        self.prepared = False
        """Whether it has started its next run ahead."""
        self.kept_until = 0.0
        """The event loop's time at which it ends if it is idle."""

    @classmethod
    async def start(cls, toolchain: Toolchain, backend: Backend) -> "WorkerProcess":
        """The worker gets a private temporary folder: the SDK passes a state to import through a file, in the clear."""
        scratch = Path(tempfile.mkdtemp(prefix="neutron-engine-"))
        with (scratch / "output").open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "stacks.engine.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=os.environ | {"TMPDIR": str(scratch), "GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"},
                start_new_session=True,
            )
        worker = cls(process, scratch)
        try:
            await worker._connect()
        except BaseException:
            worker.kill()
            raise
        worker.send((toolchain, backend))
        return worker

    async def _connect(self) -> None:
        loop = asyncio.get_running_loop()
        protocol = asyncio.StreamReaderProtocol(self._replies)
        self._pipes.append((await loop.connect_read_pipe(lambda: protocol, self._process.stdout))[0])
        self._requests, _ = await loop.connect_write_pipe(asyncio.Protocol, self._process.stdin)
        self._pipes.append(self._requests)

    @property
    def alive(self) -> bool:
        return not self._replies.at_eof()

    def send(self, message: object) -> None:
        if not self._requests.is_closing():
            self._requests.write(frame(message))

    async def ask(self, request: object) -> RunResult:
        self.runs += 1
        self.send(request)
        try:
            size = int.from_bytes(await self._replies.readexactly(HEADER_BYTES))
            result: RunResult = pickle.loads(await self._replies.readexactly(size))
        except asyncio.IncompleteReadError:
            raise WorkerDiedError(self._last_words()) from None
        return result

    def _last_words(self) -> str:
        with contextlib.suppress(OSError, IndexError):
            return (self._scratch / "output").read_text(errors="replace").splitlines()[-1][:300]
        return "it was killed"

    def kill(self) -> None:
        """The session's id stays reserved until its leader is reaped, so nobody else's process can have it."""
        if self._process.returncode is None:
            kill_session(self._process.pid)
            self._process.wait()
        for pipe in self._pipes:
            pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
