"""The Secrets that a spec names, and the names of the Secrets and ConfigMaps that the operator writes."""

from collections.abc import Iterator
from enum import Enum

from crds.faults import Node
from kube.kinds import AGENT, Json


class Derived(Enum):
    DB_CONNECTION = "{name}-db-connection"
    STAGED_CONNECTION = "{name}-db-connection-{digest:.8}"  # for a migration in a database that no pod uses yet
    DB_USER = "{name}-managed-db-user"  # the password that mariadb-operator may give the server
    TRANSPORT_URL = "{name}-transport-url"
    OVN_CLIENT = "{name}-ovn-client"
    ESCAPED = "{name}-escaped-credentials"
    SECRET_OPTIONS = "{name}-secret-options"
    CERTIFICATES = "{name}-certificates-{digest:.8}"  # the last good ones of one mount
    REVISIONS = "revisions.{kind}.{name}"
    KEY = "key.{kind}.{name}"
    RECORD = "record.{kind}.{name}"  # a ConfigMap

    def of(self, kind: str, name: str, digest: str = "") -> str:
        pattern: str = _OF_AN_AGENT.get(self, self.value) if kind == AGENT.name else self.value
        return pattern.format(kind=kind.lower(), name=name, digest=digest)


_OF_AN_AGENT = {Derived.ESCAPED: "{name}-escaped-secret", Derived.SECRET_OPTIONS: "{name}-secret-config"}


def named_secrets(spec: Json | None) -> set[str]:
    """They are the user's, whether or not a step reads them. The spec may be malformed."""
    return {ref["name"].text for ref in secret_refs(Node(spec))} - {""}


def secret_refs(spec: Node) -> Iterator[Node]:
    """Every place in a spec of either kind that can refer to a Secret."""
    database, messaging, metadata = spec["database"], spec["messaging"], spec["novaMetadata"]
    for block in (database, messaging, spec["serviceUser"], spec["nova"]["serviceUser"], *spec["extraMounts"].items()):
        yield block["secretRef"]
    yield from (spec["keystoneRegistration"]["admin"][name] for name in ("secretRef", "applicationCredentialSecretRef"))
    yield from (block["serviceUser"]["applicationCredentialSecretRef"] for block in (spec, spec["nova"]))
    yield from (block["caBundleSecretRef"] for block in (database["tls"], messaging["tls"], metadata))
    yield from (block["clientSecretRef"] for block in (spec["ovn"]["external"], spec["chassis"]))
    yield from (database["tls"]["clientCertSecretRef"], metadata["sharedSecretRef"])
    yield from (item["secretKeyRef"] for item in spec["extraConfigFrom"].items())
    yield from spec["imagePullSecrets"].items()
