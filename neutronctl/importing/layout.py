"""The files of a cloud: those that `--config` names, and those beside them that Neutron reads without being told."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crds.reading.sources import texts
from neutron_base.errors import UserError
from neutronctl.importing.draft import Draft, Outcome

_DEFAULT_FOLDER = "neutron.conf.d"
_ONE_PROGRAM = "the program of that name reads it without being told, or its service unit names it"
_MAY_BE_READ = {
    _DEFAULT_FOLDER: "oslo.config reads it unless the process has a --config-dir",
    "neutron-*.conf.d": _ONE_PROGRAM,
    "conf.d/*": _ONE_PROGRAM,
}
_SERVER_MAY_READ = {
    "neutron_*.conf": "Neutron takes that plugin's service providers from it without being told",
    "plugins/ml2/ml2_conf.ini": "the API reads it unless it is told other files",
}


class Layout:
    def __init__(self, paths: Sequence[str], *, agent: bool) -> None:
        given = [Path(path) for path in paths if path != "-"]
        config_dirs = [path for path in given if path.is_dir()]
        if empty := [folder for folder in config_dirs if not _files_in(folder)]:
            raise UserError(f"{empty[0]}: the folder holds no .conf file")
        self._agent = agent
        self.folders = [*config_dirs, *dict.fromkeys(path.parent for path in reversed(given) if not path.is_dir())]
        """Where oslo.config looks for a file that an option names by a relative path, in order."""
        named = [file for path in paths for file in (_files_in(Path(path)) if Path(path).is_dir() else [path])]
        self._named = {Path(file).resolve() for file in named}
        defaults = [] if config_dirs else [folder / _DEFAULT_FOLDER for folder in self.folders]
        found = {Path(file).resolve(): file for folder in defaults for file in _files_in(folder)}
        self._implied = [file for path, file in found.items() if path not in self._named]
        # oslo.config reads that folder before each --config-file, but after the files that the API reads by default.
        self.files = [*self._implied, *named] if agent else [*named, *self._implied]

    def texts(self) -> Iterator[tuple[str, str]]:
        """A file that is named twice is read twice, as oslo.config does."""
        return (found for file in self.files for found in texts([file], recursive=False))

    def report(self, draft: Draft) -> None:
        for file in self._implied:
            order = "before" if self._agent else "after"
            reason = f"it was read too, {order} the others, as Neutron does; for another order, name it with --config"
            draft.note(Outcome.CHECK, file, reason)
        read = self._named | {Path(file).resolve() for file in self._implied}
        patterns = _MAY_BE_READ if self._agent else _MAY_BE_READ | _SERVER_MAY_READ
        for folder in self.folders:
            for path, why in (
                (path, why) for pattern, why in patterns.items() for path in sorted(folder.glob(pattern))
            ):
                files = _files_in(path) if path.is_dir() else [str(path)] * (path.suffix in (".conf", ".ini"))
                if unread := {Path(file).resolve() for file in files} - read:
                    read |= unread
                    draft.note(Outcome.CHECK, str(path), f"it was not read, though {why}; add it with --config")


def _files_in(folder: Path) -> list[str]:
    """As oslo.config reads a `--config-dir`."""
    return sorted(str(path) for path in folder.glob("*.conf") if not path.name.startswith("."))
