"""What `status` prints: once, or for as long as it watches."""

import json
import time
from collections.abc import Iterator, Sequence

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from kube.blocking import run
from kube.objects import timestamp
from neutron_base.errors import UserError
from neutronctl.common.tables import line
from neutronctl.status import details, overview, summary
from neutronctl.status.reading import Fleet, Query, Region

_PAUSE_SECONDS = 2.0


def _console() -> Console:
    return Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


def _draw(regions: Sequence[Region], query: Query, now: float | None) -> Text:
    readings, first = [reading for region in regions for reading in region.readings], regions[0]
    if query.name:
        blocks = [details.draw(reading, now) for reading in readings] or [line(_not_found(regions, query))]
        return Text("\n\n").join([*blocks, *(line(_failure(each), "red") for each in regions if each.error)])
    if len(regions) == 1 and not (readings or first.error):
        return line(f"No Neutron or NeutronMetadataAgent in {first.where}.")
    return overview.draw(regions, now, with_revisions=query.all_namespaces)


def _failure(region: Region) -> str:
    return f"context {region.context}: {region.error}" if region.context else region.error


def _not_found(regions: Sequence[Region], query: Query) -> str:
    places = " or ".join(dict.fromkeys(each.where for each in regions if each.where))
    return places and f"no Neutron or NeutronMetadataAgent is called {query.name} in {places}"


def once(fleet: Fleet, query: Query, *, as_json: bool) -> None:
    """It fails if no context answers, or if none that does has the name."""
    regions = run(fleet.read())
    failures = [_failure(each) for each in regions if each.error]
    if len(regions) == 1 and failures:
        raise UserError(regions[0].error)
    if query.name and not any(each.readings for each in regions):
        raise UserError("\n".join(filter(None, (_not_found(regions, query), *failures))))
    if as_json:
        click.echo(json.dumps(summary.of_all(regions), indent=2))
    else:
        _console().print(_draw(regions, query, time.time()))
    if len(failures) == len(regions):
        raise click.exceptions.Exit(1)


def _readings(fleet: Fleet) -> Iterator[list[Region]]:
    while True:
        yield run(fleet.read())
        time.sleep(_PAUSE_SECONDS)


def watch(fleet: Fleet, query: Query, *, as_json: bool) -> None:
    """A terminal is redrawn. A pipe gets each change, after its time or as one line of JSON."""
    console, shown = _console(), ""
    if console.is_terminal and not as_json:
        console.soft_wrap = False  # Live counts the lines that it has to erase
        with Live(console=console, auto_refresh=False) as live:
            for regions in _readings(fleet):
                live.update(_draw(regions, query, time.time()), refresh=True)
    for regions in _readings(fleet):
        text = json.dumps(summary.of_all(regions)) if as_json else _draw(regions, query, None).plain.strip()
        if text != shown:
            click.echo(text if as_json else f"# {timestamp(time.time())}\n{text}\n")
            shown = text
