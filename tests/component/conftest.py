"""One installed wheel, one Python project and two control planes serve every test of this folder."""

import os

import pytest

from sandbox import Sandbox
from tests.component.project import INSTALL, PAGE, Project, install_quickly
from tests.delivery.programs import ROOT, run
from tests.standalone.stack import Site
from tests.support import manual


@pytest.fixture(scope="package")
def east():
    with Sandbox("east", crds=False) as cluster:
        yield cluster


@pytest.fixture(scope="package")
def west():
    with Sandbox("west", crds=False, neighbour_crds=False) as cluster:
        yield cluster


@pytest.fixture(scope="package")
def tools(wheel, tmp_path_factory):
    """The folder with the programs of a wheel that is installed outside the checkout."""
    home = tmp_path_factory.mktemp("user")
    locked = home / "locked.txt"
    locked.write_text(run("uv", "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT).stdout)
    variables = os.environ | {"UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
    run("uv", "tool", "install", "--constraints", locked, wheel, env=variables, cwd=home)
    return home / "bin"


@pytest.fixture(scope="package")
def example(tools, west, tmp_path_factory):
    """The Python project after the manual's first steps, with its cloud installed."""
    project = Project(tmp_path_factory.mktemp("python"), Site(west, "openstack"), tools)
    first, last = manual.blocks(PAGE, "sh", "Start")[0].split(INSTALL)
    project.shell(first, project.folder.parent)
    install_quickly(project.folder)
    project.shell(last)
    return project
