"""A cluster with hundreds of CRDs, timed in turns with a bare one."""

from collections.abc import Callable
from pathlib import Path

import yaml

from benchmarks import changes, commands
from benchmarks.support import clouds, large_crds
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig, is_ready, together
from benchmarks.support.standalone import Project
from benchmarks.support.usage import peak_during
from kube.kinds import NEUTRON
from sandbox import Sandbox

_VALUES = Path(__file__).parents[1] / "deploy" / "neutron-operator" / "values.yaml"


def measure(bare: Rig) -> None:
    with Sandbox("many-crds") as sandbox:
        rig = Rig(sandbox, bare.report)
        with rig.operator:
            size = large_crds.add(rig, range(200))
            changes.prepare(rig)
            _compare(bare, rig, f"200 large CRDs ({size:.0f} MiB of OpenAPI)")
            _within_limit(rig, f"500 large CRDs ({large_crds.add(rig, range(200, 500)):.0f} MiB)")


def _in_turns(rounds: int, *samplers: Callable[[], float]) -> list[Samples]:
    return [Samples(each) for each in zip(*([sample() for sample in samplers] for _ in range(rounds)), strict=True)]


def _compare(bare: Rig, rig: Rig, title: str) -> None:
    def report(measure: str, few: Samples, many: Samples, most: float) -> None:
        ratio = many.median / few.median
        result = f"{many}: {ratio:.2f} × bare ({few.median:.2f} s)"
        rig.report.add(measure, result, f"{most} × bare", ratio <= most)

    def peak(on: Rig) -> float:
        return peak_during(on.operator.pid, lambda: changes.settled_edit(on))

    for each in (bare, rig):
        each.operator.restart()  # so that neither has the memory of other work
        changes.settled_edit(each)
    few, many = _in_turns(9, lambda: changes.settled_edit(bare), lambda: changes.settled_edit(rig))
    report(f"Spec edit with {title}", few, many, 1.2)

    few, many = _in_turns(3, lambda: peak(bare), lambda: peak(rig))
    ratio = many.median / few.median
    result = f"{many.median:.0f} MiB: {ratio:.2f} × bare ({few.median:.0f} MiB)"
    rig.report.add("Peak memory of that edit", result, "1.1 × bare", ratio <= 1.1)

    few, many = _in_turns(5, lambda: commands.preview(bare), lambda: commands.preview(rig))
    report("`neutronctl preview` with those CRDs", few, many, 1.5)

    few, many = _in_turns(5, Project(bare).edit, Project(rig).edit)
    report("Standalone `pulumi up` of an edit with those CRDs", few, many, 1.5)


def _within_limit(rig: Rig, title: str) -> None:
    """Two installs at once keep both workers busy."""
    namespace, client = rig.sandbox.create_namespace("pair"), rig.client.asynchronous
    made = [clouds.cloud(namespace, name) for name in ("one", "two")]
    together(client.create(obj) for inputs, _ in made for obj in inputs)

    def install() -> None:
        rig.time_until(lambda: together(client.create(each) for _, each in made), NEUTRON, namespace, is_ready, 2)

    peak = peak_during(rig.operator.pid, install)
    limit = int(yaml.safe_load(_VALUES.read_bytes())["resources"]["limits"]["memory"].removesuffix("Mi"))
    rig.report.add(f"Peak memory of two installs with {title}", f"{peak:.0f} MiB", f"{limit} MiB", peak <= limit)
