"""What other people's objects, and many clusters, cost the operator."""

import base64
import os

from benchmarks.support import clouds
from benchmarks.support.rig import PASSES, Rig, together
from benchmarks.support.usage import usage
from kube.client import path_of
from kube.kinds import CONFIG_MAP, NEUTRON, SECRET, Json
from sandbox.waiting import until


def _unrelated(number: int) -> Json:
    kind = (SECRET, CONFIG_MAP)[number % 2]
    metadata = {"name": f"unrelated-{number}", "namespace": "unrelated"}
    value = base64.b64encode(os.urandom(10_000 if kind == SECRET else 7_500)).decode()
    return {"apiVersion": "v1", "kind": kind.name, "metadata": metadata, "data": {"value": value}}


def unrelated_objects(rig: Rig, count: int) -> None:
    operator, client = rig.operator, rig.client.asynchronous
    rig.sandbox.create_namespace("unrelated")
    rig.settle()
    before, passes = usage(operator.pid).mib, operator.metric(PASSES)
    for first in range(0, count, 500):
        together(client.create(_unrelated(number)) for number in range(first, min(first + 500, count)))
    together(client.replace(_unrelated(number)) for number in range(min(500, count)))
    rig.settle()
    watched, passes = usage(operator.pid).mib - before, operator.metric(PASSES) - passes
    operator.restart()
    until(lambda: operator.metric(PASSES), "a pass")
    rig.settle()
    listed = usage(operator.pid).mib - before
    result = f"{watched:+.0f} MiB as they come, {listed:+.0f} MiB after a restart; {passes:.0f} passes"
    met = max(watched, listed) <= 30 and not passes
    rig.report.add(f"{count:,} unrelated Secrets and ConfigMaps of 10 kB", result, "30 MiB, no pass", met)

    for kind in (SECRET, CONFIG_MAP):
        rig.client.send("DELETE", path_of(kind, "unrelated"), timeout=600)


def many_clusters(rig: Rig, count: int) -> None:
    """A cluster is watched only once a resource is placed there. Each gets one, which waits for its Secrets."""
    namespace, kubeconfig = rig.sandbox.create_namespace("placed"), rig.sandbox.kubeconfig.read_text()

    def add(numbers: range) -> None:
        for name in map("cluster-{}".format, numbers):
            rig.register(name, kubeconfig)
            rig.client.create(clouds.cloud(namespace, name, "minimal", targetClusterRef={"name": name})[1])
        until(lambda: rig.operator.metric("neutron_operator_cluster_reachable") == numbers.stop, "the clusters")
        rig.settle()

    add(range(1))
    one = usage(rig.operator.pid)
    add(range(1, count))
    many = usage(rig.operator.pid)
    each = (many.mib - one.mib) / (count - 1)
    result = f"{each:.2f} MiB each; {many.threads} threads, against {one.threads} with one"
    met = each <= 2 and many.threads <= one.threads
    rig.report.add(f"{count} registered clusters, each with a resource", result, "2 MiB each, no more threads", met)

    for number in range(count):
        rig.client.delete(NEUTRON, namespace, f"cluster-{number}")
    until(lambda: not rig.client.list(NEUTRON, namespace), "the placed resources to go", 300)
    for number in range(count):
        rig.client.delete(SECRET, "c5c3-clusters", f"cluster-{number}")
