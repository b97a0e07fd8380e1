"""A MariaDB server, tuned for data that nobody will miss."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sandbox.errors import SandboxError
from sandbox.pki import Authority
from sandbox.real.network import ENVIRONMENT, Network
from sandbox.waiting import until

HOST = "sql.example.com"
"""The one name in the server's certificate."""

_TUNING = [
    "--innodb-buffer-pool-size=128M",
    "--innodb-log-file-size=16M",
    "--innodb-flush-method=nosync",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--innodb-file-per-table=0",
    "--innodb-use-native-aio=0",
    "--debug-no-sync",
]


def quoted(text: str) -> str:
    """A string literal."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class MariaDb:
    """`launcher` is a command that takes the server's as arguments, as to run another version."""

    def __init__(
        self,
        network: Network,
        host: str = HOST,
        *,
        offers_tls: bool = True,
        port: int = 3306,
        launcher: Sequence[str] = (),
    ) -> None:
        self._network, self._host, self._offers_tls = network, host, offers_tls
        self._port, self._launcher = port, launcher
        self._name = "mariadb" if host == HOST else host
        self._folder = network.group.folder / self._name
        self.authority = Authority("database CA")
        self.address = network.server_address(host)
        self.socket = self._folder / "socket"

    def start(self) -> None:
        tls = self.authority.issue(self._host, self._host).write(self._folder / "tls")
        certificate = [f"--ssl-ca={tls / 'ca.crt'}", f"--ssl-cert={tls / 'tls.crt'}", f"--ssl-key={tls / 'tls.key'}"]
        settings = ["--no-defaults", f"--datadir={self._folder / 'data'}", f"--tmpdir={self._folder}", *_TUNING]
        self._network.hub.run(
            [
                *self._launcher,
                "mariadb-install-db",
                *settings,
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--skip-name-resolve",
            ]
        )
        server = self._network.serve(
            self._name,
            [
                *self._launcher,
                "mariadbd",
                *settings,
                "--user=root",
                "--skip-name-resolve",
                "--max-connections=500",
                f"--bind-address={self.address}",
                f"--port={self._port}",
                f"--socket={self.socket}",
                *(certificate if self._offers_tls else ["--skip-ssl"]),
            ],
        )

        def answers() -> bool:
            server.check()
            try:
                return bool(self.sql("SELECT 1"))
            except SandboxError:
                return False

        until(answers, "MariaDB to start", 180)

    def sql(self, *statements: str) -> list[list[str]]:
        """Run statements as root, and return their rows."""
        output = self._network.hub.run(self._client(), input="".join(f"{text};\n" for text in statements))
        return [line.split("\t") for line in output.splitlines()]

    @contextmanager
    def locking(self, query: str) -> Iterator[None]:
        """While entered, whoever writes to the rows that a SELECT finds has to wait."""
        command = self._network.hub.enter([*self._client(), "--unbuffered"])
        with subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
            assert session.stdin and session.stdout
            session.stdin.write(f"BEGIN; {query} FOR UPDATE; SELECT '';\n".encode())
            session.stdin.flush()
            if not session.stdout.readline().strip():
                raise SandboxError(f"there is no row to lock: {query}")
            yield

    def _client(self) -> list[str]:
        login = ["mariadb", "--no-defaults", f"--socket={self.socket}", "--user=root", "--skip-column-names"]
        return [*login, "--batch", "--binary-mode", "--default-character-set=utf8mb4", "--skip-print-query-on-error"]

    def create_database(self, schema: str, user: str, password: str, *, certificate: bool = False) -> None:
        """A schema and its owner, as an administrator makes them. With `certificate`, no login works without one."""
        self.sql(
            f"CREATE DATABASE {identifier(schema)} CHARACTER SET utf8",
            f"CREATE USER {quoted(user)} IDENTIFIED BY {quoted(password)} REQUIRE {'X509' if certificate else 'NONE'}",
            f"GRANT ALL ON {identifier(schema)}.* TO {quoted(user)}",
        )
