"""The deletion pass on a clock that the test turns, so that nobody waits out the abandon window."""

import dataclasses
import time

from kube.blocking import run
from kube.kinds import kind_of
from reconcile_loop.controllers.deletion import Deletions
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.options import Options
from reconcile_loop.controllers.passes.resource_writer import ResourceWriter
from reconcile_loop.runtime.events import Recorder
from reconcile_loop.runtime.store import key_of


def finalize_at(sandbox, resource, *offsets):
    """A pass at each of so many seconds from now, in one process. Returns the finalizers left after each."""
    namespace, now = resource["metadata"]["namespace"], [0.0]
    options = dict.fromkeys((field.name for field in dataclasses.fields(Options)), "")

    async def passes():
        manager = Manager(
            Options(**options | {"clusters_namespace": namespace}), sandbox.client.credentials, None, lambda: now[0]
        )
        await manager.clusters.start()
        client, kind, left, start = manager.clusters.management.client, kind_of(resource), [], time.time()
        try:
            for offset in offsets:
                now[0] = start + offset
                live = await client.get(kind, *key_of(resource))
                writer = ResourceWriter(live, manager.resources(kind), client, Recorder(client, "tests"), "timer")
                await Deletions(manager).finalize(writer)
                left.append(writer.finalizers)
        finally:
            await manager.clusters.close()
        return left

    return run(passes())
