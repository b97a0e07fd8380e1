"""What admission finds, and the cursor with which rules walk an object that may be malformed anywhere."""

import difflib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

INVALID = "Invalid value"
REQUIRED = "Required value"
FORBIDDEN = "Forbidden"
UNSUPPORTED = "Unsupported value"
NOT_FOUND = "Not found"
DUPLICATE = "Duplicate value"
INTERNAL = "Internal error"

_LONGEST_SHOWN = 80


class Fault(NamedTuple):
    path: str
    type: str
    detail: str

    def __str__(self) -> str:
        return f"{self.path}: {self.type}: {self.detail}"


class NewValueFault(Fault):
    """Of a value that earlier releases admitted. It counts only where the value is known to be new."""


class WrongTypeFault(Fault):
    """Rules read such a field as empty, so what they find in it is left out."""


class Caution(NamedTuple):
    """A warning: the object is admitted all the same."""

    path: str
    text: str


Findings = Iterator[Fault | Caution]


@dataclass(frozen=True)
class Review:
    faults: list[Fault] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)

    @property
    def lasting_faults(self) -> list[Fault]:
        """For a caller who cannot tell whether the spec has been stored before."""
        return [fault for fault in self.faults if not isinstance(fault, NewValueFault)]

    @property
    def warnings(self) -> list[str]:
        return [caution.text for caution in self.cautions]


def shown(value: Any) -> str:
    """A value as a message quotes it. Maps and lists are only named: they may hold anything."""
    if isinstance(value, dict | list):
        return '"object"' if isinstance(value, dict) else '"array"'
    if isinstance(value, str) and len(value) > _LONGEST_SHOWN:
        value = value[:_LONGEST_SHOWN] + "..."
    return json.dumps(value, default=str)


def suggestion(name: str, known: Iterable[str]) -> str:
    """`; did you mean "x"?`, or nothing when no known name is near."""
    return f'; did you mean "{found}"?' if (found := nearest(name, known)) else ""


def nearest(name: str, known: Iterable[str]) -> str:
    by_spelling = {_spelling(candidate): candidate for candidate in known}
    found = difflib.get_close_matches(_spelling(name[:_LONGEST_SHOWN]), by_spelling, n=1, cutoff=0.7)
    return by_spelling[found[0]] if found else ""


def _spelling(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


class Node:
    """A value and its path. Reading never fails: what is absent or of another type reads as empty."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str = "") -> None:
        self.value = value
        self.path = path

    def __bool__(self) -> bool:
        """Whether the field is present, even if empty."""
        return self.value is not None

    def __getitem__(self, name: str) -> "Node":
        value = self.value.get(name) if isinstance(self.value, dict) else None
        return Node(value, f"{self.path}.{name}" if self.path else name)

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> int | None:
        return self.value if type(self.value) is int else None

    def number_or(self, fallback: int) -> int:
        return self.value if type(self.value) is int else fallback

    def entry(self, key: str) -> "Node":
        return Node(self.mapping.get(key), f"{self.path}[{key}]")

    def entries(self) -> list[tuple[str, "Node"]]:
        """The entries of a map, sorted by key."""
        if not isinstance(self.value, dict):
            return []
        return [(key, self.entry(key)) for key in sorted(key for key in self.value if isinstance(key, str))]

    def items(self) -> list["Node"]:
        if not isinstance(self.value, list):
            return []
        return [Node(item, f"{self.path}[{index}]") for index, item in enumerate(self.value)]

    def fault(self, type: str, detail: str) -> Fault:
        return Fault(self.path, type, detail)

    def invalid(self, detail: str) -> Fault:
        """Quotes a scalar. For one that may be a credential, use `fault`."""
        quoted = f"{shown(self.value)}: " if isinstance(self.value, str | int | float) else ""
        return Fault(self.path, INVALID, quoted + detail)

    def unsupported(self, supported: Iterable[str]) -> Fault:
        names = list(supported)
        listed = ", ".join(map(shown, names))
        return self.fault(UNSUPPORTED, f"{shown(self.value)}: supported values: {listed}{suggestion(self.text, names)}")

    def caution(self, text: str) -> Caution:
        return Caution(self.path, text)
