"""The options that each Neutron release knows. `scripts/catalogs.py` writes them; they load on first use."""

import configparser
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crds.values.release import Release, parse
from kube.kinds import Json
from neutron_base.redact import redact

FOLDER = Path(__file__).with_name("catalogs")


class Option(NamedTuple):
    section: str
    name: str
    type: Json
    """The `name` of a class of `oslo_config.types`, and its arguments."""
    multi: bool = False
    """Each line adds a value. Of any other option, the last line counts."""
    secret: bool = False
    default: Sequence[str] = ()
    """As lines of a file. Empty also for one that is `computed`."""
    computed: bool = False
    """Its default depends on the machine."""
    login: bool = False
    """It is part of a login to Keystone, which is read from the section that `auth_section` names."""
    unread: bool = False
    """Neither the server nor the metadata agent reads it."""
    drivers: Sequence[str] = ()
    """For an option that names plugins or drivers, those that Neutron ships."""


class Section(NamedTuple):
    options: frozenset[str]
    deprecated: dict[str, str]
    """Old names, each with `[section] name` of its replacement, or an empty string."""
    details: Mapping[str, Option] = {}


Catalog = dict[str, Section]


@cache
def load(release: Release) -> Catalog | None:
    path = FOLDER / f"{release}.json"
    if not path.is_file():
        return None
    return {
        section: Section(
            frozenset(entry["opts"]),
            entry["deprecated"],
            {name: Option(section, name, **facts) for name, facts in entry["opts"].items()},
        )
        for section, entry in json.loads(path.read_bytes())["sections"].items()
    }


def paste_digest(text: str) -> str:
    """Equal for paste files that differ only in comments, spacing and order. Raises `configparser.Error`."""
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    content = {name: {key: value.split() for key, value in section.items()} for name, section in parser.items()}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def is_shipped_paste_file(release: Release, text: str) -> bool:
    return bool(paste_digest(text) == json.loads((FOLDER / f"{release}.json").read_bytes())["paste"])


@cache
def releases() -> list[Release]:
    """Those that have a catalog, oldest first."""
    return sorted(parse(path.stem) for path in FOLDER.glob("*.json"))


def section_as_read(section: str) -> str:
    """oslo.config ignores the case of every section but `DEFAULT`."""
    return section if section == "DEFAULT" else section.lower()


def find(known: Catalog | None, section: str, name: str) -> Option | None:
    """The option that a line sets, under its present name."""
    if not known or not (entry := known.get(section_as_read(section))):
        return None
    if replacement := entry.deprecated.get(name):
        section, _, name = replacement.removeprefix("[").partition("] ")
        entry = known[section]
    return entry.details.get(name)


def _in_any_release(section: str, name: str) -> list[Option]:
    return [option for release in releases() if (option := find(load(release), section, name))]


def is_multi_valued(section: str, name: str) -> bool:
    return any(option.multi for option in _in_any_release(section, name))


def is_secret(section: str, name: str) -> bool:
    """Whether some release marks the option as secret. One that no release knows is judged by its name."""
    if options := _in_any_release(section, name):
        return any(option.secret or option.name.endswith("_password") for option in options)
    line = f"{name} = x"
    return redact(line) != line
