"""The HealthCheck step: the API answers, also to a token. The database is a matter for `Serving` alone."""

import contextlib
import hmac

from components.neutron.context import API_PORT, NeutronContext
from components.plan.key import TOKEN_CACHE, key_id
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Reason, Wait
from components.plan.ownership import Owner
from components.plan.view import ApiAddress, Namespace, ReadError
from kube.kinds import Json
from kube.objects import secret_data


def probe_key(ctx: NeutronContext) -> list[Json]:
    """The variable from which `scripts/api.py` derives the proof."""
    return [{"name": "NEUTRON_PROBE_KEY", "valueFrom": {"secretKeyRef": {"name": ctx.key.id.name, "key": TOKEN_CACHE}}}]


def probe_of(owner: Owner, home: Namespace) -> ApiAddress:
    proof = ""
    with contextlib.suppress(ReadError):
        if key := secret_data(home.get(*key_id(owner.key))).get(TOKEN_CACHE):
            proof = hmac.new(key, b"probe", "sha256").hexdigest()
    return ApiAddress(owner.cluster, owner.key.namespace, owner.key.name, API_PORT, proof)


def health_check(ctx: NeutronContext) -> Outcome:
    probe = ctx.view.probe(probe_of(ctx.owner, ctx.home))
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
