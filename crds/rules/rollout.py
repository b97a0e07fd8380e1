"""The rules of both kinds of rollout.

A patch is refused here only for what no target could take. Whether the patched spec is admitted depends on the target,
so the rollout checks that before it starts.
"""

from crds.blocks import windows
from crds.defaults import without_nulls
from crds.definitions import DEFINITIONS
from crds.faults import DUPLICATE, FORBIDDEN, INVALID, REQUIRED, Findings, Node, WrongTypeFault, shown, suggestion
from crds.rollout import ONE_CHECK
from crds.rules import labels
from crds.schema_faults import schema_faults
from crds.values import cron, duration
from kube.kinds import AGENT, NEUTRON, ROLLOUT

_PATCHED = (NEUTRON.name, AGENT.name)
_LONGEST_DURATION = 32


def findings(root: Node, old: Node) -> Findings:
    spec = root["spec"]
    yield from labels.selector(spec["selector"])
    yield from labels.selector(spec["namespaceSelector"])
    if spec["patches"] and spec["repeat"].value is True:
        yield spec["repeat"].fault(INVALID, "repeat is only for a rollout without patches")
    for window in spec["windows"].items():
        yield from _window(window)
    for check in (check for wave in spec["waves"].items() for check in wave["checks"].items()):
        if (check["cronJobRef"].value is not None) == (check["builtIn"].value is True):
            yield check.fault(INVALID, ONE_CHECK)
        if root["kind"].text == ROLLOUT.name and (namespace := check["cronJobRef"]["namespace"]):
            yield namespace.fault(FORBIDDEN, "a NeutronRollout takes its checks from its own namespace")
    for kind, patch in spec["patches"].entries():
        if kind in _PATCHED:
            yield from _patch(kind, patch)
        else:
            yield patch.fault(INVALID, f"patches may only name {' and '.join(_PATCHED)}{suggestion(kind, _PATCHED)}")
    yield from _waves(spec["waves"])
    yield from _timeout(spec["timeout"])
    for name in ("selector", "patches", "waves"):
        if old and spec[name].value != old[name].value:
            yield spec[name].fault(INVALID, f"{name} is immutable; delete the rollout and create another")


def _patch(kind: str, patch: Node) -> Findings:
    for name in patch.mapping:
        if name != "spec":
            yield patch[name].fault(FORBIDDEN, "a patch may only change spec, so it starts with `spec:`")
    spec = patch["spec"]
    if not spec.mapping:
        yield spec.fault(REQUIRED, "the patch must change at least one field of spec")
        return
    for fault in schema_faults(DEFINITIONS[kind].spec, Node(without_nulls(spec.value), spec.path)):
        if fault.type == FORBIDDEN or isinstance(fault, WrongTypeFault):
            yield fault


def _waves(waves: Node) -> Findings:
    names: set[str] = set()
    takes_all = None
    for wave in waves.items():
        name, selector = wave["name"], wave["selector"]
        if name.text and name.text in names:
            yield name.fault(DUPLICATE, f"{shown(name.text)}: wave names must be unique")
        names.add(name.text)
        yield from labels.selector(selector)
        if takes_all:
            yield wave.caution(
                f"{wave.path} gets no target: {takes_all} has no selector, so it takes all that are left"
            )
        elif not (selector["matchLabels"].mapping or selector["matchExpressions"].items()):
            takes_all = wave.path


def _window(window: Node) -> Findings:
    schedule, zone = window["schedule"], window["timeZone"]
    if zone and not windows.is_zone(zone.text):
        yield zone.invalid("unknown time zone; write it like Europe/Berlin")
    try:
        cron.check(schedule.text)
    except ValueError as error:
        if schedule:
            yield schedule.invalid(str(error))
        return
    if why := windows.never_opens(schedule.text, window["duration"].text[:_LONGEST_DURATION], "UTC"):
        yield window.caution(f"{window.path} never opens, so the rollout will not start: {why}")


def _timeout(timeout: Node) -> Findings:
    try:
        if duration.seconds(timeout.text[:_LONGEST_DURATION]) == 0:
            yield timeout.invalid("timeout must be greater than zero")
    except ValueError:
        return  # the schema names it
