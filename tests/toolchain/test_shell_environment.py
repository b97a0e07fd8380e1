import json
import os
import subprocess
import sys

from stacks.toolchain import ensure
from stacks.toolchain.layout import PROVIDER, PROVIDER_VERSION


def test_the_printed_lines_give_a_working_pulumi_with_no_account(tmp_path):
    toolchain = ensure()
    script = f'eval "$({sys.executable} -m neutronctl env)"; pulumi version; pulumi plugin ls --json; pulumi whoami >&2'
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PULUMI_")}

    shell = subprocess.run(
        ["sh", "-ec", script],
        env=variables | {"PULUMI_HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert shell.returncode == 0, shell.stderr
    version, _, plugins = shell.stdout.partition("\n")
    assert version == f"v{toolchain.version}"
    assert [(plugin["name"], plugin["version"]) for plugin in json.loads(plugins)] == [("kubernetes", PROVIDER_VERSION)]


def test_a_generated_passphrase_is_private_and_lasts(machine):
    first = machine.run("env")
    passphrase = machine.home / "neutronctl-passphrase"
    value = passphrase.read_text()

    assert machine.run("env").stdout == first.stdout
    assert passphrase.read_text() == value
    assert passphrase.stat().st_mode & 0o777 == 0o600
    assert value not in first.stdout + first.stderr
    path = subprocess.check_output(["/bin/sh", "-c", first.stdout + 'echo "$PATH"'], env={"PATH": "/bin"}, text=True)
    assert path == f"{machine.toolchain}/bin:/bin\n"


def test_the_users_login_and_provider_are_left_alone(machine):
    machine.give_provider()
    (machine.home / "credentials.json").write_text('{"current": "s3://state"}')

    lines = machine.run("env", "--shell", "fish").stdout

    assert lines.startswith(f"set -gx PATH '{machine.toolchain}/bin' $PATH;")
    assert "BACKEND" not in lines
    assert "PASSPHRASE" not in lines
    assert not (machine.home / PROVIDER).is_symlink()
