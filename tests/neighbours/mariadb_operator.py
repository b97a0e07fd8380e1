"""A real sandbox with the real mariadb-operator in place of its stand-in, and a MariaDB 11.8 for that to manage.

The operator makes its StatefulSet as usual. There is no MariaDB image here, so the pod passes connections on to a
server beside the sandbox's others. The operator's webhook is left out, since it cannot be bound to loopback.
"""

from kube.kinds import MARIADB, SQL_KINDS
from kube.objects import is_true
from sandbox.definitions import NEIGHBOUR_KINDS
from sandbox.neighbours import Neighbours
from sandbox.real.cloud import REPOSITORY, manifest
from sandbox.real.cluster import RealSandbox
from sandbox.real.servers.mariadb import MariaDb
from sandbox.waiting import until
from tests.neighbours.programs import debian_13, go_program, go_source

NAME = "sql"
PACKAGES = ("base-files", "bash", "coreutils", "dash", "grep", "sed", "mariadb-server-core", "mariadb-client-core")
IMAGE = f"{REPOSITORY}:2026.1"
RELAY = """
import asyncio, signal, sys
async def copy(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
async def relay(reader, writer):
    far_reader, far_writer = await asyncio.open_connection(sys.argv[1], sys.argv[2])
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)
async def main():
    await (await asyncio.start_server(relay, port=sys.argv[2])).serve_forever()
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
asyncio.run(main())
"""
REQUIRED = (
    "MARIADB_OPERATOR_NAME MARIADB_OPERATOR_NAMESPACE MARIADB_OPERATOR_SA_PATH MARIADB_OPERATOR_IMAGE "
    "RELATED_IMAGE_MARIADB RELATED_IMAGE_MAXSCALE RELATED_IMAGE_EXPORTER RELATED_IMAGE_EXPORTER_MAXSCALE "
    "MARIADB_GALERA_LIB_PATH"
)


class _WithoutSql(Neighbours):
    async def _sync_sql(self, obj):
        """That is the real operator's work."""


class SandboxWithMariaDbOperator(RealSandbox):
    """It manages one MariaDB, `sql` in `namespace`, on a port other than the usual one. `managed` is its server."""

    def __init__(self, namespace):
        super().__init__("mariadb-operator", releases=["2026.1"])
        self._namespace = namespace
        self._neighbour_kinds = [kind for kind in NEIGHBOUR_KINDS if kind not in (MARIADB, *SQL_KINDS)]

    def _stand_ins(self, client):
        return super()._stand_ins(client)[0], _WithoutSql(client)

    def _start(self):
        program, root = go_program("mariadb-operator"), debian_13(*PACKAGES)
        super()._start()
        crds = go_source("mariadb-operator", "github.com/mariadb-operator/mariadb-operator") / "config/crd/bases"
        self.kubectl("apply", "--server-side", f"--filename={crds}")
        self.kubectl("wait", "--for=condition=Established", f"--filename={crds}")
        self.install_crds()

        folder, self._port = str(self.processes.folder), self.processes.reserve_port()
        inside = ["bwrap", "--die-with-parent", "--bind", str(root), "/", "--dev", "/dev", "--tmpfs", "/tmp"]
        inside += [
            "--ro-bind",
            "/etc/passwd",
            "/etc/passwd",
            "--ro-bind",
            "/etc/hosts",
            "/etc/hosts",
            "--bind",
            folder,
            folder,
        ]
        self.managed = MariaDb(self.network, "mariadb-11.example.com", port=self._port, launcher=inside)
        self.managed.start()
        self.managed.sql("GRANT ALL ON *.* TO root IDENTIFIED BY 'for-the-operator' WITH GRANT OPTION")
        self.proxy.to_server(self.managed.address, self._port, local_port=self._port)

        hosts = self.processes.folder / "operator-hosts"
        hosts.write_text(f"127.0.0.1 {NAME}.{self._namespace}.svc.cluster.local\n")
        variables = dict.fromkeys(REQUIRED.split(), "unused") | {"MARIADB_DEFAULT_VERSION": "11.8"}
        command = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts", program]
        self.mariadb_operator = self.processes.spawn(
            "mariadb-operator",
            [*command, "--metrics-addr=0", "--health-addr=0", "--requeue-sql=2s"],
            env=variables | {"KUBECONFIG": str(self.kubeconfig), "PATH": "/usr/bin:/bin"},
        )

    def add_mariadb(self):
        alive = {"exec": {"command": ["true"]}, "initialDelaySeconds": 1, "periodSeconds": 1}
        spec = {
            "image": IMAGE,
            "command": ["python", "-c", RELAY, self.managed.address, str(self._port)],
            "port": self._port,
            "rootPasswordSecretKeyRef": {"name": "sql-root", "key": "password"},
            "storage": {"ephemeral": True},
            "tls": {"enabled": False},
            **dict.fromkeys(("startupProbe", "livenessProbe", "readinessProbe"), alive),
        }
        root = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sql-root"}}
        self.apply([root | {"stringData": {"password": "for-the-operator"}}], self._namespace)
        self.apply([manifest(MARIADB, NAME, spec=spec)], self._namespace)

        def ready():
            self.mariadb_operator.check()
            return is_true(self.client.get(MARIADB, self._namespace, NAME))

        def state():
            found = self.kubectl("get", "mariadbs,pods", "-n", self._namespace, "--output=jsonpath={..status}")
            return f"the MariaDB:\n{found}\n{self.mariadb_operator.tail(3)}\n{self.kubelet.logs(self._namespace)}"

        until(ready, state)
