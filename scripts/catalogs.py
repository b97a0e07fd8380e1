"""Write crds/config/catalogs/ from the real Neutron packages: `uv run python -m scripts.catalogs`.

There is one catalog for each file in crds/releases/. The first run installs their locks, about 300 MB each.
"""

import json
import subprocess
from pathlib import Path

from crds import releases
from crds.config.catalog import FOLDER, paste_digest
from kube.kinds import Json
from sandbox.real.virtualenvs import virtualenv

_PROGRAM = Path(__file__).with_name("installed_options.py")
_LEVELS = 4


def _installed(release: str) -> Json:
    python = virtualenv(f"neutron-{release}", print) / "bin/python"
    result = subprocess.run([python, "-I", _PROGRAM], capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"cannot list the options of {release}:\n{result.stderr}")
    installed: Json = json.loads(result.stdout)
    return installed | {"paste": paste_digest(installed["paste"])}


def _one_option_a_line(value: object, depth: int = 0) -> str:
    if depth == _LEVELS or not (isinstance(value, dict) and value):
        return json.dumps(value, sort_keys=True)
    entries = [f"{json.dumps(key)}: {_one_option_a_line(value[key], depth + 1)}" for key in sorted(value)]
    indent = "\n" + " " * depth
    return f"{{{indent} " + f",{indent} ".join(entries) + f"{indent}}}"


def generated(release: str) -> str:
    return _one_option_a_line({"service": "neutron", "release": release, **_installed(release)}) + "\n"


def main() -> None:
    for release in map(str, releases.known()):
        (FOLDER / f"{release}.json").write_text(generated(release), encoding="utf-8")
        print(f"wrote crds/config/catalogs/{release}.json")


if __name__ == "__main__":
    main()
