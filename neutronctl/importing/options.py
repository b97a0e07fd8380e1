"""The options that no field stands for. Each is carried into `extraConfig` or a Secret, or listed with a reason."""

import re

from components.inputs import ini
from components.workloads.volumes import STATE_FOLDER
from crds.admission import MOST_FAULTS, review
from crds.agent import EXTENSIONS
from crds.config import owned_keys
from crds.config.catalog import Catalog
from crds.config.settings import items_of
from crds.faults import suggestion
from crds.rules.options.extra_config import section_problem
from crds.rules.options.values import REFERENCE, names_a_file, why_unused, why_unwritable
from crds.rules.spelling import near_miss
from kube.kinds import AGENT
from neutronctl.importing import rendered
from neutronctl.importing.config_files import Value, Values, same_value
from neutronctl.importing.draft import OPEN_REFERENCE, Draft, Outcome
from neutronctl.importing.fields import DNS_SERVERS

_LOGS = "the pods log to standard error; see spec.logging"
_NO_SUDO = "the agent runs as root, without sudo"
_PER_MACHINE = "it names one machine, and every pod would claim that name"
# These follow from running in pods, whatever the cloud had.
_FIXED_IN_PODS = {
    **{("DEFAULT", name): _LOGS for name in ("use_stderr", "log_config_append", "log_file", "log_dir")},
    **{("DEFAULT", name): _PER_MACHINE for name in ("host", "my_ip", "my_ipv6")},
    ("DEFAULT", "state_path"): "the pods have their own writable folder",
    ("DEFAULT", "api_workers"): "spec.apiServer.uwsgi.processes sets the number of processes",
    ("oslo_concurrency", "lock_path"): "the pods have their own writable folder",
    ("agent", "root_helper"): _NO_SUDO,
    ("agent", "root_helper_daemon"): _NO_SUDO,
}
_STATE_PATH = ("DEFAULT", "state_path")
# The agent runs on every node, so it gets nothing else of a file that it shares with the server.
_AGENT_SECTIONS = re.compile("DEFAULT|agent|ovn|ovs|metadata_.*|privsep.*|oslo_concurrency|oslo_reports")
_NOT_THE_AGENTS = re.compile("transport_url|ovn_nb_.*|core_plugin|service_plugins|external_dns_driver")
_OF_EXTENSIONS = re.compile("ovn ovn_nb_|ovn_evpn ")
_COMMENT = re.compile(r"\s[#;]")
_NAMES_A_PATH = re.compile("(?!vhost).*_(path|dir|dirs)")
_NAMES_AN_ACCOUNT = re.compile("privsep.* (user|group)|DEFAULT metadata_proxy_(user|group)")
# Neutron's default for these would be unsafe in pods, or only right for a cloud that this operator cannot run.
_NO_DEFAULT = {
    DNS_SERVERS,
    ("keystone_authtoken", "memcache_security_strategy"),
    *(("DEFAULT", name) for name in ("core_plugin", "rpc_workers", "rpc_state_report_workers", "metadata_workers")),
    *(("keystone_authtoken", name) for name in ("auth_type", "service_type", "www_authenticate_uri")),
}


def carry(draft: Draft, known: Catalog) -> None:
    with_plugins = [name for name, value in draft.values.items() if _names_a_plugin(value) and draft.kind != AGENT.name]
    for name in with_plugins:
        draft.note(Outcome.CHECK, name, "it names a plugin or driver that Neutron does not ship; the image needs it")
    for name, value in draft.values.items():
        if value.stray_dollar:
            draft.note(Outcome.CHECK, name, "oslo.config cannot expand a $ in it; it is taken as a plain character")
        if not value.secret and _COMMENT.search(value.last):
            draft.note(Outcome.CHECK, name, "oslo.config reads what looks like a comment as a part of the value")
    # Twice, since some of the operator's values depend on the options that are carried.
    for _ in range(2):
        ours = rendered.by_the_operator(draft, known)
        for name, value in draft.values.items():
            if name in draft.taken or (name in ours and same_value(value.option, value.lines, ours[name].lines)):
                continue
            draft.taken.add(name)
            if why := _why_dropped(draft, value, known, bool(with_plugins)):
                draft.note(Outcome.DROPPED, name, why)
            else:
                _carry(draft, value, ours)
    if "extraConfigSections" in draft.spec:
        draft.spec["extraConfigSections"] = sorted(set(draft.spec["extraConfigSections"]))
    _keep_defaults(draft, ours)
    _list_moved_defaults(draft, known)
    rendered.check(draft)
    for caution in review(draft.resource()).cautions:
        draft.note(Outcome.CHECK, "admission warns", caution.text)


def _names_a_plugin(value: Value) -> bool:
    """One that Neutron does not ship, and that may add options to Neutron's own sections."""
    shipped = value.option.drivers if value.option and not value.option.multi else ()
    return bool(shipped) and any(not near_miss(item, shipped) for item in items_of(value.last))


def _agent_reads(draft: Draft, section: str, key: str) -> bool:
    if (
        "program" in draft.spec
        and items_of(draft.peek(EXTENSIONS)) != ["metadata"]
        and _OF_EXTENSIONS.match(f"{section} {key}")
    ):
        return True
    return bool(_AGENT_SECTIONS.fullmatch(section) and not _NOT_THE_AGENTS.fullmatch(key))


def _why_dropped(draft: Draft, value: Value, known: Catalog, with_plugins: bool) -> str:
    section, key = value.name
    if section_problem(value.written_as[0]):
        return "oslo.config ignores a section that is spelled like this"
    if draft.kind == AGENT.name and not _agent_reads(draft, section, key):
        return "the metadata agent does not use it"
    if section not in known and value.name in draft.lent and not with_plugins:
        return f"it is now in [{draft.lent[value.name]}], and nothing else reads this section"
    if section.startswith("privsep") and key == "helper_command":
        return _NO_SUDO
    if value.name == ("DEFAULT", "config_source"):
        return "the options that come from its sources were not read; put them into spec.extraConfigFrom"
    if value.name == DNS_SERVERS and draft.kind != AGENT.name and not items_of(value.last):
        return "when it is empty, instances are given the pod's resolver, which they cannot reach"
    if (owned := owned_keys.find(draft.kind, section, key)) and owned.refused:
        return f"the operator sets it, and refuses another value: {owned.impact}"
    if value.secret and len(value.lines) > 1 and value.option:
        return "it is secret and repeated, and spec.extraConfigFrom gives an option one value"
    if len(value.lines) > 1 and any("\n" in line for line in value.lines):
        return "it is repeated and runs over several lines, which spec.extraConfig cannot hold"
    if value.option:
        unused = why_unused(draft.kind, value.option, value.lines)
        return _FIXED_IN_PODS.get(value.name) or unused or why_unwritable(draft.kind, value.name, value.last)
    if (section in known or draft.kind == AGENT.name) and not (with_plugins or section.startswith("privsep_")):
        # A suggestion takes milliseconds, and nobody reads thousands.
        names = sorted(known[section].options) if section in known and len(draft.notes) < MOST_FAULTS else []
        advice = suggestion(key, names)
        return f"Neutron {draft.spec['openStackRelease']} has no such option, and ignores it{advice}"
    return ""


def _carry(draft: Draft, value: Value, ours: Values) -> None:
    section, key = ours[value.name].written_as if value.name in ours else value.name
    if not value.option:
        draft.spec.setdefault("extraConfigSections", []).append(section)
        draft.note(Outcome.CHECK, value.name, "Neutron has no such option; it is carried for a plugin in the image")
    draft.check_address(value.name)
    if value.secret or "\n" in value.last:
        _into_secret(draft, value, section, key)
        return
    verbatim = value.open_reference or ":" in section
    lines = [ini.quoted(line) for line in value.written] if verbatim else [ini.literal(line) for line in value.lines]
    draft.write((section, key), [line.replace("\n", "") for line in lines])
    if value.open_reference:
        draft.note(Outcome.CHECK, value.name, f"{OPEN_REFERENCE}; each pod fills in its own")
    elif _names_a_path(value):
        advice = "mount it with spec.extraMounts outside /etc/neutron, and name that path"
        draft.note(Outcome.CHECK, value.name, f"what it names is not copied; unless the image has it, {advice}")
    elif _NAMES_AN_ACCOUNT.fullmatch(" ".join(value.name)) and value.last not in ("", "root", "0"):
        draft.note(Outcome.CHECK, value.name, "it names an account of this machine; the image needs that too")


def _names_a_path(value: Value) -> bool:
    by_its_name = _NAMES_A_PATH.fullmatch(value.name[1]) and value.last.startswith("/")
    return bool(value.last and (names_a_file(value.name) or by_its_name))


def _into_secret(draft: Draft, value: Value, section: str, option: str) -> None:
    entries = draft.spec.setdefault("extraConfigFrom", [])
    key = re.sub(r"[^a-zA-Z0-9_]+", "-", f"{section}-{option}")[:200]
    if key in draft.secrets.get(f"{draft.name}-options", ()):
        key += f".{len(entries)}"
    if value.open_reference:
        source = draft.await_secret(f"option-{len(entries) + 1}", [key], value.name, OPEN_REFERENCE)
    else:
        source = draft.secret("options", **{key: value.last})
    reference = {**source, "key": key}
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
        if (owned and owned.refused) or value.secret or name in _FIXED_IN_PODS or name in _NO_DEFAULT:
            _operators_value(draft, value)
        else:
            draft.write(value.written_as, default if default or (value.option and value.option.multi) else [""])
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
    how = "from a Secret" if value.secret else f"to {value.last}"
    draft.note(Outcome.CHANGED, f"[{section}] {key}", f"the files do not set it, and the operator sets it {how}")


def _list_moved_defaults(draft: Draft, known: Catalog) -> None:
    """Those that refer to `state_path`, which the operator sets."""
    if _STATE_PATH not in draft.values or draft.peek(_STATE_PATH) == STATE_FOLDER:
        return
    for option in (each for section in known.values() for each in section.details.values()):
        if option[:2] not in draft.values and any(map(REFERENCE.search, option.default)):
            draft.note(Outcome.CHANGED, option[:2], "the files do not set it, and its default moves with state_path")
