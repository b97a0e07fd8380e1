"""`extraConfig`, `extraConfigFrom` and `extraConfigSections`: their form, the owned keys, and the release's catalog.

No message quotes a value.
"""

from crds.config import catalog, owned_keys
from crds.config.catalog import section_as_read
from crds.config.settings import Merged, Setting, catalog_of, name_of, settings
from crds.faults import DUPLICATE, FORBIDDEN, INVALID, Fault, Findings, Node, shown, suggestion
from crds.rules.both_kinds import NO_LINE_BREAK, breaks_line
from crds.rules.options import conflicts, values
from crds.rules.spelling import near_miss
from crds.values import release

_NOT_CHECKED = "spec.extraConfig was not validated against an option catalog"
_FIELDS = ("extraConfig", "extraConfigFrom", "extraConfigSections", "openStackRelease")


def findings(kind: str, spec: Node, old: Node, *, keep_stored: bool) -> Findings:
    """With `keep_stored`, a refused key that an update leaves at its stored value only draws a warning."""
    config, version = spec["extraConfig"], spec["openStackRelease"].text
    yield from _opened(spec["extraConfigSections"])
    if not (config.mapping or spec["extraConfigFrom"].items()):
        return
    known = None
    if any(spec[name].value != old[name].value for name in _FIELDS) and not (known := catalog_of(spec)):
        yield config.caution(f"{_NOT_CHECKED}: {_why_no_catalog(version)}")
    for section, keys in config.entries():
        if not section:
            yield config.fault(INVALID, "extraConfig section name must not be empty")
        elif breaks_line(section):
            yield config.fault(INVALID, f"{shown(section)}: extraConfig section name {NO_LINE_BREAK}")
        if "" in keys.mapping:
            yield keys.fault(INVALID, "extraConfig key must not be empty")
    opened = {section_as_read(name.text) for name in spec["extraConfigSections"].items()}
    seen: dict[tuple[str, str], str] = {}
    for setting in settings(spec):
        section, key, node, inline = setting
        if not key:
            continue
        kept = keep_stored and inline and old["extraConfig"].entry(section).entry(key).value == node.value
        found = [*_form(setting), *_owned(kind, spec, setting, kept)]
        if known and (section, key) not in owned_keys.REGISTRY[kind]:
            found += _in_catalog(known, version, setting, section_as_read(section) in opened)
        yield from found
        if not any(isinstance(item, Fault) for item in found):
            yield from _misread(setting)
            yield from _repeated(catalog_of(spec), setting)
        first = seen.setdefault(name_of(catalog_of(spec), section, key), node.path)
        if not inline and first != node.path:
            yield node.fault(DUPLICATE, f"[{section}] {key} is also set by {first}; keep one")
    merged = Merged(spec)
    yield from values.findings(kind, merged)
    yield from conflicts.findings(kind, merged)


def _why_no_catalog(version: str) -> str:
    try:
        release.parse(version)
    except ValueError:
        return "spec.openStackRelease does not name an OpenStack release"
    return f"no catalog for release {shown(version)} is embedded in this operator build"


def section_problem(name: str) -> str:
    if breaks_line(name):
        return f"a section name {NO_LINE_BREAK}"
    if name != name.strip() or "[" in name or "]" in name:
        return "write a section name without brackets, and without a space at either end"
    return 'oslo.config reads only "DEFAULT" in capitals' if name != "DEFAULT" == name.upper() else ""


def _opened(names: Node) -> Findings:
    for name in names.items():
        if problem := section_problem(name.text):
            yield name.invalid(problem)


def _form(setting: Setting) -> Findings:
    if not setting.inline and (problem := section_problem(setting.section)):
        yield setting.node["section"].invalid(problem)
    if any(map(breaks_line, (setting.key, *setting.lines))):
        why = "the rendered INI writes them verbatim, so a newline injects arbitrary config lines"
        block = any(line.endswith("\n") for line in setting.lines)
        advice = "; write `|-` or `>-` to drop a block's last newline" if block else ""
        yield setting.node.fault(INVALID, f"{setting.field} key and value {NO_LINE_BREAK}: {why}{advice}")


def _misread(setting: Setting) -> Findings:
    """Where the catalog does not decide, nothing else stops an indented key from continuing the line above."""
    key = setting.key
    if key != key.strip() or key.startswith(("[", "#", ";")) or ":" in key or "=" in key:
        rule = "must not start with [, # or ;, hold : or =, or start or end with a space"
        yield setting.node.fault(
            INVALID, f"{setting.field} key {rule}: oslo.config would read the line as something else"
        )


def _repeated(known: catalog.Catalog | None, setting: Setting) -> Findings:
    option = catalog.find(known, setting.section, setting.key)
    if not (setting.inline and isinstance(setting.node.value, list) and option) or option.multi:
        return
    spelling = {
        "List": 'write one string with commas between the items, as in "a,b"',
        "Dict": 'write one string of pairs, as in "a:1,b:2"',
    }.get(option.type["name"], "write one value")
    yield setting.node.fault(
        INVALID, f"must be of type string: {setting.key} is not multi-valued, so only its last line counts; {spelling}"
    )


def _owned(kind: str, spec: Node, setting: Setting, kept: bool) -> Findings:
    names = [(setting.section, setting.key)]
    if not setting.inline and (option := catalog.find(catalog_of(spec), *names[0])):
        names.append(option[:2])
    owned = next(filter(None, (owned_keys.find(kind, *name) for name in names)), None)
    if not (owned and owned.refused):
        return
    owner, node = owned.owner, setting.node
    if owner == "spec.ovn.centralRef" and spec["ovn"]["external"]:
        owner = "spec.ovn.external"
    elif owned.section == "ovn" and owner == "spec.chassisRef" and spec["chassis"]:
        owner = "spec.chassis"
    managed = f"{owned.key} is managed via {owner} and"
    field = "; name your own file in spec.apiServer.pasteFile" if owned.key == "api_paste_config" else ""
    if kept:
        kept_as = "the unchanged value is admitted, but remove it"
        yield node.caution(f"{node.path}: {managed} is no longer accepted in extraConfig ({owned.impact}); {kept_as}")
    elif setting.inline:
        yield node.fault(FORBIDDEN, f"{managed} must not be set in extraConfig ({owned.impact}){field}")
    else:
        yield node.fault(FORBIDDEN, f"{managed} must not be set in extraConfigFrom")


def _in_catalog(known: catalog.Catalog, version: str, setting: Setting, opened: bool) -> Findings:
    section, key, node, _ = setting

    def unknown(what: str, name: str, advice: str) -> Fault:
        return node.fault(INVALID, f"{shown(name)}: no such {what} in the neutron {version} option catalog{advice}")

    entry = known.get(section)
    if entry is None and (not opened or section_as_read(section) in known):
        plugin = "; name the section of a plugin in spec.extraConfigSections"
        yield unknown("section", section, suggestion(section, known) or _elsewhere(known, key) or plugin)
    elif entry is None or key in entry.options:
        return
    elif key in entry.deprecated:
        replacement = entry.deprecated[key]
        ending = f", replaced by {replacement}" if replacement else " with no replacement"
        yield setting.caution(f"deprecated option in neutron {version}{ending}")
    elif not opened:
        yield unknown("option", key, _elsewhere(known, key) or suggestion(key, sorted(entry.options)))
    elif near := near_miss(key, entry.options):
        yield setting.caution(f'not an option of neutron {version}; did you mean "{near}"?')


def _elsewhere(known: catalog.Catalog, key: str) -> str:
    sections = [f"[{name}]" for name, section in known.items() if key in section.options]
    return f"; {shown(key)} is an option of {', '.join(sections)}" if sections else ""
