"""`neutronctl history`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kube.kinds import Json
from neutron_base.redact import printable
from neutronctl.common import formatting
from neutronctl.common.options import resource_options

if TYPE_CHECKING:
    from components.revisions.record import Records
    from neutronctl.common.clusters import RegisteredClusters

_ROLES = {"inForce": "in force", "accepted": "accepted", "requested": "requested"}


@click.command()
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@resource_options
def command(resource: Json, view: "RegisteredClusters", as_json: bool) -> None:
    """Show what became of the last revisions of the Neutron or agent NAME, oldest first, and what each changed.

    They are read from a Secret beside its children. Credentials are masked.
    """
    from neutronctl.revisions import stored

    view.verify([resource])
    entries = list(described(resource, stored.records_of(resource, view)))
    if as_json:
        click.echo(json.dumps({"version": 1, "revisions": entries}, indent=2))
        return
    click.secho(formatting.title(resource), bold=True)
    for entry in entries:
        roles = f" ({', '.join(_ROLES[role] for role in entry['roles'])})" if entry["roles"] else ""
        click.echo(printable(f"{entry['revision']}  {entry['time']}  {entry['result']}{roles}"))
        for line in map(stored.spelled, entry["changes"] or ()):
            click.echo(printable(f"    {line}"))


def described(resource: Json, records: "Records") -> Iterator[Json]:
    """`changes` are against the revision that was accepted until then, and None if either is no longer stored.

    `roles` are on the latest entry of a revision.
    """
    from components.revisions.timeline import HELD
    from neutronctl.revisions import stored

    pointers, accepted = stored.pointers(resource), ""
    latest = {entry["revision"]: entry for entry in records.history}
    versions = {revision: stored.stored_version(resource, records, revision) for revision in latest}
    for entry in records.history:
        revision = entry["revision"]
        # An earlier operator noted no `previous`.
        before, after = versions.get(entry.get("previous", accepted)), versions[revision]
        yield entry | {
            "roles": [role for role in _ROLES if pointers.get(role) == revision and entry is latest[revision]],
            "changes": _changes(before, after) if before and after else None,
        }
        accepted = accepted if entry["result"] == HELD else revision


def _changes(before: Json, after: Json) -> list[Json]:
    """Scaling is no part of a revision. An earlier operator made revisions of nothing else, and those show it."""
    from components.revisions.counts import with_counts_of
    from crds.admission import default
    from neutronctl.revisions.stored import differences

    scaled = default(before | {"spec": with_counts_of(after, before["spec"])})
    return list(differences(scaled["spec"], after["spec"])) or list(differences(before["spec"], after["spec"]))
