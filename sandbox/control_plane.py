"""etcd, kube-apiserver and kube-controller-manager as plain processes."""

import base64
import json
import os
import platform
import secrets
import signal
import subprocess
from pathlib import Path

import yaml

from kube import credentials
from kube.blocking import BlockingClient
from kube.kinds import SERVICE, Json, kind_of
from sandbox.errors import SandboxError
from sandbox.pki import Authority
from sandbox.processes import ProcessGroup, Server
from sandbox.waiting import until
from stacks.toolchain.cache import Progress
from stacks.toolchain.conda import environment

VERSION = os.environ.get("SANDBOX_KUBERNETES") or "1.34.3"
"""Any that conda-forge has."""
PACKAGES = ["etcd=3.4", f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}"]
SERVICE_RANGE = "127.96.0.0/16"

# etcd takes a unix socket only as host:port, and makes it in its working directory.
_ETCD_SOCKET = "etcd:0"
_ETCD_PEER = "unix://etcd-peer:0"
_START_TIMEOUT = 180
# Collecting garbage less often saves a fifth of the API server's time, for about 150 MiB.
_GO_SETTINGS = {"GOGC": "400"}
# Nodes send no heartbeat here, and no pod mounts the cluster's CA.
_IDLE_CONTROLLERS = ("node-lifecycle", "taint-eviction", "root-ca-certificate-publisher")


def programs(progress: Progress | None = None) -> Path:
    """The folder that holds the three servers and kubectl, installed on first use."""
    if (machine := f"{platform.system()} {platform.machine()}") != "Linux x86_64":
        raise SandboxError(
            f"the sandbox needs Linux on x86-64, for conda-forge's etcd and Kubernetes; this is {machine}"
        )
    return environment("control-plane", PACKAGES, progress) / "bin"


class ControlPlane:
    """Whatever the API server sends to a pod or a node arrives on the unix socket `tunnel`, as an HTTP CONNECT."""

    def __init__(self, name: str, group: ProcessGroup, programs: Path, *, terminating_replicas: bool) -> None:
        self._name, self._group, self._programs = name, group, programs
        gate = f"--feature-gates=DeploymentReplicaSetTerminatingReplicas={str(terminating_replicas).lower()}"
        self._gates = [gate] if int(VERSION.split(".")[1]) >= 33 else []
        self._port = group.reserve_port()
        self._api_server: Server | None = None
        self._controllers: Server | None = None
        folder = group.folder
        self.tunnel = folder / "tunnel.sock"
        self.tls = (
            Authority(f"{name[:50]} sandbox").issue("kube-apiserver", "127.0.0.1", "localhost").write(folder / "tls")
        )
        token = secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        tunnel = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(self.tunnel)}}}
        egress = {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": tunnel}],
        }
        (folder / "egress.yaml").write_text(yaml.safe_dump(egress))
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(self.kubeconfig_with(token))
        self.client = BlockingClient(credentials.load(self.kubeconfig), agent="sandbox", timeout=60)

    def kubeconfig_with(self, token: str, namespace: str = "default") -> str:
        name = self._name
        authority = base64.b64encode((self.tls / "ca.crt").read_bytes()).decode()
        cluster = {"server": f"https://127.0.0.1:{self._port}", "certificate-authority-data": authority}
        return yaml.safe_dump(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": name, "cluster": cluster}],
                "users": [{"name": name, "user": {"token": token}}],
                "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}}],
                "current-context": name,
            }
        )

    def start_etcd(self) -> None:
        etcd = self._group.spawn(
            "etcd",
            [
                self._programs / "etcd",
                "--data-dir=etcd-data",
                f"--listen-client-urls=unix://{_ETCD_SOCKET}",
                f"--advertise-client-urls=unix://{_ETCD_SOCKET}",
                f"--listen-peer-urls={_ETCD_PEER}",
                f"--initial-advertise-peer-urls={_ETCD_PEER}",
                f"--initial-cluster=default={_ETCD_PEER}",
                "--heartbeat-interval=20",
                "--election-timeout=100",
                "--unsafe-no-fsync",
                f"--quota-backend-bytes={8 << 30}",
            ],
        )

        def listening() -> bool:
            etcd.check()
            return (self._group.folder / _ETCD_SOCKET).exists()

        until(listening, "etcd to listen", _START_TIMEOUT)

    def start_api_server(self) -> None:
        if self._api_server:
            return
        self._api_server = server = self._group.spawn(
            "kube-apiserver",
            [
                self._programs / "kube-apiserver",
                f"--etcd-servers=unix://{self._group.folder / _ETCD_SOCKET}",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                f"--secure-port={self._port}",
                "--endpoint-reconciler-type=none",
                f"--service-cluster-ip-range={SERVICE_RANGE}",
                "--tls-cert-file=tls/tls.crt",
                "--tls-private-key-file=tls/tls.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=tls/tls.key",
                "--service-account-signing-key-file=tls/tls.key",
                "--allow-privileged",
                "--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
                "--enable-priority-and-fairness=false",
                "--egress-selector-config-file=egress.yaml",
                "--kubelet-preferred-address-types=InternalIP",
                *self._gates,
            ],
            env=os.environ | _GO_SETTINGS,
        )

        def ready() -> bool:
            server.check()
            return all(
                self.client.send("GET", path).status == 200 for path in ("/readyz", "/api/v1/namespaces/default")
            )

        until(ready, lambda: f"kube-apiserver to be ready:\n{server.tail()}\n", _START_TIMEOUT)

    def start_controllers(self) -> None:
        """Start them anew, so that they neither sit out a backoff nor wait for their next discovery of CRDs."""
        if self._controllers:
            self._controllers.kill()
        self._controllers = self._group.spawn(
            "kube-controller-manager",
            [
                self._programs / "kube-controller-manager",
                f"--kubeconfig={self.kubeconfig}",
                "--secure-port=0",
                "--leader-elect=false",
                "--service-account-private-key-file=tls/tls.key",
                "--root-ca-file=tls/ca.crt",
                "--controllers=*" + "".join(f",-{name}-controller" for name in _IDLE_CONTROLLERS),
                "--kube-api-qps=2000",
                "--kube-api-burst=4000",
                *self._gates,
            ],
        )

    def check_controllers(self) -> None:
        if self._controllers:
            self._controllers.check()

    def stop_api_server(self) -> None:
        """At once, open watches or not. The controllers stop with it."""
        for server in (self._controllers, self._api_server):
            if server:
                server.kill()
        self._controllers = self._api_server = None

    def signal_api_server(self, number: signal.Signals) -> None:
        if self._api_server:
            self._api_server.process.send_signal(number)

    def advance_revision(self) -> None:
        """Make every resourceVersion handed out so far an old one."""
        self._put("/sandbox", "-")

    def store(self, obj: Json) -> None:
        """Write an object straight into etcd, since the API server would give it a new UID and new managed fields."""
        kind, metadata = kind_of(obj), dict(obj["metadata"])
        metadata.pop("resourceVersion", None)
        built_in = "." not in kind.group or kind.group == "networking.k8s.io"
        folder = "services/specs" if kind == SERVICE else kind.plural if built_in else f"{kind.group}/{kind.plural}"
        key = "/".join(filter(None, (folder, metadata.get("namespace"), metadata["name"])))
        self._put(f"/registry/{key}", json.dumps(obj | {"metadata": metadata}))

    def _put(self, key: str, value: str) -> None:
        command: list[str | Path] = [self._programs / "etcdctl", f"--endpoints=unix://{_ETCD_SOCKET}", "put", key]
        subprocess.run(command, input=value, text=True, cwd=self._group.folder, check=True, capture_output=True)
