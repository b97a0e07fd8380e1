"""One Neutron that is up: how soon a change reaches its Deployment, and whether anything grows over many."""

import itertools
from collections.abc import Callable

from benchmarks.support import clouds
from benchmarks.support.references import References
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig
from benchmarks.support.usage import MIB, usage
from crds.annotations import digest_annotation
from kube.kinds import DEPLOYMENT, JOB, NEUTRON, SECRET, Json
from kube.objects import annotation

NAMESPACE = NAME = "edited"

_ROUNDS = 9
_MOST_FLOORS = 0.25
_numbers = itertools.count(2)


def prepare(rig: Rig) -> None:
    rig.install(*clouds.cloud(NAMESPACE, NAME))


def _rolling(deployment: Json) -> Json:
    return deployment["spec"]["strategy"]["rollingUpdate"] if deployment["metadata"]["name"] == NAME else {}


def _set_surge(rig: Rig, surge: int, namespace: str = NAMESPACE) -> None:
    rig.client.patch(NEUTRON, namespace, NAME, {"spec": clouds.with_surge(surge)})


def edit(rig: Rig, namespace: str = NAMESPACE) -> float:
    surge = next(_numbers)
    return rig.time_until(
        lambda: _set_surge(rig, surge, namespace), DEPLOYMENT, namespace, lambda d: _rolling(d).get("maxSurge") == surge
    )


def settled_edit(rig: Rig, namespace: str = NAMESPACE) -> float:
    seconds = edit(rig, namespace)
    rig.settle()
    return seconds


def _drift(rig: Rig) -> float:
    patch = {"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}}
    generation = (rig.client.get(DEPLOYMENT, NAMESPACE, NAME) or {})["metadata"]["generation"]
    return rig.time_until(
        lambda: rig.client.patch(DEPLOYMENT, NAMESPACE, NAME, patch),
        DEPLOYMENT,
        NAMESPACE,
        lambda d: _rolling(d).get("maxUnavailable") == 0 and d["metadata"]["generation"] > generation,
    )


def password_digest(deployment: Json) -> str:
    return annotation(deployment["spec"]["template"], digest_annotation("authtoken"))


def _rotate(rig: Rig) -> float:
    password = f"password-{next(_numbers)}"
    before = password_digest(rig.client.get(DEPLOYMENT, NAMESPACE, NAME) or {})
    return rig.time_until(
        lambda: rig.client.patch(
            SECRET, NAMESPACE, f"neutron-keystone-of-{NAME}", {"stringData": {"password": password}}
        ),
        DEPLOYMENT,
        NAMESPACE,
        lambda d: password_digest(d) not in ("", before),
    )


def _edit_config(rig: Rig) -> float:
    spec = {"extraConfig": {"quotas": {"quota_network": str(next(_numbers))}}}
    before = (rig.client.get(DEPLOYMENT, NAMESPACE, NAME) or {})["spec"]["template"]
    return rig.time_until(
        lambda: rig.client.patch(NEUTRON, NAMESPACE, NAME, {"spec": spec}),
        DEPLOYMENT,
        NAMESPACE,
        lambda d: _rolling(d) and d["spec"]["template"] != before,
    )


def _jobs(rig: Rig) -> set[str]:
    return {job["metadata"]["uid"] for job in rig.client.list(JOB, NAMESPACE)}


def latency(rig: Rig, references: References) -> float:
    """Returns the median of an edit."""

    def sample(change: Callable[[Rig], float]) -> float:
        seconds = change(rig)
        rig.settle()
        rig.wait_for_idle_machine(0.25)
        return seconds

    rig.settle()
    kinds = {"Spec edit": edit, "Config edit": _edit_config, "Drift": _drift, "Rotation": _rotate}
    jobs = _jobs(rig)
    rounds = [(references.floor(), references.stock(), *map(sample, kinds.values())) for _ in range(_ROUNDS)]
    floor, stock, *changes = map(Samples, zip(*rounds, strict=True))
    rig.report.add("**floor**: one bare `pulumi up`", floor)
    rig.report.add("**stock**: `refresh()`, then `up()`", stock)
    for title, samples in zip(kinds, changes, strict=True):
        floors, stocks = samples.median / floor.median, samples.median / stock.median
        result = f"{samples}: {floors:.2f} × floor, {stocks:.2f} × stock"
        met = floors <= _MOST_FLOORS and stocks <= 0.3
        rig.report.add(f"{title} until the child is written", result, f"{_MOST_FLOORS} × floor, 0.3 × stock", met)
    jobs = _jobs(rig) - jobs
    rig.report.add("New Jobs after those", len(jobs), "0", not jobs)

    runs = rig.operator.runs()
    for _ in range(10):
        _set_surge(rig, next(_numbers))
    rig.settle()
    runs = rig.operator.runs() - runs
    rig.report.add("Pulumi runs for 10 edits sent back to back", runs, "1", runs == 1)
    return changes[0].median


def endurance(rig: Rig, count: int) -> None:
    """Usage is compared between the middle and the end, at the same point in a worker's life."""

    def edits(many: int) -> tuple[float, int, int, float]:
        for _ in range(many):
            edit(rig)
        rig.settle()
        used = usage(rig.operator.pid)
        files = [path for path in rig.operator.state_dir.rglob("*") if path.is_file() and not path.is_symlink()]
        return used.mib, used.descriptors, used.processes, sum(path.stat().st_size for path in files) / MIB

    middle, end = edits(count * 2 // 5), edits(count * 3 // 5)
    shapes = ("{:.0f} → {:.0f} MiB", "{} → {} descriptors", "{} → {} processes", "{:.2f} → {:.2f} MiB of state")
    result = ", ".join(shape.format(*pair) for shape, *pair in zip(shapes, middle, end, strict=True))
    level = all(after <= 1.1 * before for before, after in zip(middle, end, strict=True))
    rig.report.add(
        f"{count} edits in a row: after {count * 2 // 5} → after all", result, "levels off (within 10 %)", level
    )
