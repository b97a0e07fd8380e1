"""From creating a Neutron until it is Ready."""

from benchmarks.support import clouds
from benchmarks.support.references import References
from benchmarks.support.report import Samples
from benchmarks.support.rig import STARTS, Rig


def single(rig: Rig, references: References) -> None:
    made = (clouds.cloud(f"managed-{n}", "neutron", "cobaltcore") for n in range(3))
    floor, samples = map(Samples, zip(*((references.floor(), rig.install(*each)) for each in made), strict=True))
    floors = samples.median / floor.median
    rig.report.add(
        "Create until Ready, managed database", f"{samples}: {floors:.1f} × floor", "10 × floor", floors <= 10
    )

    for title, blocks, most in (("an external database", {}, 3), ("optional blocks too", clouds.OPTIONAL_BLOCKS, 4)):
        runs, starts = rig.operator.runs(), rig.operator.metric(STARTS)
        seconds = rig.install(*clouds.cloud(f"external-{most}", "neutron", "minimal", **blocks))
        runs, starts = rig.operator.runs() - runs, rig.operator.metric(STARTS) - starts
        result = f"{runs}, and {starts - runs:.0f} other CLI start (`stack init`); Ready in {seconds:.1f} s"
        rig.report.add(f"Pulumi runs for an install with {title}", result, str(most), runs <= most)
