"""The state folder: its layout, and the files of a `file://` backend that Pulumi itself never cleans up."""

import contextlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import orjson

PROJECT = "neutron-operator"

_KEPT_HISTORY = 6
_KEPT_BACKUPS = 2
_KEPT_LOGS = 20
_KEPT_ASIDE = 20


@dataclass(frozen=True)
class Passphrase:
    text: str = field(default="", repr=False)
    """Empty if Pulumi finds the user's in the environment."""
    generated_id: str = ""
    """Set if it ends with this process. It marks the state that it opens, and says nothing about the text."""

    @property
    def environment(self) -> dict[str, str]:
        return {"PULUMI_CONFIG_PASSPHRASE": self.text} if self.text else {}


@dataclass(frozen=True)
class Backend:
    """Where state is kept, and how its secrets are encrypted."""

    folder: Path
    url: str
    secrets_provider: str = "passphrase"
    run_timeout: float = 120
    passphrase: Passphrase = field(default_factory=Passphrase)


def local_url(folder: Path) -> str:
    return (folder / "backend").as_uri()


def passphrase_for(folder: Path) -> Passphrase:
    """The user's, else the one that an earlier version left in the folder, else a new one that is written nowhere."""
    if os.environ.get("PULUMI_CONFIG_PASSPHRASE") or os.environ.get("PULUMI_CONFIG_PASSPHRASE_FILE"):
        return Passphrase()
    if _holds(path := folder / "passphrase", rb"[!-~]{43,}"):
        return Passphrase(path.read_text().strip())
    return Passphrase(secrets.token_urlsafe(32), generated_id=secrets.token_hex(8))


def known_stacks(folder: Path) -> list[str]:
    return sorted(path.name for path in (folder / "workspaces").glob("*"))


class StackFiles:
    def __init__(self, backend: Backend, stack: str) -> None:
        self._folder, self._stack = backend.folder, stack
        self.workspace = backend.folder / "workspaces" / stack
        self.home = backend.folder / "home"
        url = urlsplit(backend.url)
        self.backend = Path(unquote(url.netloc + url.path)).expanduser() if url.scheme == "file" else None
        """None unless the backend is a folder."""
        self.private = backend.url == local_url(backend.folder)
        """Whether the backend is inside the state folder, which one operator process has to itself."""
        self._generated_id = backend.passphrase.generated_id if backend.secrets_provider == "passphrase" else ""
        self._id_file = self.workspace / "generated-id"

    def _of_backend(self, part: str, suffix: str = "") -> list[Path]:
        project = f"organization/{PROJECT}" if part == "locks" else PROJECT
        return [self.backend / ".pulumi" / part / project / f"{self._stack}{suffix}"] if self.backend else []

    def _checkpoints(self) -> list[Path]:
        suffixes = (
            f".json{packed}{copy}{meta}" for packed in ("", ".gz") for copy in ("", ".bak") for meta in ("", ".attrs")
        )
        return [path for suffix in suffixes for path in self._of_backend("stacks", suffix) if path.exists()]

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever the checkpoint does. None if there is none, or none that we can see."""
        for path in self._checkpoints()[:1]:
            with contextlib.suppress(FileNotFoundError):
                return path.stat().st_mtime_ns, path.stat().st_size
        return None

    def damaged(self) -> bool:
        """Whether the checkpoint is there and is no JSON. An import would overwrite it without a word."""
        return any(path.suffix == ".json" and not _is_json(path) for path in self._checkpoints())

    def predates_passphrase(self) -> bool:
        """Whether any state is from before this process generated its passphrase, which so cannot open it."""
        return bool(self._generated_id) and not _holds(self._id_file, self._generated_id.encode())

    def note_passphrase(self) -> None:
        if self._generated_id:
            _write(self._id_file, self._generated_id)

    def locks(self) -> list[Path]:
        return [path for folder in self._of_backend("locks") for path in folder.glob("*") if path.suffix != ".attrs"]

    def mend(self) -> None:
        """Repair the small files around the state. Cut short, any of them fails every Pulumi command."""
        notes = [*self.home.glob("*.json"), *self.home.glob("workspaces/*.json")]
        if self.backend:
            meta = self.backend / ".pulumi" / "meta.yaml"
            if (self.private or meta.exists()) and not _holds(meta, rb"(?s).*version: \d.*"):
                meta.parent.mkdir(exist_ok=True)
                _write(meta, "version: 1\n")
            notes += meta.parent.glob("*.attrs")
        _remove(path for path in notes if not _is_json(path))
        for folder in self._of_backend("stacks"):  # of writes that were interrupted
            _remove(folder.parent.glob(f"{self._stack}.*.tmp"))

    def make_room(self) -> None:
        """On a full disk: remove what is kept only for people to read, but for the state that was set aside."""
        parts = self._of_backend("history") + self._of_backend("backups")
        _remove((*(part.parent if self.private else part for part in parts), self.home / "logs"))

    def set_aside(self) -> Path:
        """Keep unusable state where a person can look at it."""
        aside = self._folder / "set-aside" / f"{time.time_ns()}-{self._stack}"
        aside.mkdir(parents=True)
        for path in (*self._checkpoints(), *self.workspace.glob("Pulumi.*.yaml")):
            shutil.move(path, aside / path.name)
        _keep_newest(aside.parent.iterdir(), _KEPT_ASIDE)
        return aside

    def prune(self) -> None:
        for part, kept in (("history", _KEPT_HISTORY), ("backups", _KEPT_BACKUPS)):
            for folder in self._of_backend(part):
                _keep_newest(folder.glob("*"), 2 * kept)
        _keep_newest((self.home / "logs").glob("*"), _KEPT_LOGS)
        _keep_newest((self.home / "workspaces").glob("*"), _KEPT_LOGS)

    def drop_state(self) -> None:
        folders = (path for part in ("history", "backups") for path in self._of_backend(part))
        _remove((*self._checkpoints(), *folders, *self.workspace.glob("Pulumi.*.yaml")))

    def remove(self) -> None:
        self.drop_state()
        _remove((*self._of_backend("locks"), self.workspace))


def _holds(path: Path, pattern: bytes) -> bool:
    return path.exists() and re.fullmatch(pattern, path.read_bytes().strip()) is not None


def _is_json(path: Path) -> bool:
    try:
        return isinstance(orjson.loads(path.read_bytes()), dict)
    except (FileNotFoundError, ValueError):
        return False


def _write(path: Path, text: str) -> None:
    """Writes the file atomically, because other workers read it."""
    fresh = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        fresh.touch(mode=0o600)
        fresh.write_text(text)
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)


def _keep_newest(paths: Iterable[Path], count: int) -> None:
    with contextlib.suppress(FileNotFoundError):  # another worker is pruning the same folder
        _remove(sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)[count:])


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
