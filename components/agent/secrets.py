"""The Secrets step of an agent. Everything that it gates on is optional."""

from collections.abc import Iterator, Sequence

from components.agent.chassis import chassis
from components.agent.context import SHARED_SECRET, AgentContext
from components.inputs import messaging
from components.inputs.credentials import SecretRequirement, check_gate, pass_gates, retire_secret
from components.inputs.guard import Guarded, guard_mounts
from components.inputs.named import common_inputs, ungated
from components.inputs.references import IDENTITY, bundle
from components.inputs.secret_options import derive_secret_options
from components.plan.missing import Inputs
from components.plan.outcome import Done, Outcome, Reason, Wait
from crds.agent import NovaMetadata
from crds.names import Derived


def secrets(ctx: AgentContext) -> Outcome:
    ctx.note_named_secrets()
    ctx.input_secrets.add(ctx.result(chassis).client_secret)
    if closed := pass_gates(ctx, _gates(ctx.spec.nova_metadata or NovaMetadata())) or _guard(ctx):
        return closed
    if closed := derive_secret_options(ctx):
        return closed
    if ctx.spec.messaging is None:
        retire_secret(ctx, ctx.derived(Derived.TRANSPORT_URL))
    elif not isinstance(port := messaging.derive_transport_url(ctx, ctx.spec.messaging), int):
        return port
    return Done("SecretsAvailable")


def _guard(ctx: AgentContext) -> Wait | None:
    identity, nova = ctx.result(chassis).client_secret, ctx.spec.nova_metadata or NovaMetadata()
    ovn = Guarded("ovn-client", "ovn-tls", [(identity, IDENTITY)] if identity else [])
    nova_ca = Guarded("nova-ca", "nova-metadata-ca", bundle(nova.ca_bundle_secret_ref))
    return guard_mounts(ctx, (ovn, nova_ca, messaging.guarded_broker_ca(ctx.spec.messaging)))


def _gates(nova: NovaMetadata) -> list[SecretRequirement]:
    gates = []
    if ref := nova.shared_secret_ref:
        noun, keys = "Nova metadata shared secret", [ref.key or "shared_secret"]
        waiting = f"Waiting for the {noun} to be synced"
        reason: Reason = "WaitingForNovaSharedSecret"
        gates.append(
            SecretRequirement(
                reason, noun, waiting, ref.name, keys, SHARED_SECRET, "metadata-secret", allows_empty=False
            )
        )
    if ref := nova.ca_bundle_secret_ref:
        key = ref.key or "ca.crt"
        noun = f'Nova metadata CA bundle (key "{key}")'
        waiting = "Waiting for the CA bundle the agent verifies the Nova metadata API with"
        gates.append(SecretRequirement("WaitingForNovaMetadataCA", noun, waiting, ref.name, [key], allows_empty=False))
    return gates


def _ovn_identity(ctx: AgentContext) -> Iterator[object]:
    if isinstance(found := chassis(ctx), Done) and found.value and found.value.client_secret:
        yield from ungated(ctx, {"OVN's client identity": [(found.value.client_secret, IDENTITY)]})


INPUTS: Sequence[Inputs[AgentContext]] = (
    lambda ctx: [check_gate(ctx, gate) for gate in _gates(ctx.spec.nova_metadata or NovaMetadata())],
    common_inputs,
    _ovn_identity,
)
