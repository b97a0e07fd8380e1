"""The Dockerfile's trimming, done to a copy of this Python and its packages. The node tier runs the image itself."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.delivery.programs import ROOT, run

LOAD_EVERYTHING = """
import importlib, pkgutil
for name in ("neutronctl", "reconcile_loop", "stacks", "kube", "components", "crds"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)

from oslo_config import types
types.HostAddress()("192.0.2.1")

from kube import credentials
print(credentials.load("kubeconfig").server)
"""
KUBECONFIG = """
clusters: [{name: a, cluster: {server: "https://api.example"}}]
users: [{name: a, user: {token: word}}]
contexts: [{name: a, context: {cluster: a, user: a}}]
current-context: a
"""
TRIMMED = ("debugpy", "kubernetes", "netaddr", "pulumi_kubernetes", "pygments")


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """What `python -v` says while it loads every module, from a standard library that came without bytecode."""
    home = tmp_path_factory.mktemp("image")
    library = home / Path(sysconfig.get_path("stdlib")).relative_to(sys.base_prefix)
    left_out = shutil.ignore_patterns("__pycache__", "site-packages", "test", "config-*")
    shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=left_out)
    python = [Path(sys.executable).resolve(), "-B"]
    variables = {"PYTHONHOME": str(home)}
    script = ROOT / "deploy" / "trim_image.py"
    steps = re.findall(r"python \S*trim_image\.py (\S+)", (ROOT / "Dockerfile").read_text())
    assert steps == ["packages", "standard-library"]
    run(*python, script, "standard-library", env=variables)

    packages = Path(
        run(*python, "-c", "import sysconfig as s; print(s.get_path('purelib'))", env=variables).stdout[:-1]
    )
    assert packages.is_relative_to(home)
    packages.mkdir(parents=True)
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if entry.name in TRIMMED:
            shutil.copytree(entry, packages / entry.name)
        else:
            (packages / entry.name).symlink_to(entry)
    run(*python, script, "packages", env=variables)
    (home / "kubeconfig").write_text(KUBECONFIG)
    done = run(*python, "-v", "-c", LOAD_EVERYTHING, env=variables, cwd=home)
    return library, packages, done


def test_no_module_of_the_standard_library_is_compiled_at_start(loaded):
    library, packages, done = loaded
    files = map(Path, re.findall(r"^# code object from '?(.*?)'?$", done.stderr, re.MULTILINE))
    standard = [file for file in files if file.is_relative_to(library) and not file.is_relative_to(packages)]
    assert len(standard) > 100
    assert [file for file in standard if file.suffix != ".pyc"] == []


def test_every_module_loads_without_the_packages_that_are_removed(loaded):
    _, packages, done = loaded
    assert done.stdout == "https://api.example\n"
    assert not any((packages / name).exists() for name in ("pulumi_kubernetes", "setuptools", "netaddr/eui/oui.txt"))
    assert len(list(packages.glob("kubernetes/client/models/*.py"))) < 50
