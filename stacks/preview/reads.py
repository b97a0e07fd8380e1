"""Which objects a plan reads: to tell whom an input concerns, and which input a gate is waiting for."""

from components.forecast import Forecast, Overlay
from components.plan.view import ObjectRef, View
from kube.kinds import CONFIG_MAP, INPUT_KINDS, MANAGEMENT_INPUT_KINDS, SECRET, Json, Kind

READ_KINDS = (SECRET, CONFIG_MAP, *INPUT_KINDS, *MANAGEMENT_INPUT_KINDS)


class Reads(Overlay):
    def __init__(self, below: View) -> None:
        super().__init__(below)
        self.seen: dict[ObjectRef, Json | None] = {}

    def get(self, cluster: str, kind: Kind, namespace: str, name: str) -> Json | None:
        address = ObjectRef(cluster, kind, namespace, name)
        self.seen[address] = super().get(*address)
        return self.seen[address]


def awaited_input(result: Forecast) -> tuple[str, Json | None] | None:
    """The input that the forecast stops at, and that object if it exists."""
    missing = result.stop.missing if result.stop else None
    return (str(missing), result.view.get(*missing)) if missing else None
