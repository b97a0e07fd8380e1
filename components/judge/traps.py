"""Upgrades after whose expand the old release's pods cannot start again. The release's file names them."""

from components.judge.losses import options_of
from crds import releases
from crds.blocks.status import schema_in
from crds.config.settings import items_of
from crds.neutron import NeutronSpec
from kube.kinds import Json
from kube.objects import text_at


def why_pods_fail(spec: NeutronSpec, old: str, expanded_to: str) -> str:
    """Why pods of release `old` with this spec's options cannot start on that schema, or nothing."""
    for trap in releases.traps(old, expanded_to):
        value = options_of(spec).value((trap.section, trap.option))
        if value is None or set(trap.items) & set(items_of(value)):
            has = "has" if value is not None else "comes from a Secret or another option, and so may have"
            return (
                f"pods of {old} cannot start on the schema of {expanded_to} while [{trap.section}] {trap.option} "
                f"{has} {trap.items[0]}: {trap.cause}"
            )
    return ""


def of_upgrade(before: NeutronSpec | None, after: NeutronSpec, record: Json) -> str:
    """The options that count are those of the old pods, whatever the edit does to them."""
    installed = text_at(record, "installedRelease")
    running = before if before and before.open_stack_release == installed else after
    return why_pods_fail(running, installed, after.open_stack_release)


def expanded_to(record: Json) -> str:
    """The release beyond the installed one whose expand may have changed the schema, if any."""
    schema, phase = schema_in(record), record.get("upgradePhase")
    begun = phase and (phase != "Expanding" or schema.expanding)
    return text_at(record, "targetRelease") if begun else schema.expanded_to


def of_installed(spec: NeutronSpec, record: Json) -> str:
    """For a spec that aborts an upgrade, or comes after an abort."""
    installed = spec.open_stack_release == record.get("installedRelease")
    return why_pods_fail(spec, spec.open_stack_release, expanded_to(record)) if installed else ""
