"""What a registration takes from the target: the access chart's token, and the way to its API server."""

import base64
import time
from pathlib import Path

import click

from kube.blocking import BlockingClient
from kube.kinds import SECRET, Json
from neutron_base.errors import UserError

_TOKEN_SECRET = "target-cluster-access-token"
_NAMESPACES = "neutron.c5c3.io/namespaces"  # the access chart's annotation on that Secret


def token_and_namespaces(target: BlockingClient, namespace: str | None) -> tuple[str, str]:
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


def cluster_entry(target: BlockingClient) -> Json:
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
