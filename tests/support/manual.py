"""The code blocks of the README and the manual. A page is named by its path from the repository's root."""

import re

import yaml

from tests.support.examples import ROOT

PAGES = ["README.md", "CONTRIBUTING.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md")))]


def page(name):
    return (ROOT / name).read_text()


def all_blocks(name):
    """Each block's heading, language and text."""
    current = None
    for title, language, body in re.findall(r"^#+ ([^\n]*)|^```(\w*)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL):
        current = title or current
        if not title:
            yield current, language, body


def blocks(name, language, heading=None):
    found = [body for title, kind, body in all_blocks(name) if kind == language and heading in (None, title)]
    assert found, f"{name} has no {language} block under {heading}"
    return found


def documents(name, kind):
    found = (document for block in blocks(name, "yaml") for document in yaml.safe_load_all(block))
    return [document for document in found if document.get("kind") == kind]
