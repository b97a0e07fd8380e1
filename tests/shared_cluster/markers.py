"""Every annotation and label of ours that the source names, and values that are hard to read."""

import json
import re
from pathlib import Path

from crds import annotations
from tests.support.examples import ROOT

_PACKAGES = ("components", "reconcile_loop", "stacks")
_PLACEHOLDERS = ("expand", "contract", "dbsync", "db-sync", "db-connection", "kind", "name", "namespace")

DEEP = ["[" * 30_000 + "]" * 30_000, '{"a":' * 30_000 + "1" + "}" * 30_000]
HARD_VALUES = [*DEEP, "", "null", "[]", "-1", "²", "NaN", "9" * 5000, "1e999", '"\\ud800"', json.dumps({"kind": {}})]


def _keys():
    paths = (Path(annotations.__file__), *(path for package in _PACKAGES for path in (ROOT / package).rglob("*.py")))
    sources = (path.read_text().replace("{PREFIX}", annotations.PREFIX) for path in paths)
    found = {key for text in sources for key in re.findall(r'"([a-z0-9.]+\.io/[^" =]*[^" =/-])"', text)}
    keys = {re.sub(r"\{.*\}", word, key) for key in found for word in _PLACEHOLDERS}
    return sorted(key for key in keys if not re.search(r"/v\d", key))


KEYS = _keys()
