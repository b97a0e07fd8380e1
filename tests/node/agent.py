"""The metadata agent as the node shows it. Nothing is sent to the metadata address."""

import itertools
import json
import re
import sys
import time
from pathlib import Path

from kube.kinds import AGENT
from kube.objects import is_true
from sandbox.errors import SandboxError
from sandbox.real.cloud import NAME
from sandbox.waiting import until

_RUNS = itertools.count(1)


class Agent:
    workload = f"{NAME}-metadata-agent"

    def __init__(self, cloud, host=None):
        self._cloud, self._host, self._observer = cloud, host or cloud.sandbox.host, cloud.observer

    def edit(self, **spec):
        self._cloud.sandbox.client.patch(AGENT, self._cloud.namespace, NAME, {"spec": spec})

    def pods(self):
        return [
            pod for pod in self._observer.pods(self.workload) if pod["spec"].get("nodeName") in (self._host.name, None)
        ]

    def readiness(self):
        return list(map(is_true, self.pods()))

    def wait_until_ready(self):
        self._observer.wait(
            lambda: self._observer.settled(AGENT) and self.readiness() == [True], "the agent to be ready"
        )

    def wait_until_replaced(self, old):
        uid = old["metadata"]["uid"]
        self._observer.wait(lambda: all(pod["metadata"]["uid"] != uid for pod in self.pods()), "the old pod to go")
        self.wait_until_ready()

    def wait_for_message(self, part):
        def said():
            message = self._observer.conditions(AGENT).get("Ready", {}).get("message", "")
            assert part in message, message
            return message

        return self._observer.wait(said, f"the agent's condition to say {part!r}")

    def proxies(self, guest):
        """The control groups of the haproxies that listen on port 80 in the namespace of the guest's network."""
        try:
            sockets = self._host.run(["ss", f"--net=ovnmeta-{guest.network_id}", "-Hltnp", "sport = 80"])
            found = re.findall(r'169\.254\.169\.254\S*:80 .*"haproxy",pid=(\d+)', sockets)
            return [self._host.run(["cat", f"/proc/{pid}/cgroup"]) for pid in found]
        except SandboxError:
            return []

    def serves(self, guests, *, wait=True):
        """Whether each guest's network has one haproxy, and that belongs to the current pod."""
        [pod] = self.pods()

        def own(guest):
            what = f"haproxy for the network {guest.network_id}"
            found = self._observer.wait(lambda: self.proxies(guest), what) if wait else self.proxies(guest)
            return [f"/pod{pod['metadata']['uid']}/" in each for each in found] == [True]

        return all(map(own, guests))


class Samples:
    """What `sampler.py` sees while it is entered. Each guest is asked for at the start, and again at the end."""

    def __init__(self, host, guests):
        self._host, self._instances = host, [[each.network_id, each.address, each.instance] for each in guests]

    def __enter__(self):
        command = [sys.executable, "-IS", Path(__file__).with_name("sampler.py"), json.dumps(self._instances)]
        self._server = self._host.serve(f"samples-{next(_RUNS)}", command)
        self._wait_a_round()
        return self

    def __exit__(self, *exception):
        try:
            self._wait_a_round()
        finally:
            self._server.kill()
        self._all = sorted(self._read(), key=lambda sample: sample["at"])
        self.most_agents = max(sample["agents"] for sample in self._all)
        self.most_unserved = max(len(sample["unserved"]) for sample in self._all)
        self.silent = sum(bool(sample["silent"]) for sample in self._all)
        """The samples in which the agent behind some listener did not answer."""
        self._steps = [later["at"] - sample["at"] for sample, later in itertools.pairwise(self._all)]
        self.gap = sum(step for step, sample in zip(self._steps, self._all, strict=False) if sample["unserved"])
        """The seconds in which a network lacked a listener whose agent answers."""

    def _read(self):
        return [json.loads(line) for line in self._server.log.read_text().split("\n")[:-1] if line.startswith("{")]

    def _wait_a_round(self):
        now = time.monotonic()
        until(lambda: sum(each["at"] > now for each in self._read()) > len(self._instances), self._server.tail)

    def __str__(self):
        bad = sum(bool(sample["unserved"]) for sample in self._all)
        return (
            f"a gap of {self.gap:.1f} s in {sum(self._steps):.0f} s; of {len(self._all)} samples, {bad} had a network "
            f"unserved and {self.silent} a listener whose agent was silent; samples were at most "
            f"{max(self._steps):.2f} s apart, and the slowest took {max(sample['took'] for sample in self._all):.2f} s"
        )
