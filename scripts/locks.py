"""Write each release's lock in sandbox/real/locks/ from its file in crds/releases/: `uv run python -m scripts.locks`.

A lock that exists keeps its versions, as far as the file allows.
"""

import subprocess
from datetime import date, timedelta

from crds import releases
from sandbox.real.virtualenvs import LOCKS

_COMPILE = ["uv", "pip", "compile", "-", "--quiet", "--no-annotate", "--python-version=3.12", "--python-platform=linux"]
_COMPILE += ["--custom-compile-command=uv run python -m scripts.locks"]


def main() -> None:
    tomorrow = date.today() + timedelta(days=1)
    for release in releases.known():
        facts, lock = releases.facts(release), LOCKS / f"neutron-{release}.txt"
        pinned = (package.partition("==")[0] for package in facts.packages if "==" in package)
        dates = [f"--exclude-newer-package={name}={tomorrow}" for name in pinned]
        dates.append(f"--exclude-newer={facts.dependencies_as_of}")
        subprocess.run([*_COMPILE, *dates, "-o", lock], input="\n".join(facts.packages), text=True, check=True)
        print(f"wrote sandbox/real/locks/{lock.name}")


if __name__ == "__main__":
    main()
