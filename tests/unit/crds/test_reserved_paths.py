"""Admission keeps `extraMounts` off the planner's folders without importing it, so the two lists must agree."""

import re
from pathlib import Path

import pytest

import components
from crds.rules.mounts import OURS, SECRET_OPTIONS

# A folder constant, or a literal path given to a function that makes a mount.
_MOUNTED = re.compile(r'(?:_FOLDER = |(?:read_only|writable|ca_bundle|_from_host)\("[\w-]+", )"(/[^"]*?)/?"')


@pytest.mark.parametrize(("kind", "package"), [("Neutron", "neutron"), ("NeutronMetadataAgent", "agent")])
def test_every_folder_that_the_planner_mounts_is_reserved(kind, package):
    root = Path(components.__file__).parent
    files = (path for name in ("workloads", "inputs", package) for path in (root / name).rglob("*.py"))
    sources = [path.read_text() for path in files if path.parent.name != "backup"]  # its pods have no extraMounts
    assert {path for source in sources for path in _MOUNTED.findall(source)} == {*OURS[kind], SECRET_OPTIONS}
