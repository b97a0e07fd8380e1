"""Who has read what, so that everything a pass reads also wakes it."""

from collections.abc import Hashable
from typing import Generic, TypeVar

R = TypeVar("R", bound=Hashable)


class Readers(Generic[R]):
    """A read counts from the moment it is noted, so no change falls between it and the end of its pass."""

    def __init__(self) -> None:
        self._of_thing: dict[Hashable, set[R]] = {}
        self._of_reader: dict[R, set[Hashable]] = {}

    def note(self, reader: R, thing: Hashable) -> None:
        self._of_thing.setdefault(thing, set()).add(reader)
        self._of_reader.setdefault(reader, set()).add(thing)

    def of(self, thing: Hashable) -> set[R]:
        return self._of_thing.get(thing, set())

    def forget(self, reader: R) -> None:
        """For the start of a pass, which reads anew all that it depends on."""
        for thing in self._of_reader.pop(reader, ()):
            self._of_thing[thing].discard(reader)
            if not self._of_thing[thing]:
                del self._of_thing[thing]
