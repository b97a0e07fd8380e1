"""A stack that reads manifests becomes a program with components, by the manual's steps."""

import pytest

from tests.component.project import INSTALL, PAGE, as_user, install_quickly
from tests.delivery.programs import run
from tests.standalone.test_stored_stack import STORED, restored
from tests.support import manual

HEADING = "Move a standalone stack"


@pytest.mark.parametrize("stored", list(STORED.glob("*")) or [STORED], ids=lambda path: path.name)
def test_moving_a_stack_to_the_component_writes_no_object_and_restarts_no_pod(east, tools, tmp_path, stored):
    site, stack = restored(east, tmp_path, stored)
    before = site.writes(), site.pod_starts()

    (stack.folder / "__main__.py").write_text(manual.blocks(PAGE, "python", HEADING)[0])
    first, last = manual.blocks(PAGE, "sh", HEADING)[0].split(INSTALL)
    run("bash", "-eo", "pipefail", "-c", first, env=as_user(stack.env, tools), cwd=stack.folder)
    install_quickly(stack.folder)
    run("bash", "-eo", "pipefail", "-c", last, env=as_user(stack.env, tools), cwd=stack.folder)

    assert (site.writes(), site.pod_starts()) == before
    roots = [entry for entry in stack.state() if entry["type"].startswith("neutron:index:Neutron")]
    assert sorted(entry["urn"].rpartition("::")[2] for entry in roots) == ["agent", "neutron"]
    assert sum(bool(entry.get("protect")) for entry in stack.state()) == 3
