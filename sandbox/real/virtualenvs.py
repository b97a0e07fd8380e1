"""Locked virtualenvs of Neutron and Keystone in the user's cache. They stand in for container images."""

import hashlib
import shlex
import subprocess
from pathlib import Path

from crds import releases
from sandbox.errors import SandboxError
from stacks.toolchain.cache import Progress, cache_root, fill_once
from stacks.toolchain.conda import environment

LOCKS = Path(__file__).with_name("locks")
RELEASES = tuple(map(str, releases.known()[-2:]))
"""The two newest, which most tests keep to. An older one is installed when a test first asks for it."""
OLDER_RELEASES = tuple(map(str, releases.known()[:-2]))

# PyPI has uWSGI only as source; conda-forge's build spares the user a compiler.
# It holds a static copy of Python, which must match the standard library.
_INTERPRETER = ["python=3.12.12", "uwsgi=2.0.31", "uv"]
_UWSGI = '#!/bin/sh\nUWSGI_VIRTUALENV="${{0%/bin/uwsgi}}" exec {program} "$@"\n'


def interpreter(progress: Progress | None = None) -> Path:
    """The prefix that holds the Python and the uWSGI of every virtualenv."""
    return environment("openstack-python", _INTERPRETER, progress)


def virtualenv(name: str, progress: Progress | None = None) -> Path:
    """The virtualenv of a lock, such as `neutron-2026.1`, installed on first use. It works at any path."""
    lock, base = LOCKS / f"{name}.txt", interpreter(progress)
    digest = hashlib.sha256(lock.read_bytes() + bytes(base)).hexdigest()[:12]

    def uv(*arguments: str | Path) -> None:
        result = subprocess.run([base / "bin/uv", *arguments], cwd=base, capture_output=True, text=True, check=False)
        if result.returncode:
            raise SandboxError(f"cannot install {name} from PyPI:\n{result.stderr.strip()}")

    def fill(staging: Path) -> None:
        if progress:
            progress(f"Installing {name} from PyPI")
        uv("venv", "--relocatable", "--no-project", "--python", base / "bin/python", staging)
        uv("pip", "install", "--no-deps", "--compile-bytecode", "--python", staging / "bin/python", "-r", lock)
        (staging / "bin/uwsgi").write_text(_UWSGI.format(program=shlex.quote(str(base / "bin/uwsgi"))))
        (staging / "bin/uwsgi").chmod(0o755)

    return fill_once(cache_root() / "virtualenvs" / f"{name}-{digest}", fill, progress)
