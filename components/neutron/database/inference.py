"""What the children say of the schema, when the status and the record are both lost."""

from urllib.parse import urlsplit

from components.judge import database_identity
from components.neutron.context import NeutronContext, deployments
from components.neutron.database.jobs import ending, image_of, release_of
from crds import releases
from crds.names import Derived
from crds.values import release
from crds.values.release import Release
from kube.kinds import CONFIG_MAP, JOB, SECRET, SERVICE, Json, Kind
from kube.objects import secret_data


def infer_status(ctx: NeutronContext) -> None:
    """Fills in what the status lacks. Runs before the first step."""
    ctx.set_status("awaitedApproval", None)
    if not ctx.status.get("installedRelease"):
        for live in ctx.children.related(CONFIG_MAP):
            ctx.load_status(ctx.dump_status() | ctx.owner.inherited_status(live))
    if not (ctx.status.get("installedRelease") or ctx.schema.unknown):
        _infer(ctx)
    if ctx.status.get("installedImage") and not ctx.schema.database:
        ctx.schema.database = _connected_to(ctx)


def _ours(ctx: NeutronContext, kind: Kind, name: str) -> Json | None:
    live = ctx.children.live(kind, name)
    return live if live and ctx.owner.owns_or_inherits(live) else None


def _infer(ctx: NeutronContext) -> None:
    """The oldest image that runs gives the installed release, and the Jobs say how far an upgrade has come."""
    jobs = {each: _ours(ctx, JOB, f"{ctx.name}-db-{each}") for each in ("sync", "expand", "contract")}
    images = [image for each in deployments(ctx.name) if (image := image_of(_ours(ctx, *each)))]
    wanted = ctx.spec.image.reference
    synced = image_of(jobs["sync"]) if ending(jobs["sync"]) == "Complete" else ""

    def release_in(image: str) -> Release | None:
        return release_of(image) or (release.parse(ctx.spec.open_stack_release) if image == wanted else None)

    if not images and release_of(synced) not in (None, release_in(wanted)):
        images = [synced]
    if not images:
        installed_before = _ours(ctx, SERVICE, ctx.name) and not jobs["sync"]
        ctx.schema.unknown = bool(installed_before and ctx.spec.approvals)
        return
    image = min(images, key=lambda image: release_in(image) or Release(0, 0))
    ctx.status["installedImage"] = image
    if (running := release_in(image)) is None:
        ctx.schema.unknown = True
        return
    ctx.status["installedRelease"] = str(running)
    expanded, contracted = (release_in(image_of(jobs[each])) for each in ("expand", "contract"))
    if expanded and releases.leads_to(running, expanded):
        ctx.status |= {"targetRelease": str(expanded), "upgradePhase": "Expanding"}
    elif (
        expanded == running
        and release_in(synced) != running
        and (contracted, ending(jobs["contract"])) != (running, "Complete")
    ):
        phase = "Contracting" if contracted == running else "RollingUpdate"
        before = release_in(synced)
        ctx.status |= {
            "installedRelease": str(before if before and releases.leads_to(before, running) else running.previous()),
            "targetRelease": str(running),
            "upgradePhase": phase,
        }
        ctx.set_status("installedImage", synced)


def _connected_to(ctx: NeutronContext) -> str:
    """The database that the pods use, which an edit that no pass has seen yet does not change."""
    database = ctx.spec.database
    try:
        url = urlsplit(
            secret_data(ctx.children.live(SECRET, ctx.derived(Derived.DB_CONNECTION)))["connection"].decode()
        )
        host, port, name = url.hostname or "", url.port, url.path[1:]
    except (KeyError, ValueError):
        return database_identity(database)
    server = database.cluster_ref.name if database.cluster_ref else ""
    managed = server and host in (f"{server}.{ctx.namespace}.svc", f"{server}-primary.{ctx.namespace}.svc")
    return f"MariaDB {server}/{name}" if managed else f"{host}:{port}/{name}"
