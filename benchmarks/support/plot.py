"""The scaling plot of the manual."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.fleets import Rest


def draw(points: Sequence[Rest], path: Path) -> None:
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot([point.resources for point in points], [point.mib for point in points], marker="o")
    for point in points:
        axes.annotate(
            f"{point.mib:.0f}", (point.resources, point.mib), xytext=(0, 7), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", xlabel="Neutrons", ylabel="Resident memory (MiB)", title="The operator at rest")
    axes.set_ylim(0, 1.2 * max(point.mib for point in points))
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "scaling"}):
        figure.savefig(path, metadata={"Date": None})
