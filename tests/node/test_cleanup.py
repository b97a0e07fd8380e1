"""The node runs as root, so it must leave the machine as it found it, however its owner ends."""

import contextlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sandbox.waiting import until
from tests.node.machine.init import MACHINE_SETTINGS

pytestmark = pytest.mark.node

OWNER = """
import json, sys
from kube.kinds import POD
from tests.node.machine.cluster import Node
from sandbox.real.cloud import manifest
from sandbox.waiting import until

with Node() as node:
    container = {"name": "main", "image": "localhost/pause:1", "volumeMounts": [{"name": "a", "mountPath": "/a"}]}
    spec = {"containers": [container], "volumes": [{"name": "a", "emptyDir": {"medium": "Memory"}}]}
    until(lambda: node.apply(manifest(POD, "idle", spec=spec)), "the default ServiceAccount")
    until(lambda: node.client.get(POD, "default", "idle")["status"]["phase"] == "Running", "the pod", 180)
    places = [node.processes.folder, node.host.folder, *node.host.cgroups]
    routes = node.host.run(["ip", "route", "show", "default"])
    print(json.dumps({"places": list(map(str, places)), "routes": routes}), flush=True)
    sys.stdin.readline()
    raise AssertionError("a test failed")
"""


def machine():
    settings = (*MACHINE_SETTINGS, "kernel/hostname", "net/ipv4/ip_forward", "net/netfilter/nf_conntrack_max")
    files = [Path("/proc/self/mounts"), Path("/etc/resolv.conf"), *(Path("/proc/sys", name) for name in settings)]
    return {file: file.read_text() for file in files if file.exists()}, set(psutil.net_if_addrs())


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("status", [1, -signal.SIGKILL], ids=["fails", "is-killed"])
def test_nothing_remains_of_a_node_whose_owner_ends(builder, status):
    before = machine()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER], **pipes) as owner:
        try:
            said = json.loads(owner.stdout.readline())
            places, family = list(map(Path, said["places"])), psutil.Process(owner.pid).children(recursive=True)
            assert {"kubelet", "containerd-shim", "catatonit", "coredns"} <= {each.name()[:15] for each in family}
            assert all(place.exists() for place in places)
            assert (said["routes"], machine()) == ("", before)
        finally:
            if status < 0:
                owner.send_signal(-status)

    assert owner.returncode == status
    until(lambda: not any(map(alive, family)), lambda: f"{list(filter(alive, family))} to end")
    assert [place for place in places if place.exists()] == []
    assert machine() == before
