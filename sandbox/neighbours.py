"""Stands in for mariadb-operator and a Gateway controller."""

import base64
import copy
from collections import defaultdict
from typing import NamedTuple

from kube.blocking import run
from kube.client import Client
from kube.kinds import DATABASE, GRANT, HTTP_ROUTE, MARIADB, SECRET, SQL_KINDS, USER, Json, Kind, kind_of
from kube.objects import dig, is_terminating, is_true
from sandbox.errors import SandboxError
from sandbox.sql_server import SqlServer, as_stored
from sandbox.stand_in import Key, Rule, StandIn, key_of, now
from sandbox.waiting import until

WATCH_LABEL = "k8s.mariadb.com/watch"
GATEWAY_CONTROLLER = "example.com/gateway"


class Dropped(NamedTuple):
    namespace: str
    name: str
    schema: str


class _Attempt(NamedTuple):
    version: str
    error: str


class Neighbours(StandIn):
    """Provisions every Database, User and Grant on a simulated server, and accepts every HTTPRoute.

    As with mariadb-operator, an object gets a finalizer once it is made, which drops it unless its `cleanupPolicy` is
    `Skip`. Both wait while the MariaDB is not Ready. A User's password is read again when the User changes, its Secret
    has the watch label, or the last attempt failed. A test plays the timer that also does, with `requeue`.
    A status that someone else writes stands until there is something new to report.
    """

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._dropped: dict[str, Dropped] = {}
        self._servers: defaultdict[Key, SqlServer] = defaultdict(SqlServer)
        self._attempts: dict[str, _Attempt] = {}
        self._to_reread: set[Key] = set()
        self._accepted: dict[str, int] = {}
        self._sql = {kind: self._track(kind, self._sync_sql, self._forget) for kind in SQL_KINDS}
        self._track(SECRET, self._wake_users)
        self._track(MARIADB, self._server_changed, self._wake_sql)
        self._track(HTTP_ROUTE, self._accept, self._forget)

    def pause(self, namespace: str | None, *kinds: Kind) -> Rule:
        """Provision nothing and write no status for these kinds (by default, any) until the rule is released."""
        return self._enforce(Rule(namespace, "pause", lambda obj: not kinds or kind_of(obj) in kinds))

    def requeue(self, namespace: str) -> None:
        """Make every object again from what it says now, as mariadb-operator 0.38 does every 30 seconds."""

        async def again() -> None:
            for kind in SQL_KINDS:
                for obj in await self.client.list(kind, namespace):
                    if last := self._attempts.get(uid := obj["metadata"]["uid"]):
                        self._attempts[uid] = last._replace(version="")
                    await self._sync_sql(obj)

        until(lambda: run(again()) is None, "the stand-in to make every Database, User and Grant again")

    def dropped(self, namespace: str | None = None) -> list[Dropped]:
        """The schemas that mariadb-operator would have dropped by now: Databases deleted without `Skip`."""
        self._await_finalizers(namespace)
        return [entry for entry in list(self._dropped.values()) if namespace in (None, entry.namespace)]

    def server(self, namespace: str, name: str = "mariadb") -> SqlServer:
        """What that MariaDB holds, once every deletion that does not wait for it has been carried out."""

        async def snapshot() -> SqlServer:
            return copy.deepcopy(self._servers[namespace, name])

        self._await_finalizers(namespace)
        return run(snapshot())

    def _await_finalizers(self, namespace: str | None) -> None:
        async def caught_up() -> bool:
            served = (kind for kind, tracker in self._sql.items() if tracker.informer.served)
            objects = [(kind, obj) for kind in served for obj in await self.client.list(kind, namespace)]
            left = [obj for kind, obj in objects if is_terminating(obj) and _finalizer(kind) in _finalizers(obj)]
            return all([_is_down(await self._mariadb_of(obj)) for obj in left])

        until(lambda: run(caught_up()), "the stand-in to finalize every deleted Database, User and Grant")

    async def _sync_sql(self, obj: Json) -> None:
        ours, finalizers = _finalizer(kind_of(obj)), _finalizers(obj)
        if _is_down(server := await self._mariadb_of(obj)):
            return
        if is_terminating(obj):
            if ours in finalizers:
                if server and not is_terminating(server):
                    self._sql_deleted(obj)
                await self._patch(obj, {"finalizers": [name for name in finalizers if name != ours]})
        elif not self._rule_for(obj, "pause"):
            await self._provision(obj, server)

    async def _mariadb_of(self, obj: Json) -> Json | None:
        namespace, name = _server_key(obj)
        return await self.client.get(MARIADB, namespace, name) if name else None

    async def _server_changed(self, server: Json) -> None:
        self._wake_sql(server)

    def _wake_sql(self, server: Json) -> None:
        for tracker in self._sql.values():
            tracker.wake_namespace(key_of(server)[0])

    async def _provision(self, obj: Json, server: Json | None) -> None:
        uid, version = obj["metadata"]["uid"], obj["metadata"]["resourceVersion"]
        last = self._attempts.get(uid, _Attempt("", ""))
        woken = obj["kind"] == USER.name and key_of(obj) in self._to_reread
        if last.version == version and not (woken or last.error):
            return
        if woken:
            self._to_reread.discard(key_of(obj))
        error = ""
        try:
            if not server:
                raise SandboxError("MariaDB not found")
            await self._execute(obj, await self._read_password(obj))
        except SandboxError as failure:
            error = f"Error creating {obj['metadata']['name']}: {failure}"
        if not error and (ours := _finalizer(kind_of(obj))) not in _finalizers(obj):
            await self._patch(obj, {"finalizers": [*_finalizers(obj), ours]})
            return  # that change brings it back for its status
        if error != last.error or not obj.get("status"):
            verdict = condition("Ready", "Failed" if error else "Created", holds=not error, message=error or "Created")
            await self._set_status(obj, {"conditions": [verdict]})
        self._attempts[uid] = _Attempt(version, error)

    async def _read_password(self, obj: Json) -> str | None:
        if not (reference := obj["spec"].get("passwordSecretKeyRef")):
            return None
        secret = await self.client.get(SECRET, key_of(obj)[0], reference["name"])
        if (value := dig(secret, "data", reference["key"])) is None:
            raise SandboxError(f"error reading user password secret: no {reference['key']} in {reference['name']}")
        return base64.b64decode(value).decode(errors="replace")

    async def _execute(self, obj: Json, password: str | None) -> None:
        """Make it on the server, or raise a SandboxError with what the server said."""
        if obj["kind"] == DATABASE.name:
            self._server_of(obj).schemas.add(sql_name(obj))
        elif obj["kind"] == USER.name:
            self._server_of(obj).passwords[sql_name(obj)] = password and as_stored(password)
            self._sql[GRANT].wake_namespace(key_of(obj)[0])
        elif obj["spec"].get("username") not in self._server_of(obj).passwords:
            raise SandboxError("Error 1133 (28000): Can't find any matching row in the user table")

    def _sql_deleted(self, obj: Json) -> None:
        if obj["spec"].get("cleanupPolicy") == "Skip":
            return
        if obj["kind"] == DATABASE.name:
            self._server_of(obj).schemas.discard(sql_name(obj))
            self._dropped[obj["metadata"]["uid"]] = Dropped(*key_of(obj), sql_name(obj))
        elif obj["kind"] == USER.name:
            self._server_of(obj).passwords.pop(sql_name(obj), None)

    def _server_of(self, obj: Json) -> SqlServer:
        return self._servers[_server_key(obj)]

    async def _wake_users(self, secret: Json) -> None:
        watched = WATCH_LABEL in secret["metadata"].get("labels", {})
        for key, user in self._sql[USER].objects.items():
            if (key[0], dig(user, "spec", "passwordSecretKeyRef", "name")) != key_of(secret):
                continue
            last = self._attempts.get(user["metadata"]["uid"])
            if watched or not last or last.error:
                self._to_reread.add(key)
                self._sql[USER].wake(key)

    async def _accept(self, route: Json) -> None:
        uid, generation = route["metadata"]["uid"], route["metadata"]["generation"]
        if self._accepted.get(uid) == generation or self._rule_for(route, "pause"):
            return
        reported = dig(route, "status", "parents") or []
        others = [entry for entry in reported if entry.get("controllerName") != GATEWAY_CONTROLLER]
        if uid in self._accepted or others != reported or not route.get("status"):
            accepted = condition("Accepted", "Accepted") | {"observedGeneration": generation}
            verdict = {"controllerName": GATEWAY_CONTROLLER, "conditions": [accepted]}
            parents = [{"parentRef": parent, **verdict} for parent in route["spec"].get("parentRefs", [])]
            await self._set_status(route, {"parents": others + parents})
        self._accepted[uid] = generation

    def _forget(self, obj: Json) -> None:
        for by_uid in (self._attempts, self._accepted):
            by_uid.pop(obj["metadata"]["uid"], None)

    async def _set_status(self, obj: Json, status: Json) -> None:
        # Guarded by the version, so that a status that a test has just written stands.
        patch = {"metadata": {"resourceVersion": obj["metadata"]["resourceVersion"]}, "status": status}
        await self.client.patch(kind_of(obj), *key_of(obj), patch, subresource="status")

    async def _patch(self, obj: Json, metadata: Json) -> None:
        guard = {"resourceVersion": obj["metadata"]["resourceVersion"]}
        await self.client.patch(kind_of(obj), *key_of(obj), {"metadata": guard | metadata})


def sql_name(obj: Json) -> str:
    """Of a Database's schema, or of a User's account."""
    return str(obj["spec"].get("name") or obj["metadata"]["name"])


def _server_key(obj: Json) -> Key:
    reference = obj["spec"].get("mariaDbRef", {})
    return reference.get("namespace") or key_of(obj)[0], reference.get("name", "")


def _is_down(server: Json | None) -> bool:
    return server is not None and not is_terminating(server) and not is_true(server)


def _finalizer(kind: Kind) -> str:
    return f"{kind.name.lower()}.{kind.group}/finalizer"


def _finalizers(obj: Json) -> list[str]:
    return list(obj["metadata"].get("finalizers", ()))


def condition(name: str, reason: str, *, holds: bool = True, message: str = "") -> Json:
    return {"type": name, "status": str(holds), "reason": reason, "message": message, "lastTransitionTime": now()}
