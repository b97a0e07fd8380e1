"""The readiness probe that asks whether the agent serves. The pod runs `templates/readiness.py`."""

from functools import cache
from importlib import resources
from itertools import pairwise

from components.agent.context import AgentContext
from components.workloads.containers import main_container
from kube.kinds import Json


@cache
def _script() -> str:
    return (resources.files("components.agent") / "templates" / "readiness.py").read_text(encoding="utf-8")


def wait_for_every_network(ctx: AgentContext, agent: Json) -> None:
    """The script reads the agent's own config files, so it follows any path that they move."""
    main = main_container(agent)
    files = [path for flag, path in pairwise(main["command"]) if flag == "--config-file"]
    main["readinessProbe"] |= {
        "exec": {"command": ["python3", "-I", "-S", "-c", _script(), *files]},
        "timeoutSeconds": 10,
    }
