"""The Secrets step, which holds the gates, the TransportURLSecret step, and the list of all inputs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from components.inputs.credentials import SecretRequirement, check_gate, pass_gates
from components.inputs.guard import Guarded, guard_mounts
from components.inputs.messaging import derive_transport_url, guarded_broker_ca
from components.inputs.named import common_inputs, ungated
from components.inputs.secret_options import derive_secret_options
from components.neutron.api.paste import gate_paste_file
from components.neutron.context import NeutronContext
from components.neutron.database.backup.runs import missing_claim
from components.neutron.database.mariadb import gate_server
from components.neutron.ovn import ovn_client_secret, ovn_endpoints
from components.neutron.pods import NOTIFIER_LOGIN, SERVICE_LOGIN, database_files
from components.plan.missing import Inputs
from components.plan.outcome import Done, Fail, Outcome, Reason, Wait
from components.plan.view import NamespaceNotWatchedError
from crds.shared import Account, SecretStoreRef
from kube.kinds import BY_NAME, CLAIM
from kube.objects import is_true


class _Login(NamedTuple):
    reason: Reason
    noun: str
    whose: str
    variables: tuple[str, ...]
    rolls: str


_SERVICE_USER = _Login(
    "WaitingForServiceUserCredentials",
    "Service-user credentials",
    "the Neutron service-user",
    SERVICE_LOGIN,
    "authtoken",
)
_NOTIFIER = _Login(
    "WaitingForNovaNotifierCredentials",
    "Nova notifier credentials",
    "the Neutron-to-Nova notifier",
    NOTIFIER_LOGIN,
    "nova-notifier",
)
_DEFAULT_STORE = SecretStoreRef.model_construct(name="openbao-cluster-store")


def secrets(ctx: NeutronContext) -> Outcome:
    ctx.note_named_secrets()
    guarded = (Guarded("db-tls", "db-tls", database_files(ctx.spec.database)), guarded_broker_ca(ctx.spec.messaging))
    closed = _gate_store(ctx) or pass_gates(ctx, _gates(ctx)) or guard_mounts(ctx, guarded)
    return closed or derive_secret_options(ctx) or gate_paste_file(ctx) or Done("SecretsAvailable")


def _gate_store(ctx: NeutronContext) -> Wait | Fail | None:
    if ctx.spec.require_secret_store is False:
        return None
    ref = ctx.spec.secret_store_ref or _DEFAULT_STORE
    kind = BY_NAME[ref.kind]
    try:
        served = ctx.home.serves(kind)
    except NamespaceNotWatchedError as error:
        return Fail("SecretStoreNotReady", str(error))
    if not served and ctx.spec.require_secret_store is None:
        return None
    if ctx.settings.namespace_scoped and not kind.namespaced:
        advice = f'set spec.secretStoreRef to a SecretStore in namespace "{ctx.namespace}"'
        message = f'ClusterSecretStore "{ref.name}" cannot be read by a namespace-scoped operator; {advice}'
        return Wait("ClusterSecretStoreUnsupported", message)
    try:
        store = ctx.home.get(kind, ref.name)
    except NamespaceNotWatchedError as error:
        return Fail("SecretStoreNotReady", str(error))
    if not is_true(store):
        unserved = f"the cluster does not serve {kind.api_version}, which External Secrets has from 0.16 on"
        message = (
            f'{ref.kind} "{ref.name}" is not ready; {"upstream secret backend unreachable" if served else unserved}'
        )
        return Wait("SecretStoreNotReady", message, missing=ctx.home.ref(kind, ref.name))
    return None


def _gates(ctx: NeutronContext) -> list[SecretRequirement]:
    database, keys = ctx.spec.database.secret_ref.name, ["username", "password"]
    waiting = _syncing("database credentials")
    gates = [SecretRequirement("WaitingForDBCredentials", "Database credentials", waiting, database, keys)]
    gates += _login_gates(ctx.spec.service_user, _SERVICE_USER)
    return gates + (_login_gates(ctx.spec.nova.service_user, _NOTIFIER) if ctx.spec.nova else [])


def _login_gates(account: Account, login: _Login) -> list[SecretRequirement]:
    password, identifier, secret = login.variables
    if ref := account.application_credential_secret_ref:
        waiting = _syncing(f"{login.whose} application credential")
        parts = ((ref.id_key, identifier, f"{login.rolls}-id"), (ref.secret_key, secret, login.rolls))
        return [
            SecretRequirement(login.reason, login.noun, waiting, ref.name, [key], variable, rolls, allows_empty=False)
            for key, variable, rolls in parts
        ]
    assert account.secret_ref
    name, keys = account.secret_ref.name, [account.secret_ref.key or "password"]
    waiting = _syncing(f"{login.whose} password")
    return [SecretRequirement(login.reason, login.noun, waiting, name, keys, password, login.rolls)]


def _syncing(what: str) -> str:
    return f"Waiting for ESO to sync {what} from OpenBao"


def transport_url_secret(ctx: NeutronContext) -> Done[int] | Wait | Fail:
    """Its value is the broker's port."""
    port = derive_transport_url(ctx, ctx.spec.messaging)
    return Done(value=port) if isinstance(port, int) else port


def _ovn_inputs(ctx: NeutronContext) -> Iterator[object]:
    yield (found := ovn_endpoints(ctx))
    if isinstance(found, Done):
        ctx.results[ovn_endpoints] = found.value
        yield ovn_client_secret(ctx)


def _database_inputs(ctx: NeutronContext) -> Iterator[object]:
    yield from ungated(ctx, {"spec.database.tls": database_files(ctx.spec.database)})
    yield gate_server(ctx)
    if (backup := ctx.spec.backup) and (message := missing_claim(ctx, backup)):
        yield Wait(None, message, missing=ctx.home.ref(CLAIM, backup.claim_name))


INPUTS: Sequence[Inputs[NeutronContext]] = (
    lambda ctx: [check_gate(ctx, gate) for gate in _gates(ctx)],
    common_inputs,
    lambda ctx: [gate_paste_file(ctx)],
    _ovn_inputs,
    _database_inputs,
)
