"""The metadata agent as the node shows it. It is only looked at: nothing is sent to the metadata address."""

import re

from kube.kinds import AGENT
from sandbox.errors import SandboxError
from sandbox.real.cloud import NAME


class Agent:
    def __init__(self, cloud):
        self._host, self._observer = cloud.sandbox.host, cloud.observer

    def pods(self):
        return self._observer.pods(f"{NAME}-metadata-agent")

    def wait_until_ready(self):
        def ready():
            statuses = [status for pod in self.pods() for status in pod["status"].get("containerStatuses", [])]
            return self._observer.settled(AGENT) and [status["ready"] for status in statuses] == [True]

        self._observer.wait(ready, "the agent to be ready")

    def proxy(self, guest, *, wait=True):
        """The control group of the haproxy that listens on port 80 in the namespace of the guest's network."""

        def listening():
            try:
                sockets = self._host.run(["ss", f"--net=ovnmeta-{guest.network_id}", "-Hltnp", "sport = 80"])
                found = re.search(r'169\.254\.169\.254\S*:80 .*"haproxy",pid=(\d+)', sockets)
                return found and self._host.run(["cat", f"/proc/{found[1]}/cgroup"])
            except SandboxError:
                return None

        return self._observer.wait(listening, f"haproxy for the network {guest.network_id}") if wait else listening()

    def serves(self, guests, *, wait=True):
        """Whether each guest's network has a haproxy, and that belongs to the current pod."""
        [pod] = self.pods()
        return all(f"/pod{pod['metadata']['uid']}/" in (self.proxy(guest, wait=wait) or "") for guest in guests)
