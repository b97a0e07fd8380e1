"""The Secrets and ConfigMaps that a spec names must not be among those that the operator writes."""

from collections.abc import Iterator

from crds.faults import Findings, Node
from kube.kinds import NEUTRON


def findings(root: Node, old: Node) -> Findings:
    kind, name = root["kind"].text, root["metadata"]["name"].text
    # The operator leaves such a Secret alone for as long as it holds exactly what would be derived from it.
    sources = {"spec.messaging.secretRef.name": "transport-url", "spec.ovn.external.clientSecretRef.name": "ovn-client"}
    stored = {each.text for each in _clashes(kind, name, old)}
    for field in _clashes(kind, name, root["spec"]):
        problem = "the operator writes an object of this name; give yours another"
        if field.text in stored or field.text == f"{name}-{sources.get(field.path)}":
            yield field.caution(f"{field.path}: {problem}")
        else:
            yield field.invalid(problem)


def _clashes(kind: str, name: str, spec: Node) -> Iterator[Node]:
    secrets = {f"revisions.{kind.lower()}.{name}", *(f"{name}-{suffix}" for suffix in _derived(kind, spec))}
    yield from (ref["name"] for ref in _secret_refs(spec) if ref["name"].text in secrets)
    for mount in spec["extraMounts"].items():
        if (field := mount["configMapRef"]["name"]).text == f"record.{kind.lower()}.{name}":
            yield field


def _derived(kind: str, spec: Node) -> Iterator[str]:
    if kind == NEUTRON.name:
        yield from ("db-connection", "db-connection-next", "escaped-credentials")
    else:
        yield "escaped-secret"
    if spec["messaging"]:
        yield "transport-url"
    if spec["ovn"]["centralRef"] or spec["ovn"]["external"]["clientSecretRef"]:
        yield "ovn-client"
    if spec["extraConfigFrom"].items():
        yield "secret-options" if kind == NEUTRON.name else "secret-config"


def _secret_refs(spec: Node) -> Iterator[Node]:
    database, messaging, metadata = spec["database"], spec["messaging"], spec["novaMetadata"]
    for block in (database, messaging, spec["serviceUser"], spec["nova"]["serviceUser"], *spec["extraMounts"].items()):
        yield block["secretRef"]
    yield from (block["serviceUser"]["applicationCredentialSecretRef"] for block in (spec, spec["nova"]))
    yield from (block["caBundleSecretRef"] for block in (database["tls"], messaging["tls"], metadata))
    yield from (block["clientSecretRef"] for block in (spec["ovn"]["external"], spec["chassis"]))
    yield from (database["tls"]["clientCertSecretRef"], metadata["sharedSecretRef"])
    yield from (item["secretKeyRef"] for item in spec["extraConfigFrom"].items())
    yield from spec["imagePullSecrets"].items()
