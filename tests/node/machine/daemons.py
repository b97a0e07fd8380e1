"""The daemons of the cluster, from etcd to containerd. The first host has the control plane and CoreDNS."""

import base64
import json
import secrets
from collections.abc import Callable
from ipaddress import IPv4Network
from pathlib import Path

from kube import credentials
from kube.blocking import BlockingClient
from kube.kinds import NODE, Json
from sandbox.kubelet.base import POD_RANGE
from sandbox.kubelet.nodes import HYPERVISOR_LABEL
from sandbox.pki import Authority
from sandbox.processes import Server
from sandbox.waiting import until
from tests.node.machine.host import Host
from tests.node.machine.images import Image

API_SERVER_PORT = 6443
SERVICE_RANGE = IPv4Network("10.96.0.0/16")

_CONTAINERD = """\
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni" }}
"""
# There is no upstream server: a name is the cluster's, or one of the sandbox's servers, or unknown.
_COREDNS = """\
.:53 {{
    bind {address}
    kubernetes cluster.local {{
        kubeconfig {kubeconfig}
    }}
    hosts {hosts} {{
        reload 1s
        fallthrough cluster.local
    }}
}}
"""


class Kubernetes:
    """`client` reaches the API server at the loopback port `local_port`, and programs on the node by `kubeconfig`."""

    def __init__(self, host: Host, control_plane: Path, node_programs: Path, local_port: int) -> None:
        self._host, self._control_plane, self._node_programs = host, control_plane, node_programs
        self._folder = host.network.group.folder / "kubernetes"
        self._daemons: list[Server] = []
        self._nodes: list[Host] = []
        names = (host.address, str(SERVICE_RANGE[1]), "127.0.0.1", "kubernetes.default.svc")
        self._tls = Authority("node").issue("kube-apiserver", *names).write(self._folder)
        self._token = secrets.token_hex(16)
        self.kubeconfig = self._kubeconfig("kubeconfig", f"{host.address}:{API_SERVER_PORT}")
        local = self._kubeconfig("kubeconfig-local", f"127.0.0.1:{local_port}")
        self.client = BlockingClient(credentials.load(local), agent="sandbox", timeout=60)

    def start(self) -> None:
        self._start_api_server()
        self._wait(lambda: self.client.send("GET", "/readyz").status == 200, "kube-apiserver")
        self._start_controllers()
        self.publish_hosts()
        text = _COREDNS.format(address=self._host.address, kubeconfig=self.kubeconfig, hosts=self._folder / "hosts")
        self._serve(self._host, self._node_programs / "coredns", f"-conf={self._write('Corefile', text)}")

    def add_node(self, host: Host, pause: Image) -> None:
        host.namespace.configure(f"route add {SERVICE_RANGE} dev hub")
        # Both belong to the network namespace. With the second, an answer from pod to pod passes kube-proxy's rules.
        host.namespace.run(["sysctl", "--write", "net.ipv4.ip_forward=1", "net.bridge.bridge-nf-call-iptables=1"])
        self._start_containerd(host, pause)
        self._nodes.append(host)
        self.load(pause)
        self._start_kubelet(host)
        self._wait(lambda: self.client.get(NODE, None, host.name), "the node to register")
        self._start_kube_proxy(host)
        self._wait(lambda: self._is_ready(host), "the node to be ready")

    def load(self, image: Image) -> None:
        for host in self._nodes:
            host.run(["ctr", "--namespace=k8s.io", "images", "import", image.archive])

    def publish_hosts(self) -> None:
        """Let CoreDNS know the names of the network's servers."""
        self._write("hosts", "".join(f"{address} {name}\n" for name, address in self._host.network.hosts.items()))

    def _start_api_server(self) -> None:
        self._serve(self._host, self._control_plane / "etcd", f"--data-dir={self._folder}/etcd", "--unsafe-no-fsync")
        tokens = self._write("tokens.csv", f"{self._token},admin,admin,system:masters\n")
        self._serve(
            self._host,
            self._control_plane / "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--advertise-address={self._host.address}",
            f"--secure-port={API_SERVER_PORT}",
            f"--service-cluster-ip-range={SERVICE_RANGE}",
            f"--tls-cert-file={self._tls}/tls.crt",
            f"--tls-private-key-file={self._tls}/tls.key",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self._tls}/tls.key",
            f"--service-account-signing-key-file={self._tls}/tls.key",
            "--allow-privileged",
            "--kubelet-preferred-address-types=InternalIP",
        )

    def _start_controllers(self) -> None:
        alone = [f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        keys = [f"--service-account-private-key-file={self._tls}/tls.key", f"--root-ca-file={self._tls}/ca.crt"]
        self._serve(self._host, self._control_plane / "kube-controller-manager", *alone, *keys)
        self._serve(self._host, self._control_plane / "kube-scheduler", *alone)

    def _start_containerd(self, host: Host, pause: Image) -> None:
        """Its pods have a quarter of the network's addresses, a route to Services, and no default route."""
        quarter = list(POD_RANGE.subnets(2))[host.number - 1]
        pods = {"subnet": str(POD_RANGE), "rangeStart": str(quarter[2]), "rangeEnd": str(quarter[-1])}
        addresses = {"type": "host-local", "ranges": [[pods]]}
        routes = [{"dst": str(SERVICE_RANGE), "gw": host.address}]
        bridge = {"type": "bridge", "bridge": "hub", "hairpinMode": True, "ipam": addresses | {"routes": routes}}
        plugins = json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]})
        self._write(f"{host.name}/cni/10-pods.conflist", plugins)
        text = _CONTAINERD.format(pause=pause.name, folder=self._folder / host.name)
        self._serve(host, Path("containerd"), f"--config={self._write(f'{host.name}/containerd.toml', text)}")
        self._wait(host.path("/run/containerd/containerd.sock").exists, "containerd")

    def _start_kubelet(self, host: Host) -> None:
        never = dict.fromkeys(("memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available"), "0%")
        settings = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "clusterDNS": [self._host.address],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "failCgroupV1": False,
            "failSwapOn": False,
            "oomScoreAdj": _own_oom_score(),
            "volumePluginDir": "/var/lib/kubelet/volume-plugins",
            # The disk and the memory are the machine's, however full.
            "imageGCHighThresholdPercent": 100,
            "evictionHard": never,
        }
        self._serve(
            host,
            self._node_programs / "kubelet",
            f"--config={self._write(f'{host.name}/kubelet.json', json.dumps(settings))}",
            f"--kubeconfig={self.kubeconfig}",
            f"--node-ip={host.address}",
            f"--node-labels={HYPERVISOR_LABEL}=true",
        )

    def _start_kube_proxy(self, host: Host) -> None:
        self._serve(
            host,
            self._node_programs / "kube-proxy",
            f"--kubeconfig={self.kubeconfig}",
            "--proxy-mode=iptables",
            f"--cluster-cidr={POD_RANGE}",
            "--conntrack-max-per-core=0",  # else it would set the machine's limit
            f"--oom-score-adj={_own_oom_score()}",
        )

    def _is_ready(self, host: Host) -> bool:
        node = self.client.get(NODE, None, host.name) or {}
        ready = any(entry["type"] == "Ready" and entry["status"] == "True" for entry in node["status"]["conditions"])
        return ready and not node["spec"].get("taints")

    def _serve(self, host: Host, program: Path, *arguments: str) -> None:
        self._daemons.append(host.serve(program.name, [program, *arguments]))

    def _wait(self, predicate: Callable[[], object], what: str) -> None:
        def reached() -> object:
            for daemon in self._daemons:
                daemon.check()
            return predicate()

        until(reached, what, 180)

    def _kubeconfig(self, name: str, server: str) -> Path:
        authority = base64.b64encode((self._tls / "ca.crt").read_bytes()).decode()
        config: Json = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": "node", "cluster": {"server": f"https://{server}", "certificate-authority-data": authority}}
            ],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": "node", "context": {"cluster": "node", "user": "admin"}}],
            "current-context": "node",
        }
        return self._write(name, json.dumps(config))

    def _write(self, name: str, text: str) -> Path:
        (file := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file


def _own_oom_score() -> int:
    """The daemons keep it. With their default, the kernel would kill any other process of the machine first."""
    return int(Path("/proc/self/oom_score_adj").read_text())
