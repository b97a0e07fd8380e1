"""Durations as Kubernetes writes them: `90s`, `10m`, `1h30m`."""

import re

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h)")
_WHOLE = re.compile(rf"[+-]?(?:0|(?:{_PART.pattern})+)")


def seconds(text: str) -> float:
    """Raises ValueError."""
    if not _WHOLE.fullmatch(text):
        raise ValueError(f'invalid duration "{text}": write it like 90s, 10m or 1h30m')
    total = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    return -total if text.startswith("-") else float(total)
