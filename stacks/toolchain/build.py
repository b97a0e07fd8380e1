"""The toolchain from package registries alone: Go modules for the CLI and the provider, conda-forge for the rest."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from neutron_base.errors import UserError
from stacks.toolchain import conda
from stacks.toolchain.cache import Progress, cache_root, fill_once
from stacks.toolchain.layout import CLI, CLI_VERSION, LANGUAGE_HOST, PROVIDER, PROVIDER_VERSION

MODULES = Path(__file__).with_name("go")
OLDEST_GO = (1, 21)  # from there on, Go fetches the release that a module asks for
_HEARTBEAT = 30  # seconds between progress lines


class Build(NamedTuple):
    title: str
    module: Path
    package: str
    version_variable: str | None
    version: str
    output: Path


BUILDS = (
    Build(
        "the Pulumi CLI",
        MODULES / "cli",
        "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
        "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version",
        CLI_VERSION,
        CLI,
    ),
    Build(
        "the Kubernetes provider",
        MODULES / "provider",
        ".",
        "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version",
        PROVIDER_VERSION,
        PROVIDER,
    ),
)


def supply(root: Path, progress: Progress) -> None:
    if not all((root / file).exists() for file in LANGUAGE_HOST):
        prefix = language_host(progress)
        for file in LANGUAGE_HOST:
            shutil.copy(prefix / file, root / file)
    for build in BUILDS:
        if not (root / build.output).exists():
            compile_into(root, build, progress)


def language_host(progress: Progress | None = None) -> Path:
    """The conda prefix that has it. The Go module proxy does not serve its module."""
    if sys.platform != "linux":
        raise UserError(
            "cannot get Pulumi's Python language host: conda-forge has it for Linux only. "
            "Install Pulumi yourself, or set NEUTRONCTL_RELEASES to a mirror of https://github.com that you can reach."
        )
    return conda.environment("language-host", ["pulumi-sdk-python=3.125"], progress)


def sdk_generator(progress: Progress) -> Path:
    """Built on first use, from the CLI's module."""
    build = BUILDS[0]._replace(title="Pulumi's SDK generator", package="./sdkgen", output=Path("sdkgen"))
    digest = hashlib.sha256((build.module / "sdkgen" / "main.go").read_bytes()).hexdigest()[:12]
    folder = cache_root() / "sdk-generator" / f"{CLI_VERSION}-{digest}"
    return fill_once(folder, lambda staging: compile_into(staging, build, progress), progress) / build.output


def find_go(progress: Progress) -> Path:
    if found := shutil.which("go"):
        said = subprocess.run([found, "version"], capture_output=True, text=True, cwd="/").stdout
        match = re.search(r"go(\d+)\.(\d+)", said)
        if match and tuple(map(int, match.groups())) >= OLDEST_GO:
            return Path(found)
    return conda.environment("go", ["go-nocgo>=1.26"], progress) / "bin" / "go"


def go_variables() -> dict[str, str]:
    variables = {key: value for key, value in os.environ.items() if key not in ("GOOS", "GOARCH", "GOROOT")}
    return variables | {"CGO_ENABLED": "0", "GOFLAGS": "-mod=readonly", "GOWORK": "off", "GOTOOLCHAIN": "auto"}


def compile_into(root: Path, build: Build, progress: Progress) -> None:
    go = find_go(progress)
    progress(f"Building {build.title} {build.version} from Go modules; a first build takes several minutes")
    link = "-s -w" + (f" -X {build.version_variable}=v{build.version}" if build.version_variable else "")
    command = [str(go), "build", "-trimpath", "-buildvcs=false", "-ldflags", link, "-o", str(root / build.output)]
    variables = go_variables()
    started = time.monotonic()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([*command, build.package], cwd=build.module, env=variables, stdout=log, stderr=log) as process,
    ):
        try:
            while not _ended(process):
                progress(f"Still building {build.title} ({time.monotonic() - started:.0f} s)")
        finally:
            process.terminate()
        if process.returncode:
            log.seek(0)
            causes = [line for line in log if not line.startswith("go: downloading")]
            raise UserError(f"building {build.title} failed:\n{''.join(causes[-15:]).rstrip()}")


def _ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(_HEARTBEAT)
    except subprocess.TimeoutExpired:
        return False
    return True
