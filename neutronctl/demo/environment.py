"""What the parts of the simulated demo share."""

import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from components.planner import PIPELINES
from kube.kinds import Json, Kind
from kube.objects import current_condition
from neutron_base.errors import UserError
from neutronctl.demo.output import Printer
from neutronctl.status import waits
from sandbox import Sandbox
from sandbox.operator import Operator
from sandbox.waiting import until

NAMESPACE = "openstack"

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the examples inside the package.
EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "examples"


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise UserError(f"the demo failed: {otherwise}")


@dataclass
class Environment:
    story: Printer
    sandbox: Sandbox
    operator: Operator

    def get(self, kind: Kind, name: str) -> Json:
        return self.sandbox.client.get(kind, NAMESPACE, name) or {}

    def follow(self, *resources: tuple[Kind, str], show: bool = True) -> None:
        """Until all are Ready and rolled out, with a line for each condition as it changes."""
        shown: dict[tuple[str, str], str] = {}

        def look(kind: Kind, name: str) -> bool:
            resource = self.get(kind, name)
            for type_ in (*(PIPELINES[kind.name].conditions if show else ()), "Ready"):
                entry = current_condition(resource, type_)
                holds = entry.get("status") == "True"
                if entry and (holds or type_ != "Ready") and shown.get((name, type_)) != entry["reason"]:
                    shown[name, type_] = entry["reason"]
                    text = f"{'✓' if holds else '…'} {name:<9} {type_:<19} {entry['reason']}"
                    self.story.line(text, "green" if holds else "yellow")
            return waits.settled(resource)

        def obstacles() -> str:
            return "; ".join(
                f"{name} ({': '.join(waits.obstacle(self.get(kind, name))[:2])})" for kind, name in resources
            )

        until(lambda: all([look(*resource) for resource in resources]), obstacles, 300)  # noqa: C419

    def started_pods(self) -> list[str]:
        """The owner of each pod that has started so far."""
        return [event.owner for event in self.sandbox.kubelet.history(NAMESPACE, action="started")]

    def neutronctl(self, *arguments: str, status: int = 0) -> str:
        """Run a command as a user would, in the sandbox's folder, and show it with its output."""
        self.story.line(f"$ neutronctl {' '.join(arguments)}", "cyan")
        place = ("-n", NAMESPACE, "--kubeconfig", str(self.sandbox.kubeconfig))
        command = [sys.executable, "-m", "neutronctl", *arguments, *place]
        result = subprocess.run(command, capture_output=True, text=True, cwd=self.sandbox.processes.folder)
        self.story.plain(textwrap.indent(result.stdout.rstrip(), " " * 8))
        require(result.returncode == status, f"that command exited with {result.returncode}: {result.stderr.strip()}")
        return result.stdout
