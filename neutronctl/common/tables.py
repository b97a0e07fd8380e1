"""Tables whose cells come from a cluster."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from neutron_base.redact import printable
from neutronctl.common.formatting import column_widths

Cell = str | tuple[str, str]
"""Its text, or that and a style."""


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def table(rows: Iterable[Sequence[Cell]]) -> Text:
    cells = [[line(cell) if isinstance(cell, str) else line(*cell) for cell in row] for row in rows]
    widths = column_widths([cell.plain for cell in row] for row in cells)
    lines = []
    for row in cells:
        padded = (Text.assemble(cell, " " * (width - len(cell))) for cell, width in zip(row, widths, strict=True))
        lines.append(Text("  ").join(padded))
        lines[-1].rstrip()
    return Text("\n").join(lines)
