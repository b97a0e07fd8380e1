"""The sandbox and the operator under test, and timing by watch."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

import psutil

from benchmarks.support.report import ResultTable
from kube.blocking import run
from kube.kinds import NEUTRON, Json, Kind
from kube.objects import condition
from reconcile_loop.runtime.registration import LABEL
from sandbox import Sandbox
from sandbox.operator import Operator
from sandbox.waiting import until

PASSES = "controller_runtime_reconcile_total"
STARTS = "neutron_operator_engine_runs_total"


def is_ready(resource: Json) -> bool:
    entries = [condition(resource, type_) or {} for type_ in ("Ready", "RolledOut")]
    generation = resource["metadata"]["generation"]
    return all((entry.get("status"), entry.get("observedGeneration")) == ("True", generation) for entry in entries)


class Rig:
    def __init__(self, sandbox: Sandbox, report: ResultTable) -> None:
        self.sandbox, self.client, self.report = sandbox, sandbox.client, report
        self.webhook_port = sandbox.processes.reserve_port()
        self.certificates = sandbox.processes.folder / "tls"
        serving = [f"--webhook-bind-address=127.0.0.1:{self.webhook_port}", f"--webhook-cert-dir={self.certificates}"]
        self.operator = Operator(sandbox, "--enable-webhooks=true", *serving)

    def time_until(
        self, action: Callable[[], object], kind: Kind, namespace: str, done: Callable[[Json], object], count: int = 1
    ) -> float:
        """Seconds from the start of `action` until a watch has shown so many objects for which `done` holds."""
        version = self.client.request("GET", "/api/v1/namespaces", params={"limit": "1"})["metadata"]["resourceVersion"]

        async def measure() -> float:
            started, seen = time.monotonic(), set()
            acting = asyncio.create_task(asyncio.to_thread(action))
            async for change, obj in self.client.asynchronous.watch(kind, namespace, version=version, seconds=900):
                if change != "BOOKMARK" and done(obj):
                    seen.add(obj["metadata"]["uid"])
                if len(seen) == count:
                    elapsed = time.monotonic() - started
                    await acting
                    return elapsed
            await acting
            raise TimeoutError(f"only {len(seen)} of {count} {kind.plural} in {namespace} got there")

        return run(measure())

    def install(self, inputs: list[Json], neutron: Json) -> float:
        namespace = self.sandbox.create_namespace(neutron["metadata"]["namespace"])
        self.sandbox.apply(inputs)
        seconds = self.time_until(lambda: self.client.create(neutron), NEUTRON, namespace, is_ready)
        self.settle()
        return seconds

    def register(self, name: str, kubeconfig: str) -> None:
        metadata = {"name": name, "labels": {LABEL: "true"}}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"kubeconfig": kubeconfig}}
        self.sandbox.apply(secret, "c5c3-clusters")

    def wait_for_idle_machine(self, seconds: float = 2) -> None:
        """After a large change, the control plane has work of its own for a while."""
        until(lambda: psutil.cpu_percent(seconds) < 20, "the machine to fall idle", 600)

    def passes(self) -> tuple[float, bool]:
        """How many have ended, and whether one is under way."""
        samples = self.operator.samples(PASSES, "workqueue_depth")
        busy = any(sample.value for sample in samples if sample.name == "workqueue_depth")
        return sum(sample.value for sample in samples if sample.name == PASSES), busy

    def settle(self) -> None:
        """Wait until no pass has run for half a second."""
        last = [-1.0]

        def calm() -> bool:
            time.sleep(0.5)
            ended, busy = self.passes()
            last.append(ended)
            return last[-1] == last[-2] and not busy

        until(calm, "the operator to fall quiet", 600)


def together(calls: Iterable[Awaitable[Json]]) -> list[Json]:
    async def gather() -> list[Json]:
        return await asyncio.gather(*calls)

    return run(gather())
