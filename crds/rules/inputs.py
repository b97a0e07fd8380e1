"""The Secrets and ConfigMaps that a spec names must not be among those that the operator writes."""

import re
from collections.abc import Iterator

from crds.faults import Findings, NewValueFault, Node
from crds.names import Derived, secret_refs
from kube.kinds import NEUTRON

_PROBLEM = "the operator writes an object of this name; give yours another"
# The operator leaves such a Secret alone for as long as it holds exactly what would be derived from it.
_SOURCES = {
    "spec.messaging.secretRef.name": Derived.TRANSPORT_URL,
    "spec.ovn.external.clientSecretRef.name": Derived.OVN_CLIENT,
}
_ONCE_ADMITTED = (Derived.STAGED_CONNECTION, Derived.KEY, Derived.CERTIFICATES)


def findings(root: Node, old: Node) -> Findings:
    kind, name = root["kind"].text, root["metadata"]["name"].text
    stored = {field.text for field, _ in _clashes(kind, name, old)}
    for field, derived in _clashes(kind, name, root["spec"]):
        if field.text in stored or derived is _SOURCES.get(field.path):
            yield field.caution(f"{field.path}: {_PROBLEM}")
        else:
            fault = field.invalid(_PROBLEM)
            yield NewValueFault(*fault) if derived in _ONCE_ADMITTED else fault


def _clashes(kind: str, name: str, spec: Node) -> Iterator[tuple[Node, Derived]]:
    written = {derived.of(kind, name, "*"): derived for derived in _secrets(kind, spec)}
    for field in (ref["name"] for ref in secret_refs(spec) if ref):
        if derived := written.get(field.text) or written.get(re.sub("-[0-9a-f]{8}$", "-*", field.text)):
            yield field, derived
    for mount in spec["extraMounts"].items():
        if (field := mount["configMapRef"]["name"]).text == Derived.RECORD.of(kind, name):
            yield field, Derived.RECORD


def _secrets(kind: str, spec: Node) -> Iterator[Derived]:
    yield from (Derived.REVISIONS, Derived.KEY, Derived.ESCAPED, Derived.CERTIFICATES)
    if kind == NEUTRON.name:
        yield from (Derived.DB_CONNECTION, Derived.STAGED_CONNECTION, Derived.DB_USER)
    if spec["messaging"]:
        yield Derived.TRANSPORT_URL
    if spec["ovn"]["centralRef"] or spec["ovn"]["external"]["clientSecretRef"]:
        yield Derived.OVN_CLIENT
    if spec["extraConfigFrom"].items():
        yield Derived.SECRET_OPTIONS
