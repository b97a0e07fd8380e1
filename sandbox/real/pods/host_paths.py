"""A node's folder as a container that is not root may use it.

On a node its files belong to root, as the socket of a stock Open vSwitch does. Here every user is the same one
underneath, so such a container gets a copy: links to what it may use, and closed files in place of the rest.
"""

import contextlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from kube.kinds import Json


@dataclass(frozen=True)
class RestrictedFolder:
    source: Path
    view: Path
    security: Json

    def refresh(self) -> None:
        """Bring the view up to date with the files that the folder itself holds."""
        for folder in (self.source, self.view):
            folder.mkdir(parents=True, exist_ok=True)
        files = {file.name: file for file in self.source.iterdir() if not file.is_dir()}
        for entry in list(self.view.iterdir()):
            if entry.name not in files:
                entry.unlink()
        for name, file in files.items():
            with contextlib.suppress(FileNotFoundError):
                self._show(file, self.view / name)

    def _show(self, file: Path, entry: Path) -> None:
        mode = file.stat().st_mode
        groups = [
            self.security["runAsGroup"],
            self.security.get("fsGroup"),
            *self.security.get("supplementalGroups", []),
        ]
        granted = mode >> 3 if 0 in groups else mode
        allowed = granted & (os.W_OK if stat.S_ISSOCK(mode) else os.R_OK)
        if entry.exists() and (entry.samefile(file) if allowed else not stat.S_IMODE(entry.stat().st_mode)):
            return
        entry.unlink(missing_ok=True)
        if allowed:
            entry.hardlink_to(file)
        else:
            entry.touch(0)
