"""The immutable ConfigMap that is named after its content, and the pruning of earlier ones."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from components.inputs.references import user_options
from components.inputs.secret_lines import split
from components.inputs.secret_options import publish_secret_options
from components.plan.children import Failure, manifest
from components.plan.context import AnyContext
from components.plan.digests import framed_digest
from components.plan.outcome import Done, Fail, Outcome
from components.plan.result import Event
from components.plan.view import ReadError
from components.workloads.in_use import config_maps_in_use, is_rolling
from components.workloads.rendering import NEWEST, PRIVATE, WORKLOAD_KINDS, Sections, added_options, rendering_of
from components.workloads.status import awaits_deletion
from crds.annotations import CONFIG_BASE_LABEL
from crds.config.owned_keys import find, overridden
from kube.kinds import CONFIG_MAP, DAEMON_SET, Json
from kube.objects import label

_HISTORY = 3


@dataclass
class _ConfigMaps:
    """Makes the ConfigMap of a rendering when it is first asked for. It keeps no context: that would be a cycle."""

    render: Callable[[Any, Sections], Mapping[str, str]]
    labels: Mapping[str, str]
    files: dict[int, Mapping[str, str]] = field(default_factory=dict)
    made: dict[int, Json] = field(default_factory=dict)

    def files_of(self, ctx: AnyContext, number: int) -> Mapping[str, str]:
        if number not in self.files:
            self.files[number] = self.render(ctx, added_options(ctx, number))
        return self.files[number]

    def __call__(self, ctx: AnyContext, number: int) -> Json:
        if number not in self.made:
            whole = self.files_of(ctx, number)
            files = {name: split(text).public if number >= PRIVATE else text for name, text in whole.items()}
            name = f"{ctx.name}-config-{framed_digest({name: text.encode() for name, text in files.items()})[:8]}"
            self.made[number] = manifest(CONFIG_MAP, name, dict(self.labels), immutable=True, data=files)
        return self.made[number]


def publish_renderings(
    ctx: AnyContext,
    render: Callable[[Any, Sections], Mapping[str, str]],
    labels: Mapping[str, str] | None = None,
    tunable: Collection[tuple[str, str]] = (),
) -> Outcome:
    """`render` makes the files, given the options that a rendering adds. If none exist yet, the newest is published.

    `tunable` are options of ours that this spec may override without a report.
    """
    _report_overrides(ctx, tunable)
    base = f"{ctx.name}-config"
    ctx.config_of = config_of = _ConfigMaps(render, {**(labels or {}), CONFIG_BASE_LABEL: _label_value(base)})
    publish_secret_options(ctx, "".join(split(text).secret for text in config_of.files_of(ctx, NEWEST).values()))
    try:
        names = {number: config_of(ctx, number)["metadata"]["name"] for number in _renderings_in_use(ctx)}
        ctx.published = {number for number, name in names.items() if ctx.children.live(CONFIG_MAP, name)} or {NEWEST}
        for number in sorted(ctx.published):
            ctx.children.declare(config_of(ctx, number))
    except ReadError as error:
        return Fail("ConfigError", f"creating config ConfigMap: {error}")
    try:
        inputs = {extra.config_map_ref.name for extra in ctx.spec.extra_mounts or () if extra.config_map_ref}
        _prune(ctx, base, {*names.values(), *inputs})
    except ReadError as error:
        return Fail("ConfigError", f"pruning config ConfigMaps: {error}")
    return Done()


def _renderings_in_use(ctx: AnyContext) -> set[int]:
    numbers = {NEWEST}
    for kind in (kind for kind in WORKLOAD_KINDS if kind in ctx.children.kinds):
        with contextlib.suppress(ReadError):  # the workload's own step reports that
            numbers |= set(map(rendering_of, ctx.children.related(kind)))
    return numbers


def config_refused(failure: Failure) -> Fail:
    if failure.child.kind != CONFIG_MAP:
        return Fail("ApplyFailed", failure.message)
    doing = "pruning config ConfigMaps" if failure.deleting else "creating config ConfigMap"
    return Fail("ConfigError", f"{doing}: {failure.message}")


def _label_value(base: str) -> str:
    """An agent's name may fill a label value on its own."""
    return base[:63].rstrip("-.")


def _prune(ctx: AnyContext, base: str, current: set[str]) -> None:
    """A few are kept for pods of earlier templates. One with a secret goes as soon as there are none."""
    earlier = {
        name: live
        for live in ctx.children.owned(CONFIG_MAP)
        if (name := live["metadata"]["name"]) not in current
        and name.startswith(f"{base}-")
        and label(live, CONFIG_BASE_LABEL) == _label_value(base)
    }
    by_age = sorted(earlier, key=lambda name: (earlier[name]["metadata"].get("creationTimestamp", ""), name))
    leaking = {name for name, live in earlier.items() if any(split(t).secret for t in live.get("data", {}).values())}
    if surplus := set(by_age[:-_HISTORY]) | (leaking if leaking and not is_rolling(ctx.children) else set()):
        # Under `OnDelete`, the nodes that are behind may mount any of them.
        if DAEMON_SET in ctx.children.kinds and any(map(awaits_deletion, ctx.children.owned(DAEMON_SET))):
            return
        for name in sorted(surplus - config_maps_in_use(ctx.children)):
            ctx.children.drop(CONFIG_MAP, name)


def _allowed(ctx: AnyContext) -> set[tuple[str, str]]:
    """Only inline values count: the condition would tell something of a secret one."""
    inline = ((section, *entry) for section, options in ctx.spec.extra_options.items() for entry in options.items())
    owned = ((find(ctx.owner.key.kind, section, key), lines) for section, key, lines in inline)
    return {(each.section, each.key) for each, lines in owned if each and each.allows(lines)}


def _report_overrides(ctx: AnyContext, tunable: Collection[tuple[str, str]]) -> None:
    given = user_options(ctx.spec) - set(tunable) - _allowed(ctx)
    by_section = defaultdict[str, list[str]](list)
    for section, key in given:
        by_section[section].append(key)
    keys = overridden(ctx.owner.key.kind, by_section)
    if not keys:
        message = "spec.extraConfig overrides no operator-owned keys"
        ctx.conditions.set("ExtraConfigHealthy", True, "NoOwnedKeysOverridden", message)
        return
    message = f"spec.extraConfig overrides operator-owned keys: {'; '.join(keys)}"
    if ctx.conditions.set("ExtraConfigHealthy", False, "OwnedKeysOverridden", message):
        ctx.events.append(Event("Warning", "ExtraConfigOwnedKeyOverride", message))
