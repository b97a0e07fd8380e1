"""Registering a Neutron in Keystone."""

from pydantic import Field

from crds.blocks.backends import Account
from crds.model import Model, NonEmpty

_HTTP_URL = r"^https?://"


class Administrator(Account):
    username: NonEmpty = Field("admin", description="The Keystone user.")
    project_name: NonEmpty = Field("admin", description="The project in which it has the role `admin`.")


class KeystoneRegistration(Model):
    admin: Administrator = Field(description="Who registers. Only the Jobs that do so get its Secret.")
    public_endpoint: NonEmpty = Field(pattern=_HTTP_URL, description="The URL at which clients reach the API.")
    internal_endpoint: str | None = Field(
        None, pattern=_HTTP_URL, description="The URL for other services; `status.endpoint` when unset."
    )
