"""The inputs that both kinds may name, for the list of all that are missing."""

from collections.abc import Iterator, Mapping, Sequence

from components.inputs.credentials import lacks
from components.inputs.messaging import derive_transport_url
from components.inputs.references import SecretKeys, bundle
from components.inputs.secret_options import read_option
from components.plan.context import AnyContext
from components.plan.outcome import Wait
from components.workloads.volumes import missing_mounts
from kube.kinds import SECRET


def common_inputs(ctx: AnyContext) -> Iterator[object]:
    yield from missing_mounts(ctx)
    yield from (read_option(ctx, entry) for entry in ctx.spec.extra_config_from or ())
    if messaging := ctx.spec.messaging:
        yield derive_transport_url(ctx, messaging)
        authority = messaging.tls.ca_bundle_secret_ref if messaging.tls else None
        yield from ungated(ctx, {"spec.messaging.tls": bundle(authority)})
    yield from ungated(ctx, {"spec.imagePullSecrets": [(each.name, ()) for each in ctx.spec.image_pull_secrets or ()]})


def ungated(ctx: AnyContext, fields: Mapping[str, Sequence[SecretKeys]]) -> Iterator[Wait]:
    """Secrets that no step waits for. The kubelet does."""
    for field, sources in fields.items():
        for name, keys in sources:
            values, source = ctx.input_secret(name), ctx.home.ref(SECRET, name)
            empty = [key for key in keys if not (values or {}).get(key)]
            if values is None or empty:
                yield Wait(None, f"{field}: {source} {lacks(values, empty)}", missing=source)
