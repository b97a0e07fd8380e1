import itertools
import re

import pytest

from sandbox import Sandbox
from tests.delivery.programs import ROOT, run
from tests.support.cloud import Cloud

# Their tests need no toolchain and no cluster. A single test elsewhere can carry the mark itself.
FAST_FOLDERS = ("planner", "unit")
# These share one real Neutron, in this order: the last one leaves it without its connection to OVN for a while.
ON_ONE_CLOUD = (
    "real/test_metadata_agent",
    "real/test_networking",
    "real/test_ovn_db_sync",
    "real/test_slow_requests",
    "real/test_upgrade",
    "real/test_rollout_check",
)
# A free worker takes the next group, so the short ones, which are not listed, fill the gap at the end.
LONGEST_FIRST = (
    *ON_ONE_CLOUD,
    "real/test_safe_defaults",
    "long/test_restore",
    "importing/test_real_options",
    "delivery",
    "preview",
    "rollouts",
    "standalone",
    "component",
    "contract",
    "loop",
    "recovery",
    "upgrading",
    "chaos",
    "admission",
    "targets",
    "planner/test_schema_safety",
    "planner/test_properties",
    "unit/components/test_any_content",
    "unit/stacks/preview/test_generated_changes",
    "unit/components/rollouts/test_rounds",
    "unit/components/rollouts/test_machine",
)

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def sandbox():
    """The control plane that tests share. A test that stops or freezes one starts its own."""
    with Sandbox("tests") as shared:
        yield shared


@pytest.fixture
def namespace(sandbox, request):
    """The name of a new, empty namespace. Rules set for it end with the test."""
    words = re.sub(r"[^a-z0-9]+", "-", request.node.name.lower().removeprefix("test_"))
    name = sandbox.create_namespace(f"t{next(_numbers)}-{words[:20]}".rstrip("-"))
    yield name
    sandbox.kubelet.release_all(name)
    sandbox.neighbours.release_all(name)


@pytest.fixture
def cloud(sandbox, namespace):
    """The namespace with a running operator of its own."""
    with Cloud(sandbox, namespace) as running:
        yield running


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("uv", "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def unit_of(item):
    """What runs in order on one worker. The files of a folder share simulated clusters and may build on each other."""
    path = item.path.relative_to(ROOT / "tests").with_suffix("")
    return str(path if any(map(item.get_closest_marker, ("fast", "real", "long", "neighbours"))) else path.parent)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(ROOT / "tests").parts[0] in FAST_FOLDERS:
            item.add_marker(pytest.mark.fast)
        unit = unit_of(item)
        item.add_marker(pytest.mark.xdist_group("one-cloud" if unit in ON_ONE_CLOUD else unit.replace("/", "-")))
    rank = {unit: index for index, unit in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: rank.get(unit_of(item), len(rank)))


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not real and not long and not demo and not node and not neighbours":
        terminalreporter.write_line("The tests against real Neutron were left out; `uv run pytest -m real` runs them.")
