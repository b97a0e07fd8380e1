"""Open vSwitch and ovn-controller on the node, and network namespaces that stand for instances."""

import itertools
import re
from typing import Self

from kube.kinds import Json
from sandbox.real.network import ENVIRONMENT
from sandbox.real.servers.ovn import Ovn
from sandbox.waiting import until
from tests.node.machine.host import Host

_RUNS = itertools.count(1)


def system_id(host: Host) -> str:
    return f"{host.name}.compute.example.com"


def _tunnel_address(host: Host) -> str:
    return f"192.0.2.{host.number}"


def start_chassis(host: Host, ovn: Ovn) -> None:
    """The package's own script starts the database, so that its socket has the owner and mode that it has anywhere.

    The switch runs in user space, and needs no kernel module.
    """
    host.run(["mkdir", "-p", "/var/lib/openvswitch", "/var/log/openvswitch", "/run/ovn"])
    script = ["/usr/share/openvswitch/scripts/ovs-ctl", "start", "--no-ovs-vswitchd", f"--system-id={system_id(host)}"]
    host.run([*script, "--no-record-hostname"], {"OVS_DBDIR": "/var/lib/openvswitch", "OVS_SYSCONFDIR": "/var/lib"})
    settings = {
        "ovn-remote": ovn.southbound.local,
        "ovn-encap-type": "geneve",
        "ovn-encap-ip": _tunnel_address(host),
        "ovn-bridge-datapath-type": "netdev",
    }
    entries = [f"external_ids:{key}={value}" for key, value in settings.items()]
    host.run(["ovs-vsctl", "--no-wait", "set", "Open_vSwitch", ".", *entries])
    # The switch would read the kernel's routes anew whenever a pod's link comes or goes, and drop tunnel packets then.
    host.serve("ovs-vswitchd", ["ovs-vswitchd", "--pidfile", "-vsyslog:off", "--disable-system-route"])
    host.serve("ovn-controller", ["ovn-controller", "--pidfile", "-vsyslog:off"])
    until(lambda: system_id(host) in ovn.sbctl("list", "Chassis_Private"), "the chassis to register")


def connect(first: Host, second: Host) -> None:
    """A wire for the tunnel between two chassis. In user space, a tunnel's address has to be that of a bridge."""
    first.namespace.configure(f"link add wire type veth peer name wire netns {second.namespace.holder.process.pid}")
    for host in (first, second):
        bridge = ["add-br", "br-wire", "--", "set", "Bridge", "br-wire", "datapath_type=netdev"]
        host.run(["ovs-vsctl", "--timeout=60", *bridge, "--", "add-port", "br-wire", "wire"])
        address = f"address add {_tunnel_address(host)}/24 dev br-wire"
        host.namespace.configure("link set wire arp off up", address, "link set br-wire up")
        host.run(["ovs-appctl", "ovs/route/add", "192.0.2.0/24", "br-wire"])


class Guest:
    """A namespace plugged into a Neutron port. It has routes to its own subnet and to `others` only."""

    def __init__(self, host: Host, port: Json, subnet: Json, others: str) -> None:
        self._host, self.name = host, f"guest-{port['id'][:8]}"
        self.network_id, self.address = port["network_id"], port["fixed_ips"][0]["ip_address"]
        self.instance = port["device_id"]
        self.port, tap = port["id"], f"tap{port['id'][:11]}"
        self._tap = tap
        outside = [
            f"netns add {self.name}",
            f"link add {tap} type veth peer name eth0 netns {self.name} address {port['mac_address']}",
            f"link set {tap} up",
        ]
        inside = [
            f"address add {self.address}/{subnet['cidr'].partition('/')[2]} dev eth0",
            "link set eth0 up",
            f"route add {others} via {subnet['gateway_ip']}",
        ]
        host.run(["ip", "-batch", "-"], input="\n".join([*outside, ""]))
        host.run(["ip", "-netns", self.name, "-batch", "-"], input="\n".join([*inside, ""]))
        self.plug()

    def plug(self) -> None:
        identify = ["set", "Interface", self._tap, f"external_ids:iface-id={self.port}"]
        self._host.run(["ovs-vsctl", "--timeout=60", "add-port", "br-int", self._tap, "--", *identify])

    def unplug(self) -> None:
        self._host.run(["ovs-vsctl", "--timeout=60", "del-port", "br-int", self._tap])

    def ping(self, other: "Guest") -> "Pings":
        return Pings(self._host, self.name, other.address)


class Pings:
    """Five a second while it is entered. It is left only after one more answer, so an outage cannot go uncounted."""

    def __init__(self, host: Host, namespace: str, address: str) -> None:
        self._group = host.network.group
        self._command = ["nsenter", f"--net={host.path(f'/run/netns/{namespace}')}", "ping", "-ni0.2", address]

    def __enter__(self) -> Self:
        self._server = self._group.spawn(f"ping-{next(_RUNS)}", self._command, env=ENVIRONMENT)
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            answered = len(self.answers())
            until(lambda: len(self.answers()) > answered, "an answer to a ping")
        finally:
            self._server.kill()

    def answers(self) -> dict[int, int]:
        """The time to live of each answer, by its sequence number."""
        found = re.findall(r"bytes from .* icmp_seq=(\d+) ttl=(\d+)", self._server.log.read_text())
        return {int(number): int(hops) for number, hops in found}

    @property
    def sent(self) -> int:
        return max(self.answers())

    @property
    def lost(self) -> int:
        return self.sent - len(self.answers())
