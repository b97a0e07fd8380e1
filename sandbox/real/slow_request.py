"""A request that an API pod is still working on when it is told to stop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from crds.blocks.workloads import DEFAULT_PRE_STOP_SECONDS
from kube.kinds import Json
from sandbox.errors import SandboxError
from sandbox.real.cloud import API_PORT, NAME, Cloud
from sandbox.real.rest import call
from sandbox.real.servers.mariadb import identifier, quoted
from sandbox.waiting import until

_SECONDS_AFTER_SIGTERM = 5


def rename_slowly(cloud: Cloud[Any], pod: Json, network_id: str, token: str, stop: Callable[[], object]) -> None:
    """Rename a network through this pod, and raise unless that succeeds.

    A lock in the database holds the request. Once it waits there, `stop` is called. The lock is released some seconds
    after the pod's pre-stop pause has ended in SIGTERM.
    """
    database = cloud.sandbox.mariadb
    url = f"{cloud.sandbox.proxy.to_server(pod['status']['podIP'], API_PORT)}/v2.0/networks/{network_id}"
    name = pod["metadata"]["name"]
    waiting = "SELECT id FROM information_schema.processlist WHERE user <> 'root' AND time_ms > 200"
    waiting += f" AND INSTR(info, {quoted(network_id)})"
    with ThreadPoolExecutor(1) as pool:
        with database.locking(f"SELECT id FROM {identifier(NAME)}.networks WHERE id = {quoted(network_id)}"):
            request = pool.submit(call, "PUT", url, {"network": {"name": name}}, token=token)
            until(lambda: request.done() or database.sql(waiting), f"the request to {name} to wait for the lock")
            stop()
            early, _ = wait([request], DEFAULT_PRE_STOP_SECONDS + _SECONDS_AFTER_SIGTERM)
        renamed = request.result().json()["network"]["name"]
    if early or renamed != name:
        raise SandboxError(f"the request to {name} did not wait for the lock, or renamed nothing")
