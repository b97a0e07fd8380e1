"""OpenStack releases: two a year, named `YYYY.1` and `YYYY.2`."""

import json
import re
from typing import NamedTuple

PATTERN = r"^\d{4}\.[12]$"
_FIRST_YEAR = 2010


class Release(NamedTuple):
    year: int
    number: int

    def next(self) -> "Release":
        return Release(self.year, 2) if self.number == 1 else Release(self.year + 1, 1)

    def previous(self) -> "Release":
        return Release(self.year, 1) if self.number == 2 else Release(self.year - 1, 2)

    def __str__(self) -> str:
        return f"{self.year}.{self.number}"


def parse(text: str) -> Release:
    """Raises ValueError. A patch suffix, as in the image tag `2026.1-p1`, names the same release."""
    match = re.fullmatch(r"([0-9]{4})\.([12])(-.+)?", text)
    if not match or int(match[1]) < _FIRST_YEAR:
        raise ValueError(f"invalid release format {json.dumps(text)}: expected YYYY.N")
    return Release(int(match[1]), int(match[2]))
