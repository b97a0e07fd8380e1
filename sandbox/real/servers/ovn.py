"""An OVN control plane: both databases over TLS, and ovn-northd. There is no data plane."""

import uuid
from contextlib import AbstractContextManager
from pathlib import Path

from sandbox.pki import Authority
from sandbox.processes import Server
from sandbox.real.network import Network
from sandbox.real.pods.pod import Place
from sandbox.waiting import until


class Database:
    """An ovsdb-server on the unix socket `local`, and wherever else `options` say. Its content outlasts `stop`."""

    def __init__(self, network: Network, name: str, socket: Path, schema: str, *options: str) -> None:
        self._network, self._name, self._socket, self._options = network, name, socket, options
        self._file = network.group.folder / f"{name}.db"
        self._server: Server | None = None
        self.local = f"unix:{socket}"
        socket.parent.mkdir(parents=True, exist_ok=True)
        network.hub.run(["ovsdb-tool", "create", self._file, schema])

    def start(self) -> None:
        self._socket.unlink(missing_ok=True)
        command = ["ovsdb-server", str(self._file), f"--remote=p{self.local}", "--unixctl=none", *self._options]
        self._server = server = self._network.serve(self._name, [*command, "-vsyslog:off"])

        def listening() -> bool:
            server.check()
            return self._socket.exists()

        until(listening, f"{self._name} to listen")
        self._socket.chmod(0o750)  # as the packages' start scripts leave it, whatever the caller's umask

    def frozen(self) -> AbstractContextManager[None]:
        assert self._server
        return self._server.frozen()

    def stop(self) -> None:
        if self._server:
            self._server.kill()


class Ovn:
    """Clients need a certificate from `authority`."""

    def __init__(self, network: Network, name: str) -> None:
        self._network, self._name = network, name
        self.authority = Authority("OVN CA")
        address = network.server_address()
        self._folder = folder = self.authority.issue("ovn-central", address).write(network.group.folder / f"{name}-ovn")
        tls = ["-p", f"{folder}/tls.key", "-c", f"{folder}/tls.crt", "-C", f"{folder}/ca.crt"]

        def database(side: str, port: int) -> Database:
            schema, remote = f"/usr/share/ovn/ovn-{side}.ovsschema", f"--remote=pssl:{port}:{address}"
            return Database(network, f"{name}-{side}", folder / f"{side}.sock", schema, remote, *tls)

        # Addresses and not names: Neutron resolves those only with a module that it does not require.
        self.northbound, self.northbound_address = database("nb", 6641), f"ssl:{address}:6641"
        self.southbound, self.southbound_address = database("sb", 6642), f"ssl:{address}:6642"

    def start(self) -> None:
        self.northbound.start()
        self.southbound.start()
        self.nbctl("init")
        self.sbctl("init")
        databases = [f"--ovnnb-db={self.northbound.local}", f"--ovnsb-db={self.southbound.local}"]
        control = f"--unixctl={self._folder}/northd.ctl"
        self.northd = self._network.serve(f"{self._name}-northd", ["ovn-northd", *databases, control, "-vsyslog:off"])
        self.nbctl("--wait=sb", "sync")

    def nbctl(self, *arguments: str) -> str:
        return self._control("ovn-nbctl", self.northbound, *arguments)

    def sbctl(self, *arguments: str) -> str:
        return self._control("ovn-sbctl", self.southbound, *arguments)

    def names(self, table: str) -> list[str]:
        """Of the rows of a northbound table, such as Logical_Switch."""
        return self.nbctl("--bare", "--columns=name", "list", table).split()

    def _control(self, program: str, database: Database, *arguments: str) -> str:
        return self._network.hub.run([program, f"--db={database.local}", "--timeout=60", "-vsyslog:off", *arguments])


class Chassis:
    """What Open vSwitch and ovn-controller leave in the databases on a hypervisor, one step at a time."""

    def __init__(self, network: Network, ovn: Ovn, node: Place, system_id: str | None = None) -> None:
        self._network, self._ovn, self._node = network, ovn, node
        self.system_id = system_id or str(uuid.uuid4())
        socket, schema = node.node_root / "run/openvswitch/db.sock", "/usr/share/openvswitch/vswitch.ovsschema"
        self._database = Database(network, f"{node.hostname}-ovs-{self.system_id[:8]}", socket, schema)

    def start_database(self) -> None:
        self._database.start()
        self._vsctl("init", "--", "add-br", "br-int")

    def set_system_id(self) -> None:
        self._vsctl("set", "Open_vSwitch", ".", f"external_ids:system-id={self.system_id}")

    def register(self) -> None:
        name, node = f'"{self.system_id}"', self._node
        self._ovn.sbctl(
            *("--id=@encap", "create", "Encap", "type=geneve", f"ip={node.address}", f"chassis_name={name}", "--"),
            *("--id=@chassis", "create", "Chassis", f"name={name}", f"hostname={node.hostname}", "encaps=@encap", "--"),
            *("create", "Chassis_Private", f"name={name}", "chassis=@chassis"),
        )

    def claim(self, port: str) -> None:
        self._ovn.sbctl("wait-until", "Port_Binding", port, "--", "lsp-bind", port, self.system_id)

    def _vsctl(self, *arguments: str) -> None:
        options = [f"--db={self._database.local}", "--no-wait", "--timeout=60", "-vsyslog:off"]
        self._network.hub.run(["ovs-vsctl", *options, *arguments])
