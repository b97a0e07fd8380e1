"""`neutronctl history`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kube.kinds import Json
from neutronctl import formatting
from neutronctl.options import cluster_options, connect, find_resource, kind_option, target_options

if TYPE_CHECKING:
    from components.plan.records import Records

_ROLES = {"inForce": "in force", "accepted": "accepted", "requested": "requested"}


@click.command()
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@kind_option
@target_options
@cluster_options
def command(
    name: str,
    as_json: bool,
    kind: str | None,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show the last revisions of the Neutron or agent NAME, oldest first: when, with what result, and what changed.

    They are read from a Secret beside its children. Credentials are masked.
    """
    from crds.documents import printable
    from neutronctl import revisions
    from neutronctl.preview.clusters import RegisteredClusters

    with (
        connect(kubeconfig, context) as client,
        RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as view,
    ):
        resource = find_resource(client, name, kind, namespace)
        view.verify([resource])
        entries = list(described(resource, revisions.records_of(resource, view)))
    if as_json:
        click.echo(json.dumps({"version": 1, "revisions": entries}, indent=2))
        return
    click.secho(formatting.title(resource), bold=True)
    for entry in entries:
        roles = f" ({', '.join(_ROLES[role] for role in entry['roles'])})" if entry["roles"] else ""
        click.echo(printable(f"{entry['revision']}  {entry['time']}  {entry['result']}{roles}"))
        for line in map(revisions.spelled, entry["changes"] or ()):
            click.echo(printable(f"    {line}"))


def described(resource: Json, records: "Records") -> Iterator[Json]:
    """`changes` are against the last revision before it that was accepted, and None if either is no longer stored."""
    from components.plan.revisions import HELD
    from neutronctl import revisions

    pointers, before = revisions.pointers(resource), None
    for entry in records.history:
        after = revisions.stored_version(resource, records, entry["revision"])
        changes = list(revisions.differences(before["spec"], after["spec"])) if before and after else None
        yield entry | {
            "roles": [role for role in _ROLES if pointers.get(role) == entry["revision"]],
            "changes": changes,
        }
        before = before if entry["result"] == HELD else after
