"""The Secrets step, which holds the gates, and the TransportURLSecret step."""

from components.neutron.context import NeutronContext
from components.neutron.pods import NOTIFIER_PASSWORD, SERVICE_PASSWORD
from components.plan.credentials import SecretRequirement, pass_gates
from components.plan.inputs import named_secrets
from components.plan.messaging import derive_transport_url
from components.plan.outcome import Done, Fail, Outcome, Wait
from components.plan.reasons import Reason
from components.plan.secret_options import derive_secret_options
from components.plan.view import NamespaceNotWatchedError
from components.plan.volumes import gate_extra_mounts
from crds.shared import Account, SecretStoreRef
from kube.kinds import BY_NAME
from kube.objects import is_true

_DEFAULT_STORE = SecretStoreRef.model_construct(name="openbao-cluster-store")


def secrets(ctx: NeutronContext) -> Outcome:
    ctx.input_secrets.update(named_secrets(ctx.spec))
    closed = _gate_store(ctx) or pass_gates(ctx, _gates(ctx)) or gate_extra_mounts(ctx) or derive_secret_options(ctx)
    return closed or Done("SecretsAvailable")


def _gate_store(ctx: NeutronContext) -> Wait | Fail | None:
    if not ctx.spec.require_secret_store:
        return None
    ref = ctx.spec.secret_store_ref or _DEFAULT_STORE
    kind = BY_NAME[ref.kind]
    if ctx.settings.namespace_scoped and not kind.namespaced:
        advice = f'set spec.secretStoreRef to a SecretStore in namespace "{ctx.namespace}"'
        message = f'ClusterSecretStore "{ref.name}" cannot be read by a namespace-scoped operator; {advice}'
        return Wait("ClusterSecretStoreUnsupported", message)
    try:
        store = ctx.home.get(kind, ref.name)
    except NamespaceNotWatchedError as error:
        return Fail("SecretStoreNotReady", str(error))
    if not is_true(store):
        message = f'{ref.kind} "{ref.name}" is not ready; upstream secret backend unreachable'
        return Wait("SecretStoreNotReady", message, missing=ctx.home.ref(kind, ref.name))
    return None


def _gates(ctx: NeutronContext) -> list[SecretRequirement]:
    def gate(reason: Reason, noun: str, what: str, account: Account, variable: str, rolls: str) -> SecretRequirement:
        ref = account.secret_ref
        return SecretRequirement(reason, noun, _syncing(what), ref.name, [ref.key or "password"], variable, rolls)

    database = ctx.spec.database.secret_ref.name
    gates = [
        SecretRequirement(
            "WaitingForDBCredentials",
            "Database credentials",
            _syncing("database credentials"),
            database,
            ["username", "password"],
        ),
        gate(
            "WaitingForServiceUserCredentials",
            "Service-user credentials",
            "the Neutron service-user password",
            ctx.spec.service_user,
            SERVICE_PASSWORD,
            "authtoken",
        ),
    ]
    if nova := ctx.spec.nova:
        gates.append(
            gate(
                "WaitingForNovaNotifierCredentials",
                "Nova notifier credentials",
                "the Neutron-to-Nova notifier password",
                nova.service_user,
                NOTIFIER_PASSWORD,
                "nova-notifier",
            )
        )
    return gates


def _syncing(what: str) -> str:
    return f"Waiting for ESO to sync {what} from OpenBao"


def transport_url_secret(ctx: NeutronContext) -> Done[int] | Wait | Fail:
    """Its value is the broker's port."""
    port = derive_transport_url(ctx, ctx.spec.messaging)
    return Done(value=port) if isinstance(port, int) else port
