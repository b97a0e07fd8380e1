"""References to other objects."""

from typing import Annotated, Literal

from pydantic import Field

from crds.model import STORED, Model, NonEmpty, ObjectName, cel
from kube.kinds import Json

_Key = Annotated[str, Field(min_length=1, max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")]


class LocalRef(Model):
    name: str = Field("", description="Name of an object in the same namespace.", json_schema_extra=STORED)


class NamedRef(Model):
    name: ObjectName = Field(description="Name of the object.")


class SecretRef(Model):
    name: ObjectName = Field(description="Name of a Secret in the same namespace.")
    key: str | None = Field(None, description="Key within the Secret.")


class SecretKeyRef(Model):
    name: ObjectName = Field(description="Name of a Secret in the same namespace.")
    key: _Key = Field(description="Key within the Secret.")


class ApplicationCredentialRef(Model):
    name: ObjectName = Field(description="Name of a Secret in the same namespace.")
    id_key: _Key = Field("id", description="The key that holds the credential's ID.")
    secret_key: _Key = Field("secret", description="The key that holds its secret.")


class SecretStoreRef(Model):
    kind: Literal["ClusterSecretStore", "SecretStore"] = Field(
        "ClusterSecretStore", description="A `SecretStore` is sought in the same namespace.", json_schema_extra=STORED
    )
    name: ObjectName = Field(description="Name of the store.")


class ExtraMount(Model):
    cel_rules = (
        cel("has(self.secretRef) != has(self.configMapRef)", "exactly one of secretRef or configMapRef must be set"),
    )

    mount_path: NonEmpty = Field(
        max_length=1024, description="Absolute path of the read-only folder. It may not overlap another mount."
    )
    secret_ref: NamedRef | None = Field(None, description="The Secret whose keys become the files.")
    config_map_ref: NamedRef | None = Field(None, description="The ConfigMap whose keys become the files.")


ExtraMounts = Annotated[list[ExtraMount], Field(max_length=32)]

OvnClientSecret = Annotated[
    NamedRef | None,
    Field(description="A Secret with `tls.crt`, `tls.key` and `ca.crt`. Needed unless every address is `tcp:`."),
]
CLIENT_SECRET_NEEDED = "clientSecretRef must be set unless every address is tcp:"


def client_secret_rule(*addresses: str) -> Json:
    uses_tls = " || ".join(f"self.{name}.startsWith('ssl:') || self.{name}.contains(',ssl:')" for name in addresses)
    rule = f"has(self.clientSecretRef) || !({uses_tls})"
    return cel(rule, CLIENT_SECRET_NEEDED, reason="FieldValueRequired", fieldPath=".clientSecretRef")


TARGET_CLUSTER_RULES = (
    cel(
        "has(self.targetClusterRef) == has(oldSelf.targetClusterRef)",
        "targetClusterRef is immutable (adding or removing it after creation is not permitted)",
    ),
    cel(
        "!has(self.targetClusterRef) || !has(oldSelf.targetClusterRef)"
        " || self.targetClusterRef.name == oldSelf.targetClusterRef.name",
        "targetClusterRef is immutable (the children already exist on the previously named cluster)",
    ),
)
