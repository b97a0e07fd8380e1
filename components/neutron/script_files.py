"""The Python programs in `scripts/`, which pods run with the interpreter of Neutron's image."""

import re
from functools import cache
from importlib.resources import files


@cache
def python_command(name: str) -> tuple[str, ...]:
    """Without comments, so that a better comment restarts no pod. Kubernetes would expand a `$`, so none has one."""
    text = (files("components.neutron") / "scripts" / f"{name}.py").read_text()
    return "python3", "-c", re.sub(r"(?m)^ *(#.*)?\n", "", text)
