"""The projects that `neutronctl init --language` makes, which are the manual's examples."""

import json
import sys

import pytest

from kube.kinds import DEPLOYMENT, SECRET
from neutronctl.init.component_project import PROGRAMS
from tests.component.project import PAGE, Project
from tests.delivery.programs import run
from tests.standalone.stack import Site
from tests.support import manual

# No registry has Node's language host. With the Automation API, Node's SDK is the host, and the CLI does the rest.
UP_FROM_NODE = """
require("ts-node").register({ transpileOnly: true });
const { LocalWorkspace } = require("@pulumi/pulumi/automation");
const program = async () => ({ ...require("./index.ts") });
LocalWorkspace.createOrSelectStack({ stackName: "prod", projectName: "cloud", program }, { workDir: "." })
    .then((stack) => stack.up({ onOutput: (text) => process.stdout.write(text) }));
"""
# Reading these would take minutes.
MYPY_SETTINGS = "[mypy]\n[mypy-pulumi_kubernetes.*,pulumi.runtime.*,pulumi.automation.*]\nfollow_imports = skip\n"


@pytest.mark.fast
@pytest.mark.parametrize("language", ["python", "typescript"])
def test_the_manual_shows_the_program_that_init_writes(language):
    assert (PROGRAMS / f"{language}.txt").read_text() in manual.blocks(PAGE, language)


def test_the_python_example_installs_a_cloud(example):
    assert example.site.get(DEPLOYMENT)["status"]["readyReplicas"] == 2
    assert example.outputs()["endpoint"] == "http://neutron.openstack.svc.cluster.local:9696"
    password = example.pulumi("stack", "output", "databasePassword", "--show-secrets").strip()
    example.said = example.said.removesuffix(f"{password}\n")
    assert len(password) == 32 and not example.leaked([password])
    assert "from $PATH" not in example.said


def test_init_again_renews_the_sdk_and_keeps_the_program(example):
    program, module = example.folder / "__main__.py", example.folder / "sdks/neutron/pulumi_neutron_sdk/_inputs.py"
    program.write_text(edited := f"{program.read_text()}# edited\n")
    current = module.read_text()
    module.write_text("# of an earlier release\n")
    example.shell("neutronctl init --language python .")
    assert (program.read_text(), module.read_text()) == (edited, current)
    assert "holds another" in example.shell("neutronctl init --language typescript . 2>&1", status=1)


def test_a_misspelt_field_fails_mypy(example):
    program = (example.folder / "__main__.py").read_text()
    (example.folder / "misspelt.py").write_text(program.replace('"replicas"', '"replicsa"'))
    (example.folder / "mypy.ini").write_text(MYPY_SETTINGS)
    mypy = [sys.executable, "-m", "mypy", "--python-executable=venv/bin/python", "__main__.py", "misspelt.py"]
    errors = [line for line in run(*mypy, cwd=example.folder, status=1).stdout.splitlines() if ": error:" in line]
    assert [line.partition(":")[0] for line in errors] == ["misspelt.py"], errors


def test_typescript_checks_and_installs(tools, east, tmp_path):
    site = Site(east, "openstack")
    project = Project(tmp_path, site, tools)
    project.shell("neutronctl init --language typescript cloud", tmp_path)
    project.shell("npm install --no-audit --no-fund --prefer-offline --ignore-scripts")

    program = (project.folder / "index.ts").read_text()
    (project.folder / "misspelt.ts").write_text(program.replace("replicas:", "replicsa:"))
    (project.folder / "both.json").write_text(json.dumps({"extends": "./tsconfig.json", "include": ["*.ts"]}))
    errors = [line for line in project.shell("npx tsc -p both.json", status=2).splitlines() if ": error" in line]
    assert len(errors) == 1 and errors[0].startswith("misspelt.ts") and "replicsa" in errors[0], errors

    (project.folder / "up.js").write_text(UP_FROM_NODE)
    project.shell("node up.js")
    assert project.outputs()["release"] == "2026.1"
    assert not project.leaked([site.get(SECRET, "neutron-credentials")["data"]["password"]])
