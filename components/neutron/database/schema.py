"""What the status and the record say of the schema, and which release an image names."""

import contextlib
from typing import Any

from components.judge import database_identity
from components.neutron.context import NeutronContext
from components.plan.child import own_container, pod_spec
from crds.shared import Database
from crds.values import release
from crds.values.release import Release
from kube.kinds import Json
from kube.objects import dig, present, text_at


def known(ctx: NeutronContext, field: str) -> Any:
    """A field of `status.schema`."""
    return dig(ctx.status, "schema", field)


def note(ctx: NeutronContext, **fields: object) -> None:
    """Sets fields of `status.schema`. An empty value removes one."""
    ctx.set_status("schema", present(**(ctx.status.get("schema") or {}) | fields))


def identity(database: Database) -> str:
    return database_identity(database)


def has_moved(ctx: NeutronContext) -> bool:
    """Whether the spec names another database than the one that the release was installed in."""
    return known(ctx, "database") not in (None, identity(ctx.spec.database))


def release_of(image: str) -> Release | None:
    with contextlib.suppress(ValueError):
        return release.parse(image.partition("@")[0].rpartition(":")[2])
    return None


def image_of(live: Json | None) -> str:
    """That of our own container, beside any that a policy has added."""
    return text_at(own_container(text_at(live, "metadata", "name"), pod_spec(live).get("containers") or ()), "image")
