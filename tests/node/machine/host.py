"""The machine as the node's daemons see it: with mounts, processes, cgroups, a host name and a network of its own."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import psutil

from sandbox.errors import SandboxError
from sandbox.kubelet.base import POD_RANGE
from sandbox.processes import Server
from sandbox.real.network import ENVIRONMENT, Command, Network, output_of
from tests.node.machine import cgroups
from tests.node.machine.images import CHECKOUT


class Host:
    """Nothing of it remains after `close`, or after its owner has died. Its /var/lib and /var/log are in `folder`.

    The first has the network's own namespace. A later one has a bridge of the same name, joined to the first's.
    """

    def __init__(self, network: Network, number: int = 1) -> None:
        self.network, self.number, self.name = network, number, f"node-{number}"
        if number == 1:
            self.address, self.namespace = network.server_address(self.name), network.hub
        else:
            self.address = network.hosts[self.name] = network.spare_address()
            self.namespace = network.attach(self.address)
            self.namespace.configure(
                "address flush dev eth0",
                f"link add hub address 02:00:00:00:00:{number:02x} type bridge",
                "link set eth0 master hub",
                f"address add {self.address}/{POD_RANGE.prefixlen} dev hub",
                "link set hub up",
            )
        self.folder = Path(tempfile.mkdtemp(prefix="neutron-host-"))
        self.cgroups = cgroups.subtrees(self.folder.name)
        self._log = network.group.folder / f"{self.name}.log"
        command: Command = [
            sys.executable,
            "-m",
            "tests.node.machine.supervisor",
            self.folder,
            self.name,
            network.hosts["node-1"],
            *self.cgroups,
        ]
        with self._log.open("wb") as log:
            self._supervisor = subprocess.Popen(
                self.namespace.enter(command),
                cwd=CHECKOUT,
                env=ENVIRONMENT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )

    def wait_until_started(self) -> None:
        assert self._supervisor.stdout
        with self._supervisor.stdout as output:
            if not output.readline():
                raise SandboxError(f"cannot make the node's namespaces:\n{self._log.read_text()}")
        [unshare] = psutil.Process(self._supervisor.pid).children()
        [init] = unshare.children()
        self._init = init.pid

    def close(self) -> None:
        assert self._supervisor.stdin
        with contextlib.suppress(BrokenPipeError), self._supervisor.stdin as pipe:
            pipe.write(b"\n")
        if self._supervisor.wait():
            raise SandboxError(f"the node did not end cleanly:\n{self._log.read_text()}")

    def path(self, inside: str) -> Path:
        """How this process reaches a file of the node."""
        return Path(f"/proc/{self._init}/root{inside}")

    def enter(self, command: Command) -> list[str]:
        spaces = ["--mount", "--net", "--uts", "--ipc", "--pid", "--cgroup", f"--wdns={self.network.group.folder}"]
        inside = ["nsenter", f"--target={self._init}", *spaces, *map(str, command)]
        return cgroups.joining((subtree / cgroups.DAEMONS for subtree in self.cgroups), inside)

    def run(self, command: Command, env: dict[str, str] | None = None, **options: Any) -> str:
        """What a command prints when run on the node; `options` are those of `subprocess.run`."""
        return output_of(command[0], self.enter(command), env=ENVIRONMENT | (env or {}), **options)

    def serve(self, name: str, command: Command, env: dict[str, str] | None = None) -> Server:
        return self.network.group.spawn(f"{self.name}-{name}", self.enter(command), env=ENVIRONMENT | (env or {}))
