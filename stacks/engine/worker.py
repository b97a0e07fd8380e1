"""An engine worker: a process that runs one Pulumi command at a time for the operator that started it.

It ends, with every process it started, when that operator goes away or stops renewing its permit.
"""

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
from stacks.engine import run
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


def _workspace(toolchain: Toolchain, backend: Backend, request: Request) -> Workspace:
    """The login and the stack of shared runs are in the worker's private folder, which goes when the worker does."""
    private, name, kubeconfig = Path(tempfile.gettempdir()), request.stack, None
    if not isinstance(request, Remove) and request.kubeconfig:
        kubeconfig = private / "kubeconfig"
        kubeconfig.write_text(request.kubeconfig)
    if isinstance(request, SharedUp):
        backend = dataclasses.replace(backend, folder=private / "state", url=local_url(private / "state"))
        name = f"{name}-{os.getpid()}"
    return Workspace(toolchain, backend, name, kubeconfig)


def _handle(toolchain: Toolchain, backend: Backend, request: Request) -> RunResult:
    result = RunResult()
    try:
        workspace = _workspace(toolchain, backend, request)
        result.operations, result.notices = workspace.command.operations, workspace.notices
        workspace.files.prune()
        match request:
            case Remove():
                workspace.remove()
            case SharedUp():
                run.shared_up(workspace, request, result)
            case Refresh():
                run.refresh(workspace, request, result)
            case Up():
                run.up(workspace, request, result)
    except automation.CommandError as error:
        result.error = output.of_command(str(error))
    except (OSError, UserError) as error:
        result.error = str(error)
    return result


def main() -> None:
    os.nice(5)  # the operator's webhooks and its Lease go before any run
    replies = os.fdopen(_OUTPUT, "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    setup = _receive()
    assert isinstance(setup, tuple)
    toolchain, backend = setup
    requests: queue.Queue[Request] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    try:
        while True:
            replies.write(frame(_handle(toolchain, backend, requests.get())))
            replies.flush()
    except BrokenPipeError:
        _end()


if __name__ == "__main__":
    main()
