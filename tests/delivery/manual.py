"""The code blocks of the manual."""

import re

from tests.delivery.programs import ROOT


def blocks(page, language, heading=None):
    found, current = [], None
    text = (ROOT / "docs" / page).read_text()
    for title, kind, body in re.findall(r"^#+ ([^\n]*)|^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        current = title or current
        if kind == language and heading in (None, current):
            found.append(body)
    assert found, f"{page} has no {language} block under {heading}"
    return found
