"""Naming every missing input at once, although the steps stop at the first."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from components.plan.context import AnyContext
from components.plan.outcome import Wait
from components.plan.view import ObjectRef, ReadError
from kube.kinds import CLAIM

ContextT = TypeVar("ContextT", bound=AnyContext)
Inputs = Callable[[ContextT], Iterable[object]]
"""Looks at some of a spec's inputs, and gives a `Wait` with `missing` for each that will not do."""

ALSO = ". Also: "
"""Between the inputs of one message."""


def with_all_missing(ctx: ContextT, first: Wait, inputs: Iterable[Inputs[ContextT]]) -> Wait:
    """The reason stays that of the first. An object that does not exist is named once, however many fields use it."""
    scratch, waits = ctx.for_upkeep(ctx.spec), [first]  # what is declared there is thrown away
    for look in inputs:
        with contextlib.suppress(ReadError):  # its own step reports that
            waits += [each for each in look(scratch) if isinstance(each, Wait)]
    said: dict[str, ObjectRef] = {}
    absent: list[ObjectRef] = []
    for wait in waits:
        if (ref := wait.missing) and ref not in absent:
            said[wait.message] = ref
            absent += [ref] if _is_absent(ctx, ref) else []
    if len(said) == 1:
        return replace(first, absent=tuple(absent))
    named = (text if ref.name in text else f"{text} ({ref})" for text, ref in said.items())
    return replace(first, message=ALSO.join(named), absent=tuple(absent))


def _is_absent(ctx: AnyContext, ref: ObjectRef) -> bool:
    """Claims may only be listed, and no command takes one from a file."""
    return ref.kind != CLAIM and ctx.view.get(*ref) is None
