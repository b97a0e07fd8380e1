"""The times at which a rollout may start a target."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from crds.values import duration

_DESCRIPTORS = {
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@hourly": "0 * * * *",
}
_zones = cache(available_timezones)


def is_zone(name: str) -> bool:
    return name in _zones()


def opening(schedule: str, length: str, zone: str, now: float) -> float:
    """When the window that is open began, or else when the next one will. Raises ValueError."""
    if not is_zone(zone):
        raise ValueError(f"the time zone {zone} is unknown")
    if (open_for := duration.seconds(length)) <= 0:
        raise ValueError("its duration is zero")
    earliest = datetime.fromtimestamp(max(now - open_for, 0), ZoneInfo(zone))
    try:
        return next(CronSim(_DESCRIPTORS.get(schedule, schedule.replace("?", "*")), earliest)).timestamp()
    except (CronSimError, StopIteration):
        raise ValueError(f'"{schedule}" names no date and time that exists') from None


def never_opens(schedule: str, length: str, zone: str) -> str:
    """Why; empty if it does open."""
    try:
        opening(schedule, length, zone, 0)
    except ValueError as error:
        return str(error)
    return ""
