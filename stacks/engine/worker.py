"""An engine worker: a process that runs one Pulumi command at a time for the operator that started it.

It ends, with every process it started, when that operator goes away or stops renewing its permit.
"""

import contextlib
import dataclasses
import math
import os
import pickle
import queue
import select
import shutil
import tempfile
import threading
import time
from pathlib import Path
from typing import NoReturn

from pulumi import automation

from neutron_base.errors import UserError
from stacks.engine import run, scratch
from stacks.engine.protocol import HEADER_BYTES, Deadline, Refresh, Remove, RunResult, SharedUp, Up, frame
from stacks.engine.sessions import kill_session
from stacks.engine.workspace import Workspace
from stacks.internals import output
from stacks.internals.folders import Backend, local_url
from stacks.toolchain import Toolchain

Request = Up | SharedUp | Remove

# Copies that no child process inherits.
_INPUT, _OUTPUT = os.dup(0), os.dup(1)


def _end() -> NoReturn:
    kill_session(os.getpid())
    shutil.rmtree(tempfile.gettempdir(), ignore_errors=True)
    os._exit(0)


def _read(count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += os.read(_INPUT, count - len(data)) or _end()
    return data


def _receive() -> object:
    return pickle.loads(_read(int.from_bytes(_read(HEADER_BYTES))))


def _listen(requests: queue.Queue[Request]) -> None:
    until = math.inf
    while select.select([_INPUT], [], [], None if until == math.inf else max(0, until - time.monotonic()))[0]:
        match message := _receive():
            case Deadline():
                until = message.until
            case Up() | SharedUp() | Remove():
                requests.put(message)
    _end()


class _Runner:
    """The login and the scratch stack are in the worker's private folder, which goes when the worker does."""

    def __init__(self, toolchain: Toolchain, backend: Backend) -> None:
        self._toolchain, self._backend = toolchain, backend
        self._private = Path(tempfile.gettempdir())
        self._kubeconfig = self._private / "kubeconfig"
        self._waiting: scratch.WaitingRun | None = None

    def _workspace(self, stack: str = "") -> Workspace:
        """That of a resource's stack, or else of the scratch stack."""
        state = self._private / "state"
        backend = self._backend if stack else dataclasses.replace(self._backend, folder=state, url=local_url(state))
        workspace = Workspace(self._toolchain, backend, stack or f"shared-{os.getpid()}", self._kubeconfig)
        workspace.files.prune()
        return workspace

    def prepare(self) -> None:
        with contextlib.suppress(OSError):
            self._waiting = scratch.WaitingRun(self._workspace())

    def handle(self, request: Request) -> RunResult:
        result = RunResult()
        try:
            self._run(request, result)
        except automation.CommandError as error:
            result.error = output.of_command(str(error))
        except (OSError, UserError) as error:
            result.error = str(error)
        return result

    def _run(self, request: Request, result: RunResult) -> None:
        self._kubeconfig.write_text("" if isinstance(request, Remove) else request.kubeconfig)
        waiting, self._waiting = self._waiting, None
        if isinstance(request, SharedUp) and not request.seeded:
            usable = waiting if waiting and not waiting.has_ended else scratch.WaitingRun(self._workspace())
            return usable.finish(request.requests, result)
        if waiting:
            waiting.dismiss()
        workspace = self._workspace("" if isinstance(request, SharedUp) else request.stack)
        result.operations, result.notices = workspace.command.operations, workspace.notices
        match request:
            case Remove():
                return workspace.remove()
            case SharedUp():
                return scratch.seeded_up(workspace, request.requests, result)
            case Refresh():
                return run.refresh(workspace, request, result)
            case Up():
                return run.up(workspace, request, result)


def main() -> None:
    os.nice(5)  # the operator's webhooks and its Lease go before any run
    replies = os.fdopen(_OUTPUT, "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    setup = _receive()
    assert isinstance(setup, tuple)
    runner = _Runner(*setup)
    requests: queue.Queue[Request] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    try:
        while True:
            result = runner.handle(request := requests.get())
            replies.write(frame(result))
            replies.flush()
            if not (isinstance(request, Remove) or result.error) and request.prepare:
                runner.prepare()
    except BrokenPipeError:
        _end()


if __name__ == "__main__":
    main()
