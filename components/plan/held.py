"""What a resource says while an edit is held."""

from components.plan.context import AnyContext
from components.plan.result import Event
from components.plan.revisions import Revisions
from kube.objects import seconds

_LONG_SECONDS = 24 * 3600


def report_held(ctx: AnyContext, revisions: Revisions) -> None:
    """One event when it is held, and one more when that has lasted a day."""
    if revisions.requested == revisions.accepted:
        return
    long = ctx.view.now - seconds(revisions.held_since) >= _LONG_SECONDS
    held = f"has been held since {revisions.held_since}" if long else "is held"
    command = f"neutronctl accept -n {ctx.namespace} {ctx.name}"
    accepted = f"{revisions.accepted} is accepted" if revisions.accepted else "no record says which one runs"
    message = f"Revision {revisions.requested} {held}, and {accepted}; run `{command}`"
    if (judgement := revisions.judged(revisions.requested)) and judgement.needs_yes:
        message += f". {' '.join(judgement.reasons)}"
    if ctx.conditions.set("RolledOut", False, "ChangeHeld", message):
        ctx.events.append(
            Event("Warning", "ChangeHeldTooLong", message) if long else Event("Normal", "ChangeHeld", message)
        )
