"""The watch cache of one kind.

It knows every object's name and version, and keeps a body only where one is wanted, as compressed JSON. It is never
older than what a direct read or one of our own writes has shown it.
"""

import logging
import time
import zlib
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import orjson

from kube.client import Client
from kube.informer import Informer
from kube.kinds import CONFIG_MAP, SECRET, Json, Kind
from reconcile_loop.runtime.queue import Key

log = logging.getLogger(__name__)

# A watch that is this far behind is broken, or the server's versions have gone back, as after a restore.
_LONGEST_LAG = 60.0
_DELETED = float("inf")


class CacheEntry(NamedTuple):
    version: int
    owner: Hashable | None
    body: bytes | None


class WatchEvent(NamedTuple):
    kind: Kind
    key: Key
    owners: set[Hashable]
    """Before and after."""
    obj: Json | None
    """None if it is gone. Of a Secret or ConfigMap, it may be the metadata alone."""
    initial: bool = False
    """It comes from the first list, which every reader of the kind waits for."""
    last: Json | None = None
    """What it was when it was deleted, if the watch told."""


class _Lead(NamedTuple):
    """What we know of an object ahead of the watch."""

    version: float
    uid: str
    since: float


def key_of(obj: Json) -> Key:
    return Key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])


def _packed(obj: Json) -> bytes:
    return zlib.compress(orjson.dumps(obj), zlib.Z_BEST_SPEED)


def _unpacked(body: bytes) -> Json:
    obj: Json = orjson.loads(zlib.decompress(body))
    return obj


class Store:
    """`owner_of` says whom an object concerns. `keeps` says by that whether its body is kept before it is asked for."""

    def __init__(
        self,
        client: Client,
        kind: Kind,
        namespace: str | None,
        *,
        owner_of: Callable[[Json], Hashable | None],
        on_change: Callable[[WatchEvent], None],
        on_state: Callable[[], None],
        keeps: Callable[[Hashable | None], bool],
        labels: str = "",
    ) -> None:
        self.kind = kind
        self.entries: dict[Key, CacheEntry] = {}
        self._client, self._find_owner, self._listener, self._keeps = client, owner_of, on_change, keeps
        self._by_owner: dict[Hashable, set[Key]] = {}
        self._leads: dict[Key, _Lead] = {}
        self._complete_to = 0
        """Up to this version, the watch has told of every deletion."""
        self._names_only = kind in (SECRET, CONFIG_MAP)
        self.informer = Informer(
            client,
            kind,
            namespace,
            on_change=self._streamed,
            on_delete=self._streamed_deletion,
            on_listed=self._listed,
            on_state=on_state,
            labels=labels,
            metadata=self._names_only,
        )

    def get(self, key: Key) -> Json | None:
        """The object, if its body is here."""
        entry = self.entries.get(key)
        return _unpacked(entry.body) if entry and entry.body else None

    def objects(self) -> Iterator[Json]:
        """Those whose bodies are here now. Another thread may call this."""
        return (_unpacked(entry.body) for entry in list(self.entries.values()) if entry.body)

    def keys_of(self, owner: Hashable) -> list[Key]:
        return sorted(self._by_owner.get(owner, ()))

    async def fetch(self, key: Key) -> Json | None:
        """Read the object from the API server, and keep it."""
        before, complete_to = self.entries.get(key), self._complete_to
        obj = await self._client.get(self.kind, *key)
        if obj and self._deleted_since(obj) and (self._complete_to != complete_to or before):
            return None
        if obj:
            self._take(obj)
        elif before and self.entries.get(key) is before:
            uid = _unpacked(before.body)["metadata"]["uid"] if before.body else ""
            self._leads[key] = _Lead(_DELETED, uid, time.monotonic())
            self._remove(key)
        return obj

    def observe(self, obj: Json) -> None:
        """Take in an object that a read or a write returned, unless its deletion has overtaken that answer."""
        if not self._deleted_since(obj):
            self._take(obj)

    def _deleted_since(self, obj: Json) -> bool:
        key, metadata = key_of(obj), obj["metadata"]
        lead = self._leads.get(key)
        seen_gone = lead is not None and lead.version == _DELETED and lead.uid in ("", metadata.get("uid"))
        return key not in self.entries and (seen_gone or int(metadata["resourceVersion"]) <= self._complete_to)

    def _take(self, obj: Json) -> None:
        key, version = key_of(obj), int(obj["metadata"]["resourceVersion"])
        entry = self.entries.get(key)
        if entry is None or entry.version < version:
            self._leads[key] = _Lead(version, "", time.monotonic())
        if entry is None or entry.version <= version:
            self._put(key, version, obj, _packed(obj))

    def _outdated(self, key: Key, version: int, uid: str) -> bool:
        lead = self._leads.get(key)
        if lead and time.monotonic() - lead.since < _LONGEST_LAG:
            behind = uid == lead.uid if lead.version == _DELETED else version < lead.version
            if behind:
                return True
        self._leads.pop(key, None)
        return False

    def _streamed(self, obj: Json) -> None:
        key, version = key_of(obj), int(obj["metadata"]["resourceVersion"])
        entry = self.entries.get(key)
        if self._outdated(key, version, obj["metadata"].get("uid", "")) or (entry and entry.version == version):
            return
        wanted = not self._names_only and self._keeps(self._owner_of(obj))
        self._put(key, version, obj, _packed(obj) if wanted else None)

    def _streamed_deletion(self, obj: Json) -> None:
        self._complete_to = int(obj["metadata"]["resourceVersion"])
        if not self._outdated(key_of(obj), self._complete_to, "any"):
            self._remove(key_of(obj), obj)

    def _listed(self, present: set[tuple[str, str]], version: str) -> None:
        self._complete_to = int(version)
        for key in (self.entries.keys() | self._leads.keys()) - present:
            if not self._outdated(key, int(version), "any"):
                self._remove(key)

    def _put(self, key: Key, version: int, obj: Json, body: bytes | None) -> None:
        old, owner = self._unindex(key), self._owner_of(obj)
        self.entries[key] = CacheEntry(version, owner, body)
        if owner is not None:
            self._by_owner.setdefault(owner, set()).add(key)
        if old is None or old.version != version:
            owners = {owner, old and old.owner} - {None}
            self._on_change(WatchEvent(self.kind, key, owners, obj, not self.informer.answered.is_set()))

    def _remove(self, key: Key, last: Json | None = None) -> None:
        old = self._unindex(key)
        if old or last:
            owners = {old and old.owner, self._owner_of(last) if last else None} - {None}
            self._on_change(WatchEvent(self.kind, key, owners, None, last=last))

    def _owner_of(self, obj: Json) -> Hashable | None:
        """Anyone may write anything into an object, and one that cannot be read must not end the watch of the rest."""
        try:
            return self._find_owner(obj)
        except Exception as error:  # noqa: BLE001
            log.warning("cannot tell whose %s %s is (%s)", self.kind.name, key_of(obj), type(error).__name__)
            return None

    def _on_change(self, change: WatchEvent) -> None:
        try:
            self._listener(change)
        except Exception:
            log.exception("a change of %s %s could not be handled", self.kind.name, change.key)

    def _unindex(self, key: Key) -> CacheEntry | None:
        old = self.entries.pop(key, None)
        if old and old.owner is not None:
            self._by_owner[old.owner].discard(key)
            if not self._by_owner[old.owner]:
                del self._by_owner[old.owner]
        return old
