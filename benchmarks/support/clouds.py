"""The resources under test: the examples, under many names."""

import base64
import copy
from functools import cache
from pathlib import Path

from components import urns
from components.forecast import Stage, forecast
from components.plan.child import Child
from components.plan.memory import MemoryView
from components.plan.settings import Settings
from kube.kinds import Json
from kube.objects import merged
from sandbox.manifests import read

_EXAMPLES = Path(__file__).parents[2] / "examples"
_ONE_POD_EACH = {"deployment": {"replicas": 1}, "workers": {"deployment": {"replicas": 1}}}

OPTIONAL_BLOCKS = {
    "autoscaling": {"maxReplicas": 3, "targetCPUUtilization": 80},
    "gateway": {"hostname": "neutron.example.com", "parentRef": {"name": "edge"}},
    "networkPolicy": {"ingress": [{"namespaceSelector": {}}]},
    "ovnDBSync": {"suspend": True},
}


@cache
def _example(name: str, file: str) -> list[Json]:
    return read(_EXAMPLES / name / f"{file}.yaml")


def cloud(namespace: str, name: str, example: str = "minimal", **spec: object) -> tuple[list[Json], Json]:
    """The inputs and the Neutron. In the minimal example, each Neutron gets a schema and four Secrets of its own."""
    inputs, neutron = copy.deepcopy(_example(example, "inputs")), copy.deepcopy(_example(example, "neutron")[0])
    inputs = [obj for obj in inputs if obj["metadata"]["name"] != "nova-metadata"]
    neutron = merged(neutron, {"metadata": {"name": name}, "spec": _ONE_POD_EACH | spec})
    if example == "minimal":
        neutron["spec"]["database"]["database"] = f"{namespace}_{name}".replace("-", "_")
        references = [neutron["spec"][block]["secretRef"] for block in ("database", "messaging", "serviceUser")]
        references.append(neutron["spec"]["ovn"]["external"]["clientSecretRef"])
        for named in (*references, *(obj["metadata"] for obj in inputs)):
            named["name"] = f"{named['name']}-of-{name}"
    for obj in (*inputs, neutron):
        if "namespace" in obj["metadata"]:
            obj["metadata"]["namespace"] = namespace
        if "stringData" in obj:
            obj["data"] = {key: base64.b64encode(text.encode()).decode() for key, text in obj.pop("stringData").items()}
    return inputs, neutron


def with_surge(surge: int, deployment: Json | None = None) -> Json:
    """A part of a spec that changes one Deployment, and restarts no pod."""
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": 0}}
    return {"deployment": {**(deployment or {}), "strategy": strategy}}


def _stages(neutron: Json, inputs: list[Json], settings: Settings) -> list[Stage]:
    view = MemoryView()
    view.add(inputs)
    return forecast(neutron, view, settings).stages


def children_of(neutron: Json, inputs: list[Json], settings: Settings) -> list[Child]:
    """All that the planner wants for an install, in order."""
    return [child for stage in _stages(neutron, inputs, settings) for child in stage.children]


def installed(neutron: Json, inputs: list[Json]) -> list[Json]:
    """The manifests of the resource's key, without which no pod starts, and of its children."""
    stages = _stages(neutron, inputs, Settings())
    return [stages[0].plan.records[0], *(urns.inputs_of(child) for stage in stages for child in stage.children)]
