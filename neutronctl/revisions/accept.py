"""`neutronctl accept`."""

import contextlib
from typing import TYPE_CHECKING

import click

from kube.kinds import Json
from neutron_base.errors import UserError
from neutronctl.common import formatting
from neutronctl.common.options import resource_options

if TYPE_CHECKING:
    from neutronctl.common.clusters import RegisteredClusters


@click.command()
@click.argument("name")
@click.option("--revision", help="The revision that you have reviewed. Any other is refused.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before it moves the database or begins an upgrade.")
@resource_options
def command(resource: Json, view: "RegisteredClusters", revision: str | None, yes: bool) -> None:
    """Release the edit that the Neutron or agent NAME holds.

    It sets an annotation that names that one revision, so a later edit is held again. Git can set the same annotation.
    If the edit moves the database or begins an upgrade, it says so and asks.
    """
    from components.revisions.revision import known_as, requested_revision
    from kube.errors import KubeError
    from neutronctl.revisions import stored

    title, pointers = formatting.title(resource), stored.pointers(resource)
    requested = requested_revision(resource)
    if requested != pointers["requested"]:
        raise UserError(f"the operator has not taken in the latest edit of {title}; see `neutronctl status`")
    if revision and known_as(resource, None, revision) != requested:
        raise UserError(f"{title} now asks for revision {requested}, not {revision}; see `neutronctl history`")
    if requested == pointers["accepted"]:
        raise UserError(f"{title} holds no edit: revision {requested} is accepted already")
    records = None
    # Accepting takes no right to Secrets. The status alone tells of a move or an upgrade.
    with contextlib.suppress(UserError, KubeError):
        view.verify([resource])
        records = stored.records_of(resource, view)
    stored.confirm(stored.judged(resource, records, requested), yes)
    stored.request(view.management, resource, requested)
    click.echo(f"Accepted revision {requested} of {title}")
