"""What the machine must have, because it cannot be installed without root."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sandbox.errors import SandboxError

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
"""Where programs are sought. Containers see /usr and nothing else of the machine, so the user's PATH is of no use."""

PACKAGES = Path(__file__).with_name("packages.txt")


def missing_packages(listing: Path = PACKAGES) -> list[str]:
    lines = (line.partition("#") for line in listing.read_text().splitlines())
    return [name.strip() for name, _, files in lines if name.strip() and not all(map(_present, files.split()))]


def _present(file: str) -> bool:
    return Path(file).exists() if file.startswith("/") else shutil.which(file, path=SYSTEM_PATH) is not None


def check_machine(listing: Path = PACKAGES) -> None:
    """Raise, with the remedy, unless the real sandbox can run here."""
    if sys.platform != "linux":
        raise SandboxError("real Neutron runs only on Linux, whose namespaces stand in for containers")
    if missing := " ".join(missing_packages(listing)):
        sudo = "sudo " if os.geteuid() else ""
        raise SandboxError(
            f"real Neutron needs system packages that this machine lacks: {missing}. On Debian or Ubuntu, run: "
            f"{sudo}apt-get install --no-install-recommends {missing}"
        )
    pair = ["ip", "link", "add", "left", "type", "veth", "peer", "name", "right"]
    trial = ["unshare", "--user", "--map-root-user", "--net", *pair]
    result = subprocess.run(trial, env={"PATH": SYSTEM_PATH}, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SandboxError(
            f"cannot make a private network in a user namespace: {result.stderr.strip()}. On Ubuntu, allow it with: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )
