"""The pinned versions, and what an installed toolchain looks like on disk."""

import json
import os
import platform
import pwd
import sys
from dataclasses import dataclass
from pathlib import Path

from neutron_base.errors import UserError
from neutron_base.versions import PROVIDER_VERSION as PROVIDER_VERSION
from stacks.toolchain.cache import cache_root

# The modules in go/ pin the same releases for a build.
CLI_VERSION = "3.277.0"
OLDEST_FITTING_CLI = (3, 272, 0)  # that of the Python SDK

# Relative to the toolchain's root. Pulumi looks for a language host beside its own executable.
CLI = Path("bin/pulumi")
LANGUAGE_HOST = (Path("bin/pulumi-language-python"), Path("bin/pulumi-language-python-exec"))
PROVIDER = Path(f"plugins/resource-kubernetes-v{PROVIDER_VERSION}/pulumi-resource-kubernetes")
PROGRAMS = (CLI, *LANGUAGE_HOST, PROVIDER)
RECORD = Path("toolchain.json")


def host() -> tuple[str, str]:
    """This machine's system and architecture, as Go names them."""
    machine = platform.machine().lower()
    return sys.platform, {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def location() -> Path:
    return cache_root() / "toolchain" / "-".join(("pulumi", CLI_VERSION, "kubernetes", PROVIDER_VERSION, *host()))


def user_home() -> Path:
    """The PULUMI_HOME that the user's own `pulumi` works in."""
    if chosen := os.environ.get("PULUMI_HOME"):
        return Path(chosen).absolute()
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir, ".pulumi")  # as Pulumi does, whatever HOME says
    except KeyError:
        return Path.home() / ".pulumi"


@dataclass(frozen=True)
class Toolchain:
    pulumi: Path
    version: str

    @classmethod
    def at(cls, root: Path) -> "Toolchain":
        def damaged(cause: str) -> UserError:
            return UserError(f"the toolchain in {root} is damaged ({cause}); run `neutronctl setup --force`")

        for program in PROGRAMS:
            if not os.access(root / program, os.X_OK):
                raise damaged(f"{program} is missing or not executable")
        try:
            return cls(root / CLI, json.loads((root / RECORD).read_bytes())["version"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(f"{RECORD} cannot be read") from error

    @property
    def root(self) -> Path:
        return self.pulumi.parent.parent

    def environment(self, home: Path | None = None) -> dict[str, str]:
        """The variables to add to a process's own, so that this `pulumi` finds the provider and the language host.

        Pulumi takes a provider without a warning only from its home. `home` becomes a private one that downloads
        nothing. Without it the provider is added to the user's, unless that version is there. The cache is only read.
        """
        programs = str(self.pulumi.parent)
        others = [entry for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if entry != programs]
        variables = {"PATH": os.pathsep.join([programs, *others]), "PULUMI_SKIP_UPDATE_CHECK": "true"}
        if home is None:
            self._link_provider(user_home(), private=False)
            return variables
        self._link_provider(home, private=True)
        return variables | {"PULUMI_HOME": str(home.absolute()), "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true"}

    def _link_provider(self, home: Path, *, private: bool) -> None:
        source, link = self.root / PROVIDER, home / PROVIDER
        if link.exists() and (not private or link.samefile(source)):
            return
        # The file is the link, not its folder: Pulumi skips a plugin folder that is one.
        fresh = link.with_name(f".{os.urandom(8).hex()}")
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            link.parent.mkdir(parents=True, exist_ok=True)
            fresh.symlink_to(source)
            fresh.replace(link)
        except OSError as error:
            raise UserError(f"cannot add the provider to Pulumi's home {home}: {error.strerror}") from error
