"""The HealthCheck step: the API's version document, and its answer to a token. Neither needs the database."""

from components.neutron.context import API_PORT, NeutronContext
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Reason, Wait


def health_check(ctx: NeutronContext) -> Outcome:
    probe = ctx.view.probe(ctx.owner.cluster, ctx.namespace, ctx.name, API_PORT)
    if probe.healthy:
        return Done("APIHealthy", f"Neutron API is responding at {ctx.status['endpoint']}")
    answer = f"Neutron API returned HTTP {probe.status}"
    if probe.to_token:
        answer += " to a token, so it cannot reach Keystone or log in there; check the service user's password"
    outcomes: dict[str | None, tuple[Reason, str]] = {
        "dns": ("EndpointNotReady", "endpoint not resolvable"),
        "timeout": ("HealthCheckTimeout", "health check timed out"),
        "connection": ("ConnectionFailed", f"connection failed: {probe.detail}"),
        "other": ("HealthCheckFailed", f"health check failed: {probe.detail}"),
        None: ("APIUnhealthy", f"{answer}: {probe.detail}" if probe.detail else answer),
    }
    return Wait(*outcomes[probe.failure], WORKLOAD_WAIT)
