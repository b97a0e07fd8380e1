"""`neutronctl cluster add`: a registration from the token that the access chart made on a target."""

import re
from urllib.parse import urlsplit

import click

from kube.kinds import SECRET
from neutron_base.errors import UserError
from neutronctl.common.options import CLUSTERS_NAMESPACE, connect

_SUBDOMAIN = re.compile(r"(?=.{1,253}\Z)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


@click.group("cluster")
def command() -> None:
    """Register target clusters."""


@command.command("add")
@click.argument("name")
@click.option("--context", required=True, help="The target's kubeconfig context.")
@click.option("--management-context", help="The management cluster's context; by default the current one.")
@click.option("--kubeconfig", type=click.Path(dir_okay=False), help="The kubeconfig file with both contexts.")
@click.option("--server", help="The target's URL as the operator's pod reaches it; by default the context's.")
@click.option("--access-namespace", help="Where the access chart is on the target; by default it is looked for.")
@click.option("--clusters-namespace", default=CLUSTERS_NAMESPACE, show_default=True, help="As the operator's flag.")
@click.option("--replace", is_flag=True, help="Allow NAME to move to another URL.")
@click.option("--print", "only_print", is_flag=True, help="Print the Secret, token included, and write nothing.")
def add(
    name: str,
    context: str,
    management_context: str | None,
    kubeconfig: str | None,
    server: str | None,
    access_namespace: str | None,
    clusters_namespace: str,
    replace: bool,
    only_print: bool,
) -> None:
    """Register the cluster of --context as NAME on the management cluster.

    Install the target-cluster-access chart on the target first. Its token is tried before anything is written, and
    your own credentials are never copied. Run this again after a new token or a change of the chart's namespaces.
    """
    import yaml

    from neutronctl.cluster import access, registration

    if not _SUBDOMAIN.fullmatch(name):
        raise UserError(f"{name!r} cannot name a cluster: use lower-case letters, digits, '-' and '.'")
    if server and not re.fullmatch(r"https://[^/\s]+\S*", server):
        raise UserError(f"--server must be an https:// URL, not {server!r}")

    with connect(kubeconfig, context) as target:
        token, namespaces = access.token_and_namespaces(target, access_namespace)
        cluster = access.cluster_entry(target)
    proxy = target.credentials.proxy  # the user's way there, which is not the pod's
    from_here = cluster | ({"proxy-url": proxy} if proxy else {})
    registration.verify(registration.build(name, clusters_namespace, from_here, token, namespaces))
    if server:
        cluster["server"] = server
    elif re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(cluster["server"]).hostname or ""):
        click.echo(f"Warning: a pod cannot reach {cluster['server']}; if the operator is one, pass --server.", err=True)
    secret = registration.build(name, clusters_namespace, cluster, token, namespaces)
    if only_print:
        click.echo(yaml.safe_dump(secret, sort_keys=False), nl=False)
        return

    with connect(kubeconfig, management_context) as management:
        if not management_context and management.credentials.server == target.credentials.server:
            raise UserError("the current context is the target itself; name the other with --management-context")
        if not replace:
            registration.refuse_a_move(management.get(SECRET, clusters_namespace, name), cluster["server"])
        registration.store(management, secret)
    click.echo(f"Registered {name} at {cluster['server']} for the namespaces {namespaces.replace(',', ', ')}.")
    click.echo(f"Place a resource there with spec.targetClusterRef.name: {name}")
