"""Where the time of an edit goes, as seen from outside: by the operator's log and a watch."""

import statistics
import time
from datetime import datetime

from benchmarks import changes
from benchmarks.support.rig import Rig

_PHASES = ("until it is planned and handed to Pulumi", "until Pulumi has written the child")


def measure(rig: Rig) -> None:
    changes.settled_edit(rig)
    medians = [statistics.median(phase) for phase in zip(*(_phases(rig) for _ in range(9)), strict=True)]
    for title, seconds in zip(_PHASES, medians, strict=True):
        rig.report.add(f"Part of an edit: {title}", f"{1000 * seconds:.0f} ms")


def _phases(rig: Rig) -> tuple[float, float]:
    seconds, written = changes.edit(rig), time.time()
    rig.settle()
    in_pulumi = written - datetime.fromisoformat(rig.operator.records("running Pulumi")[-1]["ts"]).timestamp()
    return seconds - in_pulumi, in_pulumi
