"""Figures, each against its target."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Samples:
    seconds: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.2f} s ({min(self.seconds):.2f} to {max(self.seconds):.2f}, n={len(self.seconds)})"


@dataclass
class ResultTable:
    """Prints a Markdown table row by row."""

    missed: list[str] = field(default_factory=list)

    def start(self) -> None:
        print("| Measure | Result | Target | Met |\n| --- | --- | --- | --- |", flush=True)

    def add(self, measure: str, result: object, target: str = "", met: bool | None = None) -> None:
        if met is False:
            self.missed.append(measure)
        print(f"| {measure} | {result} | {target} | {'' if met is None else 'yes' if met else '**no**'} |", flush=True)
