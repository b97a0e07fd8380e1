"""Which objects a plan reads, to tell whom an input concerns."""

from components.forecast import Overlay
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
