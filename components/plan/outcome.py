"""How a step ends. An empty reason leaves the step's condition as it is."""

from dataclasses import dataclass

# Upper bounds on a wait, in seconds. Everything that a pass reads also wakes it.
NEXT_PASS = 0.0
WORKLOAD_WAIT = 10.0
INPUT_WAIT = 15.0
DATABASE_WAIT = 30.0


@dataclass(frozen=True)
class Done:
    """The condition is True and the pass goes on."""

    reason: str = ""
    message: str = ""


@dataclass(frozen=True)
class Proceed:
    """The condition is False, and yet the pass goes on."""

    reason: str
    message: str
    announce: bool = False
    after: float | None = None


@dataclass(frozen=True)
class Wait:
    """The condition is False and the pass ends. With `announce`, entering this state is also an event."""

    reason: str
    message: str
    after: float | None = INPUT_WAIT
    announce: bool = False


@dataclass(frozen=True)
class Fail:
    """Like `Wait`, but it counts as an error and is tried again with backoff. `warning` is its event's text."""

    reason: str
    message: str
    warning: str = ""


Outcome = Done | Proceed | Wait | Fail
