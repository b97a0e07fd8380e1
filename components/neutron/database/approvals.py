"""Approvals of migrations. An approval names an image, and releases one attempt."""

import itertools

from components.neutron.context import NeutronContext
from crds.annotations import Request, approval_annotation
from kube.objects import annotation


def _value(ctx: NeutronContext, title: str) -> str:
    return annotation(ctx.resource, approval_annotation(title))


def _used(ctx: NeutronContext) -> list[str]:
    """One whose annotation is gone, or names another image, is forgotten: setting it again is a new approval."""
    entries = (entry.partition("=") for entry in ctx.schema.used_approvals)
    return [f"{t}={v}" for t, _, v in entries if Request.parse(_value(ctx, t)).subject == Request.parse(v).subject]


def forget_withdrawn(ctx: NeutronContext) -> None:
    ctx.schema.used_approvals = _used(ctx)


def is_approved(ctx: NeutronContext, title: str) -> bool:
    value = _value(ctx, title)
    return Request.parse(value).subject == ctx.spec.image.reference and f"{title}={value}" not in _used(ctx)


def use(ctx: NeutronContext, title: str) -> None:
    if is_approved(ctx, title):
        ctx.schema.used_approvals = [*_used(ctx), f"{title}={_value(ctx, title)}"]


def ask(ctx: NeutronContext, title: str) -> str:
    """The message of the wait. A second attempt with one image takes a value that the first did not use."""
    image, key, used = ctx.spec.image.reference, approval_annotation(title), _used(ctx)
    values = itertools.chain([image], (f"{image}#{attempt}" for attempt in itertools.count(2)))
    value = next(each for each in values if f"{title}={each}" not in used)
    ctx.set_status("awaitedApproval", {"annotation": key, "value": value})
    command = f"neutronctl approve -n {ctx.namespace} {ctx.name}"
    return f"{title} with {image} waits for approval; run `{command}` or set the annotation {key}={value}"
