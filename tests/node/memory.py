"""The kernel's count of the most memory that each workload's pods have held."""

import contextlib
import threading

from kubernetes.utils import parse_quantity

from kube.errors import KubeError
from kube.kinds import POD
from sandbox.kubelet.history import owner_of
from tests.node.machine import cgroups


class PeakMemory:
    """A pod's count goes with the pod, so it is read every two seconds."""

    def __init__(self, node):
        self._node, self._done = node, threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self.peaks, self.limits, self.out_of_memory = {}, {}, set()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        self._thread.join()

    def _follow(self):
        while not self._done.wait(2):
            with contextlib.suppress(KubeError, FileNotFoundError):
                charged = cgroups.peak_memory(self._node.host.cgroups)
                for pod in self._node.client.list(POD):
                    self._note(pod, charged.get(pod["metadata"]["uid"], 0))

    def _note(self, pod, peak):
        _, owner = owner_of(pod)
        self.peaks[owner] = max(peak, self.peaks.get(owner, 0))
        if limit := pod["spec"]["containers"][0]["resources"].get("limits", {}).get("memory"):
            self.limits[owner] = int(parse_quantity(limit))
        for status in pod["status"].get("containerStatuses", []):
            if any(status[when].get("terminated", {}).get("reason") == "OOMKilled" for when in ("state", "lastState")):
                self.out_of_memory.add(owner)
