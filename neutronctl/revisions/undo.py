"""`neutronctl undo`."""

from typing import TYPE_CHECKING

import click

from kube.kinds import Json
from neutron_base.errors import UserError
from neutronctl.common import formatting
from neutronctl.common.options import resource_options

if TYPE_CHECKING:
    from components.revisions.record import Records
    from neutronctl.common.clusters import RegisteredClusters


@click.command()
@click.argument("name")
@click.option("--to", "revision", metavar="REVISION", help="By default the last one before this that rolled out.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before it moves the database or begins an upgrade.")
@resource_options
def command(resource: Json, view: "RegisteredClusters", revision: str | None, yes: bool) -> None:
    """Put an earlier revision of the Neutron or agent NAME in force, and leave its spec as it is.

    The spec then counts as held, until it is edited or accepted. A finished upgrade cannot be undone.
    If going back would move the database or begin an upgrade, it says so and asks.
    """
    from neutronctl.revisions import stored

    view.verify([resource])
    records = stored.records_of(resource, view)
    revision = chosen(resource, records, revision)
    judgement = stored.judged(resource, records, revision)
    stored.confirm(judgement, yes)
    stored.request(view.management, resource, revision, agreed=judgement.needs_yes)
    click.echo(
        f"{formatting.title(resource)} goes back to revision {revision}. Its spec is unchanged: revert that too."
    )


def chosen(resource: Json, records: "Records", asked: str | None) -> str:
    """The revision to go back to. Raises UserError if there is none, or if the operator would refuse it."""
    from components.revisions.revision import known_as, stored_revision
    from components.revisions.timeline import KEPT_REVISIONS, ROLLED_OUT, STORED_KIB
    from crds import admission
    from neutronctl.revisions import stored

    title, accepted = formatting.title(resource), stored.pointers(resource)["accepted"]
    good = [entry["revision"] for entry in records.history if entry["result"] == ROLLED_OUT]

    def plain(name: str) -> str:
        """Revisions of an earlier operator may differ only in their numbers of pods."""
        return found.plain_id if (found := stored_revision(resource, records, name)) else name

    left = (plain(accepted), plain(resource["status"]["revisions"]["requested"]))
    revision = known_as(resource, records, asked or "")
    revision = revision or next((each for each in reversed(good) if plain(each) not in left), "")
    if not revision:
        raise UserError(f"no earlier revision of {title} has rolled out; see `neutronctl history`")
    if revision == accepted:
        raise UserError(f"revision {revision} of {title} is the accepted one already")
    if plain(revision) == left[0]:
        raise UserError(f"revision {revision} of {title} differs from the accepted one only in its numbers of pods")
    earlier = stored.stored_version(resource, records, revision)
    if earlier is None:
        limits = f"the last {KEPT_REVISIONS} are kept, as far as they fit into {STORED_KIB} KiB"
        raise UserError(f"{title} has no stored revision {revision}: {limits}; see `neutronctl history`")
    if faults := admission.review(earlier, resource).lasting_faults:
        raise UserError(f"{title} cannot go back to revision {revision}: {'; '.join(map(str, faults))}")
    stored.judged(resource, records, revision)
    return revision
