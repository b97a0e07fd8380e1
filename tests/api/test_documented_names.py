"""A program that uses the names of the manual keeps working."""

import pkgutil
import re

from tests.support.examples import ROOT


def test_every_name_of_the_api_page_imports():
    rows = [line.split("|")[1] for line in (ROOT / "docs/api.md").read_text().splitlines() if line.startswith("| `")]
    names = [name for row in rows for name in re.findall("`(.+?)`", row)]
    assert len(names) > 12 and all(map(pkgutil.resolve_name, names))
