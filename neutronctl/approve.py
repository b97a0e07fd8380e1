"""`neutronctl approve`."""

import click

from crds.annotations import Request
from kube.kinds import NEUTRON
from neutron_base.errors import UserError
from neutronctl.common.options import cluster_options, connect


@click.command()
@click.argument("name")
@cluster_options
def command(name: str, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Release the migration of the Neutron NAME that waits for approval.

    It sets an annotation for one attempt of that one migration with that one image. Git can set the same annotation.
    """
    from components.neutron.database.migrations import AWAITING_APPROVAL, CONTRACT, DB_SYNC, EXPAND
    from crds.admission import neutron_spec
    from kube.objects import condition, current_condition, text_at

    with connect(kubeconfig, context) as client:
        namespace = namespace or client.credentials.namespace
        neutron, title = client.get(NEUTRON, namespace, name), f"Neutron {namespace}/{name}"
        if neutron is None:
            raise UserError(f"{title} does not exist")
        database = condition(neutron, "DatabaseReady") or {}
        if database.get("reason") != AWAITING_APPROVAL:
            raise UserError(f"{title} waits for no approval: DatabaseReady is {database.get('reason', 'not set')}")
        if not current_condition(neutron, "DatabaseReady"):
            raise UserError(
                f"{title} was edited after it began to wait for approval; see `neutronctl status -n {namespace} {name}`"
            )
        phase = text_at(neutron, "status", "upgradePhase")
        migration = {"Expanding": EXPAND, "Contracting": CONTRACT}.get(phase, DB_SYNC)
        value = text_at(neutron, "status", "awaitedApproval", "value") or neutron_spec(neutron).image.reference
        client.patch(NEUTRON, namespace, name, {"metadata": {"annotations": {migration.approval: value}}})
    click.echo(f"Approved {migration.title} of {title} with {Request.parse(value).subject}")
