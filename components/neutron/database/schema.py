"""Which database a spec names, and which release an image names."""

import contextlib

from components.judge import database_identity
from components.neutron.context import NeutronContext
from components.plan.child import own_container, pod_spec
from crds.shared import Database
from crds.values import release
from crds.values.release import Release
from kube.kinds import Json
from kube.objects import text_at


def identity(database: Database) -> str:
    return database_identity(database)


def has_moved(ctx: NeutronContext) -> bool:
    """Whether the spec names another database than the one that the release was installed in."""
    return ctx.schema.database not in ("", identity(ctx.spec.database))


def release_of(image: str) -> Release | None:
    with contextlib.suppress(ValueError):
        return release.parse(image.partition("@")[0].rpartition(":")[2])
    return None


def image_of(live: Json | None) -> str:
    """That of our own container, beside any that a policy has added."""
    return text_at(own_container(text_at(live, "metadata", "name"), pod_spec(live).get("containers") or ()), "image")
