"""The Secret that registers a target cluster: building it, checking it and storing it."""

import base64

import yaml

from kube.blocking import BlockingClient, run
from kube.errors import ApiError
from kube.kinds import NAMESPACE, Json
from neutron_base.errors import UserError
from neutronctl.doctor.targets import examine
from reconcile_loop.runtime.registration import LABEL, parse


def build(name: str, namespace: str, cluster: Json, token: str, namespaces: str) -> Json:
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


def verify(secret: Json) -> None:
    """Raises UserError unless the operator could work with it."""
    if failed := [finding for finding in run(examine(secret, [])) if finding.level == "fail"]:
        raise UserError(f"the access chart's token does not work, so nothing was registered: {failed[0].text}")


def refuse_a_move(existing: Json | None, server: str) -> None:
    """Under a name that moved, the operator would install everything again and leave the old children running."""
    try:
        before = parse(existing).credentials.server if existing else server
    except UserError:
        return  # it registers nothing now
    if before.rstrip("/") != server.rstrip("/"):
        raise UserError(f"that name is registered for {before}; if {server} is the same cluster, pass --replace")


def store(management: BlockingClient, secret: Json) -> None:
    """Creates the Secret's namespace if there is none."""
    try:
        management.apply(secret)
    except ApiError as error:
        if error.status != 404:
            raise
        namespace = {"name": secret["metadata"]["namespace"]}
        management.create({"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": namespace})
        management.apply(secret)
