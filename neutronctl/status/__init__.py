"""`neutronctl status`."""

import json

import click

from kube.kinds import AGENT, NEUTRON, Json
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.options import cluster_options, connect


@click.command()
@click.argument("name", required=False)
@click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, from the resources alone.")
@click.option("--target-context", help="Your context for a placed resource's cluster; by default that cluster's name.")
@cluster_options
def command(
    name: str | None,
    all_namespaces: bool,
    target_context: str | None,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    as_json: bool = False,
) -> None:
    """List the Neutrons and agents, wherever they are placed, or show the steps of NAME.

    For one that is not Ready it names the blocking step, the failing pods and the end of a failed Job's log. It also
    lists the fields that others have added to its children. All of that is read with your own credentials.
    """
    from rich.console import Console

    from components.plan.view import cluster_of
    from kube.errors import ApiError
    from neutronctl.status import additions, pods, steps, summary

    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    with connect(kubeconfig, context) as client:
        scope = None if all_namespaces else namespace or client.credentials.namespace
        where = f"namespace {scope}" if scope else "any namespace"
        try:
            fields = f"metadata.name={name}" if name else ""
            resources = [obj for kind in (NEUTRON, AGENT) for obj in client.list(kind, scope, fields=fields)]
        except ApiError as error:
            if error.status != 404:
                raise
            raise UserError("the cluster has no Neutron CRDs; for a standalone stack, see `pulumi stack`") from None

    def look_at_children(resource: Json) -> list[str]:
        cluster = cluster_of(resource)
        try:
            with connect(kubeconfig, (target_context or cluster) if cluster else context) as home:
                troubled = [] if steps.settled(resource) else pods.describe(home, resource)
                added = additions.describe(home, resource)
                return [*added, *([""] if added and troubled else []), *troubled]
        except UserError as error:
            advice = f" (name your context for {cluster} with --target-context)" if cluster else ""
            return [f"{'Children' if steps.settled(resource) else 'Pods'} could not be read: {error}{advice}"]

    if name and not resources:
        raise UserError(f"no Neutron or NeutronMetadataAgent is called {name} in {where}")
    resources.sort(key=lambda resource: resource["metadata"]["namespace"])
    if as_json:
        click.echo(json.dumps(summary.of_all(resources), indent=2))
        return
    if not name:
        table = steps.overview(resources, revisions=all_namespaces)
        console.print(table if resources else f"No Neutron or NeutronMetadataAgent in {where}.")
        return
    for index, resource in enumerate(resources):
        console.print(*([""] if index else []), steps.details(resource), sep="\n")
        if lines := look_at_children(resource):
            console.print("", *map(printable, lines), sep="\n")
