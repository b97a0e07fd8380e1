"""A dump on the user's machine: checking one, and writing one that is whole or not there."""

import contextlib
import gzip
import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from neutron_base.errors import UserError

CHUNK = 1 << 16
_ENDS = 2048


class Content(NamedTuple):
    size: int
    checksum: str
    header: dict[str, str]


@contextlib.contextmanager
def file_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot {doing}: {error.strerror or error}") from None


def checked(file: BinaryIO, name: str) -> Content:
    """Reads all of it, and refuses what a restore would."""
    file.seek(0)
    if file.read(2) != b"\x1f\x8b":
        raise UserError(f"{name} is no dump: it is not compressed with gzip")
    file.seek(0)
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as text:
            start = end = text.read(_ENDS)
            while chunk := text.read(CHUNK):
                end = (end + chunk)[-_ENDS:]
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{name} is truncated or damaged") from None
    lines = start.decode(errors="replace").split("\n")[:6]
    fields = (re.fullmatch(r"-- neutron-([a-z-]+): ([\w.:@/-]*)", line, re.ASCII) for line in lines)
    header = {field[1]: field[2] for field in fields if field}
    if not header.get("cloud"):
        raise UserError(f"{name} was not written by a backup of this operator")
    if not end.removesuffix(b"\n").rpartition(b"\n")[2].startswith(b"-- Dump completed"):
        raise UserError(f"{name} is truncated or damaged")
    file.seek(0)
    checksum = hashlib.sha256()
    while chunk := file.read(CHUNK):
        checksum.update(chunk)
    return Content(file.tell(), checksum.hexdigest(), header)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} exists; remove it, or name another with --output")


@contextlib.contextmanager
def created(path: Path) -> Iterator[BinaryIO]:
    """Only its owner can read it. It gets its name when the block ends well, unless something has that name by then."""
    refuse_existing(path)
    with file_errors(f"write {path}"):
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".neutronctl-", suffix=".partial")
        try:
            with os.fdopen(descriptor, "w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            path.touch(0o600, exist_ok=False)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
