"""The readiness probe that asks whether the agent serves. The pod runs `templates/readiness.py`."""

from collections.abc import Sequence
from functools import cache
from importlib import resources

from kube.kinds import Json


@cache
def _script() -> str:
    return (resources.files("components.agent") / "templates" / "readiness.py").read_text(encoding="utf-8")


def serves_every_network(files: Sequence[str]) -> Json:
    """The script reads the agent's own config files, so it follows any path that they move."""
    command = ["python3", "-I", "-S", "-c", _script(), *files]
    return {"exec": {"command": command}, "initialDelaySeconds": 5, "periodSeconds": 5, "timeoutSeconds": 10}
