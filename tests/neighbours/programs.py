"""Other projects' Go programs, built into the cache on first use.

Each has a folder in `go/`. The `tool` line of its `go.mod` names the program's package, and `go.sum` pins every module.
"""

import hashlib
import json
import re
import subprocess
from pathlib import Path

from stacks.toolchain.build import Build, compile_into, find_go, go_variables
from stacks.toolchain.cache import cache_root, fill_once

MODULES = Path(__file__).with_name("go")


def go_program(name: str) -> Path:
    """The executable that `go/NAME` describes."""
    pins = (MODULES / name / "go.mod").read_text()
    [package] = re.findall(r"^tool (\S+)$", pins, re.MULTILINE)
    required = re.findall(r"^(?:require |\t)(\S+) v(\S+)", pins, re.MULTILINE)
    _, version = max(pin for pin in required if f"{package}/".startswith(f"{pin[0]}/"))
    build = Build(name, MODULES / name, package, None, version, Path(name))
    folder = cache_root() / "neighbours" / f"{name}-{version}-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    return fill_once(folder, lambda staging: compile_into(staging, build, print), print) / name


def go_source(name: str, module: str) -> Path:
    """The read-only folder of a module that `go/NAME` pins, for files such as its CRDs."""
    command = [find_go(print), "mod", "download", "-json", module]
    done = subprocess.run(command, cwd=MODULES / name, env=go_variables(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return Path(json.loads(done.stdout)["Dir"])
