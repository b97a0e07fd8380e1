"""Whether applying a manifest would leave a workload's pod template, and so its pods, as they are."""

from typing import Any

from components.plan.child import pod_template
from components.plan.context import AnyContext
from components.workloads.declare import RESTARTED_AT
from crds.annotations import MANIFEST_HASH
from kube.kinds import Json
from kube.managed_fields import our_fields, owned_part
from kube.objects import annotation, dig


def same_template(ctx: AnyContext, document: Json, live: Json) -> bool:
    """What the server, a policy or a person added does not count."""
    if annotation(live, MANIFEST_HASH) == ctx.children.hash_of(document):
        return True
    # A policy may have rewritten the image.
    ignored = (
        ("image",) if ctx.status.get("installedImage") == ctx.spec.image.reference and _rewritten(ctx, live) else ()
    )
    return unchanged_template(document, live, ignored)


def unchanged_template(document: Json, live: Json, ignored: tuple[str, ...] = ()) -> bool:
    """The same, from the two objects alone, and without the `ignored` fields."""
    wanted = pod_template(document)
    removes = our_fields(live) and _removes(pod_template(owned_part(live)), wanted, (*ignored, RESTARTED_AT))
    return _within(wanted, pod_template(live), ignored) and not removes


def _rewritten(ctx: AnyContext, live: Json) -> bool:
    """Whether it runs the spec's tag or digest, from whichever registry."""
    image, containers = ctx.spec.image, dig(pod_template(live), "spec", "containers") or ()
    suffix = f"@{image.digest}" if image.digest else f":{image.tag}"
    return any(
        suffix in (each["image"][-len(suffix) :], each["image"].partition("@")[0][-len(suffix) :])
        for each in containers
    )


def _within(wanted: Any, live: Any, ignored: tuple[str, ...]) -> bool:
    if isinstance(wanted, dict):
        return all(key in ignored or _within(value, dig(live, key), ignored) for key, value in wanted.items())
    if isinstance(wanted, list) and all(isinstance(item, dict) for item in wanted):
        return all(any(_within(item, other, ignored) for other in live or ()) for item in wanted)
    return bool(wanted == live or (live is None and not wanted))


def _removes(owned: Any, wanted: Any, ignored: tuple[str, ...]) -> bool:
    """Whether we own a field that is no longer wanted. Lists without names are owned whole, additions included."""
    if isinstance(owned, dict):
        return any(_removes(value, dig(wanted, key), ignored) for key, value in owned.items() if key not in ignored)
    if isinstance(owned, list) and wanted:
        named = {dig(item, "name"): item for item in wanted}
        return any(_removes(item, named.get(item["name"]), ignored) for item in owned if dig(item, "name"))
    return bool(owned) and wanted is None
