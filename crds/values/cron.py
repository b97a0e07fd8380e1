"""The schedules that a CronJob takes. Python's cron libraries take more (`L`, `#`, weekday 7), so none checks them."""

import re
from typing import NamedTuple

from crds.faults import shown
from crds.values import duration

_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_NUMBER = re.compile(r"\+?[0-9]{1,18}")
_LONGEST_DURATION = 64


class _Field(NamedTuple):
    name: str
    first: int
    last: int
    words: str = ""


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("weekday", 0, 6, "sun mon tue wed thu fri sat"),
)


def check(schedule: str) -> None:
    """Raises ValueError."""
    if schedule.startswith("@every "):
        if len(schedule) > _LONGEST_DURATION:
            raise ValueError("the duration is too long")
        duration.seconds(schedule.removeprefix("@every "))
    elif schedule.startswith("@"):
        if schedule not in _DESCRIPTORS:
            raise ValueError(f"expected one of {', '.join(_DESCRIPTORS)} or @every <duration>")
    elif len(texts := schedule.split()) != len(_FIELDS):
        raise ValueError(f"expected exactly 5 fields, found {len(texts)}")
    else:
        for text, field in zip(texts, _FIELDS, strict=True):
            for part in filter(None, text.split(",")):
                _check_range(part, field)


def _check_range(part: str, field: _Field) -> None:
    span, slash, step = part.partition("/")
    if slash and not (_NUMBER.fullmatch(step) and int(step)):
        raise ValueError(f"the step of {shown(part)} must be a positive number")
    if span not in ("*", "?"):
        start, dash, end = span.partition("-")
        if _value(start, field) > _value(end if dash else start, field):
            raise ValueError(f"the range {shown(span)} runs backwards")


def _value(text: str, field: _Field) -> int:
    if text.lower() in (words := field.words.split()):
        return field.first + words.index(text.lower())
    if _NUMBER.fullmatch(text) and field.first <= int(text) <= field.last:
        return int(text)
    raise ValueError(f"the {field.name} must be between {field.first} and {field.last}, not {shown(text)}")
