"""The control loop of the leader: the controllers, and the upkeep around them."""

import asyncio
import logging

from prometheus_client import REGISTRY

from kube.errors import ApiError
from kube.kinds import AGENT, BY_NAME, NEUTRON
from neutron_base.errors import UserError
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.metrics import StatusGauges
from reconcile_loop.controllers.resources import ResourceController
from reconcile_loop.controllers.rollouts import RolloutController, RolloutGauges
from reconcile_loop.runtime import resync
from reconcile_loop.runtime.queue import Key, Queue

log = logging.getLogger(__name__)

_STALL_SECONDS = 600.0


class Loop:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._controllers: list[ResourceController] = []

    def trouble(self) -> str | None:
        """What only a restart can cure. A cluster that is down is not that: its passes end, with an error."""
        if self._manager.clusters.crashed:
            return "a watch has ended unexpectedly"
        limit = max(_STALL_SECONDS, 3 * self._manager.options.run_timeout)
        stalled = [name for name, queue in self._manager.queues.items() if queue.stalled_for() > limit]
        return f"no pass over a {stalled[0]} has ended for {limit:g} s" if stalled else None

    async def run(self) -> None:
        """Never returns."""
        manager = self._manager
        await manager.clusters.start()
        self._controllers = [ResourceController(manager, kind) for kind in (NEUTRON, AGENT)]
        REGISTRY.register(StatusGauges(lambda: (obj for each in self._controllers for obj in each.resources())))
        rollouts = RolloutController(manager)
        REGISTRY.register(RolloutGauges(rollouts.resources))
        await self._first_lists()
        log.info("watching", extra={"resources": sum(len(each.store.entries) for each in self._controllers)})
        refreshing = asyncio.create_task(manager.refresher.run())
        try:
            await self._resync()
        finally:
            refreshing.cancel()

    async def _resync(self) -> None:
        manager = self._manager

        def resources() -> list[tuple[Queue, Key]]:
            return [
                (queue, key)
                for name, queue in manager.queues.items()
                for key in manager.resources(BY_NAME[name]).entries
            ]

        while True:
            await self._remove_stray_stacks()
            async for queue, key in resync.one_round(manager.options.sync_period, resources):
                await manager.pace()  # so that an edit never waits behind many
                queue.wake(key, "resync")

    async def stop(self, seconds: float) -> None:
        await asyncio.gather(*(queue.drain(seconds) for queue in self._manager.queues.values()))
        for controller in self._controllers:
            controller.stop_probing()
        await self._manager.apis.close()
        self._manager.engine.close()
        await self._manager.clusters.close()

    async def _first_lists(self) -> None:
        for controller in self._controllers:
            informer, kind = controller.store.informer, controller.store.kind
            await informer.answered.wait()
            if isinstance(informer.error, ApiError) and informer.error.status == 400:
                raise UserError(f"invalid --shard-selector: {informer.error}")
            if not informer.served:
                log.error(
                    "the cluster has no CRD for %s; run `neutronctl crds | kubectl apply --server-side -f -`", kind.name
                )
            elif informer.error:
                log.error("cannot list %s yet: %s", kind.plural, informer.error)

    async def _remove_stray_stacks(self) -> None:
        """Those of resources that vanished while no operator was watching."""
        if any(controller.store.informer.error for controller in self._controllers):
            return
        wanted = {stack for controller in self._controllers for stack in controller.stacks()}
        for stack in set(self._manager.engine.stacks()) - wanted:
            if error := await self._manager.engine.remove(stack):
                log.error("cannot remove a stack: %s", error, extra={"stack": stack})
