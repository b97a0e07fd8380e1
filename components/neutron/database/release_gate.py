"""The release gate: the Database step goes no further while the judge finds the way closed."""

from components.judge import judge
from components.neutron.context import NeutronContext
from components.plan.outcome import DATABASE_WAIT, Fail, Wait


def closed(ctx: NeutronContext) -> Wait | Fail | None:
    objection = judge(None, ctx.spec, ctx.dump_status()).objection
    if objection is None:
        return None
    if objection.incomplete:
        return Wait(objection.reason, objection.message, DATABASE_WAIT)
    return Fail(objection.reason, objection.message, warning=objection.message)


def asks_for_upgrade(ctx: NeutronContext) -> bool:
    return judge(None, ctx.spec, ctx.dump_status()).migrates
