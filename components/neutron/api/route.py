"""The HTTPRoute step."""

from components.neutron.api.uwsgi import router_seconds
from components.neutron.context import API_PORT, NeutronContext
from components.plan.children import manifest
from components.plan.outcome import WORKLOAD_WAIT, Done, Fail, Outcome, Wait
from components.plan.view import ReadError, describe_cluster
from components.workloads.containers import labels
from components.workloads.rendering import rendering_of
from crds.annotations import NO_TIMEOUTS
from crds.neutron import LONGEST_ROUTE_TIMEOUT, Gateway
from kube.kinds import DEPLOYMENT, HTTP_ROUTE, Json
from kube.objects import annotation, condition, dig, entries, merged, present, text_at


def http_route(ctx: NeutronContext) -> Outcome:
    try:
        served = ctx.home.serves(HTTP_ROUTE)
    except ReadError as error:
        return Fail("CapabilityProbeFailed", f"Probing the target cluster for the HTTPRoute kind failed: {error}")
    if ctx.spec.gateway is None:
        ctx.children.drop(HTTP_ROUTE, ctx.name)
        return Done("HTTPRouteNotRequired", "External API exposure via Gateway API is not configured")
    if not served:
        missing = f"{describe_cluster(ctx.owner.cluster)} does not serve {HTTP_ROUTE.api_version} HTTPRoute"
        return Wait("GatewayAPINotInstalled", f"spec.gateway is set, but {missing}; install the Gateway API CRDs", None)
    live = ctx.children.declare(_with_timeout(ctx, ctx.spec.gateway, _route(ctx, ctx.spec.gateway))).settled
    if not (live and is_accepted(live)):
        return Wait("HTTPRouteNotAccepted", "HTTPRoute not yet accepted by Gateway", WORKLOAD_WAIT)
    return Done("HTTPRouteAccepted", "HTTPRoute accepted by Gateway")


def is_accepted(route: Json) -> bool:
    return any(each.get("status") == "True" for each in _verdicts(route))


def _verdicts(route: Json) -> list[Json]:
    """Of the parent that it names now, and on the route as it is now. One that names no generation counts."""

    def parent_of(ref: Json | None) -> tuple[str, ...]:
        defaults = {"kind": "Gateway", "namespace": route["metadata"]["namespace"], "name": "", "sectionName": ""}
        return tuple(text_at(ref, field) or default for field, default in defaults.items())

    wanted = set(map(parent_of, dig(route, "spec", "parentRefs") or ()))
    ours = (each for each in entries(route, "status", "parents") if parent_of(dig(each, "parentRef")) in wanted)
    verdicts = (condition({"status": entry}, "Accepted") or {} for entry in ours)
    current = (None, route["metadata"].get("generation"))
    return [each for each in verdicts if each.get("observedGeneration") in current]


def _with_timeout(ctx: NeutronContext, gateway: Gateway, route: Json) -> Json:
    """The default comes with rendering 3, so that a new operator changes no route.

    Timeouts are optional for a Gateway. The route remembers one that has refused the default.
    """
    seconds, live = gateway.request_timeout_seconds, ctx.children.live(HTTP_ROUTE, ctx.name) or {}
    if seconds is None and rendering_of(ctx.children.live(DEPLOYMENT, ctx.name)) >= 3:
        has_one = any("timeouts" in rule for rule in entries(live, "spec", "rules"))
        refused = has_one and any(each.get("reason") == "UnsupportedValue" for each in _verdicts(live))
        if refused or annotation(live, NO_TIMEOUTS):
            return merged(route, {"metadata": {"annotations": {NO_TIMEOUTS: "true"}}})
        if has_one or ctx.view.has_field(ctx.owner.cluster, HTTP_ROUTE, ("spec", "rules", "timeouts")):
            seconds = min(router_seconds(ctx.spec), LONGEST_ROUTE_TIMEOUT)
    if seconds:
        route["spec"]["rules"][0]["timeouts"] = {"request": f"{seconds}s"}
    return route


def _filters(path: str) -> list[Json]:
    """Neutron serves `/` and `/v2.0`. Any other prefix is taken off, and handed to it for the links that it returns."""
    prefix = path.rstrip("/")
    if not prefix or f"{prefix}/".startswith("/v2.0/"):
        return []
    header = {"name": "X-Forwarded-Prefix", "value": prefix}
    return [
        {"type": "URLRewrite", "urlRewrite": {"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}}},
        {"type": "RequestHeaderModifier", "requestHeaderModifier": {"set": [header]}},
    ]


def _route(ctx: NeutronContext, gateway: Gateway) -> Json:
    parent, path = gateway.parent_ref, "/" + (gateway.path or "").removeprefix("/")
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": path}}],
        **present(filters=_filters(path)),
        "backendRefs": [{"kind": "Service", "name": ctx.name, "port": API_PORT}],
    }
    spec = {
        "parentRefs": [present(name=parent.name, namespace=parent.namespace, sectionName=parent.section_name)],
        "hostnames": [gateway.hostname],
        "rules": [rule],
    }
    document = manifest(HTTP_ROUTE, ctx.name, labels(ctx), spec=spec)
    return merged(document, {"metadata": present(annotations=gateway.annotations)})
