"""When a resource gets a pass that nothing has asked for."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

_MOST_IN_A_PERIOD = 1000


async def one_round(period: float, resources: Callable[[], Sequence[T]]) -> AsyncIterator[T]:
    """Yields each in its turn, and ends with the period. A larger fleet takes longer, so that it costs no more CPU."""
    gap = period / _MOST_IN_A_PERIOD
    await asyncio.sleep(max(0, period - gap * len(resources())))
    for resource in resources():
        await asyncio.sleep(gap)
        yield resource
