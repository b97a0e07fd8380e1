"""Kustomize: the user's own if there is one, so that a build gives what they would apply, else conda-forge's."""

import re
import shutil
import subprocess
from pathlib import Path

from neutron_base.errors import UserError
from neutron_base.redact import redact
from stacks.toolchain import conda
from stacks.toolchain.cache import Progress

_LONGEST_ERROR = 2000
# Its errors quote the patch or the generator that it fails on, which may be a Secret's.
_QUOTED = re.compile(r"`.*`|(?<=from )\[.*\]|(?<=literal sources )\[.*\]|(?<=literal source ).*(?=, expected)", re.S)


def build(folder: str, progress: Progress) -> bytes:
    """`progress` also hears Kustomize's warnings."""
    command = _command(progress)
    try:
        done = subprocess.run([*command, "--", folder], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
    said = done.stderr.decode(errors="replace")
    if done.returncode:
        cause = " ".join(redact(_QUOTED.sub("...", said)).split())[:_LONGEST_ERROR]
        raise UserError(f"Kustomize cannot build {folder}: {cause.removeprefix('Error: ').removeprefix('error: ')}")
    for line in redact(said).splitlines():
        progress(f"{folder}: {line}")
    return done.stdout


def _command(progress: Progress) -> tuple[str | Path, str]:
    for program, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
        if found := shutil.which(program):
            return found, verb
    return conda.environment("kustomize", ["kustomize>=5"], progress) / "bin/kustomize", "build"
