"""Runs on the node. Ten times a second it prints which networks lack a listener whose agent answers.

It takes a JSON list of [network, address of an instance, its ID]. Listeners are read from the kernel, and each sample
asks every agent behind one, on its unix socket, for the next instance. Nothing is sent to the metadata address.
"""

import contextlib
import ctypes
import http.client
import itertools
import json
import os
import re
import signal
import socket
import struct
import sys
import threading
import time
from functools import cache
from pathlib import Path

END_WITH_PARENT = 1
PERIOD, PATIENCE = 0.1, 5
SOCK_DIAG, BY_FAMILY, DUMP, DONE, LISTENING = 4, 20, 0x301, 3, 1 << 10
METADATA = struct.pack("!H2x4s", 80, socket.inet_aton("169.254.169.254"))
backends = {}


@cache
def diagnostics(namespace, inode):
    """A netlink socket in the namespace. Another namespace of the same name has another inode."""
    with Path("/proc/thread-self/ns/net").open() as home, namespace.open() as there:
        assert ctypes.CDLL(None).setns(there.fileno(), 0) == 0
        made = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, SOCK_DIAG)
        assert ctypes.CDLL(None).setns(home.fileno(), 0) == 0
    return made


def listeners(network):
    """The inodes of the sockets that listen on the metadata address in its namespace."""
    namespace = Path(f"/run/netns/ovnmeta-{network}")
    try:
        kernel = diagnostics(namespace, namespace.stat().st_ino)
    except (OSError, AssertionError):
        return
    kernel.send(struct.pack("=IHH8xBB2xI48x", 72, BY_FAMILY, DUMP, socket.AF_INET, socket.IPPROTO_TCP, LISTENING))
    while True:
        data = kernel.recv(65536)
        while data:
            length, kind = struct.unpack_from("=IH", data)
            if kind == DONE:
                return
            if data[20:28] == METADATA:
                yield struct.unpack_from("=I", data, 84)[0]
            data = data[length:]


def backend(listener):
    """The path of the socket to which the haproxy with this listener forwards, as this process reaches it."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_text().split("\0")
            if command[0] == "haproxy" and f"socket:[{listener}]" in map(os.readlink, (process / "fd").iterdir()):
                config = Path(f"{process}/root{command[2]}").read_text()
                return Path(f"{process}/root{re.search(r'server metadata (.+)', config)[1]}")
    raise FileNotFoundError(listener)


def agents_behind(network):
    """Each socket's path, by its inode."""
    found = {}
    for listener in list(listeners(network)):
        with contextlib.suppress(OSError):
            if not (listener in backends and backends[listener].exists()):  # haproxy forks once it listens
                backends[listener] = backend(listener)
            found[backends[listener].stat().st_ino] = backends[listener]
    return found


def answers(path, network, address, instance):
    connection = http.client.HTTPConnection("localhost")
    with contextlib.suppress(OSError, ValueError, http.client.HTTPException), socket.socket(socket.AF_UNIX) as unix:
        unix.settimeout(PATIENCE)
        unix.connect(str(path))
        connection.sock = unix
        connection.request("GET", "/", headers={"X-OVN-Network-ID": network, "X-Forwarded-For": address})
        return json.load(connection.getresponse())["x-instance-id"] == instance
    return False


def report(started, behind, instance):
    paths = {inode: path for agents in behind.values() for inode, path in agents.items()}
    silent = {inode for inode, path in paths.items() if not answers(path, *instance)}
    unserved = [network for network, agents in behind.items() if agents.keys() <= silent]
    sample = {"at": started, "took": time.monotonic() - started, "agents": len(paths), "silent": len(silent)}
    os.write(1, json.dumps(sample | {"unserved": unserved}).encode() + b"\n")


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(END_WITH_PARENT, signal.SIGKILL)  # nsenter passes no signal on
    instances, due = json.loads(sys.argv[1]), time.monotonic()
    for asked in itertools.cycle(instances):
        now = time.monotonic()
        threading.Thread(
            target=report, args=(now, {each: agents_behind(each) for each, *_ in instances}, asked)
        ).start()
        due = max(due + PERIOD, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
