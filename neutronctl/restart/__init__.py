"""`neutronctl restart`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from crds.annotations import RESTART, replacing
from kube.kinds import AGENT, Json, kind_of
from kube.objects import annotation, current_condition, dig
from neutron_base.errors import UserError
from neutronctl.common import formatting
from neutronctl.common.options import resource_options

if TYPE_CHECKING:
    from kube.blocking import BlockingClient
    from neutronctl.common.clusters import RegisteredClusters
    from neutronctl.restart.agent_pods import AgentPods


@click.command()
@click.argument("name")
@click.option("--node", "nodes", multiple=True, help="Under OnDelete: only the pod on this node. Repeatable.")
@click.option("--behind", is_flag=True, help="Under OnDelete: only the pods that run an earlier template.")
@click.option(
    "--timeout", type=click.FloatRange(0), default=300, show_default=True, help="Seconds to wait for each node."
)
@resource_options
def command(resource: Json, view: "RegisteredClusters", nodes: Sequence[str], behind: bool, timeout: float) -> None:
    """Restart the pods of the Neutron or agent NAME, by their update strategy.

    They also get what `neutronctl status` lists as pending. It sets an annotation, as Git can. By default an
    agent's old pod serves until its successor does.

    For an agent under OnDelete it then deletes the pods itself, node by node, and stops at the first node whose new pod
    does not stay ready.
    """
    from components.workloads.status import overlaps
    from neutronctl.revisions import stored

    client, title = view.management, formatting.title(resource)
    spec = stored.accepted_spec(resource, view) if kind_of(resource) == AGENT else {}
    if dig(spec, "updateStrategy", "type") != "OnDelete":
        if nodes or behind:
            raise UserError(f"--node and --behind are for an agent under OnDelete; {title} rolls its pods itself")
        _request(client, resource)
        when = " once spec.suspend is unset" if resource["spec"].get("suspend") else ""
        click.echo(f"The pods of {title} restart{when}")
        if spec:
            click.echo(formatting.METADATA_MEANWHILE[not (own := spec.get("updateStrategy")) or overlaps(own)])
        return
    if resource["spec"].get("suspend"):
        raise UserError(f"{title} is suspended; unset spec.suspend first")

    from components.agent.daemon_set import daemon_sets
    from components.plan.view import cluster_of
    from neutronctl.restart.agent_pods import AgentPods

    home, metadata = view.client(cluster_of(resource)), resource["metadata"]
    pods = AgentPods(home, metadata["namespace"], daemon_sets(metadata["name"])[0].name, timeout)
    click.echo(formatting.METADATA_MEANWHILE[False])
    replaced = _node_by_node(client, resource, pods, nodes, behind)
    click.echo(f"Pods of {title} that were replaced: {replaced}")


def _request(client: "BlockingClient", resource: Json) -> dict[str, str]:
    value = replacing(annotation(resource, RESTART), datetime.now(UTC).isoformat(timespec="milliseconds"))
    note, metadata = {RESTART: value}, resource["metadata"]
    client.patch(kind_of(resource), metadata["namespace"], metadata["name"], {"metadata": {"annotations": note}})
    return note


def _node_by_node(
    client: "BlockingClient", resource: Json, pods: "AgentPods", nodes: Sequence[str], behind: bool
) -> int:
    def planned() -> bool:
        live = client.get(kind_of(resource), pods.namespace, resource["metadata"]["name"])
        return bool(live and current_condition(live, "DaemonSetReady"))

    pods.await_template({} if nodes or behind else _request(client, resource), planned)
    chosen = pods.on_nodes(nodes) if nodes else pods.behind()
    if nodes and behind:
        old = {pod["metadata"]["uid"] for pod in pods.behind()}
        chosen = [pod for pod in chosen if pod["metadata"]["uid"] in old]
    pods.replace(chosen)
    return len(chosen)
