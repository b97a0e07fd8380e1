"""Other operators' CRDs, of the size that an embedded pod template gives them."""

from benchmarks.support.rig import Rig, together
from benchmarks.support.usage import MIB
from kube.kinds import Json
from sandbox.waiting import until

_KINDS_IN_A_GROUP = 10
_BLOCKS, _FIELDS = 22, 20


def _crd(number: int) -> Json:
    group, kind = f"group{number // _KINDS_IN_A_GROUP}.example.com", f"Thing{number}"

    def field(path: str) -> Json:
        return {"type": "string", "description": f"{path} of a {kind}. " + "It says what the field is for. " * 4}

    blocks = {
        f"block{block}": {
            "type": "object",
            "properties": {f"field{each}": field(f"block{block}.field{each}") for each in range(_FIELDS)},
        }
        for block in range(_BLOCKS)
    }
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": blocks}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def add(rig: Rig, numbers: range) -> float:
    """Returns the MiB of the OpenAPI document that a provider would load, once that has them all."""
    for first in range(0, len(numbers), _KINDS_IN_A_GROUP):
        together(rig.client.asynchronous.create(_crd(number)) for number in numbers[first : first + _KINDS_IN_A_GROUP])

    def published() -> float:
        accept = {"Accept": "application/com.github.proto-openapi.spec.v2@v1.0+protobuf"}
        document = rig.client.send("GET", "/openapi/v2", headers=accept, timeout=300).body
        complete = all(f"of a Thing{number}.".encode() in document for number in numbers[-_KINDS_IN_A_GROUP:])
        return len(document) / MIB if complete else 0

    size = until(published, "the CRDs to be published", 600)
    rig.wait_for_idle_machine()
    return size
