"""Programs that the user already has. They are copied, so that a later upgrade of theirs does not move ours."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from stacks.toolchain.cache import Progress
from stacks.toolchain.layout import CLI, LANGUAGE_HOST, OLDEST_FITTING_CLI, PROVIDER, location, user_home


def supply(root: Path, progress: Progress) -> None:
    """Never what `neutronctl env` put on PATH or in Pulumi's home: a reinstall must not copy what it repairs."""
    ours = location().resolve()
    if (found := shutil.which("pulumi")) and ours not in Path(found).resolve().parents:
        _take_cli(Path(found).resolve(), root, progress)
    provider = user_home() / PROVIDER
    unfinished = provider.parent.with_name(f"{provider.parent.name}.partial")  # Pulumi's mark on a broken install
    if provider.is_file() and not unfinished.exists() and ours not in provider.resolve().parents:
        progress(f"Using the Kubernetes provider at {provider}")
        shutil.copy(provider, root / PROVIDER)


def version_of(pulumi: Path) -> str | None:
    """Such as `3.277.0`; None when the program does not run, or is no release."""
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true", "PULUMI_HOME": home}
        try:
            done = subprocess.run([pulumi, "version"], capture_output=True, text=True, env=variables, timeout=60)
        except (OSError, subprocess.TimeoutExpired):
            return None
    match = re.fullmatch(r"v?(\d+\.\d+\.\d+)", done.stdout.strip())
    return match[1] if match and done.returncode == 0 else None


def _take_cli(pulumi: Path, root: Path, progress: Progress) -> None:
    version = version_of(pulumi)
    if version is None or not OLDEST_FITTING_CLI <= tuple(map(int, version.split("."))) < (4,):
        oldest = ".".join(map(str, OLDEST_FITTING_CLI))
        progress(f"Not using {pulumi} ({version or 'version unknown'}): a 3.x release from {oldest} on is needed")
    elif not all(pulumi.with_name(file.name).is_file() for file in LANGUAGE_HOST):
        # That is how a version manager's shim looks, and a copy of one would not be the program.
        progress(f"Not using {pulumi}: it has no Python language host beside it")
    else:
        progress(f"Using Pulumi {version} at {pulumi}")
        shutil.copy(pulumi, root / CLI)
        for file in LANGUAGE_HOST:
            shutil.copy(pulumi.with_name(file.name), root / file)
