"""The order of the measurements. The fleet only grows, so what needs a small one comes first."""

import os
import platform
import time
from pathlib import Path

import click

from benchmarks import (
    changes,
    commands,
    distance,
    fleets,
    installs,
    many_crds,
    profile,
    rehearsal,
    size_limits,
    surroundings,
    waves,
)
from benchmarks.support import plot
from benchmarks.support.references import References
from benchmarks.support.report import ResultTable
from benchmarks.support.rig import Rig
from kube.kinds import NEUTRON
from sandbox import Sandbox
from sandbox.waiting import until
from stacks import toolchain

_AT_WORK = ("latency", "profile", "installs", "commands", "distance", "crds", "endurance", "burst")
_PARTS = (*_AT_WORK, "rest", "surroundings", "fleet", "large-fleet", "limits")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice((*_PARTS, "rehearsal")))
@click.option("--plot", "plot_path", type=Path, default=Path(__file__).parents[1] / "docs" / "scaling.svg")
def main(parts: tuple[str, ...], plot_path: Path) -> None:
    """Measure the operator on an otherwise idle machine. Without PARTS, all but `rehearsal`, which runs Neutron."""
    wanted, started, report = set(parts or _PARTS), time.monotonic(), ResultTable()
    os.environ["GRPC_VERBOSITY"] = "NONE"
    click.echo(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    if with_operator := wanted - {"limits", "rehearsal"}:
        toolchain.ensure(click.echo)
    report.start()
    if with_operator:
        with Sandbox("benchmarks") as sandbox:
            rig = Rig(sandbox, report)
            with rig.operator:
                changes.prepare(rig)
                if wanted.intersection(_AT_WORK):
                    _at_work(rig, wanted)
                _at_rest(rig, wanted, plot_path)
    if "limits" in wanted:
        size_limits.measure(report)
    if "rehearsal" in wanted:
        rehearsal.measure(report)
    click.echo(f"\n{len(report.missed)} targets missed, in {(time.monotonic() - started) / 60:.1f} minutes.")


def _at_work(rig: Rig, wanted: set[str]) -> None:
    known = References(rig)
    idle_edit = changes.latency(rig, known) if wanted & {"latency", "burst"} else 0
    if "profile" in wanted:
        profile.measure(rig)
    if "installs" in wanted:
        installs.single(rig, known)
    if "commands" in wanted:
        commands.measure(rig, known)
        commands.with_a_target_down(rig)
    if "distance" in wanted:
        distance.measure(rig)
    if "crds" in wanted:
        many_crds.measure(rig)
    if "endurance" in wanted:
        changes.endurance(rig, 500)
    if "burst" in wanted:
        waves.burst(rig, known, 50, idle_edit)
        waves.rotation(rig, known, 50)
        others = [
            obj["metadata"] for obj in rig.client.list(NEUTRON) if obj["metadata"]["namespace"] != changes.NAMESPACE
        ]
        for metadata in others[49:]:
            rig.client.delete(NEUTRON, metadata["namespace"], metadata["name"])
        until(lambda: len(rig.client.list(NEUTRON, metadata=True)) == 50, "the fleet to be 50")
        rig.settle()
        fleets.rest(rig, most_mib=110, most_percent=1)
        fleets.cold_edit(rig, known.floor())


def _at_rest(rig: Rig, wanted: set[str], plot_path: Path) -> None:
    points = []
    if wanted & {"rest", "surroundings", "fleet", "large-fleet"}:
        fleets.grow_to(rig, 50)
        points.append(fleets.rest(rig))
    if "rest" in wanted:
        fleets.probes(rig)
        fleets.annotated(rig)
        fleets.steady_pass(rig)
        rig.operator.restart()
    if "surroundings" in wanted:
        surroundings.many_clusters(rig, 50)
        rig.operator.restart()
        surroundings.unrelated_objects(rig, 10_000)
    if wanted & {"fleet", "large-fleet"}:
        fleets.grow_to(rig, 500)
        points.append(fleets.rest(rig, most_mib=800, most_percent=10, most_own_mib=250))
        seconds = fleets.restart(rig, keep_state=True)
        fleets.restart(rig, keep_state=False)
    if "large-fleet" in wanted:
        fleets.grow_to(rig, 5000)
        points.append(fleets.rest(rig, most_mib=800, most_percent=10, most_own_mib=round(10 * points[-1].mib)))
        fleets.scrape(rig)
        fleets.restart(rig, keep_state=True, most_seconds=10 * seconds)
        plot.draw(points, plot_path)


if __name__ == "__main__":
    main()
