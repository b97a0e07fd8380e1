"""Runs on a worker's scratch stack, which has only the pending children, of one resource or of several.

On an empty state Pulumi takes each child for new, and creates it by server-side apply. That also updates one that
exists. So such a run needs no import, and can start before its work is known: it waits in its program.
"""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from pulumi import automation

from components.tree import Tree
from neutron_base.errors import UserError
from stacks.engine import run
from stacks.engine.protocol import RunResult, Up
from stacks.engine.workspace import Workspace
from stacks.internals.folders import PROJECT
from stacks.internals.state import Seed, as_written


class WaitingRun:
    """An `up` on an empty state. It starts at once, and writes nothing until `finish`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._work = Future[list[Up]]()
        thread = ThreadPoolExecutor(1)
        self._run = thread.submit(self._up)
        thread.shutdown(wait=False)

    @property
    def has_ended(self) -> bool:
        return self._run.done()

    def _up(self) -> None:
        _empty(self.workspace)
        run.up_with(self.workspace, [], lambda: _declare(self._work.result()))

    def finish(self, requests: list[Up], result: RunResult) -> None:
        started = time.monotonic()
        self._work.set_result(requests)
        try:
            _noting_refusals(self.workspace, requests, result, self._run.result)
        finally:
            waited = time.monotonic() - started
            result.operations = [
                (name, good, min(took, waited)) for name, good, took in self.workspace.command.operations
            ]

    def dismiss(self) -> None:
        with suppress(automation.CommandError, OSError, UserError):
            self.finish([], RunResult())


def seeded_up(workspace: Workspace, requests: list[Up], result: RunResult) -> None:
    """For children that the state has to know, as to delete them."""
    first, seed = requests[0], Seed(PROJECT, workspace.name)
    for request in requests:
        existing = ((child.id, as_written(child)) for child in request.children if child.live)
        seed.add_tree(request.owner, first.connection, existing, provider_of=first.owner)
    workspace.reset(seed)
    _noting_refusals(workspace, requests, result, lambda: run.up_with(workspace, requests, lambda: _declare(requests)))


def _empty(workspace: Workspace) -> None:
    """Pulumi empties the state once. After that, a copy of the backend's folder does."""
    state = workspace.files.backend
    assert state
    if (copy := state.with_name("empty")).exists():
        shutil.rmtree(state)
        shutil.copytree(copy, state)
    else:
        workspace.reset(None)
        shutil.copytree(state, copy)


def _declare(requests: list[Up]) -> None:
    """All trees use the first one's provider, since each provider is a process."""
    provider = None
    for request in requests:
        tree = Tree(request.owner, requests[0].connection, provider=provider)
        tree.add_all(request.children)
        provider = tree.provider


def _noting_refusals(workspace: Workspace, requests: list[Up], result: RunResult, up: Callable[[], None]) -> None:
    try:
        up()
    finally:
        refused = {request.stack: run.refused(workspace, request) for request in requests}
        result.refused_by_stack = {stack: children for stack, children in refused.items() if children}
