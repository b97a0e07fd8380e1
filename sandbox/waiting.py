"""Waiting on state."""

import time
from collections.abc import Callable
from typing import TypeVar

from kube.errors import KubeError
from sandbox.errors import WaitTimeoutError

T = TypeVar("T")


def until(predicate: Callable[[], T | None], what: str | Callable[[], str], timeout: float = 60) -> T:
    """The first truthy value of `predicate`. A failed API call or assertion in it counts as "not yet".

    `what` completes "waiting for ...". As a function it is called at the timeout, so it can describe the last state.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        try:
            if value := predicate():
                return value
            last = f"last value: {value!r}"
        except (KubeError, AssertionError) as error:
            last = f"last error: {error}"
        if time.monotonic() >= deadline:
            raise WaitTimeoutError(
                f"gave up after {timeout:g} s waiting for {what() if callable(what) else what}; {last}"
            )
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
