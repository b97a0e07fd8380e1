"""The states that a failing container goes through, again and again, in a kubelet's words.

The order is a real kubelet's. The back-off starts at one second in place of ten.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from kube.kinds import Json
from sandbox.kubelet.status import State

MOMENT = 0.5
LONGEST_BACK_OFF = 300


class Step(NamedTuple):
    state: State
    seconds: float


class Crash(NamedTuple):
    """`message` is what the container writes to its termination message's file."""

    log: str = ""
    message: str = ""
    after_probes: bool = False
    exit_code: int = 1

    def termination_message(self, container: Json) -> str:
        if self.message or container.get("terminationMessagePolicy") != "FallbackToLogsOnError":
            return self.message
        return "".join(self.log.splitlines(keepends=True)[-80:])[-2048:]


def _back_offs() -> Iterator[int]:
    return (min(2**attempt, LONGEST_BACK_OFF) for attempt in itertools.count())


def failing_pulls(image: str) -> Iterator[Step]:
    error = (
        f'rpc error: code = NotFound desc = failed to pull and unpack image "{image}": '
        f'failed to resolve reference "{image}": {image}: not found'
    )
    for seconds in _back_offs():
        yield Step(State("ErrImagePull", error), MOMENT)
        yield Step(State("ImagePullBackOff", f'Back-off pulling image "{image}": ErrImagePull: {error}'), seconds)


def crashes(pod: Json, container: Json, crash: Crash) -> Iterator[Step]:
    """A container with no probe to pass is ready for as long as it runs. An init container never is."""
    probed = "readinessProbe" in container or "startupProbe" in container
    ready = container in pod["spec"]["containers"] and (crash.after_probes or not probed)
    said = crash.termination_message(container)
    for restarts, seconds in enumerate(_back_offs()):
        last_code, last_said = (1, said) if restarts else (None, "")
        yield Step(State(ready=ready, restarts=restarts, last_exit_code=last_code, last_message=last_said), MOMENT)
        yield Step(State("", said, 1, restarts=restarts, last_exit_code=last_code, last_message=last_said), MOMENT)
        if restarts:  # The first restart comes at once.
            yield Step(backing_off(pod, container, restarts, said), seconds)


def back_off_seconds(restarts: int) -> int:
    """How long a real kubelet waits before it starts a container again that it has restarted this often."""
    return min(10 << (restarts - 1), LONGEST_BACK_OFF)


def backing_off(pod: Json, container: Json, restarts: int, last_message: str) -> State:
    seconds = back_off_seconds(restarts)
    message = f"back-off {seconds}s restarting failed container={container['name']} pod={pod['metadata']['name']}"
    return State("CrashLoopBackOff", message, restarts=restarts, last_exit_code=1, last_message=last_message)
