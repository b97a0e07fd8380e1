import asyncio
import inspect
import itertools
import re

import pytest

from sandbox import Sandbox
from tests.support.cloud import Cloud

# Folders and files that need no toolchain and no server. A single file or test can also carry the mark itself.
FAST = (
    "api/",
    "planner/",
    "admission/test_generated_files",
    "admission/test_properties",
    "admission/test_reading_files",
    "admission/test_reserved_paths",
    "admission/test_validate_",
    "preview/test_render",
    "rollouts/test_machine",
)
# These build on no other file, so they run beside the rest of their folder, in a sandbox of their own.
SECOND_WORKER = ("real/test_backup_scripts", "real/test_production", "real/test_restore", "real/test_rollout_check")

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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of a folder share clusters and may build on each other, so one worker runs them all, in order."""
    for item in items:
        folder, file = item.path.parent.name, f"{item.path.parent.name}/{item.path.name}"
        if file.startswith(FAST) and not item.get_closest_marker("real"):
            item.add_marker(pytest.mark.fast)
        group = (
            item.path.stem
            if item.get_closest_marker("fast")
            else f"{folder}-2"
            if file.startswith(SECOND_WORKER)
            else folder
        )
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_pyfunc_call(pyfuncitem):
    """A test that is a coroutine gets an event loop of its own."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
    return True


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not real and not node":
        terminalreporter.write_line("The tests against real Neutron were left out; `uv run pytest -m real` runs them.")
