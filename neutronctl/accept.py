"""`neutronctl accept`."""

import click

from neutron_base.errors import UserError
from neutronctl import formatting
from neutronctl.options import cluster_options, connect, find_resource, kind_option


@click.command()
@click.argument("name")
@click.option("--revision", help="The revision that you have reviewed. Any other is refused.")
@kind_option
@cluster_options
def command(
    name: str,
    revision: str | None,
    kind: str | None,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Release the edit that the Neutron or agent NAME holds.

    It sets an annotation that names that one revision, so a later edit is held again. Git can set the same annotation.
    """
    from components.plan.revisions import requested_revision
    from neutronctl import revisions

    with connect(kubeconfig, context) as client:
        resource = find_resource(client, name, kind, namespace)
        title, pointers = formatting.title(resource), revisions.pointers(resource)
        requested = requested_revision(resource)
        if requested != pointers["requested"]:
            raise UserError(f"the operator has not taken in the latest edit of {title}; see `neutronctl status`")
        if revision not in (None, requested):
            raise UserError(f"{title} now asks for revision {requested}, not {revision}; see `neutronctl history`")
        if requested == pointers["accepted"]:
            raise UserError(f"{title} holds no edit: revision {requested} is accepted already")
        revisions.request(client, resource, requested)
    click.echo(f"Accepted revision {requested} of {title}")
