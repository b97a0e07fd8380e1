"""What is known of each OpenStack release. It is data: one TOML file for each, in this folder.

A release that has no file is taken to be like the nearest one that has. Only the release before it leads to it.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from crds.values.release import Release, parse

FOLDER = Path(__file__).parent


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Trap(_Data):
    """Once expand has run, the pods of an older release cannot start again. So the upgrade has no abort."""

    coming_from: tuple[str, ...]
    section: str
    option: str
    items: tuple[str, ...]
    """It applies to pods that have one of these among the values of that option. Messages name the first."""
    cause: str


class ReleaseFacts(_Data):
    packages: tuple[str, ...]
    """What its lock in `sandbox/real/locks/` is resolved from."""
    dependencies_as_of: str
    """The lock has nothing newer than this day, except what `packages` pins."""
    upgrades_from: tuple[str, ...]
    agent_programs: tuple[str, ...]
    """Those that can serve metadata."""
    checks_broker_name: bool
    """By default, the broker's certificate must name the host of the transport URL."""
    keeps_files_in_tmp: bool
    """The API notes its start time and its first worker there."""
    traps: tuple[Trap, ...] = ()

    @property
    def neutron_series(self) -> str:
        """The first number of Neutron's version."""
        return next(each for each in self.packages if each.startswith("neutron==")).partition("==")[2].partition(".")[0]


@cache
def known() -> tuple[Release, ...]:
    """Those that have a file, oldest first."""
    return tuple(sorted(parse(path.stem) for path in FOLDER.glob("*.toml")))


@cache
def _load(release: Release) -> ReleaseFacts:
    return ReleaseFacts.model_validate(tomllib.loads((FOLDER / f"{release}.toml").read_text(encoding="utf-8")))


def facts(release: Release | str) -> ReleaseFacts:
    """Text that names no release counts as older than all."""
    try:
        wanted = parse(release) if isinstance(release, str) else release
    except ValueError:
        return _load(known()[0]).model_copy(update={"upgrades_from": (), "traps": ()})
    if wanted in known():
        return _load(wanted)
    nearest = max((each for each in known() if each < wanted), default=known()[0])
    return _load(nearest).model_copy(update={"upgrades_from": (str(wanted.previous()),), "traps": ()})


def leads_to(old: Release, new: Release) -> bool:
    """Whether that is one upgrade."""
    return str(old) in facts(new).upgrades_from


def traps(old: str, new: str) -> list[Trap]:
    return [trap for trap in facts(new).traps if old.partition("-")[0] in trap.coming_from]


def path(old: Release, new: Release) -> Iterator[Release]:
    """The releases to upgrade to, one after the other, by the longest steps."""
    while old < new:
        old = max((each for each in known() if each <= new and leads_to(old, each)), default=old.next())
        yield old
