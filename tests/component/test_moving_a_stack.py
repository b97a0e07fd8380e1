"""A stack that reads manifests becomes a program with components, by the manual's steps."""

import pytest

from kube.kinds import SQL_KINDS
from sandbox import Sandbox
from tests.component.project import INSTALL, PAGE, as_user, install_quickly
from tests.delivery.programs import run
from tests.standalone.test_stored_stack import STORED, restored, writes_but_the_policy
from tests.support import manual

HEADING = "Move a standalone stack"


@pytest.fixture
def empty():
    """The recordings have the same namespace."""
    with Sandbox("stored", crds=False) as cluster:
        yield cluster


@pytest.mark.parametrize("stored", list(STORED.glob("*")) or [STORED], ids=lambda path: path.name)
def test_moving_a_stack_to_the_component_writes_no_workload_and_restarts_no_pod(empty, tools, tmp_path, stored):
    site, stack = restored(empty, tmp_path, stored)
    before = writes_but_the_policy(site), site.pod_starts()

    (stack.folder / "__main__.py").write_text(manual.blocks(PAGE, "python", HEADING)[0])
    first, last = manual.blocks(PAGE, "sh", HEADING)[0].split(INSTALL)
    run("bash", "-eo", "pipefail", "-c", first, env=as_user(stack.env, tools), cwd=stack.folder)
    install_quickly(stack.folder)
    run("bash", "-eo", "pipefail", "-c", last, env=as_user(stack.env, tools), cwd=stack.folder)

    assert (writes_but_the_policy(site), site.pod_starts()) == before
    roots = [entry for entry in stack.state() if entry["type"].startswith("neutron:index:Neutron")]
    assert sorted(entry["urn"].rpartition("::")[2] for entry in roots) == ["agent", "neutron"]
    assert [site.get(kind)["spec"]["cleanupPolicy"] for kind in SQL_KINDS] == ["Skip"] * 3
