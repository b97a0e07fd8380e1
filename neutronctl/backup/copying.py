"""Copying a dump from the claim and to it."""

import contextlib
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import click

from components.neutron.database.backup.manifests import FOLDER, FORMER_CLOUD
from crds.values.dump_request import DumpRequest
from kube.errors import TransportError
from neutron_base.errors import UserError
from neutronctl.backup.claim import Claim
from neutronctl.backup.dump_files import CHUNK, checked, created, file_errors, refuse_existing

_STORABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,240}\.sql\.gz")


def _checked_name(name: str) -> str:
    try:
        return DumpRequest(name).checked().dump
    except ValueError as error:
        raise UserError(str(error)) from None


def get(claim: Claim, dump: str, output: Path, timeout: float) -> tuple[Path, str]:
    """The new file, and its checksum. Without `dump`, it is the newest."""

    def destination(name: str) -> Path:
        return output / _checked_name(name) if output.is_dir() else output

    if dump:
        refuse_existing(destination(_checked_name(dump)))
    with claim.mounted(timeout, writable=False):
        match claim.run("offer", *filter(None, [dump])).split():
            case [name, size, checksum] if size.isdecimal():
                path = destination(name)
            case _:
                raise UserError("the pod gave no name, size and checksum; see what spec.backup.image needs")
        with created(path) as file:
            with _progress(name, int(size)) as advance:
                _download(claim, name, int(size), file, advance)
            if checked(file, name).checksum != checksum:
                raise UserError(f"{name} did not arrive as it is on the claim; nothing is written")
    return path, checksum


def _download(claim: Claim, name: str, size: int, file: BinaryIO, advance: Callable[[int], None]) -> None:
    """Goes on where a connection broke, for as long as each brings something."""

    def write(data: bytes) -> None:
        with file_errors(f"write {name}"):
            advance(file.write(data))

    while (had := file.tell()) < size:
        try:
            claim.stream(["tail", "-c", f"+{had + 1}", f"{FOLDER}/{name}"], write)
        except TransportError:
            if file.tell() == had:
                raise
        if file.tell() == had:
            raise UserError(f"{name} became shorter while it was copied; nothing is written")


def put(claim: Claim, path: Path, of_cloud: str, timeout: float) -> bool:
    """False if the claim has this very dump already."""
    name = path.name
    if not _STORABLE.fullmatch(name):
        raise UserError(f"rename {name}: a dump's name has letters, digits, '.', '_' and '-', and ends in .sql.gz")
    with file_errors(f"read {path}"), path.open("rb") as file:
        size, checksum, header = checked(file, name)
        # As a restore does, take the cloud's former name from a dump without a format line.
        own = (claim.variables["CLOUD"], *(() if "format" in header else (claim.variables[FORMER_CLOUD],)))
        if header["cloud"] not in ((of_cloud,) if of_cloud else own):
            other = f"{name} is a dump of another cloud: of {header['cloud']}, and not of {of_cloud or own[0]}"
            raise UserError(f"{other}; to store it, pass --of-cloud {header['cloud']}")
        with claim.mounted(timeout, writable=True):
            if claim.run("admit", name, checksum) == "present":
                return False
            with _progress(name, size) as advance:
                claim.run("receive", name, checksum, str(size), input_=_chunks(file, name, size, advance))
    return True


def _chunks(file: BinaryIO, name: str, size: int, advance: Callable[[int], None]) -> Iterator[bytes]:
    with file_errors(f"read {name}"):
        file.seek(0)
        while left := size - file.tell():
            if not (chunk := file.read(min(left, CHUNK))):
                raise UserError(f"{name} became shorter while it was copied; nothing is stored")
            advance(len(chunk))
            yield chunk


@contextlib.contextmanager
def _progress(name: str, size: int) -> Iterator[Callable[[int], None]]:
    """One line that is written over on a terminal, and otherwise a line every few seconds."""
    done, due, terminal = 0, 0.0, sys.stderr.isatty()

    def advance(count: int) -> None:
        nonlocal done, due
        done += count
        if count and (time.monotonic() > due or done == size):
            due = time.monotonic() + (0.2 if terminal else 5)
            line = f"{name}: {100 * done // size}% of {size / 2**20:,.1f} MiB"
            click.echo("\r" * terminal + line, err=True, nl=not terminal)

    try:
        yield advance
    finally:
        click.echo(err=True, nl=terminal)
