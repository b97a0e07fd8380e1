import os
import signal

import pytest

from sandbox.waiting import until
from stacks.toolchain.layout import CLI, PROVIDER


def start_a_build_that_waits(machine):
    (machine.programs / "hold").touch()
    process = machine.start("setup")
    until(machine.builds, "the build to start")
    return process


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_install_leaves_no_toolchain_and_the_next_one_works(machine, number, status):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    try:
        process = start_a_build_that_waits(machine)
    finally:
        signal.signal(signal.SIGINT, previous)

    os.killpg(process.pid, number)

    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert not machine.toolchain.exists()
    (machine.programs / "hold").unlink()
    machine.run("setup")
    assert (machine.toolchain / PROVIDER).exists()
    assert not machine.leftovers()


def test_parallel_installs_build_once(machine):
    first = start_a_build_that_waits(machine)
    second = machine.start("setup")
    try:
        assert "Waiting for another process" in second.stderr.readline()
    finally:
        (machine.programs / "hold").unlink()

    assert first.communicate()[0] == second.communicate()[0]
    assert (first.returncode, second.returncode) == (0, 0)
    assert len(machine.builds()) == 2  # the CLI and the provider


def test_a_failed_reinstall_shows_its_cause_and_keeps_the_toolchain(machine):
    machine.run("setup")
    (machine.programs / "break").touch()

    errors = machine.run("setup", "--force", status=1).stderr

    assert "building the Pulumi CLI failed:\nmain.go:1: no such module" in errors
    assert (machine.toolchain / CLI).exists()
    assert not machine.leftovers()


def test_a_damaged_toolchain_names_its_repair(machine):
    machine.run("setup")
    (machine.toolchain / PROVIDER).unlink()

    assert "neutronctl setup --force" in machine.run("setup", status=1).stderr
    machine.run("setup", "--force")
    assert (machine.toolchain / PROVIDER).exists()


def test_a_cache_that_cannot_be_written_is_named(machine):
    (machine.folder / "file").touch()
    machine.env["NEUTRONCTL_CACHE"] = str(machine.folder / "file" / "cache")

    assert "set NEUTRONCTL_CACHE to a writable folder" in machine.run("setup", status=1).stderr


def test_a_reinstall_does_not_copy_the_toolchain_that_it_replaces(machine):
    machine.run("env")
    machine.env["PATH"] = f"{machine.toolchain / 'bin'}:{machine.programs}"

    machine.run("setup", "--force")

    assert set(machine.origins().values()) == {"registries"}
