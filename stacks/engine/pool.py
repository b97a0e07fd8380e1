"""The engine, as the control loop sees it: a bounded pool of workers that start on demand and end when idle."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import math
import time
from collections.abc import AsyncIterator, Callable

from kube.client import Client
from stacks.api_proxy import server as api_proxy
from stacks.engine.process import WorkerDiedError, WorkerProcess
from stacks.engine.protocol import Deadline, LastWrite, Refresh, Remove, RunResult, SharedUp, Up
from stacks.engine.sharing import Member, results_of, shared_up, without_pruning
from stacks.engine.slots import Slots
from stacks.internals import output
from stacks.internals.folders import Backend, StackFiles, known_stacks, local_url
from stacks.toolchain import Toolchain

log = logging.getLogger(__name__)

IDLE_SECONDS = 60.0
# Refreshes must not keep a worker for ever. One that is queued gets it.
_IDLE_AFTER_REFRESH = 1.0
_RUNS_PER_WORKER = 100


class Engine:
    """`on_operation` hears each Pulumi command: its name, whether it succeeded, and its seconds."""

    def __init__(
        self, toolchain: Toolchain, backend: Backend, size: int, on_operation: Callable[[str, bool, float], None]
    ) -> None:
        self._toolchain, self._backend, self._on_operation = toolchain, backend, on_operation
        self.slots = Slots(size)
        self._workers: set[WorkerProcess] = set()
        self._idle: dict[WorkerProcess, asyncio.TimerHandle] = {}
        self._ledgers: dict[str, LastWrite] = {}
        self._permit = Deadline(math.inf)
        self._in_use: set[str] = set()
        self._refreshes: dict[str, asyncio.Task[RunResult]] = {}
        self.slots.on_full = lambda: [run.cancel() for run in self._refreshes.values()]

    def permit(self, until: float) -> None:
        """Workers end themselves at this monotonic time unless told a later one, even if this process hangs."""
        self._permit = Deadline(until)
        for worker in self._workers:
            worker.send(self._permit)

    @property
    def can_share(self) -> bool:
        """Whoever chose a backend finds each write in its resource's history there, so none uses a scratch stack."""
        return self._backend.url == local_url(self._backend.folder)

    async def up(self, request: Up, client: Client, member: Member | None) -> RunResult:
        """For the holder of a slot. Cancelling it kills the run. Pulumi's calls go through `client`."""
        async with self._using(request.stack):
            ledger = self._ledgers.pop(request.stack, None)
            if member:
                return await member.write(request, functools.partial(self._shared_up, client))
            if result := await self._up_ahead(request, client):
                return result
            result = await self._run(dataclasses.replace(request, ledger=ledger), "up", client)
        if result.ledger:
            self._ledgers[request.stack] = result.ledger
        if result.error and not result.refused:  # no condition will tell of it if every write went through
            log.warning("a run failed: %s", result.error, extra={"stack": request.stack})
        if output.is_full_disk(result.error):
            with contextlib.suppress(OSError):
                StackFiles(self._backend, request.stack).make_room()
        return result

    async def _up_ahead(self, request: Up, client: Client) -> RunResult | None:
        """None unless a run has been started ahead, and can do this."""
        if not (request.prepare and any(worker.prepared and worker.alive for worker in self._idle)):
            return None
        first = without_pruning(request)
        if (shared := shared_up([first])).seeded:
            return None
        (result,) = results_of([first], await self._run(shared, "up", client))
        result.deferred = {child.id for child in request.children} - {child.id for child in first.children}
        return result

    async def _shared_up(self, client: Client, requests: list[Up]) -> list[RunResult]:
        result = await self._run(shared_up(requests), "up", client)
        if result.error:
            log.warning("a run for %d resources failed: %s", len(requests), result.error)
        return results_of(requests, result)

    async def refresh(self, request: Refresh, client: Client) -> RunResult | None:
        """On a spare slot, which it does not hold: None if other work needed that slot or the stack."""
        if request.stack in self._in_use or not self.slots.free_for(""):
            return None
        self.distrust(request.stack)
        run = self._refreshes[request.stack] = asyncio.create_task(self._run(request, "refresh", client))
        run.add_done_callback(lambda _: self._refreshes.pop(request.stack))
        try:
            await asyncio.wait([run])
        finally:
            run.cancel()
        return None if run.cancelled() else run.result()

    @contextlib.asynccontextmanager
    async def _using(self, stack: str) -> AsyncIterator[None]:
        self._in_use.add(stack)
        try:
            if run := self._refreshes.get(stack):
                run.cancel()
                await asyncio.wait([run])
            yield
        finally:
            self._in_use.discard(stack)

    def distrust(self, stack: str) -> None:
        """Have the next run rebuild the state first."""
        self._ledgers.pop(stack, None)

    def stacks(self) -> list[str]:
        return known_stacks(self._backend.folder)

    async def remove(self, stack: str) -> str:
        """Forget a stack, without touching the cluster. Returns the error, if any."""
        async with self._using(stack):
            return await self._remove(stack)

    async def _remove(self, stack: str) -> str:
        self.distrust(stack)
        files = StackFiles(self._backend, stack)
        if files.backend or not files.workspace.exists():
            try:
                files.remove()
            except OSError as error:
                return str(error)
            return ""
        async with self.slots.hold("", urgent=False):
            return (await self._ask(Remove(stack), "rm")).error

    def close(self) -> None:
        self._permit = Deadline(0)
        for worker in list(self._workers):
            self._retire(worker)

    async def _run(self, request: Up | SharedUp, operation: str, client: Client) -> RunResult:
        parts = request.requests if isinstance(request, SharedUp) else [request]
        async with api_proxy.serve(client, {part.owner.namespace for part in parts}) as kubeconfig:
            return await self._ask(dataclasses.replace(request, kubeconfig=kubeconfig), operation)

    async def _ask(self, request: Up | SharedUp | Remove, operation: str) -> RunResult:
        started, worker, reusable = time.monotonic(), None, False
        if started >= self._permit.until:
            return RunResult("this process may no longer run Pulumi")
        try:
            async with asyncio.timeout(self._backend.run_timeout):
                worker = await self._take(prepared=isinstance(request, SharedUp) and not request.seeded)
                result = await worker.ask(request)
            worker.prepared = not isinstance(request, Remove) and request.prepare
            # A failed run can leave coroutines behind in the worker.
            reusable = not result.error and worker.runs < _RUNS_PER_WORKER
        except (WorkerDiedError, OSError) as error:
            timed_out = isinstance(error, TimeoutError)
            cause = f"did not end within {self._backend.run_timeout:g} s" if timed_out else f"lost its worker: {error}"
            result = RunResult(f"the run {cause}", operations=[(operation, False, time.monotonic() - started)])
        finally:
            if worker and reusable:
                self._park(worker, _IDLE_AFTER_REFRESH if isinstance(request, Refresh) else IDLE_SECONDS)
            elif worker:
                self._retire(worker)
        for entry in result.operations:
            self._on_operation(*entry)
        for notice in result.notices:
            log.warning(notice, extra={"stack": request.stack})
        return result

    def _park(self, worker: WorkerProcess, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        worker.kept_until = max(worker.kept_until, loop.time() + seconds)
        self._idle[worker] = loop.call_at(worker.kept_until, self._retire, worker)

    async def _take(self, *, prepared: bool) -> WorkerProcess:
        """The one that was used last, of those that have a run started ahead or that have none."""
        while self._idle:
            worker = max(reversed(self._idle), key=lambda each: each.prepared == prepared)
            self._idle.pop(worker).cancel()
            if worker.alive:
                return worker
            self._retire(worker)
        worker = await WorkerProcess.start(self._toolchain, self._backend)
        self._workers.add(worker)
        worker.send(self._permit)
        return worker

    def _retire(self, worker: WorkerProcess) -> None:
        if timer := self._idle.pop(worker, None):
            timer.cancel()
        self._workers.discard(worker)
        worker.kill()
