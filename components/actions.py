"""The one translation from verdicts to what a driver does about them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from components import urns
from components.plan.child import Child, Verdict
from kube.kinds import CONFIG_MAP, SECRET, SQL_KINDS, Json
from kube.objects import dig, text_at

Write = Literal["create", "update", "replace", "delete"]

MOST_WRITES = 3
"""After this many identical writes with no in-sync pass between them, assume that another controller reverts them."""


class Action(NamedTuple):
    child: Child
    op: Write | Literal["keep"]
    inputs: Json
    ignore: list[str]
    """Pulumi's `ignore_changes`."""
    patch_first: Json | None
    """A merge patch that must precede the write."""


def actions(children: Iterable[Child]) -> list[Action]:
    """Secrets and ConfigMaps come first, so that what mounts them can depend on them."""
    return [_action(child) for child in sorted(children, key=lambda child: child.id.kind not in (SECRET, CONFIG_MAP))]


def operation(child: Child) -> Write:
    if child.verdict is Verdict.DECLARE:
        return "update" if child.live else "create"
    return "delete" if child.verdict is Verdict.DROP else "replace"


def _action(child: Child) -> Action:
    if not child.pending:
        return Action(child, "keep", urns.inputs_of(child), ["*"], None)
    op = operation(child)
    patch = _guarded(child.live, child.pre_patch) if op == "update" and child.pre_patch else None
    return Action(child, op, urns.inputs_of(child), ["spec.replicas"] if child.scaled and child.live else [], patch)


def retain_patch(live: Json | None) -> Json | None:
    """The patch that makes mariadb-operator leave the schema, user or grant. None if the object needs none."""
    needed = live and live["kind"] in (kind.name for kind in SQL_KINDS) and dig(live, "spec", "cleanupPolicy") != "Skip"
    return _guarded(live, {"spec": {"cleanupPolicy": "Skip"}}) if needed else None


def _guarded(live: Json | None, patch: Json) -> Json:
    return {"metadata": {"uid": text_at(live, "metadata", "uid")}, **patch}
