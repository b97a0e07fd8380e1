"""The connection of a migration whose database is not the one that the pods use yet.

Pods read their Secret again whenever a container starts. So it keeps the old address until the Job has succeeded.
"""

from components.inputs.credentials import derive_secret, retire_secret
from components.judge import database_identity
from components.neutron.context import NeutronContext
from components.neutron.pods import DATABASE_URL
from components.plan.child import ChildId, pod_spec
from components.plan.digests import digest
from crds.names import Derived
from kube.kinds import SECRET, Json
from kube.objects import copied, secret_data


def is_staged(ctx: NeutronContext) -> bool:
    """The record names the new database once its expand or its load has ended, which is before the pods use it."""
    before, after = (ctx.in_force or ctx.spec).database, ctx.spec.database
    old, new = ((database_identity(each), each.port, each.tls) for each in (before, after))
    return ctx.has_moved or old != new


def _name(ctx: NeutronContext) -> str:
    return ctx.derived(Derived.STAGED_CONNECTION, digest(ctx.database.encode()))


def stage(ctx: NeutronContext) -> None:
    """Copies the URL that this pass has derived into the Job's own Secret, and retires any other such Secret."""
    wanted = _name(ctx) if is_staged(ctx) else ""
    if wanted and (derived := ctx.children.decided.get(_main(ctx))):
        derive_secret(ctx, wanted, secret_data(derived.manifest))
    for name in (live["metadata"]["name"] for live in ctx.children.owned(SECRET)):
        if name != wanted and name.rpartition("-")[0] == _main(ctx).name:
            retire_secret(ctx, name)


def hold_back(ctx: NeutronContext) -> None:
    """Leaves the pods' Secret as it is."""
    ctx.children.withdraw(lambda child: child.id == _main(ctx) and child.live is not None)


def _main(ctx: NeutronContext) -> ChildId:
    return ChildId(SECRET, ctx.derived(Derived.DB_CONNECTION))


def staged(ctx: NeutronContext, job: Json) -> Json:
    """A copy of the Job that reads the staged Secret."""
    copy = copied(job)
    for entry in pod_spec(copy)["containers"][0]["env"]:
        if entry["name"] == DATABASE_URL:
            entry["valueFrom"]["secretKeyRef"]["name"] = _name(ctx)
    return copy
