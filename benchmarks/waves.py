"""Many Neutrons that need a write at the same moment: when they are created, and when a password of all changes."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks import changes
from benchmarks.support import clouds
from benchmarks.support.references import References
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig, is_ready, together
from benchmarks.support.usage import usage
from kube.kinds import DEPLOYMENT, NEUTRON, SECRET

_NAMESPACE = "burst"
_SHARED_SECRET = "neutron-keystone-of-n0"
# Stock Pulumi needs one run for each gate of an install, as the operator does for a single one.
_RUNS_OF_AN_INSTALL = 3


def _cpu_seconds(rig: Rig) -> dict[str, float]:
    own, operator = psutil.Process(), sum(psutil.Process(rig.operator.pid).cpu_times()[:2])
    servers = (each for each in own.children() if each.name().startswith(("etcd", "kube-")))
    return {
        "the operator": operator,
        "Pulumi": usage(rig.operator.pid).cpu_seconds - operator,
        "the control plane": sum(usage(each.pid).cpu_seconds for each in servers),
        "the stand-ins": sum(own.cpu_times()[:2]),
    }


def burst(rig: Rig, references: References, count: int, idle_edit: float) -> None:
    namespace, client = rig.sandbox.create_namespace(_NAMESPACE), rig.client.asynchronous
    made = [clouds.cloud(namespace, f"n{n}") for n in range(count)]
    for _, neutron in made:
        neutron["spec"]["serviceUser"]["secretRef"]["name"] = _SHARED_SECRET
    together(client.create(obj) for inputs, _ in made for obj in inputs)
    arguments = [str(rig.webhook_port), str(rig.certificates / "ca.crt"), json.dumps(made[0][1])]
    command = [sys.executable, "-m", "benchmarks.support.webhook_caller", *arguments]
    stocks = [references.stock() for _ in range(2)]
    runs, edits, peak = rig.operator.runs(), [], 0.0

    def create_all() -> None:
        together(client.create(neutron) for _, neutron in made)

    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller,
        ThreadPoolExecutor(1) as pool,
    ):
        before = _cpu_seconds(rig)
        installing = pool.submit(rig.time_until, create_all, NEUTRON, namespace, is_ready, count)
        while not installing.done():
            for _ in range(16):
                time.sleep(0.5)
                peak = max(peak, usage(rig.operator.pid).mib)
            if not installing.done():
                edits.append(changes.edit(rig))
        spent = {name: seconds - before[name] for name, seconds in _cpu_seconds(rig).items()}
        replies = json.loads(caller.communicate()[0])
    rig.settle()

    runs = rig.operator.runs() - runs - len(edits)
    stocks += [references.stock() for _ in range(2)]
    share = installing.result() / (_RUNS_OF_AN_INSTALL * count * statistics.median(stocks))
    result = f"{installing.result():.0f} s in {runs} runs: {share:.3f} × stock's time; {peak:.0f} MiB at the peak"
    rig.report.add(f"{count} created at once until all are Ready", result, "0.04 × stock", share <= 0.04)
    rig.report.add("Seconds of CPU meanwhile", ", ".join(f"{name} {seconds:.0f}" for name, seconds in spent.items()))
    samples = Samples(edits)
    slowdown = samples.median / idle_edit
    rig.report.add("One edit meanwhile", f"{samples}: {slowdown:.1f} × idle", "3 × idle", slowdown <= 3)
    p99 = 1000 * statistics.quantiles(replies, n=100)[98]
    result = f"p99 {p99:.0f} ms, median {1000 * statistics.median(replies):.0f} ms (n={len(replies)})"
    rig.report.add("A webhook reply meanwhile", result, "p99 50 ms", p99 <= 50)


def rotation(rig: Rig, references: References, count: int) -> None:
    """Of the Neutrons of the burst, until every Deployment that uses the password has been written."""
    rig.wait_for_idle_machine()
    users = [each for each in rig.client.list(DEPLOYMENT, _NAMESPACE) if changes.password_digest(each)]
    floors, runs = [references.floor() for _ in range(3)], rig.operator.runs()
    before = {"", *map(changes.password_digest, users)}
    seconds = rig.time_until(
        lambda: rig.client.patch(SECRET, _NAMESPACE, _SHARED_SECRET, {"stringData": {"password": "rotated"}}),
        DEPLOYMENT,
        _NAMESPACE,
        lambda deployment: changes.password_digest(deployment) not in before,
        len(users),
    )
    rig.settle()
    rig.wait_for_idle_machine()
    ratio = seconds / statistics.median(floors + [references.floor() for _ in range(3)])
    result = f"{seconds:.1f} s for {len(users)} Deployments in {rig.operator.runs() - runs} runs: {ratio:.1f} × floor"
    rig.report.add(f"One password rotated for {count}", result, "25 × floor", ratio <= 25)
