"""Gates on the users' Secrets, and the Secrets that are derived from them."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from components.plan.children import manifest
from components.plan.context import AnyContext
from components.plan.digests import digest
from components.plan.outcome import Fail, Reason, Wait
from components.plan.view import NamespaceNotWatchedError
from components.workloads.in_use import secret_in_use
from crds.names import Derived
from crds.neutron import NeutronSpec
from kube.kinds import AGENT, EXTERNAL_SECRET, SECRET, Json
from kube.objects import dig, is_terminating, is_true, secret_data


@dataclass(frozen=True)
class SecretRequirement:
    reason: Reason
    noun: str
    waiting: str
    secret: str
    keys: Sequence[str]
    variable: str = ""
    """The environment variable that takes the first key's value to the pods."""
    rolls: str = ""
    """The name of that value's digest."""
    allows_empty: bool = True


def check_gate(ctx: AnyContext, gate: SecretRequirement) -> bytes | Wait | Fail:
    try:
        found = ctx.input_secret(gate.secret)
    except NamespaceNotWatchedError as error:
        return Fail(gate.reason, str(error))
    values = found or {}
    missing = [key for key in gate.keys if key not in values or not (values[key] or gate.allows_empty)]
    if not missing:
        return values[gate.keys[0]]
    external = ctx.home.get(EXTERNAL_SECRET, gate.secret)
    wait = partial(Wait, gate.reason, missing=ctx.home.ref(SECRET, gate.secret))
    fault = f"Secret {ctx.namespace}/{gate.secret} {lacks(found, missing)}"
    if external is None and _expects_plain_secrets(ctx):
        return wait(f"{gate.noun}: {fault}")
    if external is None:
        message = f"{gate.noun} ExternalSecret {ctx.namespace}/{gate.secret} not found yet"
    else:
        message = f"{gate.noun} Secret exists but is missing expected keys" if is_true(external) else gate.waiting
    return wait(message if found is None else f"{message}; {fault}")


def quoted(keys: Sequence[str]) -> str:
    return ", ".join(f'"{key}"' for key in keys)


def lacks(values: Mapping[str, bytes] | None, keys: Sequence[str]) -> str:
    """What to say of a Secret that is absent, or has nothing under these keys."""
    return "does not exist" if values is None else f"has no value under {quoted(keys)}"


def _expects_plain_secrets(ctx: AnyContext) -> bool:
    """Then a message about an ExternalSecret would mislead."""
    waived = isinstance(ctx.spec, NeutronSpec) and ctx.spec.require_secret_store is False
    return waived or not ctx.home.serves(EXTERNAL_SECRET)


def pass_gates(ctx: AnyContext, gates: Sequence[SecretRequirement]) -> Wait | Fail | None:
    """Stops at the first closed gate. Otherwise the pods' variables and digests are set.

    oslo.config expands `$name` in a variable too, so pods read a value that holds a `$` from an escaped copy.
    """
    copy = ctx.derived(Derived.ESCAPED)
    values: dict[str, bytes] = {}
    for gate in gates:
        value = check_gate(ctx, gate)
        if not isinstance(value, bytes):
            return value
        if gate.variable:
            ctx.roll_on(gate.rolls, digest(value))
            ctx.readings.note(gate.rolls, ctx.home.ref(SECRET, gate.secret), {gate.keys[0]: value})
            ctx.secret_env[gate.variable] = {"name": gate.secret, "key": gate.keys[0]}
            values[gate.rolls] = escape(value)
            if b"$" in value:
                ctx.secret_env[gate.variable] = {"name": copy, "key": gate.rolls}
    _keep_escaped_copy(ctx, copy, values)
    return None


def _keep_escaped_copy(ctx: AnyContext, name: str, values: Mapping[str, bytes]) -> None:
    """A key that is no longer needed stays, with the current value, for as long as a pod may read it."""
    live = next((obj for obj in ctx.children.owned(SECRET) if obj["metadata"]["name"] == name), None)
    read = {key: old for key, old in secret_data(live).items() if secret_in_use(ctx.children, name, key)}
    if content := read | {key: value for key, value in values.items() if b"$" in value or key in read}:
        derive_secret(ctx, name, content)
    else:
        retire_secret(ctx, name)


def escape(value: bytes) -> bytes:
    """The text that oslo.config reads as exactly `value`."""
    return value.replace(b"$", b"\\$")


def url_authority(user: bytes, password: bytes, host: str, port: int) -> str:
    address = f"[{host}]" if ":" in host and not host.startswith("[") else host
    return f"{quote(user, safe='&+;=')}:{quote(password, safe='&+;=')}@{address}:{port}"


def derive_secret(ctx: AnyContext, name: str, values: Mapping[str, bytes], labels: Json | None = None) -> None:
    """Declare a Secret that holds exactly these keys. If it cannot, the step fails, so no pod rolls ahead of it."""
    live = ctx.children.live(SECRET, name)
    if name in ctx.input_secrets:
        if secret_data(live) != values:
            cause = "the spec names it as an input; give that Secret another name"
            ctx.children.refuse(SECRET, name, f"refusing to overwrite derived Secret {ctx.namespace}/{name}: {cause}")
        return
    if is_terminating(live) and secret_data(live) != values:
        holders = ", ".join(dig(live, "metadata", "finalizers") or ())
        cause = f"it is being deleted (finalizers: {holders or 'none'}); pods roll once it has gone and is made anew"
        ctx.children.refuse(SECRET, name, f"derived Secret {ctx.namespace}/{name} cannot take its new value: {cause}")
        return
    data = {key: base64.b64encode(value).decode() for key, value in values.items()}
    foreign = dict.fromkeys(key for key in dig(live, "data") or () if key not in data)
    own = {"app.kubernetes.io/name": AGENT.name.lower()} if ctx.owner.key.kind == AGENT.name else {}
    document = manifest(SECRET, name, own | (labels or {}), type="Opaque", data=data)
    ctx.children.declare(document, pre_patch={"data": foreign} if foreign else None)


def retire_secret(ctx: AnyContext, name: str) -> None:
    """Drop a derived Secret that is no longer wanted, once no pod can need it."""
    exists = any(live["metadata"]["name"] == name for live in ctx.children.owned(SECRET))
    if exists and name not in ctx.input_secrets and not secret_in_use(ctx.children, name):
        ctx.children.drop(SECRET, name)
