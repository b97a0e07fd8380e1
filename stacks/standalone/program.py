"""The Pulumi program: check every resource, then run one after the other."""

import contextlib

import pulumi

from components.forecast import Forecast
from components.plan.ownership import Owner
from components.plan.view import MANAGEMENT, OwnerKey, View
from kube.kinds import NEUTRON
from neutron_base.errors import UserError
from stacks.live_view import LiveView
from stacks.standalone import config as stack_config
from stacks.standalone import manifests, state
from stacks.standalone.clusters import Clusters
from stacks.standalone.config import StackConfig, address
from stacks.standalone.resource import StackResource, check_removals, concerning
from stacks.standalone.run import run
from stacks.standalone.state import Stored


async def main() -> None:
    try:
        config = stack_config.read()
        with contextlib.closing(Clusters(config.clusters)) as clusters:
            await _run(config, clusters)
    except UserError as error:
        raise pulumi.RunError(str(error)) from None


async def _run(config: StackConfig, clusters: Clusters) -> None:
    documents, warnings = manifests.load(config, lambda: clusters.client(MANAGEMENT).credentials.namespace)
    for warning in warnings:
        pulumi.log.warn(warning)
    stored, view = await state.read(), LiveView(clusters.client)
    declared = {Owner.of(document).key: document for document in documents}
    removed = [tree for key, tree in stored.items() if key not in declared]
    check_removals(removed, config, clusters)

    resources: list[StackResource] = []
    forecasts: dict[OwnerKey, Forecast] = {}
    ahead: View = view
    for key, document in declared.items():
        with concerning(key):
            resources.append(resource := StackResource(document, stored.get(key, Stored(key)), config, clusters, view))
            if not resource.leaving:
                forecasts[key] = resource.check(ahead)
                ahead = forecasts[key].view

    try:
        for resource in resources:
            with concerning(resource.owner.key):
                await run(resource, resource.writer(), forecasts.get(resource.owner.key), view)
    finally:
        _export([resource for resource in resources if not resource.leaving])
    # Pulumi deletes once the program has ended, which may be long after the first look.
    check_removals(removed, config, clusters)


def _export(resources: list[StackResource]) -> None:
    for name, servers in (("neutrons", True), ("agents", False)):
        chosen = (resource for resource in resources if (resource.owner.key.kind == NEUTRON.name) == servers)
        pulumi.export(name, {address(resource.owner.key): resource.outputs() for resource in chosen})
