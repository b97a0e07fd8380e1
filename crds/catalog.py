"""The options that each Neutron release knows. `scripts/catalogs.py` writes them; they load on first use."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crds.release import Release

FOLDER = Path(__file__).with_name("catalogs")


class Section(NamedTuple):
    options: frozenset[str]
    deprecated: dict[str, str]
    """Old names, each with `[section] name` of its replacement, or an empty string."""


Catalog = dict[str, Section]


@cache
def load(release: Release) -> Catalog | None:
    path = FOLDER / f"{release}.json"
    if not path.is_file():
        return None
    sections = json.loads(path.read_bytes())["sections"]
    return {name: Section(frozenset(entry["opts"]), entry["deprecated"]) for name, entry in sections.items()}
