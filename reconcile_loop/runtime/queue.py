"""A queue of keys. A key is never worked on twice at once, and any number of wakes meanwhile make one more pass."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from kube.errors import ApiError, KubeError
from reconcile_loop.runtime import metrics

log = logging.getLogger(__name__)

_FIRST_BACKOFF = 0.005
LONGEST_BACKOFF = 30.0


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class Result(NamedTuple):
    """How a pass ended: done, to be looked at again `after` so many seconds, or to be retried with backoff."""

    after: float | None = None
    error: str = ""


class Queue:
    """`reconcile` gets the key and what woke it: `watch`, `timer`, `retry` or `resync`.

    Every key has its own task, so a pass that waits holds up no other.
    """

    def __init__(self, controller: str, reconcile: Callable[[Key, str], Awaitable[Result]]) -> None:
        self._controller, self._reconcile = controller, reconcile
        self._running: dict[Key, asyncio.Task[None]] = {}
        self._woken: dict[Key, str] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._failures: dict[Key, tuple[int, str]] = {}
        self._progress = time.monotonic()
        self._open = True
        metrics.QUEUE_DEPTH.labels(controller).set_function(lambda: len(self._running))

    def wake(self, key: Key, cause: str = "watch") -> None:
        if not self._open:
            return
        self._woken.setdefault(key, cause)
        if key not in self._running:
            if not self._running:
                self._progress = time.monotonic()
            self._running[key] = asyncio.create_task(self._work(key))
            self._running[key].add_done_callback(lambda _: self._ended(key))

    def interrupt(self, key: Key) -> None:
        """Cancel the pass under way, if any, and start another."""
        if task := self._running.get(key):
            task.cancel()
        self.wake(key)

    def stalled_for(self) -> float:
        """Seconds in which passes were under way and none ended."""
        return time.monotonic() - self._progress if self._running else 0.0

    async def drain(self, seconds: float) -> None:
        """Start no more passes, and cancel those that do not end in time."""
        self._open = False
        if tasks := list(self._running.values()):
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _ended(self, key: Key) -> None:
        del self._running[key]
        self._progress = time.monotonic()
        if key in self._woken:
            self.wake(key)

    async def _work(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        context = {"controller": self._controller, "resource": str(key)}
        started = time.monotonic()
        try:
            result = await self._reconcile(key, self._woken.pop(key))
        except KubeError as error:
            outdated = isinstance(error, ApiError) and error.status == 409
            result = Result(0.05) if outdated else Result(error=str(error))
        except Exception as error:
            log.exception("the pass failed unexpectedly", extra=context)
            result = Result(error=type(error).__name__)
        metrics.PASS_SECONDS.labels(self._controller).observe(time.monotonic() - started)
        outcome = "error" if result.error else "success" if result.after is None else "requeue_after"
        metrics.PASSES.labels(self._controller, outcome).inc()

        failures, last_error = self._failures.pop(key, (0, ""))
        if result.error:
            log.log(logging.DEBUG if result.error == last_error else logging.ERROR, result.error, extra=context)
            self._failures[key] = (failures + 1, result.error)
            backoff = min(_FIRST_BACKOFF * 2 ** min(failures, 20), LONGEST_BACKOFF)
            self._wake_in(key, backoff if result.after is None else min(backoff, result.after), "retry")
        elif result.after is not None:
            self._wake_in(key, result.after, "timer" if result.after else "watch")

    def _wake_in(self, key: Key, seconds: float, cause: str) -> None:
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, self.wake, key, cause)
