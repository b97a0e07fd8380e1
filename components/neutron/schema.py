"""What the status and the record say of the schema, and what the children say when both are lost."""

import contextlib
from typing import Any
from urllib.parse import urlsplit

from components.neutron.connection import database_port
from components.neutron.context import NeutronContext, deployments
from components.neutron.jobs import ending
from components.plan.child import own_container, pod_spec
from crds import release
from crds.release import Release
from crds.shared import Database
from kube.kinds import CONFIG_MAP, JOB, SECRET, SERVICE, Json, Kind
from kube.objects import dig, present, secret_data, text_at


def known(ctx: NeutronContext, field: str) -> Any:
    """A field of `status.schema`."""
    return dig(ctx.status, "schema", field)


def note(ctx: NeutronContext, **fields: object) -> None:
    """Sets fields of `status.schema`. An empty value removes one."""
    ctx.set_status("schema", present(**(ctx.status.get("schema") or {}) | fields))


def identity(database: Database) -> str:
    if database.cluster_ref:
        return f"MariaDB {database.cluster_ref.name}/{database.database}"
    return f"{(database.host or '').lower()}:{database_port(database)}/{database.database}"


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


def recall(ctx: NeutronContext) -> None:
    ctx.set_status("awaitedApproval", None)
    if not ctx.status.get("installedRelease"):
        for live in ctx.children.related(CONFIG_MAP):
            ctx.status |= ctx.owner.inherited_status(live)
    if not (ctx.status.get("installedRelease") or known(ctx, "unknown")):
        _infer(ctx)
    if ctx.status.get("installedImage") and not known(ctx, "database"):
        note(ctx, database=_connected_to(ctx))


def _ours(ctx: NeutronContext, kind: Kind, name: str) -> Json | None:
    live = ctx.children.live(kind, name)
    return live if live and ctx.owner.owns_or_inherits(live) else None


def _infer(ctx: NeutronContext) -> None:
    """The oldest image that runs gives the installed release, and the Jobs say how far an upgrade has come."""
    jobs = {each: _ours(ctx, JOB, f"{ctx.name}-db-{each}") for each in ("sync", "expand", "contract")}
    images = [image for each in deployments(ctx.name) if (image := image_of(_ours(ctx, *each)))]
    wanted, synced = ctx.spec.image.reference, image_of(jobs["sync"]) if ending(jobs["sync"]) == "Complete" else ""

    def release_in(image: str) -> Release | None:
        return release_of(image) or (release.parse(ctx.spec.open_stack_release) if image == wanted else None)

    if not images and release_of(synced) not in (None, release_in(wanted)):
        images = [synced]
    if not images:
        earlier_life = _ours(ctx, SERVICE, ctx.name) and not jobs["sync"]
        return note(ctx, unknown=bool(earlier_life and ctx.spec.approvals))
    image = min(images, key=lambda image: release_in(image) or Release(0, 0))
    ctx.status["installedImage"] = image
    if (running := release_in(image)) is None:
        return note(ctx, unknown=True)
    ctx.status["installedRelease"] = str(running)
    expanded, contracted = (release_in(image_of(jobs[each])) for each in ("expand", "contract"))
    if expanded == running.next():
        ctx.status |= {"targetRelease": str(expanded), "upgradePhase": "Expanding"}
    elif (
        expanded == running
        and release_in(synced) != running
        and (contracted, ending(jobs["contract"])) != (running, "Complete")
    ):
        phase = "Contracting" if contracted == running else "RollingUpdate"
        ctx.status |= {
            "installedRelease": str(_previous(running)),
            "targetRelease": str(running),
            "upgradePhase": phase,
        }
        ctx.set_status("installedImage", synced)
    return None


def _previous(later: Release) -> Release:
    return Release(later.year, 1) if later.number == 2 else Release(later.year - 1, 2)


def _connected_to(ctx: NeutronContext) -> str:
    """The database that the pods use, which an edit that no pass has seen yet does not change."""
    database = ctx.spec.database
    try:
        url = urlsplit(secret_data(ctx.children.live(SECRET, f"{ctx.name}-db-connection"))["connection"].decode())
        host, port, name = url.hostname or "", url.port, url.path[1:]
    except (KeyError, ValueError):
        return identity(database)
    server = database.cluster_ref.name if database.cluster_ref else ""
    managed = server and host in (f"{server}.{ctx.namespace}.svc", f"{server}-primary.{ctx.namespace}.svc")
    return f"MariaDB {server}/{name}" if managed else f"{host}:{port}/{name}"
