"""A preview for a pull request: a table, then each resource's impact, with its stages folded away."""

import re
from collections.abc import Iterable, Iterator

from neutron_base.redact import printable
from neutronctl.common.formatting import counted
from neutronctl.preview import wording
from stacks.preview.report import Preview

# GitHub colours these in a `diff` block.
_DIFF_SIGNS = {"~": "!", "±": "!"}


def of_all(previews: list[Preview], warnings: list[str]) -> str:
    table = ["| Resource | Result | Pod restarts | Jobs | Can be undone |", "| --- | --- | --- | --- | --- |"]
    blocks = [
        "## Neutron preview",
        f"{wording.totals(previews)}.",
        f"**{wording.risk(previews)}**",
        "\n".join([*table, *map(_row, previews)]),
    ]
    blocks += [f"> **Warning:** {_escaped(warning)}" for warning in warnings]
    for preview in previews:
        if preview.outcome != "unchanged" or wording.notes(preview):
            blocks += _section(preview)
    return "\n\n".join(blocks)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~@#$]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def _fenced(lines: Iterable[str]) -> str:
    body = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", body))])
    return f"{fence}diff\n{body}\n{fence}"


def _row(preview: Preview) -> str:
    stages = preview.all_stages
    jobs = ", ".join(job.migration for stage in stages for job in stage.jobs)
    final = preview.risk == "data-loss" or any(stage.irreversible for stage in stages)
    undone = "**no**" if final else "yes" if stages else ""
    cells = (_escaped(wording.title(preview)), wording.verdict(preview), str(wording.restarted(preview)), jobs, undone)
    return f"| {' | '.join(cells)} |"


def _section(preview: Preview) -> Iterator[str]:
    yield f"### {_escaped(wording.title(preview))}"
    if preview.edits:
        yield f"Edited: {_escaped(', '.join(preview.edits))}"
    if stop := preview.stop:
        yield f"**{_escaped(wording.stop_title(stop))}**"
        yield "\n".join(f"- {_escaped(message)}" for message in stop.messages)
    if impact := list(wording.impact(preview)):
        yield "**Impact**"
        yield "\n".join(f"- **{_escaped(text)}**" if grave else f"- {_escaped(text)}" for text, grave in impact)
    for diff in preview.config if preview.exists else ():
        yield from (f"**{_escaped(diff.file)}**", _fenced(diff.lines))
    if preview.all_stages:
        yield f"<details><summary>{counted(len(preview.all_stages), 'stage')}</summary>"
        yield _fenced(_stage_lines(preview))
        yield "</details>"
    yield from (f"> **Warning:** {_escaped(note)}" for note in wording.notes(preview))


def _stage_lines(preview: Preview) -> Iterator[str]:
    for title, stage in wording.titled_stages(preview):
        yield f"@@ {title} @@"
        yield from (_DIFF_SIGNS.get(line[0], line[0]) + line[1:] for line in wording.stage_lines(stage))
