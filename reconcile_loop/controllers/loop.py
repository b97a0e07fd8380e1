"""The control loop of the leader: the controllers, and the upkeep around them."""

import asyncio
import logging

from prometheus_client import REGISTRY

from crds.errors import UserError
from crds.kinds import AGENT, BY_NAME, NEUTRON
from kube.errors import ApiError
from reconcile_loop.controllers.metrics import StatusGauges
from reconcile_loop.controllers.resources import ResourceController
from reconcile_loop.controllers.rollouts.controller import RolloutController
from reconcile_loop.controllers.rollouts.metrics import RolloutGauges
from reconcile_loop.controllers.world import World

log = logging.getLogger(__name__)

_STALL_SECONDS = 600.0


class Loop:
    def __init__(self, world: World) -> None:
        self._world = world
        self._controllers: list[ResourceController] = []

    def trouble(self) -> str | None:
        """What only a restart can cure. A cluster that is down is not that: its passes end, with an error."""
        if self._world.fleet.crashed:
            return "a watch has ended unexpectedly"
        limit = max(_STALL_SECONDS, 3 * self._world.options.run_timeout)
        stalled = [name for name, queue in self._world.queues.items() if queue.stalled_for() > limit]
        return f"no pass over a {stalled[0]} has ended for {limit:g} s" if stalled else None

    async def run(self) -> None:
        """Never returns."""
        world = self._world
        await world.fleet.start()
        self._controllers = [ResourceController(world, kind) for kind in (NEUTRON, AGENT)]
        REGISTRY.register(StatusGauges(lambda: (obj for each in self._controllers for obj in each.resources())))
        rollouts = RolloutController(world)
        REGISTRY.register(RolloutGauges(rollouts.resources))
        await self._first_lists()
        log.info("watching", extra={"resources": sum(len(each.store.entries) for each in self._controllers)})
        while True:
            await self._remove_stray_stacks()
            await asyncio.sleep(world.options.sync_period)
            for name, queue in world.queues.items():
                for key in world.resources(BY_NAME[name]).entries:
                    queue.wake(key, "resync")

    async def stop(self, seconds: float) -> None:
        await asyncio.gather(*(queue.drain(seconds) for queue in self._world.queues.values()))
        self._world.engine.close()
        await self._world.fleet.close()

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
        for stack in set(self._world.engine.stacks()) - wanted:
            if error := await self._world.engine.remove(stack):
                log.error("cannot remove a stack: %s", error, extra={"stack": stack})
