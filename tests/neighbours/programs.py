"""Other projects' programs, built or unpacked into the cache on first use.

Each Go program has a folder in `go/`. The `tool` directive of its `go.mod` names the packages, and `go.sum`
pins every module.
"""

import hashlib
import json
import re
import subprocess
import tempfile
from pathlib import Path

from stacks.toolchain.build import Build, compile_into, find_go, go_variables
from stacks.toolchain.cache import cache_root, fill_once

MODULES = Path(__file__).with_name("go")


def go_program(name: str, tool: str = "") -> Path:
    """The executable that `go/NAME` describes. Of several, `tool` picks the one whose package ends with it."""
    module = MODULES / name
    pins, name = (module / "go.mod").read_text(), tool or name
    [package] = (each for each in re.findall(r"^(?:tool |\t)(\S\S+)$", pins, re.MULTILINE) if each.endswith(tool))
    required = re.findall(r"^(?:require |\t)(\S+) v(\S+)", pins, re.MULTILINE)
    _, version = max(pin for pin in required if f"{package}/".startswith(f"{pin[0]}/"))
    build = Build(name, module, package, None, version, Path(name))
    folder = cache_root() / "neighbours" / f"{name}-{version}-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    return fill_once(folder, lambda staging: compile_into(staging, build, print), print) / name


def go_source(name: str, module: str) -> Path:
    """The read-only folder of a module that `go/NAME` pins, for files such as its CRDs."""
    command = [find_go(print), "mod", "download", "-json", module]
    done = subprocess.run(command, cwd=MODULES / name, env=go_variables(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return Path(json.loads(done.stdout)["Dir"])


def debian_13(*packages: str) -> Path:
    """A root folder with these packages and what they depend on. Nothing is installed, so it needs no root."""

    def unpack(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folder, keys = Path(scratch), "/usr/share/keyrings/debian-archive-keyring.gpg"
            (folder / "sources.list").write_text(f"deb [signed-by={keys}] http://deb.debian.org/debian trixie main\n")
            settings = {"Etc::SourceList": folder / "sources.list", "Etc::SourceParts": "-", "Cache": folder}
            settings |= {"State": folder, "State::status": "/dev/null"}
            apt = ["apt-get", "-qq", *(f"-oDir::{key}={value}" for key, value in settings.items())]
            subprocess.run([*apt, "update"], check=True)
            subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *packages], check=True)
            for archive in folder.glob("archives/*.deb"):
                subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)

    name = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    return fill_once(cache_root() / "neighbours" / f"debian-13-{name}", unpack, print)
