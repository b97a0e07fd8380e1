"""The agent's readiness probe, against real OVSDB servers and real haproxies. All listen on unix sockets."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psutil
import pytest

from components.workloads.containers import main_container
from kube.kinds import DAEMON_SET
from sandbox.real.requirements import SYSTEM_PATH
from sandbox.waiting import until
from tests.planner.bench import agent

pytestmark = pytest.mark.real

SCHEMAS = {"ovs": "/usr/share/openvswitch/vswitch.ovsschema", "sb": "/usr/share/ovn/ovn-sb.ovsschema"}
SYSTEM_ID = 'node "1".example.com'
MAC = "fa:16:3e:00:00:01"
HAPROXY = (
    "global\n pidfile {pid}\n daemon\nlisten a\n bind {socket}\n timeout client 1s\n tcp-request connection reject\n"
)


class Node:
    """The files and processes of an agent's pod, with `state_path` moved, and the databases that it reads."""

    def __init__(self, folder):
        self.folder, self.state, self.servers, self.proxies = folder, folder / "moved", {}, {}
        self.env = {"PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}", "TMPDIR": str(folder)}
        self._keys = itertools.count(1)
        for name in ("ovn-metadata-proxy", "external/pids", "netns"):
            (self.state / name).mkdir(parents=True)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.state / "metadata_proxy"))

    def start(self):
        for name, schema in SCHEMAS.items():
            self.run("ovsdb-tool", "create", f"{name}.db", schema)
            remote = f"--remote=punix:{self.folder}/{name}.sock"
            command = ["ovsdb-server", f"{name}.db", remote, "--unixctl=none", "-vsyslog:off", "-vconsole:off"]
            self.servers[name] = subprocess.Popen(command, cwd=self.folder, env=self.env)
            until((self.folder / f"{name}.sock").exists, f"{name} to listen")
        self.insert("ovs", ("Open_vSwitch", {"external_ids": ["map", [["system-id", SYSTEM_ID]]]}))
        self.chassis, self.other_chassis = self.register(SYSTEM_ID, "192.0.2.1"), self.register("other", "192.0.2.2")
        self.configure(state_path=str(self.state))

    def stop(self):
        self.listener.close()
        for server in self.servers.values():
            server.kill()
            server.wait()
        for network in self.proxies:
            self.crash(network)

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.env, check=True, capture_output=True).stdout

    def configure(self, **options):
        bench = agent("minimal", extraConfig={"DEFAULT": options}).run()
        ((name, text),) = bench.files().items()
        (self.folder / name).write_text(text)
        # The first remote is down, as one member of a cluster may be.
        southbound = f"unix:{self.folder}/absent.sock,unix:{self.folder}/sb.sock"
        no_tls = "".join(f"ovn_sb_{file} =\n" for file in ("private_key", "certificate", "ca_cert"))
        (self.folder / "here.conf").write_text(
            f"[ovs]\novsdb_connection = unix:{self.folder}/ovs.sock\n[ovn]\novn_sb_connection = {southbound}\n{no_tls}"
        )
        workload = bench.get(DAEMON_SET, "agent-metadata-agent")
        *command, script, path = main_container(workload)["readinessProbe"]["exec"]["command"]
        self.command = [*command, script.replace("/run/netns", f"{self.state}/netns"), Path(path).name, "here.conf"]
        self.drain = main_container(workload)["lifecycle"]["preStop"]["exec"]["command"]

    def insert(self, server, *rows):
        """In one transaction, in which a row can name the first. Returns the first's UUID."""
        inserts = [
            {"op": "insert", "table": table, "row": row, "uuid-name": f"row{index}"}
            for index, (table, row) in enumerate(rows)
        ]
        query = json.dumps(["OVN_Southbound" if server == "sb" else "Open_vSwitch", *inserts])
        results = json.loads(self.run("ovsdb-client", "transact", f"unix:{self.folder}/{server}.sock", query))
        assert all("uuid" in result for result in results), results
        return results[0]["uuid"]

    def register(self, name, address):
        encap = {"type": "geneve", "ip": address, "chassis_name": name}
        return self.insert("sb", ("Chassis", {"name": name, "encaps": ["named-uuid", "row1"]}), ("Encap", encap))

    def network(self, metadata_port=MAC, **port):
        """With one port on this chassis. Returns its ID."""
        network = str(uuid.uuid4())
        key = next(self._keys)
        owner = ["map", [["neutron:device_owner", "network:distributed"]]]
        ports = [{"mac": f"{MAC} 10.0.0.5", "chassis": self.chassis, **port}]
        ports += [{"type": "localport", "mac": metadata_port, "external_ids": owner}] if metadata_port else []
        bound = {"datapath": ["named-uuid", "row0"]}
        self.insert(
            "sb",
            ("Datapath_Binding", {"tunnel_key": key, "external_ids": ["map", [["name", f"neutron-{network}"]]]}),
            *(
                ("Port_Binding", {"logical_port": f"{network}-{number}", "tunnel_key": number, **bound, **each})
                for number, each in enumerate(ports, start=1)
            ),
        )
        return network

    def files_of(self, network):
        return self.state / f"ovn-metadata-proxy/{network}.conf", self.state / f"external/pids/{network}.pid.haproxy"

    def serve(self, network):
        config, pid = self.files_of(network)
        config.write_text(HAPROXY.format(pid=pid, socket=self.folder / network))
        self.run("haproxy", "-f", config)
        self.proxies[network] = psutil.Process(int(pid.read_text()))
        self.place_namespace(network, "/proc/self/ns/net")
        return network

    def place_namespace(self, network, target):
        (link := self.state / f"netns/ovnmeta-{network}").unlink(missing_ok=True)
        link.symlink_to(target)

    def crash(self, network):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.proxies[network].kill()
            until(lambda: self.proxies[network].status() == psutil.STATUS_ZOMBIE, "haproxy to end")

    def tear_down(self, network):
        self.crash(network)
        for file in self.files_of(network):
            file.unlink()

    def wait_a_minute(self):
        memory = self.folder / "readiness.json"
        asked, *rest = json.loads(memory.read_text())
        memory.write_text(json.dumps([asked - 60, *rest]))

    def probe(self):
        """What it says against the pod; nothing if it is ready."""
        done = subprocess.run(self.command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
        return done.stdout.strip()


@pytest.fixture
def node():
    with tempfile.TemporaryDirectory() as folder:  # the path of a unix socket must be short
        started = Node(Path(folder))
        try:
            started.start()
            yield started
        finally:
            started.stop()


def without(*networks):
    return f"no haproxy for the networks {', '.join(sorted(networks))}"


def test_a_pod_is_ready_only_with_a_live_haproxy_for_each_network(node):
    first, second = node.network(), node.network(type="external", mac=["set", [f"{MAC} 2001:db8::5", "unknown"]])
    assert node.probe() == without(first, second)
    node.serve(first)
    node.files_of(second)[1].write_text(str(node.proxies[first].pid))
    assert node.probe() == without(second)
    node.serve(second)
    assert node.probe() == ""

    node.crash(first)
    assert node.probe() == without(first)
    node.serve(first)
    assert node.probe() == ""
    third = node.network()
    node.wait_a_minute()
    assert node.probe() == without(third)


def test_a_haproxy_in_a_removed_namespace_and_the_socket_of_an_ended_agent_do_not_count(node):
    network = node.serve(node.network())
    assert node.probe() == ""
    node.place_namespace(network, node.folder / "here.conf")
    (node.folder / "last-error").write_text("ValueError: a cause")
    assert node.probe() == f"{without(network)}; the agent's last error: ValueError: a cause"
    node.listener.close()
    assert node.probe().startswith("the agent has not opened")


def test_the_drain_stops_listening_at_once_and_waits_for_an_open_request(node):
    front, back, config = node.folder / "front", node.folder / "back", node.files_of("a")[0]
    timeouts = "".join(f" timeout {what} 30s\n" for what in ("client", "server", "connect"))
    config.write_text(f"global\n daemon\nlisten a\n mode http\n{timeouts} bind {front}\n server agent {back}\n")
    # As in a pod, the script sees no process but these.
    alone = ["unshare", "--user", "--map-current-user", "--pid", "--mount-proc", "--kill-child", "sh", "-ec"]
    pod = [*alone, 'haproxy -f "$0"; read -r _; "$@"', config, *node.drain]
    with (
        socket.create_server(str(back), family=socket.AF_UNIX) as server,
        socket.socket(socket.AF_UNIX) as client,
        subprocess.Popen(pod, env=node.env, stdin=subprocess.PIPE) as process,
    ):
        until(lambda: client.connect_ex(str(front)) == 0, "haproxy to listen")
        client.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        with server.accept()[0] as request:
            request.recv(4096)
            process.stdin.write(b"\n")
            process.stdin.flush()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1.5)
            with socket.socket(socket.AF_UNIX) as late:
                assert late.connect_ex(str(front))
            request.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 204")
        assert process.wait(5) == 0


def test_what_the_agent_skips_needs_no_haproxy(node):
    node.network(chassis=node.other_chassis)
    node.network(mac=MAC)
    node.network(mac="unknown")
    node.network(mac=["set", []])
    node.network(type="chassisredirect")
    node.network(metadata_port=None)
    node.network(metadata_port=["set", []])
    assert node.probe() == ""


@pytest.mark.parametrize(
    ("server", "outage"), [("sb", signal.SIGKILL), ("sb", signal.SIGSTOP), ("ovs", signal.SIGKILL)]
)
def test_an_outage_takes_no_ready_pod_out(node, server, outage):
    node.serve(node.network())
    left = node.serve(node.network())
    assert node.probe() == ""
    node.tear_down(left)
    os.kill(node.servers[server].pid, outage)
    node.wait_a_minute()
    assert node.probe() == ""


def test_an_outage_makes_no_pod_ready(node):
    served, missing = node.serve(node.network()), node.network()
    assert node.probe() == without(missing)
    node.servers["sb"].kill()
    assert node.probe() == without(missing)
    node.crash(served)
    assert node.probe() == without(served, missing)
    (node.folder / "readiness.json").unlink()
    assert node.probe().startswith("the networks of this chassis are not known yet")


def test_the_readiness_probe_follows_a_moved_socket(node):
    node.configure(state_path=str(node.state), metadata_proxy_socket="$state_path/external/proxy")
    assert node.probe() == f"the agent has not opened {node.state}/external/proxy"
    (node.state / "metadata_proxy").rename(node.state / "external/proxy")
    assert node.probe() == ""


def test_the_probe_is_cheap_with_500_networks(node, record_property):
    """One process stands for all their haproxies."""
    networks = [node.network() for _ in range(500)]
    with subprocess.Popen(["sh", "-c", "read -r _", *networks], stdin=subprocess.PIPE) as proxies:
        for network in networks:
            node.files_of(network)[1].write_text(str(proxies.pid))
            node.place_namespace(network, "/proc/self/ns/net")
        for when in ("asks OVN", "remembers"):
            before = sum(os.times()[2:4])
            assert node.probe() == ""
            record_property(f"CPU seconds when it {when}", used := sum(os.times()[2:4]) - before)
            assert used < 1


def test_many_missing_networks_are_counted(node):
    networks = sorted(node.network() for _ in range(23))
    assert node.probe() == f"{without(*networks[:20])} and 3 more"
