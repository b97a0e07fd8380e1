"""Telling the lines of a config file that hold a secret from those that anyone may read."""

from typing import NamedTuple

from crds.config.catalog import is_secret
from crds.rules.options.values import has_login
from neutron_base.caching import cached_by_size

NO_CONNECTION = "mysql+pymysql://placeholder"
"""Stands in the file for the database's URL, which the pods read from a variable."""


class Parts(NamedTuple):
    public: str
    secret: str


@cached_by_size(256, len)
def split(text: str) -> Parts:
    """Two files that oslo.config reads as it would this one. All lines of a repeated option stay together."""
    entries: list[tuple[str, str, str]] = []
    secret: set[tuple[str, str]] = set()
    section = name = ""
    for line in text.split("\n"):
        value = line
        if line.startswith("[") and line.endswith("]"):
            section, name, value = line[1:-1], "", ""
        elif not line.startswith((" ", "\t")):  # those go on with the value above
            name, _, value = line.partition(" = ")
        entries.append((section, name, line))
        if name and value not in ("", NO_CONNECTION) and (has_login(value) or is_secret(section, name)):
            secret.add((section, name))
    public, moved, heading = [], [], None
    for section, name, line in entries:
        if (section, name) not in secret:
            public.append(line)
            continue
        moved += [line] if section == heading else [f"[{section}]", line]
        heading = section
    return Parts("\n".join(public), "".join(f"{line}\n" for line in moved))
