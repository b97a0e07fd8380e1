"""RabbitMQ, which the Service `bus` of a cloud can lead to."""

import itertools
import json
from pathlib import Path
from urllib.parse import quote

from sandbox.errors import SandboxError
from sandbox.pki import Identity
from sandbox.real.network import ENVIRONMENT, Network
from sandbox.waiting import until

PORT = 5672

_PROGRAMS = Path("/usr/lib/rabbitmq/bin")
# One scheduler, which sleeps when it is idle.
_ERLANG = "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none"
# Erlang's helpers leave their process group. They cannot leave a process namespace.
_CONTAINED = ["unshare", "--pid", "--mount-proc", "--kill-child"]
# Brokers share the sandbox's network, in which Erlang listens on every address.
_erlang_ports = itertools.count(25672)


class Broker:
    """It starts in the background. `user` may do anything in the default virtual host.

    With `tls`, it takes no plain connection.
    """

    def __init__(
        self,
        network: Network,
        user: str = "neutron",
        password: str = "plain",
        name: str = "rabbitmq",
        tls: Identity | None = None,
    ) -> None:
        if not _PROGRAMS.is_dir():
            raise SandboxError("the broker needs the system package rabbitmq-server")
        self._network = network
        self.address = network.server_address()
        folder = network.group.folder / name
        folder.mkdir()
        settings = {"default_user": user, "default_pass": password}
        settings[f"listeners.{'ssl' if tls else 'tcp'}.1"] = f"{self.address}:{PORT}"
        if tls:
            files = {"cacertfile": "ca.crt", "certfile": "tls.crt", "keyfile": "tls.key"}
            tls.write(folder / "tls")
            settings |= {f"ssl_options.{key}": str(folder / "tls" / file) for key, file in files.items()}
            settings |= {"listeners.tcp": "none", "ssl_options.verify": "verify_none"}
        (folder / "rabbitmq.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        self._variables = {
            "HOME": str(folder),
            "RABBITMQ_NODENAME": f"{name}@localhost",
            "RABBITMQ_DIST_PORT": str(next(_erlang_ports)),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "environment"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": _ERLANG,
        }
        self._server = network.serve(name, [*_CONTAINED, _PROGRAMS / "rabbitmq-server"], self._variables)

    def wait_until_started(self) -> None:
        def listening() -> str:
            self._server.check()
            return self._network.hub.run(["ss", "--no-header", "--listening", "--tcp", f"src {self.address}:{PORT}"])

        until(listening, "RabbitMQ to listen", 180)

    def add_virtual_host(self, name: str, password: str) -> str:
        """Make one, with a user of the same name, and return its transport URL."""
        self._control("add_vhost", name)
        self._control("add_user", "--", name, password)
        self._control("set_permissions", f"--vhost={name}", name, ".*", ".*", ".*")
        return f"rabbit://{name}:{quote(password, safe='')}@{self.address}:{PORT}/{name}"

    def queues(self, virtual_host: str = "/") -> dict[str, int]:
        """The number of messages in each."""
        rows = self._control("list_queues", f"--vhost={virtual_host}", "--formatter=json", "name", "messages")
        return {row["name"]: row["messages"] for row in json.loads(rows)}

    def _control(self, *arguments: str) -> str:
        self.wait_until_started()
        return self._network.hub.run([_PROGRAMS / "rabbitmqctl", *arguments], env=ENVIRONMENT | self._variables)
