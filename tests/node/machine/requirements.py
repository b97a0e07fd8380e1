"""The programs of the node, installed on first use."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from sandbox.errors import SandboxError
from sandbox.real import requirements
from stacks.toolchain.cache import Progress
from stacks.toolchain.conda import environment

PACKAGES = Path(__file__).with_name("packages.txt")

_CONDA_PACKAGES = ["kubernetes-node=1.34.3", "kubernetes-helm=4", "coredns"]
_SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")


def programs(progress: Progress | None = None) -> Path:
    """The folder that holds kubelet, kube-proxy, CoreDNS and Helm."""
    return environment("node", _CONDA_PACKAGES, progress) / "bin"


def install_packages(progress: Progress) -> None:
    """Install the Debian packages that are missing, and keep them from starting their servers."""
    if sys.platform != "linux" or os.geteuid():
        raise SandboxError("a real kubelet needs root on Linux: sudo .venv/bin/pytest -m node")
    missing = [*requirements.missing_packages(), *requirements.missing_packages(PACKAGES)]
    if not missing:
        return
    progress(f"Installing {', '.join(missing)}")
    with ExitStack() as cleanup:
        if not _SERVICE_POLICY.exists():
            cleanup.callback(_SERVICE_POLICY.unlink)
            _SERVICE_POLICY.write_text("#!/bin/sh\nexit 101\n")
            _SERVICE_POLICY.chmod(0o755)
        for step in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            variables = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            result = subprocess.run(["apt-get", *step], env=variables, capture_output=True, text=True, check=False)
            if result.returncode:
                raise SandboxError(f"cannot install {' '.join(missing)}:\n{result.stderr.strip()}")
