"""The services that Neutron depends on: database, cache, message bus and Keystone."""

from typing import Annotated, Literal

from pydantic import Field

from crds.blocks.references import ApplicationCredentialRef, LocalRef, SecretRef
from crds.model import Model, Port, Positive, cel

ONE_LINE = r"^[^\n\r]*$"
_UNUSED = "Accepted and not used."


class DatabaseTls(Model):
    mode: Literal["disabled", "prefer", "require", "verify-ca", "verify-full"] | None = Field(
        None, description="TLS is on for any mode but `disabled`, and off when unset."
    )
    ca_bundle_secret_ref: SecretRef = Field(description="The CA that signs the server's certificate.")
    client_cert_secret_ref: SecretRef | None = Field(
        None, description="A client certificate and key, if one is asked for."
    )


class Database(Model):
    cel_rules = (
        cel("has(self.clusterRef) != has(self.host)", "exactly one of clusterRef or host must be set"),
        cel(
            "!has(self.credentialsMode) || self.credentialsMode != 'Dynamic' || has(self.clusterRef)",
            "credentialsMode Dynamic requires clusterRef",
        ),
    )

    cluster_ref: LocalRef | None = Field(None, description="A MariaDB in which to create the schema, user and grant.")
    host: str | None = Field(
        None, min_length=1, pattern=r"^[a-zA-Z0-9._:-]+$", description="A server on which the schema already exists."
    )
    port: Port | None = Field(None, description="The server's port; 3306 when unset.")
    database: str = Field(min_length=1, max_length=64, pattern=r"^[A-Za-z0-9_]+$", description="Name of the schema.")
    secret_ref: SecretRef = Field(description="A Secret with the keys `username` and `password`.")
    credentials_mode: Literal["Static", "Dynamic"] | None = Field(
        None, description="`Dynamic` when a secrets engine issues the user; `Static` when unset."
    )
    tls: DatabaseTls | None = Field(None, description="TLS towards the database.")
    replicas: Positive | None = Field(None, description=_UNUSED)
    storage_size: str | None = Field(None, pattern=r"^[0-9]+(Mi|Gi|Ti)$", description=_UNUSED)


class Cache(Model):
    cel_rules = (
        cel(
            "has(self.clusterRef) != (has(self.servers) && size(self.servers) > 0)",
            "exactly one of clusterRef or servers must be set",
        ),
        cel(
            r"!has(self.clusterRef) || !(self.clusterRef.name.contains('\n') || self.clusterRef.name.contains('\r'))",
            "clusterRef.name must not contain a newline or carriage return",
        ),
    )

    backend: str = Field(description="The oslo.cache backend. The webhook fills in `dogpile.cache.pymemcache`.")
    cluster_ref: LocalRef | None = Field(None, description="A Memcached, reached at `<name>:11211`.")
    servers: list[Annotated[str, Field(pattern=ONE_LINE)]] | None = Field(None, description="`host:port` addresses.")
    replicas: Positive | None = Field(None, description=_UNUSED)


class MessagingTls(Model):
    ca_bundle_secret_ref: SecretRef = Field(description="The CA that signs the broker's certificate; key `ca.crt`.")


class Messaging(Model):
    cel_rules = (
        cel("has(self.clusterRef) != has(self.secretRef)", "exactly one of clusterRef or secretRef must be set"),
    )

    cluster_ref: LocalRef | None = Field(None, description="A RabbitmqCluster whose default user is taken.")
    secret_ref: SecretRef | None = Field(None, description="A whole `rabbit://` URL; key `transport_url`.")
    tls: MessagingTls | None = Field(None, description="TLS towards the broker.")
    replicas: Positive | None = Field(None, description=_UNUSED)


class Account(Model):
    cel_rules = (
        cel(
            "has(self.secretRef) || has(self.applicationCredentialSecretRef)",
            "secretRef must be set",
            reason="FieldValueRequired",
            fieldPath=".secretRef",
        ),
        cel(
            "!has(self.secretRef) || !has(self.applicationCredentialSecretRef)",
            "exactly one of secretRef or applicationCredentialSecretRef must be set",
        ),
    )

    username: str = Field("neutron", description="The Keystone user. Under `nova` the default is `neutron-nova`.")
    project_name: str = Field("service", description="The project to scope to.")
    user_domain_name: str = Field("Default", description="The user's domain.")
    project_domain_name: str = Field("Default", description="The project's domain.")
    secret_ref: SecretRef | None = Field(None, description="The password; key `password`.")
    application_credential_secret_ref: ApplicationCredentialRef | None = Field(
        None, description="An application credential, in place of `secretRef`. The four names above are then not used."
    )
