"""Remembering results whose arguments a user can make large."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_LARGE_BYTES = 32 * 1024
_LARGE_ENTRIES = 16


def cached_by_size(entries: int, size: Callable[..., int]) -> Callable[[F], F]:
    """As `lru_cache`, but it keeps only a few results of large arguments, so that edits of one spec cannot fill memory.

    `size` takes the function's arguments, and gives about their bytes.
    """

    def decorate(function: F) -> F:
        small, large = lru_cache(entries)(function), lru_cache(_LARGE_ENTRIES)(function)

        @wraps(function)
        def lookup(*arguments: Any) -> Any:
            return (large if size(*arguments) > _LARGE_BYTES else small)(*arguments)

        return cast(F, lookup)

    return decorate
