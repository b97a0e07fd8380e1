"""Replacing an agent's pods one node at a time, which under `OnDelete` no controller does."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import click

from components.plan.child import pod_template
from components.plan.ownership import controller_of
from components.workloads.pod_states import failure
from components.workloads.status import count
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import DAEMON_SET, POD, Json
from kube.objects import annotation, dig, is_terminating, is_true, label, text_at
from neutron_base.errors import UserError
from neutron_base.redact import redact

_REVISION = "controller-revision-hash"
_PAUSE_SECONDS = 0.5


def node_of(pod: Json) -> str:
    return text_at(pod, "spec", "nodeName")


@dataclass(frozen=True)
class AgentPods:
    client: BlockingClient
    """Of the cluster that the pods are on."""
    namespace: str
    name: str
    """The DaemonSet's."""
    timeout: float

    def await_template(self, notes: dict[str, str], planned: Callable[[], bool]) -> None:
        """Until the operator has dealt with the resource, the template has these annotations, and that is observed."""

        def obstacle() -> str:
            if not (planned() and all(annotation(pod_template(self._live()), k) == v for k, v in notes.items())):
                return f"the operator has not updated DaemonSet {self.name}; `neutronctl status` says why"
            live = self._live()
            observed = count(live, "observedGeneration") >= live["metadata"]["generation"]
            return "" if observed else f"Kubernetes has not observed DaemonSet {self.name}"

        self._wait(obstacle)

    def behind(self) -> list[Json]:
        """The pods of an earlier template. Those that are not ready come last: their node may be down."""
        live = self._live()
        path = f"/apis/apps/v1/namespaces/{self.namespace}/controllerrevisions"
        found = self.client.request("GET", path, params={"labelSelector": _selector(live)})["items"]
        newest = max(_controlled_by(live, found), key=lambda revision: revision["revision"], default=None)
        old = (pod for pod in self._pods(live) if node_of(pod) and label(pod, _REVISION) != label(newest, _REVISION))
        return sorted(old, key=lambda pod: (not is_true(pod), node_of(pod)))

    def on_nodes(self, nodes: Sequence[str]) -> list[Json]:
        pods = {node_of(pod): pod for pod in self._pods(self._live())}
        if unknown := [node for node in nodes if node not in pods]:
            raise UserError(f"DaemonSet {self.namespace}/{self.name} has no pod on {', '.join(unknown)}")
        return [pods[node] for node in dict.fromkeys(nodes)]

    def replace(self, pods: Sequence[Json]) -> None:
        for number, pod in enumerate(pods, 1):
            click.echo(f"[{number}/{len(pods)}] {node_of(pod)}: replacing pod {pod['metadata']['name']}")
            try:
                self.client.delete(POD, self.namespace, pod["metadata"]["name"])
            except ApiError as error:
                if error.status != 403:
                    raise
                raise UserError(f"{error}; for a target cluster, give your own login with --cluster-context") from None
            self._await_successor(pod)

    def _await_successor(self, old: Json) -> None:
        def obstacle() -> str:
            live = self._live()
            pods = self._pods(live)
            ready = [pod for pod in pods if is_true(pod) and not is_terminating(pod)]
            new = [p for p in pods if node_of(p) == node_of(old) and p["metadata"]["uid"] != old["metadata"]["uid"]]
            # The controller counts a pod as available once it has stayed ready for `minReadySeconds`.
            if any(pod in ready for pod in new) and count(live, "numberAvailable") >= len(ready):
                return ""
            cause = redact(next(filter(None, map(failure, new)), ""))
            left = "The nodes after it were left alone; --behind or --node goes on"
            return f"node {node_of(old)} has no new pod that stays ready{f' ({cause!r})' if cause else ''}. {left}"

        self._wait(obstacle)

    def _wait(self, obstacle: Callable[[], str]) -> None:
        deadline = time.monotonic() + self.timeout
        while cause := obstacle():
            if time.monotonic() >= deadline:
                raise UserError(f"gave up after {self.timeout:g} s: {cause}")
            time.sleep(_PAUSE_SECONDS)

    def _live(self) -> Json:
        if not (live := self.client.get(DAEMON_SET, self.namespace, self.name)):
            raise UserError(f"DaemonSet {self.namespace}/{self.name} does not exist; `neutronctl status` says why")
        return live

    def _pods(self, live: Json) -> list[Json]:
        return _controlled_by(live, self.client.list(POD, self.namespace, labels=_selector(live)))


def _selector(live: Json) -> str:
    return ",".join(f"{key}={value}" for key, value in live["spec"]["selector"]["matchLabels"].items())


def _controlled_by(owner: Json, objects: Sequence[Json]) -> list[Json]:
    return [obj for obj in objects if dig(controller_of(obj), "uid") == owner["metadata"]["uid"]]
