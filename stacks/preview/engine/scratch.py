"""A stack that lives for one preview: in a private folder, under a passphrase that is never stored."""

import contextlib
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import orjson

from neutron_base.errors import UserError
from stacks.engine.sessions import kill_session
from stacks.internals import output
from stacks.internals.state import FORMAT, Seed, secrets_provider
from stacks.toolchain import Toolchain

PROJECT = "neutron-preview"
STACK = "preview"

_SECONDS = 300


class PulumiError(UserError):
    """A Pulumi command failed."""


class Scratch:
    """Pulumi gets nothing of the user's own Pulumi settings, and writes nowhere but here."""

    def __init__(self, toolchain: Toolchain, folder: Path) -> None:
        self.toolchain, self.folder = toolchain, folder
        (folder / "Pulumi.yaml").write_text(f"name: {PROJECT}\nruntime: python\n")
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PULUMI_")},
            **toolchain.environment(folder / "home"),
            "PULUMI_BACKEND_URL": folder.as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": secrets.token_urlsafe(32),
            "TMPDIR": str(folder),
            "GOGC": "400",
        }
        if paths := os.environ.get("KUBECONFIG"):
            absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep) if path)
            self._environment["KUBECONFIG"] = os.pathsep.join(absolute)

    def load(self, seed: Seed) -> None:
        """The seed holds Secrets in the clear, so it goes through a pipe."""
        if not secrets_provider(self.folder, STACK):
            self.run(["stack", "init", STACK, "--secrets-provider=passphrase"])
        state = {"version": FORMAT, "deployment": seed.deployment(secrets_provider(self.folder, STACK))}
        self.run(["stack", "import", "--stack", STACK], given=orjson.dumps(state))

    def run(self, arguments: Sequence[str], variables: Mapping[str, str] | None = None, given: bytes = b"") -> str:
        """However this ends, neither the CLI nor a provider outlives it."""
        with subprocess.Popen(
            [str(self.toolchain.pulumi), *arguments, "--non-interactive"],
            cwd=self.folder,
            env=self._environment | dict(variables or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                said = process.communicate(given, _SECONDS)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                raise PulumiError(f"pulumi {arguments[0]} did not end within {_SECONDS} seconds") from None
            finally:
                kill_session(process.pid)
        if process.returncode:
            raise PulumiError(f"pulumi {arguments[0]} failed: {output.of_command(said)}")
        return said


@contextlib.contextmanager
def scratch_stack(toolchain: Toolchain) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="neutronctl-preview-") as folder:
        yield Scratch(toolchain, Path(folder))
