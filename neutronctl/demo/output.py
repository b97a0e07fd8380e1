"""What a demo prints: headings, lines with the time since its start, and plain text."""

import time

from rich.console import Console
from rich.text import Text


class Printer:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._started = time.monotonic()

    def heading(self, text: str) -> None:
        self._console.print(Text(f"\n{text}", "bold"), soft_wrap=True)

    def line(self, text: str, style: str = "") -> None:
        self._console.print(
            Text.assemble((f"{time.monotonic() - self._started:4.0f} s  ", "dim"), (text, style)), soft_wrap=True
        )

    def plain(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)
