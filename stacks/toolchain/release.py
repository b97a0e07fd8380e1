"""Pulumi's official downloads, each checked against the checksum file of its release."""

import hashlib
import http.client
import os
import shutil
import tarfile
import tempfile
import urllib.error
import urllib.request
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from neutron_base.errors import UserError
from stacks.toolchain.cache import Progress
from stacks.toolchain.layout import CLI, CLI_VERSION, LANGUAGE_HOST, PROVIDER, PROVIDER_VERSION, host

_TIMEOUT = 10  # seconds of silence; there is another source, so nothing is retried
_ALGORITHMS = {40: "sha1", 64: "sha256", 128: "sha512"}  # by the length of a digest


class Download(NamedTuple):
    folder: str
    archive: str
    checksums: str
    files: tuple[Path, ...]


class _Unavailable(Exception):
    """The release cannot be had from there, which is no reason to stop."""


def releases() -> tuple[Download, Download]:
    system, architecture = host()
    return (
        Download(
            f"pulumi/pulumi/releases/download/v{CLI_VERSION}",
            f"pulumi-v{CLI_VERSION}-{system}-{architecture.replace('amd64', 'x64')}.tar.gz",
            f"pulumi-{CLI_VERSION}-checksums.txt",
            (CLI, *LANGUAGE_HOST),
        ),
        Download(
            f"pulumi/pulumi-kubernetes/releases/download/v{PROVIDER_VERSION}",
            f"pulumi-resource-kubernetes-v{PROVIDER_VERSION}-{system}-{architecture}.tar.gz",
            f"pulumi-kubernetes_{PROVIDER_VERSION}_checksums.txt",
            (PROVIDER,),
        ),
    )


def supply(root: Path, progress: Progress) -> None:
    base = (os.environ.get("NEUTRONCTL_RELEASES") or "https://github.com").rstrip("/")
    if base == "off":
        return
    if not base.startswith(("https://", "http://", "file://")):
        raise UserError(f"NEUTRONCTL_RELEASES must be a URL or `off`, not {base!r}")
    for release in releases():
        if all((root / file).exists() for file in release.files):
            continue
        progress(f"Downloading {release.archive}")
        try:
            with tempfile.TemporaryFile(dir=root) as archive:
                _download(f"{base}/{release.folder}", release, archive)
                _unpack(archive, release, root)
        except (OSError, http.client.HTTPException, tarfile.TarError, _Unavailable) as error:
            progress(f"No download from {base}: {error}")
            for file in release.files:
                (root / file).unlink(missing_ok=True)
            if isinstance(error, OSError) and not isinstance(error, urllib.error.HTTPError):
                return  # the server is out of reach, and would cost the same wait for the next file


def _download(url: str, release: Download, into: IO[bytes]) -> None:
    with urllib.request.urlopen(f"{url}/{release.checksums}", timeout=_TIMEOUT) as response:
        rows = [line.split() for line in response.read().decode(errors="replace").splitlines()]
    published = {PurePosixPath(row[1].lstrip("*")).name: row[0].lower() for row in rows if len(row) == 2}
    expected = published.get(release.archive, "")
    if len(expected) not in _ALGORITHMS:
        raise _Unavailable(f"{release.checksums} has no checksum for {release.archive}")

    digest = hashlib.new(_ALGORITHMS[len(expected)])
    with urllib.request.urlopen(f"{url}/{release.archive}", timeout=_TIMEOUT) as response:
        while chunk := response.read(1 << 20):
            digest.update(chunk)
            into.write(chunk)
        if getattr(response, "length", None):
            raise _Unavailable("the connection closed before the end of the file")
    if digest.hexdigest() != expected:
        raise UserError(
            f"{url}/{release.archive} does not match the checksum in {release.checksums}, so nothing was installed. "
            "Try again, or set NEUTRONCTL_RELEASES=off to build from Go modules."
        )
    into.seek(0)


def _unpack(archive: IO[bytes], release: Download, root: Path) -> None:
    """Only the wanted files are read, and none is written under a name that the archive chose."""
    wanted = {file.name: root / file for file in release.files}
    with tarfile.open(fileobj=archive, mode="r|gz") as tar:
        for member in tar:
            name = PurePosixPath(member.name).name
            if member.isfile() and name in wanted and (content := tar.extractfile(member)):
                target = wanted.pop(name)
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
                target.chmod(0o755)
    if wanted:
        raise _Unavailable(f"{release.archive} lacks {', '.join(wanted)}")
