"""Titles, counts and columns, as several commands print them."""

from collections.abc import Iterable, Sequence

from kube.kinds import Json


def title(resource: Json) -> str:
    """Such as `Neutron openstack/neutron`. A cluster-scoped resource has its name alone."""
    metadata = resource["metadata"]
    return f"{resource['kind']} {'/'.join(metadata[key] for key in ('namespace', 'name') if key in metadata)}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def column_widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]
