"""Titles, counts, ages and columns, as several commands print them."""

from collections.abc import Iterable, Sequence

from kube.kinds import Json
from kube.objects import seconds

METADATA_MEANWHILE = {
    True: "On each node, the old pod serves metadata until the new one does.",
    False: "Metadata stops on each of these nodes until its new pod is ready.",
}
"""By whether an agent's pods overlap."""


def title(resource: Json) -> str:
    """Such as `Neutron openstack/neutron`. A cluster-scoped resource has its name alone."""
    metadata = resource["metadata"]
    return f"{resource['kind']} {'/'.join(metadata[key] for key in ('namespace', 'name') if key in metadata)}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def age(timestamp: str, now: float) -> str:
    """Such as `45s`, `4m`, `3h` or `12d`."""
    passed = max(0, int(now - seconds(timestamp)))
    unit, length = next((each for each in (("d", 86400), ("h", 3600), ("m", 60)) if passed >= 2 * each[1]), ("s", 1))
    return f"{passed // length}{unit}"


def column_widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]
