"""Stands in for mariadb-operator, against a real server."""

import asyncio

from kube.client import Client
from kube.kinds import DATABASE, GRANT, Json
from sandbox.neighbours import Neighbours, sql_name
from sandbox.real.servers.mariadb import MariaDb, identifier, quoted
from sandbox.sql_server import as_stored


class RealNeighbours(Neighbours):
    """A Database, User or Grant is Ready once the server has it. Every MariaDB object stands for the same server."""

    def __init__(self, client: Client, server: MariaDb) -> None:
        super().__init__(client)
        self._server = server

    async def _execute(self, obj: Json, password: str | None) -> None:
        await super()._execute(obj, password)
        await asyncio.to_thread(self._server.sql, *self._statements(obj, as_stored(password or "")))

    def _statements(self, obj: Json, password: str) -> list[str]:
        spec = obj["spec"]
        if obj["kind"] == DATABASE.name:
            encoding = f"CHARACTER SET {quoted(spec['characterSet'])} COLLATE {quoted(spec['collate'])}"
            return [f"CREATE DATABASE IF NOT EXISTS {identifier(sql_name(obj))} {encoding}"]
        if obj["kind"] == GRANT.name:
            table = "*" if spec["table"] == "*" else identifier(spec["table"])
            privileges = ", ".join(spec["privileges"])
            return [f"GRANT {privileges} ON {identifier(spec['database'])}.{table} TO {quoted(spec['username'])}"]
        account = f"{quoted(sql_name(obj))} IDENTIFIED BY {quoted(password)}"
        account += f" WITH MAX_USER_CONNECTIONS {spec['maxUserConnections']:d}"
        return [f"CREATE USER IF NOT EXISTS {account}", f"ALTER USER {account}"]

    def _sql_deleted(self, obj: Json) -> None:
        super()._sql_deleted(obj)
        if obj["spec"].get("cleanupPolicy") == "Skip" or obj["kind"] == GRANT.name:
            return
        name = identifier(sql_name(obj)) if obj["kind"] == DATABASE.name else quoted(sql_name(obj))
        self.spawn(asyncio.to_thread(self._server.sql, f"DROP {obj['kind'].upper()} IF EXISTS {name}"))
