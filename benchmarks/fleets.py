"""Many Neutrons at rest: what they cost, what a pass costs, and how long a restart takes."""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks import changes
from benchmarks.support import clouds
from benchmarks.support.report import Samples
from benchmarks.support.rig import PASSES, STARTS, Rig, is_ready, together
from benchmarks.support.usage import at_rest, usage
from kube.kinds import DEPLOYMENT, NEUTRON
from kube.managed_fields import FIELD_MANAGER
from sandbox.waiting import until
from stacks.engine.pool import IDLE_SECONDS

_PER_NAMESPACE = 25
_CALLS = "rest_client_requests_total"
_WINDOW = 120
_PROBE_SECONDS = 30


class Rest(NamedTuple):
    resources: int
    mib: float
    percent: float


def grow_to(rig: Rig, count: int) -> None:
    """Add Neutrons with the planner's children applied directly, while the operator is stopped."""
    client, present = rig.client.asynchronous, len(rig.client.list(NEUTRON, metadata=True))
    rig.operator.stop()
    for first in range(present, count, _PER_NAMESPACE):
        namespace = rig.sandbox.create_namespace(f"fleet-{first}")
        made = [clouds.cloud(namespace, f"n{n}") for n in range(first, min(first + _PER_NAMESPACE, count))]
        together(client.create(obj) for inputs, _ in made for obj in inputs)
        stored = together(client.create(neutron) for _, neutron in made)
        objects = (
            each for obj, (inputs, _) in zip(stored, made, strict=True) for each in clouds.installed(obj, inputs)
        )
        together([client.apply(each, FIELD_MANAGER) for each in objects])

        def pods_ready(namespace: str = namespace) -> bool:
            return all(obj["status"].get("readyReplicas") for obj in rig.client.list(DEPLOYMENT, namespace))

        until(pods_ready, "the pods", 300)
    rig.operator.start()
    until(
        lambda: _has_checked(rig, count) and all(map(is_ready, rig.client.list(NEUTRON))), "the fleet to be Ready", 1800
    )


def _has_checked(rig: Rig, count: int) -> bool:
    ended, busy = rig.passes()
    return ended >= count and not busy


def rest(
    rig: Rig, *, most_mib: float | None = None, most_percent: float | None = None, most_own_mib: float | None = None
) -> Rest:
    """With default settings: all of its processes, with the probes, resyncs and refreshes that fall into the time."""
    operator, count = rig.operator, len(rig.client.list(NEUTRON, metadata=True))
    until(lambda: usage(operator.pid).processes == 1, "idle engine workers to end", IDLE_SECONDS + 120)
    seconds = _WINDOW if most_mib else 1
    refreshes = operator.metric(STARTS, operation="refresh")
    used = at_rest(operator.pid, seconds)
    refreshes = operator.metric(STARTS, operation="refresh") - refreshes
    if most_mib:
        target = f"{most_mib:g} MiB" + (f", {most_percent:g} % of a core" if most_percent else "")
        met = used.tree_mib <= most_mib and used.tree_percent <= (most_percent or 100)
        result = f"{used.tree_mib:.0f} MiB at the peak, {used.tree_percent:.2f} % of a core"
        if refreshes:
            result += f"; without its {refreshes:.0f} refreshes {used.mib:.0f} MiB, {used.percent:.2f} %"
        rig.report.add(f"{count:,} at rest for {seconds} s", result, target, met)
    if most_own_mib:
        title = f"The operator's own process with {count:,}"
        rig.report.add(title, f"{used.mib:.0f} MiB", f"{most_own_mib:g} MiB", used.mib <= most_own_mib)
    return Rest(count, used.mib, used.percent)


def scrape(rig: Rig) -> None:
    """The event loop also answers the health probe, so the slowest answer is at least as long as its longest stop."""
    count, stops, took = len(rig.client.list(NEUTRON, metadata=True)), [], []
    for _ in range(5):
        started, answers = time.monotonic(), [0.0]
        with ThreadPoolExecutor(1) as pool:
            scraping = pool.submit(rig.operator.scrape)
            while not scraping.done():
                asked = time.monotonic()
                rig.operator.healthy()
                answers.append(time.monotonic() - asked)
            scraping.result()
        stops.append(max(answers))
        took.append(time.monotonic() - started)
    stop = 1000 * statistics.median(stops)
    result = f"{stop:.0f} ms (at worst {1000 * max(stops):.0f}), in a scrape of {Samples(took)}"
    rig.report.add(f"The event loop's longest stop during a scrape of {count:,}", result, "50 ms", stop <= 50)


def cold_edit(rig: Rig, floor: float) -> None:
    seconds = changes.edit(rig)
    rig.report.add("Spec edit once the workers have ended", f"{seconds:.2f} s (n=1): {seconds / floor:.1f} × floor")
    rig.settle()


def _counts(rig: Rig) -> tuple[float, float, float]:
    """CPU seconds, passes and calls. The heartbeat's calls are the ones that answer 304."""
    samples = rig.operator.samples(PASSES, _CALLS)
    calls = sum(s.value for s in samples if s.name == _CALLS and s.labels["code"] != "304")
    return usage(rig.operator.pid).cpu_seconds, sum(s.value for s in samples if s.name == PASSES), calls


def probes(rig: Rig) -> None:
    """In one interval each API is asked once. The CPU includes all else that the idle operator does."""
    count, before = len(rig.client.list(NEUTRON, metadata=True)), _counts(rig)
    time.sleep(_PROBE_SECONDS)
    cpu, passes, _ = (after - earlier for earlier, after in zip(before, _counts(rig), strict=True))
    result = f"{1000 * cpu / count:.1f} ms of CPU, {passes:.0f} passes"
    rig.report.add("Asking an API whether it serves", result, "no pass", not passes)


def annotated(rig: Rig) -> None:
    """Each Neutron gets an annotation that means nothing."""
    keys = [(obj["metadata"]["namespace"], obj["metadata"]["name"]) for obj in rig.client.list(NEUTRON, metadata=True)]
    before = _counts(rig)
    for key in keys:
        rig.client.patch(NEUTRON, *key, {"metadata": {"annotations": {"example.com/note": "nothing"}}})
    time.sleep(2)
    cpu, _, calls = ((after - earlier) / len(keys) for earlier, after in zip(before, _counts(rig), strict=True))
    rig.report.add("An unrelated annotation", f"{1000 * cpu:.1f} ms of CPU, {calls:.1f} API calls")


def steady_pass(rig: Rig) -> None:
    """Resyncs within the life of the cached probes."""
    operator, count = rig.operator, len(rig.client.list(NEUTRON, metadata=True))
    operator.flags.append("--sync-period=1s")
    operator.restart()
    operator.flags.pop()
    until(lambda: operator.metric(PASSES) >= 3 * count, "the first passes")

    before = _counts(rig)
    time.sleep(10)
    cpu, passes, calls = (after - earlier for earlier, after in zip(before, _counts(rig), strict=True))
    result = (
        f"{1000 * cpu / passes:.1f} ms of CPU; {calls:.0f} API calls and {operator.runs()} runs in {passes:.0f} passes"
    )
    met = cpu / passes <= 0.005 and not calls and not operator.runs()
    rig.report.add("A pass that changes nothing", result, "5 ms, no call, no run", met)


def restart(rig: Rig, *, keep_state: bool, most_seconds: float = 15) -> float:
    operator, count = rig.operator, len(rig.client.list(NEUTRON, metadata=True))
    operator.stop()
    if not keep_state:
        shutil.rmtree(operator.state_dir)
    started = time.monotonic()
    operator.start()
    until(lambda: _has_checked(rig, count), "every resource to be checked", 900)
    seconds, runs = time.monotonic() - started, operator.runs()
    title = f"Restart with {count:,} steady resources, {'with' if keep_state else 'without'} state"
    met = seconds <= most_seconds and not runs
    rig.report.add(title, f"{seconds:.1f} s, {runs} runs", f"{most_seconds:.0f} s, no run", met)
    return seconds
