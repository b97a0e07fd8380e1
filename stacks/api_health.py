"""Asking a Neutron's API whether it serves: for its version document, and then with a token."""

import uuid
from collections.abc import Awaitable, Callable, Mapping

from components.plan.view import Probe
from kube.client import Client, path_of
from kube.errors import KubeError
from kube.kinds import SERVICE

TIMEOUT = 10.0
EXCERPT = 256

Get = Callable[[str, Mapping[str, str]], Awaitable[tuple[int, bytes]]]
"""From a path and headers to a status and a body."""


async def ask(get: Get) -> Probe:
    """To refuse a token, the API has to log in to Keystone. Each token is new, since the API caches a refusal."""
    try:
        status, body = await get("", {})
        if to_token := Probe(status).healthy:
            status, body = await get("v2.0/networks", {"X-Auth-Token": uuid.uuid4().hex})
    except KubeError as error:
        return Probe.failed(error)
    if Probe(status, to_token=to_token).healthy:
        return Probe(status, to_token=to_token)
    return Probe(status, " ".join(body[:EXCERPT].decode(errors="replace").split()), to_token=to_token)


async def through_proxy(
    client: Client, namespace: str, service: str, port: int, path: str, headers: Mapping[str, str]
) -> tuple[int, bytes]:
    proxied = path_of(SERVICE, namespace, f"http:{service}:{port}", f"proxy/{path}")
    answer = await client.send("GET", proxied, headers=headers, timeout=TIMEOUT)
    return answer.status, answer.body
