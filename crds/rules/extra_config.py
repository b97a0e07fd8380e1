"""`spec.extraConfig`: its form, the owned keys, and the release's catalog. No message quotes a value."""

from crds import catalog, owned_keys, release
from crds.faults import FORBIDDEN, INVALID, Fault, Findings, Node, shown, suggestion
from crds.rules.both_kinds import NO_LINE_BREAK, breaks_line

_NOT_CHECKED = "spec.extraConfig was not validated against an option catalog"


def findings(kind: str, spec: Node, old: Node, *, keep_stored: bool) -> Findings:
    """With `keep_stored`, a refused key that an update leaves at its stored value only draws a warning."""
    config, stored = spec["extraConfig"], old["extraConfig"]
    if not config.mapping:
        return
    known, version = None, spec["openStackRelease"].text
    if config.value != stored.value or version != old["openStackRelease"].text:
        try:
            known = catalog.load(release.parse(version))
        except ValueError:
            yield config.caution(f"{_NOT_CHECKED}: spec.openStackRelease does not name an OpenStack release")
        else:
            if known is None:
                why = f"no catalog for release {shown(version)} is embedded in this operator build"
                yield config.caution(f"{_NOT_CHECKED}: {why}")
    for section, options in config.entries():
        if not section:
            yield config.fault(INVALID, "extraConfig section name must not be empty")
        elif breaks_line(section):
            yield config.fault(INVALID, f"{shown(section)}: extraConfig section name {NO_LINE_BREAK}")
        for key, value in options.entries():
            kept = keep_stored and stored.entry(section).entry(key).value == value.value
            found = [*_form(options, key), *_owned(kind, spec, section, key, kept)]
            if known and key and (section, key) not in owned_keys.REGISTRY[kind]:
                found += _in_catalog(known, version, section, key, value)
            yield from found or _misread(key, value)


def _form(options: Node, key: str) -> Findings:
    value = options.entry(key)
    if not key:
        yield options.fault(INVALID, "extraConfig key must not be empty")
    if breaks_line(key) or breaks_line(value.text):
        why = "the rendered INI writes them verbatim, so a newline injects arbitrary config lines"
        advice = "; write `|-` or `>-` to drop a block's last newline" if value.text.endswith("\n") else ""
        yield value.fault(INVALID, f"extraConfig key and value {NO_LINE_BREAK}: {why}{advice}")


def _misread(key: str, value: Node) -> Findings:
    """Without a catalog, nothing else stops an indented key from continuing the value on the line above."""
    if key != key.strip() or key.startswith(("[", "#", ";")) or ":" in key or "=" in key:
        rule = "must not start with [, # or ;, hold : or =, or start or end with a space"
        yield value.fault(INVALID, f"extraConfig key {rule}: oslo.config would read the line as something else")


def _owned(kind: str, spec: Node, section: str, key: str, kept: bool) -> Findings:
    owned = owned_keys.find(kind, section, key)
    if not (owned and owned.refused):
        return
    value = spec["extraConfig"].entry(section).entry(key)
    owner = owned.owner
    if owner == "spec.ovn.centralRef" and spec["ovn"]["external"]:
        owner = "spec.ovn.external"
    elif owned.section == "ovn" and owner == "spec.chassisRef" and spec["chassis"]:
        owner = "spec.chassis"
    managed = f"{owned.key} is managed via {owner} and"
    if kept:
        kept_as = "the unchanged value is admitted, but remove it"
        yield value.caution(f"{value.path}: {managed} is no longer accepted in extraConfig ({owned.impact}); {kept_as}")
    else:
        yield value.fault(FORBIDDEN, f"{managed} must not be set in extraConfig ({owned.impact})")


def _in_catalog(known: catalog.Catalog, version: str, section: str, key: str, value: Node) -> Findings:
    def unknown(what: str, name: str, advice: str) -> Fault:
        return value.fault(INVALID, f"{shown(name)}: no such {what} in the neutron {version} option catalog{advice}")

    if section not in known:
        yield unknown("section", section, suggestion(section, known) or _elsewhere(known, key))
    elif key in known[section].deprecated:
        replacement = known[section].deprecated[key]
        ending = f", replaced by {replacement}" if replacement else " with no replacement"
        yield value.caution(f"spec.extraConfig [{section}] {key}: deprecated option in neutron {version}{ending}")
    elif key not in known[section].options:
        yield unknown("option", key, _elsewhere(known, key) or suggestion(key, sorted(known[section].options)))


def _elsewhere(known: catalog.Catalog, key: str) -> str:
    sections = [f"[{name}]" for name, section in known.items() if key in section.options]
    return f"; {shown(key)} is an option of {', '.join(sections)}" if sections else ""
