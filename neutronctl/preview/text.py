"""A preview for a terminal. `click.echo` takes the colours out when it is piped."""

import re
from collections.abc import Iterator

import click

from neutron_base.redact import printable
from neutronctl.common.formatting import counted
from neutronctl.preview import wording
from stacks.preview.report import Preview

_COLOURS = {"+": "green", "~": "yellow", "±": "magenta", "-": "red"}


def of_all(previews: list[Preview], warnings: list[str]) -> str:
    closing = [
        *(_line(0, f"Warning: {warning}", "yellow") for warning in warnings),
        wording.risk(previews),
        wording.totals(previews),
    ]
    return "\n\n".join([*map(of_one, previews), "\n".join(closing)])


def of_one(preview: Preview) -> str:
    heading = click.style(printable(f"{wording.title(preview)}: {wording.verdict(preview)}"), bold=True)
    return "\n".join([heading, *_body(preview)])


def shape(preview: Preview) -> str:
    """The text without what names this one resource, so that it is equal for those that fare alike."""
    text = "\n".join([wording.verdict(preview), *map(click.unstyle, _body(preview))])
    named = rf"\b([A-Z][A-Za-z]+ ){re.escape(preview.name)}(?![a-z0-9])"
    return re.sub(r"-config-[0-9a-f]{8}\b", "-config-HASH", re.sub(named, r"\1NAME", text))


def _line(depth: int, text: str, colour: str | None = None) -> str:
    return "  " * depth + (click.style(printable(text), fg=colour) if colour else printable(text))


def _body(preview: Preview) -> Iterator[str]:
    if preview.edits:
        yield _line(1, f"Edited: {', '.join(preview.edits)}")
    for title, stage in wording.titled_stages(preview):
        yield _line(1, title, "cyan")
        yield from (_line(2, line, _COLOURS.get(line[0])) for line in wording.stage_lines(stage))
    for diff in preview.config:
        if diff.new and not preview.exists:
            yield _line(1, f"{diff.file}: new, {counted(len(diff.lines), 'line')}", "cyan")
            continue
        yield _line(1, diff.file, "cyan")
        yield from (_line(2, f"{line[0]} {line[1:]}", _COLOURS.get(line[0])) for line in diff.lines)
    if impact := list(wording.impact(preview)):
        yield _line(1, "Impact", "cyan")
        yield from (_line(2, sentence, "red" if grave else None) for sentence, grave in impact)
    if stop := preview.stop:
        yield _line(1, wording.stop_title(stop), "red" if preview.outcome == "refused" else "yellow")
        yield from (_line(2, message) for message in stop.messages)
    yield from (_line(1, f"Warning: {note}", "yellow") for note in wording.notes(preview))
