"""`neutronctl cluster add`: a registration from the token that the access chart made on a target."""

import base64
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from kube.kinds import NAMESPACE, SECRET, Json
from neutron_base.errors import UserError
from neutronctl.options import CLUSTERS_NAMESPACE, connect

if TYPE_CHECKING:
    from kube.blocking import BlockingClient

_TOKEN_SECRET = "target-cluster-access-token"
_NAMESPACES = "neutron.c5c3.io/namespaces"  # the access chart's annotation on that Secret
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

    if not _SUBDOMAIN.fullmatch(name):
        raise UserError(f"{name!r} cannot name a cluster: use lower-case letters, digits, '-' and '.'")
    if server and not re.fullmatch(r"https://[^/\s]+\S*", server):
        raise UserError(f"--server must be an https:// URL, not {server!r}")

    with connect(kubeconfig, context) as target:
        token, namespaces = _access(target, access_namespace)
        cluster = _cluster_entry(target)
    proxy = target.credentials.proxy  # the user's way there, which is not the pod's
    _try(_registration(name, clusters_namespace, cluster | ({"proxy-url": proxy} if proxy else {}), token, namespaces))
    if server:
        cluster["server"] = server
    elif re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(cluster["server"]).hostname or ""):
        click.echo(f"Warning: a pod cannot reach {cluster['server']}; if the operator is one, pass --server.", err=True)
    secret = _registration(name, clusters_namespace, cluster, token, namespaces)
    if only_print:
        click.echo(yaml.safe_dump(secret, sort_keys=False), nl=False)
        return

    with connect(kubeconfig, management_context) as management:
        if not management_context and management.credentials.server == target.credentials.server:
            raise UserError("the current context is the target itself; name the other with --management-context")
        if not replace:
            _refuse_a_move(management.get(SECRET, clusters_namespace, name), cluster["server"])
        _store(management, secret)
    click.echo(f"Registered {name} at {cluster['server']} for the namespaces {namespaces.replace(',', ', ')}.")
    click.echo(f"Place a resource there with spec.targetClusterRef.name: {name}")


def _access(target: "BlockingClient", namespace: str | None) -> tuple[str, str]:
    """The access chart's token, and the namespaces that it is good for."""
    where = f"the context {target.credentials.context}"
    for _ in range(20):  # the cluster fills the token in a moment after Helm has made the Secret
        found = target.list(SECRET, namespace, fields=f"metadata.name={_TOKEN_SECRET}")
        if len(found) != 1 or found[0].get("data", {}).get("token"):
            break
        time.sleep(0.5)
    if not found:
        raise UserError(f"{where} has no Secret {_TOKEN_SECRET}; install the target-cluster-access chart there")
    if len(found) > 1:
        places = ", ".join(secret["metadata"]["namespace"] for secret in found)
        raise UserError(f"{where} has a Secret {_TOKEN_SECRET} in each of {places}; choose with --access-namespace")
    namespaces = found[0]["metadata"].get("annotations", {}).get(_NAMESPACES)
    if not namespaces:
        raise UserError(f"{_TOKEN_SECRET} in {where} lacks the annotation {_NAMESPACES}; upgrade the access chart")
    token = found[0].get("data", {}).get("token")
    if not token:
        raise UserError(f"{where} has not filled {_TOKEN_SECRET} with a token; is its token controller running?")
    return base64.b64decode(token).decode(), namespaces


def _cluster_entry(target: "BlockingClient") -> Json:
    """How the user's context reaches and trusts the server, with no file left to read."""
    source = target.credentials.configuration
    authority = Path(source.ssl_ca_cert).read_bytes() if source.ssl_ca_cert and source.verify_ssl else b""
    if not source.verify_ssl:
        click.echo("Warning: the context does not verify the server's certificate, so the operator will not.", err=True)
    entry = {
        "server": target.credentials.server,
        "certificate-authority-data": base64.b64encode(authority).decode(),
        "insecure-skip-tls-verify": not source.verify_ssl,
        "tls-server-name": source.tls_server_name,
    }
    return {key: value for key, value in entry.items() if value}


def _registration(name: str, namespace: str, cluster: Json, token: str, namespaces: str) -> Json:
    import yaml

    from reconcile_loop.runtime.registration import LABEL

    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": "operator", "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "operator"}}],
        "current-context": name,
    }
    data = {"kubeconfig": yaml.safe_dump(kubeconfig), "namespaces": namespaces}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": namespace, "labels": {LABEL: "true"}},
        "data": {key: base64.b64encode(value.encode()).decode() for key, value in data.items()},
    }


def _try(secret: Json) -> None:
    from kube.blocking import run
    from neutronctl.doctor.targets import examine

    if failed := [finding for finding in run(examine(secret, [])) if finding.level == "fail"]:
        raise UserError(f"the access chart's token does not work, so nothing was registered: {failed[0].text}")


def _refuse_a_move(existing: Json | None, server: str) -> None:
    """Under a name that moved, the operator would install everything again and leave the old children running."""
    from reconcile_loop.runtime.registration import parse

    try:
        before = parse(existing).credentials.server if existing else server
    except UserError:
        return  # it registers nothing now
    if before.rstrip("/") != server.rstrip("/"):
        raise UserError(f"that name is registered for {before}; if {server} is the same cluster, pass --replace")


def _store(management: "BlockingClient", secret: Json) -> None:
    from kube.errors import ApiError

    try:
        management.apply(secret)
    except ApiError as error:
        if error.status != 404:
            raise
        namespace = {"name": secret["metadata"]["namespace"]}
        management.create({"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": namespace})
        management.apply(secret)
