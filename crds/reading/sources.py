"""The files that `-f` names, and what `-k` builds, as text."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from crds import limits
from neutron_base.errors import UserError

STDIN = "<stdin>"
_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


@dataclass(frozen=True)
class Built:
    """A Kustomize folder, and the function that builds it when it is read."""

    folder: str
    build: Callable[[str], bytes] = field(compare=False)

    def __str__(self) -> str:
        return f"{self.folder} (built)"


Source = str | Path | Built


class NotBuiltError(UserError):
    """Its files may be patches, or bases that an overlay changes, so they cannot be taken as they are."""

    def __init__(self, kustomization: Path) -> None:
        self.kustomization = kustomization
        fix = f"use -k {kustomization.parent}, or -k with the overlay that you apply"
        super().__init__(f"{kustomization}: -f does not build a kustomization; {fix}")


def named(paths: Iterable[Source]) -> str:
    return ", ".join(map(str, paths))


def texts(paths: Iterable[Source], recursive: bool) -> Iterator[tuple[str, str]]:
    """The name and the text of each file. One that is named twice is read once."""
    seen: set[Path] = set()
    for given in dict.fromkeys(path if isinstance(path, Built) else str(path) for path in paths):
        if isinstance(given, Built):
            yield str(given), _text(str(given), io.BytesIO(given.build(given.folder)))
            continue
        if given == "-":
            yield STDIN, _text(STDIN, sys.stdin.buffer)
            continue
        if given.startswith(("http://", "https://")):
            raise UserError(f"{given}: URLs are not fetched; download the file, or pipe it to -f -")
        try:
            files = _files(Path(given), recursive)
            if kustomizations := [path for path in files if path.name in KUSTOMIZATIONS]:
                raise NotBuiltError(min(kustomizations, key=lambda path: len(path.parts)))
            for path in files:
                with path.open("rb") as stream:
                    if path.resolve() not in seen:
                        seen.add(path.resolve())
                        yield str(path), _text(str(path), stream)
        except OSError as error:
            raise UserError(f"{error.filename or given}: {error.strerror}") from None


def _files(path: Path, recursive: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    entries = path.rglob("*") if recursive else path.iterdir()
    # Hidden entries are editors' locks, resource forks and the likes of .github.
    files = sorted(
        entry
        for entry in entries
        if (entry.suffix.lower() in _SUFFIXES or entry.name in KUSTOMIZATIONS)
        and not entry.is_dir()
        and not any(part.startswith(".") for part in entry.relative_to(path).parts)
    )
    if not files:
        raise UserError(f"{path}: the folder holds no .yaml, .yml or .json file")
    return files


def _text(name: str, stream: BinaryIO) -> str:
    data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise UserError(f"{name}: the file is larger than {limits.FILE_BYTES // limits.MIB} MiB; split it")
    encoding = json.detect_encoding(data)  # YAML tells encodings apart by the same rule
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise UserError(f"{name}:{line}: the text is neither UTF-8 nor UTF-16; save the file as UTF-8") from None
