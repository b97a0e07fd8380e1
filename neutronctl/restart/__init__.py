"""`neutronctl restart`."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from kube.kinds import AGENT, Json, kind_of
from kube.objects import current_condition, dig
from neutron_base.errors import UserError
from neutronctl.common import formatting
from neutronctl.common.options import (
    CLUSTERS_NAMESPACE,
    cluster_options,
    connect,
    find_resource,
    kind_option,
    target_options,
)

if TYPE_CHECKING:
    from kube.blocking import BlockingClient
    from neutronctl.restart.agent_pods import AgentPods


@click.command()
@click.argument("name")
@click.option("--node", "nodes", multiple=True, help="Under OnDelete: only the pod on this node. Repeatable.")
@click.option("--behind", is_flag=True, help="Under OnDelete: only the pods that run an earlier template.")
@click.option(
    "--timeout", type=click.FloatRange(0), default=300, show_default=True, help="Seconds to wait for each node."
)
@kind_option
@cluster_options
@target_options
def command(
    name: str,
    kind: str | None,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    nodes: Sequence[str] = (),
    behind: bool = False,
    timeout: float = 300,
    contexts: Mapping[str, str] | None = None,
    clusters_namespace: str = CLUSTERS_NAMESPACE,
) -> None:
    """Restart the pods of the Neutron or agent NAME, by their update strategy.

    They also get what `neutronctl status` lists as pending. It sets an annotation, as Git can.

    For an agent under OnDelete it then deletes the pods itself, node by node, and stops at the first node whose new pod
    does not stay ready.
    """
    from neutronctl.common.clusters import RegisteredClusters
    from neutronctl.revisions import stored

    with connect(kubeconfig, context) as client:
        resource = find_resource(client, name, kind, namespace)
        title = formatting.title(resource)
        with RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as clusters:
            spec = stored.accepted_spec(resource, clusters) if kind_of(resource) == AGENT else {}
        if dig(spec, "updateStrategy", "type") != "OnDelete":
            if nodes or behind:
                raise UserError(f"--node and --behind are for an agent under OnDelete; {title} rolls its pods itself")
            _request(client, resource)
            when = " once spec.suspend is unset" if resource["spec"].get("suspend") else ""
            click.echo(f"The pods of {title} restart{when}")
            return
        if resource["spec"].get("suspend"):
            raise UserError(f"{title} is suspended; unset spec.suspend first")

        from components.agent.daemon_set import daemon_sets
        from components.plan.view import cluster_of
        from neutronctl.restart.agent_pods import AgentPods

        with RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as clusters:
            home = clusters.client(cluster_of(resource))
            pods = AgentPods(home, resource["metadata"]["namespace"], daemon_sets(name)[0].name, timeout)
            replaced = _node_by_node(client, resource, pods, nodes, behind)
    click.echo(f"Pods of {title} that were replaced: {replaced}")


def _request(client: "BlockingClient", resource: Json) -> dict[str, str]:
    from crds.annotations import RESTART

    note, metadata = {RESTART: datetime.now(UTC).isoformat(timespec="milliseconds")}, resource["metadata"]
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
