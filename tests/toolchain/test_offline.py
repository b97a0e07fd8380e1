import json
import os

import pytest

from stacks.toolchain.layout import CLI, PROGRAMS, RECORD
from tests.support import manual


def test_an_export_installs_on_a_machine_with_no_source(machine, other_machine, releases, tmp_path, monkeypatch):
    export, restore = (block.split()[1:] for block in manual.blocks("docs/install.md", "sh", "With no network"))
    monkeypatch.chdir(tmp_path)
    releases.publish()
    machine.run(*export)
    releases.requests.clear()

    other_machine.run(*restore)

    assert not releases.requests
    assert not other_machine.builds()
    for program in PROGRAMS:
        assert (other_machine.toolchain / program).read_bytes() == (machine.toolchain / program).read_bytes()
        assert os.access(other_machine.toolchain / program, os.X_OK)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut short", "is not a whole file"),
        ("no archive", "is not a whole file"),
        ("changed program", "bin/pulumi does not match its checksum"),
        ("other hardware", "holds pulumi-for-s390x, but this neutronctl"),
    ],
)
def test_a_bad_export_leaves_the_installed_toolchain_alone(machine, releases, tmp_path, fault, message):
    file, record = tmp_path / "toolchain.tar.gz", machine.toolchain / RECORD
    releases.publish()
    machine.run("setup")
    if fault == "changed program":
        (machine.toolchain / CLI).write_text("changed")
    if fault == "other hardware":
        record.write_text(json.dumps(json.loads(record.read_text()) | {"name": "pulumi-for-s390x"}))
    machine.run("setup", "--export", file)
    if fault in ("cut short", "no archive"):
        file.write_bytes(file.read_bytes()[:300] if fault == "cut short" else b"<html>")
    installed = record.stat().st_ino

    assert message in machine.run("setup", "--from", file, status=1).stderr
    assert record.stat().st_ino == installed
    assert not machine.leftovers()


def test_an_export_to_a_missing_folder_is_refused(machine, tmp_path):
    assert "cannot write" in machine.run("setup", "--export", tmp_path / "no" / "file", status=1).stderr
