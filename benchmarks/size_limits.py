"""Each size limit: a command's CPU time and memory at a tenth of it and at it, and its refusal at twice it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import clouds
from benchmarks.support.report import ResultTable
from components.forecast import forecast
from components.plan.memory import MemoryView
from components.plan.settings import Settings
from components.rollouts.limits import MOST_KIB, MOST_TARGETS
from crds import limits
from crds.defaults import default
from crds.reading.events import events
from kube.kinds import API_VERSION, ROLLOUT, Json
from kube.objects import merged

_ADDRESS_SPACE_KIB = 2_000_000
_MOST_GROWTH = 15
_VALIDATE, _RENDER = ("neutronctl", "validate", "-f"), ("neutronctl", "render", "-f")
_DECIDE = ("benchmarks.support.rollout_decision",)
_IMPORT = ("neutronctl", "import", "--release=2026.1", "--image=registry.example/neutron:2026.1", "--config")
_CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
# Linux counts a parent's memory into its child's peak, so this small process is the command's parent.
_MEASURE = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""


class Limit(NamedTuple):
    title: str
    size: int
    command: tuple[str, ...]
    """A module and its arguments, which the input's path follows."""
    text: Callable[[int], str]
    """An input that is just within a limit of the given size."""
    refusal: str


class Run(NamedTuple):
    seconds: float
    mib: float
    status: int
    said: str


def _cloud(**spec: object) -> str:
    inputs, neutron = clouds.cloud("openstack", "neutron", "minimal", **spec)
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": [*inputs, neutron]})


def _with_options(options: Json, section: str = "plugin") -> str:
    return _cloud(extraConfigSections=[section], extraConfig={section: options})


def _many_neutrons(values: int) -> str:
    neutron = json.dumps(clouds.cloud("openstack", "neutron", "minimal")[1])
    return "\n---\n".join([neutron] * (values // len(list(events(neutron)))))


def _imported_references(size: int) -> str:
    return "[plugin]\nbase = " + "x" * 1000 + "\n" + "".join(f"o{n} = $base\n" for n in range(size // 1030))


def _rollout(count: int, options: Json) -> str:
    """Its patch removes `options` from each of `count` Neutrons that are Ready."""
    inputs, neutron = clouds.cloud(
        "openstack", "neutron", extraConfigSections=["plugin"], extraConfig={"plugin": options}
    )
    stored = {"namespace": "openstack", "uid": "0" * 36, "generation": 1, "resourceVersion": "1"}
    view = MemoryView()
    view.add(inputs)
    ready = forecast(merged(default(neutron), {"metadata": stored | {"labels": {"a": "b"}}}), view, Settings()).resource
    names = (f"region-{number}" for number in range(count))
    targets = [merged(ready, {"metadata": {"name": name, "uid": name.ljust(36, "-")}}) for name in names]
    patches = {"Neutron": {"spec": {"extraConfig": None}}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "patches": patches, "waves": [{"name": "all"}]}
    rollout = {"apiVersion": API_VERSION, "kind": ROLLOUT.name, "metadata": {"name": "a", **stored}, "spec": spec}
    return json.dumps([rollout, *targets])


LIMITS = (
    Limit(
        "A file of 16 MiB",
        limits.FILE_BYTES,
        _VALIDATE,
        lambda size: f"{_CONFIG_MAP}data: {{a: {'x' * 4000}}}\n---\n" * (size // 4100) + _cloud(),
        "the file is larger",
    ),
    Limit("A file of 200,000 keys and values", limits.FILE_VALUES, _VALIDATE, _many_neutrons, "keys and values"),
    Limit(
        "Aliases that add 100,000 values",
        limits.ALIAS_VALUES,
        _VALIDATE,
        lambda size: f"{_CONFIG_MAP}a: &a [{'x,' * 99}]\nb: [{'*a,' * (size // 100)}]\n---\n{_cloud()}",
        "the aliases expand",
    ),
    Limit(
        "Nesting of 100 levels",
        limits.DEPTH,
        _VALIDATE,
        lambda size: f"{_CONFIG_MAP}a: {'[' * (size - 1)}{'x,' * 50_000}{']' * (size - 1)}\n---\n{_cloud()}",
        "levels deep",
    ),
    Limit(
        "A spec of 20,000 values",
        limits.SPEC_VALUES,
        _RENDER,
        lambda size: _with_options({f"o{n}": "x" for n in range(size - 100)}),
        "values",
    ),
    Limit(
        "A spec of 3 MiB",
        limits.SPEC_CHARACTERS,
        _VALIDATE,
        lambda size: _cloud(cache={"servers": [f"{'h' * 1000}{n}:11211" for n in range(size // 1015)]}),
        "the spec is larger",
    ),
    Limit(
        "A key of 1,024 characters",
        limits.KEY_CHARACTERS,
        _RENDER,
        lambda size: _with_options({f"o{n}": "x" for n in range(5000)}, "s" * size),
        "has a key",
    ),
    Limit(
        "1 MiB of options",
        limits.OPTIONS_BYTES,
        _RENDER,
        lambda size: _with_options({f"o{n}": "x" * 1000 for n in range(size // 1015)}),
        "of options",
    ),
    Limit(
        "An import of 10,000 options",
        limits.IMPORTED_OPTIONS,
        _IMPORT,
        lambda size: "[plugin]\n" + "".join(f"o{n} = x\n" for n in range(size)),
        "the files set more",
    ),
    Limit("An import of 1 MiB through references", limits.OPTIONS_BYTES, _IMPORT, _imported_references, "filled in"),
    Limit("A rollout of 2,000 targets", MOST_TARGETS, _DECIDE, lambda size: _rollout(size, {"a": "x"}), "at most"),
    Limit(
        "A rollout of 1200 KiB",
        MOST_KIB * 1024,
        _DECIDE,
        lambda size: _rollout(size // 10_600, {"a": "x" * 10_000}),
        "would pass the limit",
    ),
)


def _run(limit: Limit, size: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_text(limit.text(size))
        command = [sys.executable, "-m", *limit.command, "input"]
        script = f'ulimit -v {_ADDRESS_SPACE_KIB}; exec "$@"'
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _MEASURE, "sh", "-c", script, "sh", *command],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
            capture_output=True,
            text=True,
        )
    seconds, kib = map(float, done.stdout.split())
    return Run(seconds, kib / 1024, done.returncode, done.stderr)


def _best(limit: Limit, size: int) -> Run:
    runs = [_run(limit, size) for _ in range(3)]
    if failed := next((run for run in runs if run.status), None):
        raise RuntimeError(f"{limit.title}: an input of size {size} was refused: {failed.said[-500:]}")
    return min(runs)


def measure(report: ResultTable) -> None:
    for limit in LIMITS:
        tenth, full, past = _best(limit, limit.size // 10), _best(limit, limit.size), _run(limit, 2 * limit.size)
        time, memory = full.seconds / tenth.seconds, full.mib / tenth.mib
        refused = past.status == 1 and limit.refusal in past.said and "Traceback" not in past.said
        result = (
            f"{tenth.seconds:.2f} → {full.seconds:.2f} s ({time:.1f} ×), {tenth.mib:.0f} → {full.mib:.0f} MiB "
            f"({memory:.1f} ×); {'refused' if refused else 'not refused'} in {past.seconds:.2f} s"
        )
        met = refused and max(time, memory) <= _MOST_GROWTH
        report.add(
            ", ".join([limit.title, *(f"`{verb}`" for verb in limit.command[1:2])]),
            result,
            f"{_MOST_GROWTH} ×, a refusal",
            met,
        )
