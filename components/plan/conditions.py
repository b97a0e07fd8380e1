"""A resource's conditions during one pass."""

from collections.abc import Iterable

from kube.kinds import Json
from kube.objects import dig, timestamp
from neutron_base.redact import redact

_MESSAGE_LIMIT = 8192


class Conditions:
    """Starts from the stored conditions. One that ends the pass as it began keeps its transition time."""

    def __init__(self, resource: Json, now: float) -> None:
        self.generation: int = resource["metadata"].get("generation", 1)
        self._now = now
        self._stored: dict[str, Json] = {entry["type"]: entry for entry in dig(resource, "status", "conditions") or ()}
        self._current = dict(self._stored)

    def set(self, type_: str, status: bool | None, reason: str, message: str) -> bool:
        """None is Unknown. Returns whether that says something else than the stored condition."""
        word = "Unknown" if status is None else str(status)
        message = redact(message)
        if len(message) > _MESSAGE_LIMIT:
            # The API server puts the field first and the rule last, around a quote of the value.
            message = f"{message[: _MESSAGE_LIMIT - 325]} ... {message[-320:]}"
        stored = self._stored.get(type_, {})
        unchanged = stored.get("status") == word
        self._current[type_] = {
            "type": type_,
            "status": word,
            "reason": reason,
            "message": message,
            "observedGeneration": self.generation,
            "lastTransitionTime": stored["lastTransitionTime"] if unchanged else timestamp(self._now),
        }
        return not unchanged or (stored.get("reason"), stored.get("message")) != (reason, message)

    def remove(self, type_: str) -> None:
        self._current.pop(type_, None)

    def reset(self) -> None:
        self._current = dict(self._stored)

    def take(self, other: "Conditions", types: Iterable[str]) -> None:
        self._current |= {type_: entry for type_, entry in other._current.items() if type_ in types}

    def message(self, type_: str) -> str:
        return str(self._current[type_]["message"])

    def is_true(self, type_: str) -> bool:
        """True, and at the current generation."""
        entry = self._current.get(type_, {})
        return entry.get("status") == "True" and entry.get("observedGeneration") == self.generation

    def set_ready(self, types: Iterable[str], obstacle: str = "") -> None:
        """`obstacle` is a cause that no condition shows."""
        for type_ in types:
            if not obstacle and not self.is_true(type_):
                entry = self._current.get(type_, {})
                said = entry.get("status") == "False"
                obstacle = f"{type_}: {entry['message']}" if said else f"{type_} has not been reached"
        if obstacle:
            self.set("Ready", False, "NotAllReady", obstacle)
        else:
            self.set("Ready", True, "AllReady", "All sub-conditions are ready")

    def as_list(self) -> list[Json]:
        return list(self._current.values())
