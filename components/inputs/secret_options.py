"""The Secret with the options that no ConfigMap may hold: those of `spec.extraConfigFrom`, and inline passwords."""

import re

import orjson

from components.inputs import ini
from components.inputs.credentials import derive_secret, escape, retire_secret
from components.plan.child import ChildId
from components.plan.context import AnyContext
from components.plan.digests import digest, framed_digest
from components.plan.outcome import Wait
from components.workloads.in_use import secret_in_use
from components.workloads.volumes import SECRET_OPTIONS_FILE
from crds.config import catalog
from crds.names import Derived
from crds.shared import SecretOption
from kube.kinds import SECRET
from kube.objects import secret_data


def derive_secret_options(ctx: AnyContext) -> Wait | None:
    """A value that no config file can hold also goes into the option's variable, which oslo.config prefers."""
    sections: dict[str, dict[str, list[str]]] = {}
    content = dict[str, bytes]()
    for entry in ctx.spec.extra_config_from or ():
        if not isinstance(value := read_option(ctx, entry), str):
            return value
        sections.setdefault(entry.section, {}).setdefault(entry.option, []).extend(_lines(entry, value))
        ref = entry.secret_key_ref
        ctx.readings.note("secret-options", ctx.home.ref(SECRET, ref.name), {ref.key: value.encode()})
        key = digest(_variable(entry).encode())[:16]
        ctx.secret_options[key] = escape(value.encode())
        if not ini.fits(value):
            content[key] = ctx.secret_options[key]
            ctx.secret_env[_variable(entry)] = {"name": ctx.derived(Derived.SECRET_OPTIONS), "key": key}
    if sections:
        ctx.secret_options[SECRET_OPTIONS_FILE] = content[SECRET_OPTIONS_FILE] = ini.render_uncached(sections).encode()
        ctx.roll_on("secret-options", framed_digest(content))
    return None


def publish_secret_options(ctx: AnyContext, inline: str) -> None:
    """`inline` has the secret lines of the config files.

    Each spec has its file under a key of its own, so an edit that waits reaches no running pod, and its migration gets
    no file of the spec in force. A rotation leaves the key as it is.
    """
    name, values = ctx.derived(Derived.SECRET_OPTIONS), ctx.secret_options
    ctx.has_inline_secrets = bool(inline)
    ctx.readings.secrets.update(line.partition("=")[2].strip() for line in inline.splitlines())
    if not (inline or values):
        retire_secret(ctx, name)
        return
    entries = [entry.model_dump(exclude_defaults=True) for entry in ctx.spec.extra_config_from or ()]
    ctx.options_key = f"options-{ctx.key.digest(orjson.dumps([inline, entries]).decode())[:16]}.conf"
    named = {SECRET_OPTIONS_FILE, *(ref["key"] for ref in ctx.secret_env.values() if ref["name"] == name)}
    content = {key: value for key, value in values.items() if key in named}
    content[ctx.options_key] = inline.encode() + values.get(SECRET_OPTIONS_FILE, b"")
    # A container that restarts needs every key that its pod names.
    stored = secret_data(ctx.children.live(SECRET, name))
    read = {key: values.get(key, old) for key, old in stored.items() if secret_in_use(ctx.children, name, key)}
    # So does a migration of the run that stopped.
    planned = ctx.stopped.children.decided.get(ChildId(SECRET, name)) if ctx.stopped else None
    derive_secret(ctx, name, read | secret_data(planned.manifest if planned else None) | content)


def read_option(ctx: AnyContext, entry: SecretOption) -> str | Wait:
    ref = entry.secret_key_ref
    source, values = ctx.home.ref(SECRET, ref.name), ctx.input_secret(ref.name)

    def wait(fault: str) -> Wait:
        message = f"spec.extraConfigFrom: for [{entry.section}] {entry.option}, {source} {fault}"
        return Wait("WaitingForExtraConfig", message, missing=source)

    if values is None:
        return wait("does not exist")
    if ref.key not in values:
        return wait(f'has no key "{ref.key}"')
    try:
        value = values[ref.key].decode()
    except UnicodeDecodeError:
        return wait(f'holds no UTF-8 text under "{ref.key}"')
    if not (ini.fits(value) or _takes_variable(entry, value)):
        cause = "an empty or indented line, or a carriage return, which oslo.config cannot read for this option"
        return wait(f'has a value under "{ref.key}" that ends in a line break or holds {cause}')
    return value


def _variable(entry: SecretOption) -> str:
    return f"OS_{entry.section.upper()}__{entry.option.upper()}"


def _takes_variable(entry: SecretOption, value: str) -> bool:
    """oslo.config would take each character of a variable for one value of a multi-valued option."""
    named = re.fullmatch("[ -<>-~]+", _variable(entry)) is not None
    return named and "\0" not in value and not catalog.is_multi_valued(entry.section, entry.option)


def _lines(entry: SecretOption, value: str) -> list[str]:
    """Switch drivers parse their `driver:device` sections themselves: they take the first line, and expand no `$`."""
    if not ini.fits(value):
        value = "\n".join(filter(None, map(str.strip, value.splitlines())))
    unexpanded = [ini.quoted(value)] if ":" in entry.section and "$" in value else []
    return [*unexpanded, ini.literal(value)]
