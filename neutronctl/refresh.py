"""`neutronctl refresh`."""

from datetime import UTC, datetime

import click

from crds.annotations import REFRESH
from kube.kinds import AGENT, NEUTRON
from neutron_base.errors import UserError
from neutronctl.common.options import cluster_options, connect


@click.command()
@click.argument("name")
@cluster_options
def command(name: str, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Ask the operator to have Pulumi read the children of the Neutron or agent NAME anew.

    It sets an annotation, and returns. The refresh runs behind all other work, and ends in the event Refreshed or
    RefreshFailed. What has drifted is repaired, and nothing else is written.
    """
    with connect(kubeconfig, context) as client:
        namespace = namespace or client.credentials.namespace
        kinds = [kind for kind in (NEUTRON, AGENT) if client.get(kind, namespace, name)]
        if not kinds:
            raise UserError(f"no Neutron or NeutronMetadataAgent is called {name} in namespace {namespace}")
        for kind in kinds:
            client.patch(kind, namespace, name, {"metadata": {"annotations": {REFRESH: datetime.now(UTC).isoformat()}}})
            click.echo(f"Asked for a refresh of {kind.name} {namespace}/{name}")
            click.echo(f"The answer is an event: kubectl events -n {namespace} --for {kind.name.lower()}/{name}")
