"""The programs that Pulumi needs beside its Python SDKs: the CLI, the Python language host and the provider.

`ensure` installs them once into the user's cache. Each comes from the first source that has it: what the user already
has (`existing`), the official release (`release`), or package registries alone (`build`).
"""

from stacks.toolchain.cache import Progress, fill_once
from stacks.toolchain.layout import Toolchain, location

__all__ = ["Toolchain", "ensure", "installed"]


def installed() -> Toolchain | None:
    """The toolchain, if the cache has it. Reads one small file and writes nothing."""
    return Toolchain.at(location()) if location().is_dir() else None


def ensure(progress: Progress | None = None, *, replace: bool = False) -> Toolchain:
    """The toolchain, installed first if need be. `progress` hears a line about each slow step."""
    if not replace and (found := installed()):
        return found

    from stacks.toolchain.install import install

    report = progress or (lambda _: None)
    return Toolchain.at(fill_once(location(), lambda staging: install(staging, report), report, replace=replace))
