"""Rules about the source that import-linter cannot state."""

import graphlib
import re
import tomllib
from collections import Counter

import grimp

from tests.support.examples import ROOT

PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
UNPROMISED = re.compile(
    r"pulumi(\.\w+)*\._|pulumi\.runtime\.(?!is_dry_run)|PulumiCommand|pulumi:pulumi:|encryptionsalt|__inputs"
    r'|/ "\.pulumi" /|diagnosticEvent|currently locked"'
)


def test_no_modules_import_each_other():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)


def test_only_one_package_knows_the_internals_of_pulumi():
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    assert {path.parent for path in sources if UNPROMISED.search(path.read_text())} == {ROOT / "stacks" / "internals"}


def test_no_folder_of_source_has_more_than_15_modules():
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py") if path.stem != "__init__")
    sizes = Counter(str(path.parent.relative_to(ROOT)) for path in sources)
    assert {folder: size for folder, size in sizes.items() if size > 15} == {}
