"""How large a rollout may be. Its status has an entry for each target, and etcd stores no object above 1.5 MiB."""

from collections.abc import Sequence

import orjson

from components.rollouts import fields
from components.rollouts.rollout_status import Entry
from components.rollouts.selection import Selected
from crds.rollout import RolloutSpec
from kube.kinds import Json
from kube.objects import dig

MOST_TARGETS = 2000
MOST_KIB = 1200
"""For the rollout with its entries, before their messages."""

_MESSAGES_BYTES = 192 * 1024
_SHORTEST_MESSAGE_BYTES, _LONGEST_MESSAGE_BYTES = 96, 4096
# The keys of an entry, and the values whose length does not depend on the target.
_ENTRY_BYTES = 420


def excess(rollout: Json, spec: RolloutSpec, selected: Sequence[Selected]) -> str:
    """Which limit it passes, or an empty string. It stops counting there."""
    advice = "split it into several rollouts"
    if len(selected) > MOST_TARGETS:
        return f"spec.selector selects {len(selected)} targets, and a rollout takes at most {MOST_TARGETS}; {advice}"
    size = len(orjson.dumps([rollout["spec"], dig(rollout, "metadata", "annotations")]))
    for target, wave in selected:
        metadata, cluster = target["metadata"], dig(target, "spec", "targetClusterRef", "name")
        undo = fields.undo_of(target, spec.patches[target["kind"]]) if spec.patches else ""
        size += _ENTRY_BYTES + len(orjson.dumps([metadata.get("namespace"), metadata["name"], cluster, wave, undo]))
        if size > MOST_KIB * 1024:
            cause = "the names of its targets, and each value that its patches replace"
            return f"its status would pass the limit of {MOST_KIB} KiB, since it holds {cause}; {advice}"
    return ""


def shorten_messages(entries: Sequence[Entry]) -> None:
    """The messages share one allowance."""
    said = [entry for entry in entries if entry.message]
    room = min(max(_MESSAGES_BYTES // (len(said) or 1), _SHORTEST_MESSAGE_BYTES), _LONGEST_MESSAGE_BYTES)
    for entry in said:
        while (size := len(orjson.dumps(entry.message))) > room:
            entry.message = entry.message[: len(entry.message) * room // size - 8] + " ..."
