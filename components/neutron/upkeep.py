"""What the Deployment and Workers steps do in a run for upkeep."""

from components.neutron.api.deployment import api
from components.neutron.context import NeutronContext, deployments
from components.neutron.database.upgrade import is_rolling
from components.neutron.workers import workers
from components.plan.child import Child, ChildId, pod_template
from components.plan.outcome import Done, Outcome, Proceed, Wait
from crds.annotations import MANIFEST_HASH
from kube.kinds import DEPLOYMENT
from kube.objects import annotation, dig


def _api_is_written(ctx: NeutronContext) -> bool:
    """Whether the run stopped only to wait for the API's pods."""
    return ctx.stopped is not None and ChildId(DEPLOYMENT, ctx.name) in ctx.stopped.children.decided


def keep_api(ctx: NeutronContext) -> Outcome:
    """The workers' upkeep waits for the API's write, but not for its pods."""
    if _api_is_written(ctx):
        return Done()
    outcome = api(ctx)
    settled = (child := ctx.children.decided.get(ChildId(DEPLOYMENT, ctx.name))) and child.in_sync
    return (
        Proceed(outcome.reason, outcome.message)
        if settled and isinstance(outcome, Wait) and outcome.reason
        else outcome
    )


def keep_workers(ctx: NeutronContext) -> Outcome:
    """An edit reaches the workers only after the API is available with it. A repair or a rotation does not wait."""
    # The API has never been available. The status alone cannot tell, since it may have been lost.
    if not (ctx.status.get("endpoint") or any(ctx.children.live(*each) for each in deployments(ctx.name)[1:])):
        return Wait(None, "", None)
    assert ctx.stopped
    outcome = workers(ctx)
    if _api_is_written(ctx) or api not in ctx.results or is_rolling(ctx.stopped):
        ctx.children.withdraw(lambda child: child.id.name != ctx.name and _is_only_an_edit(ctx, child))
        return Wait(None, "", None)
    return outcome


def _is_only_an_edit(ctx: NeutronContext, child: Child) -> bool:
    if child.id.kind != DEPLOYMENT or not (child.live and child.manifest):
        return False
    wanted, running = (
        dig(pod_template(each), "metadata", "annotations") or {} for each in (child.manifest, child.live)
    )
    digests = ((value, running.get(key, value)) for key, value in wanted.items() if key.endswith("-hash"))
    rotated = any(value not in (old, ctx.key.digest(old)) for value, old in digests)
    return not rotated and annotation(child.manifest, MANIFEST_HASH) != annotation(child.live, MANIFEST_HASH)
