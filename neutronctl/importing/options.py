"""The options that no field stands for. Each is carried into `extraConfig` or a Secret, or listed with a reason."""

import re

from components.plan import ini
from crds import owned_keys
from crds.admission import MOST_FAULTS, review
from crds.catalog import Catalog
from crds.faults import suggestion
from crds.rules.extra_config import section_problem
from crds.rules.option_values import names_a_file, why_unused, why_unwritable
from crds.rules.spelling import near_miss
from crds.settings import Name, items_of
from neutronctl.importing import rendered
from neutronctl.importing.config_files import Value, Values, same_value
from neutronctl.importing.draft import Draft, Outcome

_LOGS = "the pods log to standard error; see spec.logging"
_PER_MACHINE = "it names one machine, and every pod would claim that name"
# These follow from running in pods, whatever the cloud had.
_FIXED_IN_PODS = {
    **{("DEFAULT", name): _LOGS for name in ("use_stderr", "log_config_append", "log_file", "log_dir")},
    **{("DEFAULT", name): _PER_MACHINE for name in ("host", "my_ip", "my_ipv6")},
    ("DEFAULT", "state_path"): "the pods have their own writable folder",
    ("DEFAULT", "api_workers"): "spec.apiServer.uwsgi.processes sets the number of processes",
    ("oslo_concurrency", "lock_path"): "the pods have their own writable folder",
    ("agent", "root_helper"): "the agent runs as root, without sudo",
    ("agent", "root_helper_daemon"): "the agent runs as root, without sudo",
}
# Neutron's default for these would only be right for a cloud that this operator cannot run.
_NO_DEFAULT = {
    *(("DEFAULT", name) for name in ("core_plugin", "rpc_workers", "rpc_state_report_workers", "metadata_workers")),
    *(("keystone_authtoken", name) for name in ("auth_type", "service_type", "www_authenticate_uri")),
}


def carry(draft: Draft, known: Catalog) -> None:
    ours = rendered.by_the_operator(draft, known)
    with_plugins = [name for name, value in draft.values.items() if _names_a_plugin(value)]
    for name in with_plugins:
        draft.note(Outcome.CHECK, name, "it names a plugin or driver that Neutron does not ship; the image needs it")
    for name, value in draft.values.items():
        if value.stray_dollar:
            draft.note(Outcome.CHECK, name, "oslo.config cannot expand a $ in it; it is taken as a plain character")
        if value.open_reference and (value.secret or "\n" in value.last):
            draft.note(Outcome.CHANGED, name, "it refers to an option that the files do not set; that stays as text")
        if name in draft.taken or (name in ours and same_value(value.option, value.lines, ours[name].lines)):
            continue
        if why := _why_dropped(draft, value, known, bool(with_plugins)):
            draft.note(Outcome.DROPPED, name, why)
        else:
            _carry(draft, value, ours)
    if "extraConfigSections" in draft.spec:
        draft.spec["extraConfigSections"] = sorted(set(draft.spec["extraConfigSections"]))
    _keep_defaults(draft, ours)
    rendered.check(draft)
    for caution in review(draft.resource()).cautions:
        draft.note(Outcome.CHECK, "admission warns", caution.text)


def _names_a_plugin(value: Value) -> bool:
    """One that Neutron does not ship, and that may add options to Neutron's own sections."""
    shipped = value.option.drivers if value.option and not value.option.multi else ()
    return bool(shipped) and any(not near_miss(item, shipped) for item in items_of(value.last))


def _why_dropped(draft: Draft, value: Value, known: Catalog, with_plugins: bool) -> str:
    section, key = value.name
    if section_problem(value.written_as[0]):
        return "oslo.config ignores a section that is spelled like this"
    if (owned := owned_keys.find(draft.kind, section, key)) and owned.refused:
        return f"the operator sets it, and refuses another value: {owned.impact}"
    if value.secret and len(value.lines) > 1 and value.option:
        return "it is secret and repeated, and spec.extraConfigFrom gives an option one value"
    if len(value.lines) > 1 and any("\n" in line for line in value.lines):
        return "it is repeated and runs over several lines, which spec.extraConfig cannot hold"
    if value.option:
        unused = why_unused(draft.kind, value.option, value.lines)
        return _FIXED_IN_PODS.get(value.name) or unused or why_unwritable(draft.kind, value.name, value.last)
    if section in known and not with_plugins:
        # A suggestion takes milliseconds, and nobody reads thousands.
        advice = suggestion(key, sorted(known[section].options)) if len(draft.notes) < MOST_FAULTS else ""
        return f"Neutron {draft.spec['openStackRelease']} has no such option, and ignores it{advice}"
    return ""


def _carry(draft: Draft, value: Value, ours: Values) -> None:
    section, key = ours[value.name].written_as if value.name in ours else value.name
    if not value.option:
        draft.spec.setdefault("extraConfigSections", []).append(section)
        draft.note(Outcome.CHECK, value.name, "Neutron has no such option; it is carried for a plugin in the image")
    if value.secret or "\n" in value.last:
        _into_secret(draft, value, section, key)
        return
    verbatim = value.open_reference or ":" in section
    lines = [ini.quoted(line) for line in value.written] if verbatim else [ini.literal(line) for line in value.lines]
    _set(draft, (section, key), [line.replace("\n", "") for line in lines])
    if value.open_reference:
        draft.note(Outcome.CHECK, value.name, "it refers to an option that the files do not set")
    elif names_a_file(value.name) and value.last:
        draft.note(Outcome.CHECK, value.name, "the file that it names is not copied; mount it with spec.extraMounts")


def _set(draft: Draft, name: Name, lines: list[str]) -> None:
    draft.spec.setdefault("extraConfig", {}).setdefault(name[0], {})[name[1]] = lines[0] if len(lines) == 1 else lines


def _into_secret(draft: Draft, value: Value, section: str, option: str) -> None:
    entries = draft.spec.setdefault("extraConfigFrom", [])
    key = re.sub(r"[^a-zA-Z0-9_]+", "-", f"{section}-{option}")[:200]
    if key in draft.secrets.get(f"{draft.name}-options", ()):
        key += f".{len(entries)}"
    reference = {**draft.secret("options", **{key: value.last}), "key": key}
    entries.append({"section": section, "option": option, "secretKeyRef": reference})
    if len(value.lines) > 1:
        draft.note(Outcome.CHANGED, value.name, "it is secret and repeated, and only its last line is kept")
    if "\n" in value.last:
        draft.note(Outcome.CHECK, value.name, "the indented lines below it are part of its value, which is in a Secret")


def _keep_defaults(draft: Draft, ours: Values) -> None:
    """Where the cloud runs on Neutron's default and the operator has another value, the default is written out."""
    kept: dict[str, Value] = {}
    for name, value in ours.items():
        default = list(value.option.default) if value.option else []
        if name in draft.values or name in draft.taken or same_value(value.option, default, value.lines):
            continue
        owned = owned_keys.find(draft.kind, *name)
        if (owned and owned.refused) or name in _FIXED_IN_PODS or name in _NO_DEFAULT:
            _operators_value(draft, value)
        else:
            _set(draft, value.written_as, default if default or (value.option and value.option.multi) else [""])
            kept["spec.extraConfig[{}][{}]".format(*value.written_as)] = value
    # A default that cannot work here gives way to the operator's value.
    for path in dict.fromkeys(caution.path for caution in review(draft.resource()).cautions):
        if path in kept:
            section, key = kept[path].written_as
            del draft.spec["extraConfig"][section][key]
            _operators_value(draft, kept.pop(path))
    for value in kept.values():
        if value.option and not (value.option.default or value.option.multi):
            draft.note(Outcome.CHANGED, value.name, "the files do not set it; it is written with an empty value")
    if "extraConfig" in draft.spec:
        draft.spec["extraConfig"] = {name: keys for name, keys in draft.spec["extraConfig"].items() if keys}


def _operators_value(draft: Draft, value: Value) -> None:
    section, key = value.written_as
    reason = f"the files do not set it, and the operator sets it to {value.last}"
    draft.note(Outcome.CHANGED, f"[{section}] {key}", reason)
