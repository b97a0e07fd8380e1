import socket
import sys
from importlib.metadata import version

import pytest

from neutron_base.errors import UserError
from stacks.toolchain import build, release
from stacks.toolchain.layout import CLI, CLI_VERSION, OLDEST_FITTING_CLI, PROVIDER, PROVIDER_VERSION

ALL_BUILT = {"CLI": "registries", "language host": "registries", "provider": "registries"}


def test_a_fitting_pulumi_is_used_and_a_later_upgrade_of_it_changes_nothing(machine, releases):
    machine.give_pulumi("3.280.1")
    machine.give_provider()

    assert "Pulumi 3.280.1" in machine.run("setup").stdout
    assert set(machine.origins().values()) == {"this machine"}
    assert not releases.requests
    assert not machine.builds()

    machine.give_pulumi("4.0.0")
    assert "Pulumi 3.280.1" in machine.run("setup").stdout
    assert "v3.280.1" in (machine.toolchain / CLI).read_text()


def test_only_what_the_user_lacks_is_downloaded(machine, releases):
    machine.give_pulumi("3.280.1")
    machine.give_provider()
    (machine.home / f"{PROVIDER.parent}.partial").touch()
    releases.publish()

    machine.run("setup")

    assert (machine.origins()["CLI"], machine.origins()["provider"]) == ("this machine", "the official release")
    assert all("pulumi-kubernetes" in path for path in releases.requests)


@pytest.mark.parametrize(
    ("has", "language_host", "why"),
    [
        ("3.125.0", True, "(3.125.0): a 3.x release from 3.272.0 on is needed"),
        ("4.0.0", True, "(4.0.0)"),
        ("3.280.0-alpha.1", True, "(version unknown)"),
        ("3.280.0", False, "no Python language host"),
    ],
)
def test_a_pulumi_that_does_not_fit_is_passed_over(machine, releases, has, language_host, why):
    machine.give_pulumi(has, language_host=language_host)
    releases.publish()

    assert why in machine.run("setup").stderr
    assert machine.origins()["CLI"] == "the official release"


def test_the_official_release_is_downloaded_once(machine, releases):
    releases.publish()

    assert "Downloading" in machine.run("setup").stderr
    assert machine.run("setup").stderr == ""

    assert set(machine.origins().values()) == {"the official release"}
    assert len(releases.requests) == 4
    assert releases.requests[0].startswith(f"/pulumi/pulumi/releases/download/v{CLI_VERSION}/")
    assert not machine.builds()
    assert not list(machine.folder.rglob("stray"))


def test_a_download_that_fails_its_checksum_installs_nothing(machine, releases):
    releases.publish()
    releases.files[release.releases()[1].archive] += b"\0"

    assert "does not match the checksum" in machine.run("setup", status=1).stderr
    assert not machine.toolchain.exists()
    assert not machine.leftovers()
    assert not machine.builds()


@pytest.mark.parametrize(("fault", "requests"), [("not found", 2), ("no answer", 1), ("cut", 4), ("no checksum", 2)])
def test_a_release_that_cannot_be_had_is_built_with_no_retry(machine, releases, fault, requests):
    if fault != "not found":
        releases.publish()
    if fault == "no checksum":
        releases.files |= {wanted.checksums: b"<html>Sign in</html>" for wanted in release.releases()}
    releases.fault = fault

    assert "No download from" in machine.run("setup").stderr
    assert len(releases.requests) == requests
    assert machine.origins() == ALL_BUILT
    cli, provider = machine.builds()
    assert cli.startswith(str(build.MODULES / "cli"))
    assert f"Version=v{CLI_VERSION}" in cli
    assert f"Version=v{PROVIDER_VERSION}" in provider


def test_a_silent_server_is_waited_for_once(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("NEUTRONCTL_RELEASES", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(release, "_TIMEOUT", 0.1)
        said = []
        release.supply(tmp_path, said.append)

    assert len(said) == 2
    assert "timed out" in said[1]


def test_half_of_an_archive_is_not_kept(machine, releases):
    releases.publish(without="pulumi-language-python")

    assert "lacks pulumi-language-python" in machine.run("setup").stderr
    assert machine.origins() == ALL_BUILT | {"provider": "the official release"}


def test_downloads_can_be_turned_off_and_a_bad_mirror_is_named(machine):
    machine.env["NEUTRONCTL_RELEASES"] = "mirror.example"
    assert "NEUTRONCTL_RELEASES must be a URL" in machine.run("setup", status=1).stderr

    machine.env["NEUTRONCTL_RELEASES"] = "off"
    assert "Downloading" not in machine.run("setup").stderr
    assert machine.origins() == ALL_BUILT


def test_the_pins_agree():
    assert f"github.com/pulumi/pulumi/pkg/v3 v{CLI_VERSION}" in (build.MODULES / "cli" / "go.mod").read_text()
    assert version("pulumi") == ".".join(map(str, OLDEST_FITTING_CLI))
    assert version("pulumi-kubernetes") == PROVIDER_VERSION


def test_on_macos_the_build_names_the_ways_that_are_left(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UserError, match=r"for Linux only.*NEUTRONCTL_RELEASES"):
        build.language_host()
