"""`neutronctl undo`."""

from typing import TYPE_CHECKING

import click

from kube.kinds import NEUTRON, Json
from neutron_base.errors import UserError
from neutronctl import formatting
from neutronctl.options import cluster_options, connect, find_resource, kind_option, target_options

if TYPE_CHECKING:
    from components.plan.records import Records


@click.command()
@click.argument("name")
@click.option("--to", "revision", metavar="REVISION", help="By default the last one before this that rolled out.")
@kind_option
@target_options
@cluster_options
def command(
    name: str,
    revision: str | None,
    kind: str | None,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Put an earlier revision of the Neutron or agent NAME in force, and leave its spec as it is.

    The spec then counts as held, until it is edited or accepted. A finished upgrade cannot be undone.
    """
    from neutronctl import revisions
    from neutronctl.preview.clusters import RegisteredClusters

    with (
        connect(kubeconfig, context) as client,
        RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as view,
    ):
        resource = find_resource(client, name, kind, namespace)
        view.verify([resource])
        revision = chosen(resource, revisions.records_of(resource, view), revision)
        revisions.request(client, resource, revision)
    click.echo(
        f"{formatting.title(resource)} goes back to revision {revision}. Its spec is unchanged: revert that too."
    )


def chosen(resource: Json, records: "Records", asked: str | None) -> str:
    """The revision to go back to. Raises UserError if there is none, or if the operator would refuse it."""
    from components.plan.revisions import ROLLED_OUT
    from crds import admission
    from neutronctl import revisions

    title, accepted = formatting.title(resource), revisions.pointers(resource)["accepted"]
    good = [entry["revision"] for entry in records.history if entry["result"] == ROLLED_OUT]
    left = (accepted, resource["status"]["revisions"]["requested"])
    revision = asked or next((each for each in reversed(good) if each not in left), "")
    if not revision:
        raise UserError(f"no earlier revision of {title} has rolled out; see `neutronctl history`")
    if revision == accepted:
        raise UserError(f"revision {revision} of {title} is the accepted one already")
    earlier = revisions.stored_version(resource, records, revision)
    if earlier is None:
        raise UserError(f"{title} has no stored revision {revision}; see `neutronctl history`")
    faults = admission.review(earlier, resource).faults
    if refusal := "; ".join(map(str, faults)) or (_gate(earlier) if resource["kind"] == NEUTRON.name else ""):
        raise UserError(f"{title} cannot go back to revision {revision}: {refusal}")
    return revision


def _gate(earlier: Json) -> str:
    from components.neutron.release_gate import is_upgrade, older_image
    from components.plan.outcome import Fail
    from crds.admission import neutron_spec

    spec, status = neutron_spec(earlier), earlier["status"]
    if status.get("upgradePhase") == "Contracting" and spec.open_stack_release != status.get("targetRelease"):
        return f"its upgrade to {status.get('targetRelease')} is contracting the schema"
    verdict = is_upgrade(spec, status) or older_image(spec, status)
    return f"{verdict.reason}: {verdict.message}" if isinstance(verdict, Fail) else ""
