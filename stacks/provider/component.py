"""Constructs one component: from its inputs to the standalone driver, and from there to its outputs."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pulumi
from pulumi.provider import ConstructResult

from components.forecast import Forecast
from components.plan.ownership import Owner
from components.plan.view import OwnerKey, View
from kube.kinds import CONFIG_MAP, SECRET, Json
from kube.objects import text_at
from neutron_base.errors import UserError
from stacks.internals import plugin
from stacks.live_view import LiveView
from stacks.provider import dependencies, identity, inputs, login, unknown
from stacks.provider.schema import output_names
from stacks.standalone import state
from stacks.standalone.clusters import Clusters
from stacks.standalone.resource import StackResource, check_removals, concerning
from stacks.standalone.run import run
from stacks.standalone.state import Stored

INPUT_SECONDS = 30
"""How long an update waits for an input that the program may be making meanwhile."""

_PLACE = ("name", "namespace", "kubeconfig", "context", "targetKubeconfig", "targetContext")


@dataclass
class _Request:
    name: str
    token: str
    urn: str
    values: Json
    opts: pulumi.ResourceOptions
    sources: list[pulumi.Resource]
    trees: list[Stored]
    clusters: Clusters

    @property
    def kind(self) -> str:
        return state.ROOT_KINDS[self.token]

    def stored(self, key: OwnerKey) -> Stored:
        client = self.clusters.client(login.target_name(self.values))
        return identity.find(self.trees, self.urn, key, client, self.clusters)


class Components:
    """Those of one preview or update."""

    def __init__(self) -> None:
        self._claims: dict[tuple[str, OwnerKey], str] = {}

    async def construct(
        self, name: str, token: str, arguments: Mapping[str, Any], opts: pulumi.ResourceOptions
    ) -> ConstructResult:
        if token not in state.ROOT_KINDS:
            raise UserError(f"this plugin serves {' and '.join(state.ROOT_KINDS)}, and no {token}")
        given = await plugin.Resolved.of(arguments)
        inputs.refuse_secrets(given)
        settings = await login.provider_settings(given.values, opts)
        # So `destroy` deletes the children before their namespace, their Secrets and their cluster.
        named = opts.depends_on if isinstance(opts.depends_on, list) else []
        sources = [*given.sources, *named, *filter(None, [login.kubernetes_provider(opts)])]
        opts.depends_on = sources
        urn = await plugin.urn_of(name, token, opts.parent)
        trees = state.trees(await plugin.stored_outputs())
        with contextlib.closing(Clusters(login.logins(given.values, settings.values))) as clusters:
            request = _Request(name, token, urn, given.values, opts, sources, trees, clusters)
            if missing := [*given.unknown, *settings.unknown]:
                placed = not settings.unknown and not set(given.unknown) & {*_PLACE}
                return _with_unknown_inputs(request, missing, placed=placed)
            return await self._run(request)

    async def _run(self, request: _Request) -> ConstructResult:
        given, document = inputs.admitted(request.kind, request.values)
        key, clusters = Owner.of(document).key, request.clusters
        former = [tree for tree in request.trees if tree.root == request.urn and tree.key != key]
        options, view = given.options([key, *(tree.key for tree in former)]), LiveView(clusters.client)
        check_removals(former, options, clusters)
        with concerning(key):
            self._claim(request, key)
            resource = StackResource(document, request.stored(key), options, clusters, view)
            expected = None if resource.leaving else await _checked(resource, request, view)
            writer = resource.writer(request.name, request.opts)
            await run(resource, writer, expected, view, lambda: _outputs(resource))
        check_removals(former, options, clusters)
        return ConstructResult(writer.tree.urn, _outputs(resource))

    def _claim(self, request: _Request, key: OwnerKey) -> None:
        server = request.clusters.client(login.target_name(request.values)).credentials.server
        if (other := self._claims.setdefault((server, key), request.urn)) != request.urn:
            raise UserError(f"the program has it twice on the cluster at {server}; the other is {other}")


async def _checked(resource: StackResource, request: _Request, view: View) -> Forecast:
    """Nothing is changed before the inputs are there. A preview cannot tell whether they will be, and only warns."""
    if pulumi.runtime.is_dry_run():
        view = await dependencies.laid_over(view, resource.document, request.sources)
        return resource.check(view, inputs_may_come=True)
    started, shown = time.monotonic(), None
    while True:
        expected = resource.check(view, inputs_may_come=True)
        stop = expected.stop
        if not (stop and stop.missing) or resource.suspended:
            return expected
        # A neighbour that exists, such as a new MariaDB, may take long to turn ready.
        starting = stop.missing.kind not in (SECRET, CONFIG_MAP) and view.get(*stop.missing)
        limit = resource.config.timeout_seconds
        if time.monotonic() - started > (limit if starting else min(limit, INPUT_SECONDS)):
            raise UserError(str(stop))
        if stop != shown:
            pulumi.log.info(f"{resource.owner.key} waits at {(shown := stop)}", ephemeral=True)
        await asyncio.sleep(1)
        view = LiveView(resource.clusters.client)


def _outputs(resource: StackResource) -> Json:
    """What the status lacks stays as it was, such as the endpoint of a resource that is handed over."""
    found = resource.stored.outputs | resource.outputs()
    absent = pulumi.UNKNOWN if pulumi.runtime.is_dry_run() else None
    return {name: found.get(name, absent) for name in output_names(resource.owner.key.kind)}


def _with_unknown_inputs(request: _Request, missing: list[str], *, placed: bool) -> ConstructResult:
    """`placed` says that the namespace, the name and the cluster are known."""
    key = OwnerKey(request.kind, text_at(request.values, "namespace"), text_at(request.values, "name"))
    own = [tree for tree in request.trees if tree.root == request.urn and tree.connection]
    stored = request.stored(key) if placed else Stored(key)
    if own and not stored.connection:
        stored = own[-1]
    root: pulumi.ComponentResource
    if stored.connection:
        root = unknown.hold(stored, request.name, request.opts)
        effect = "its objects are shown as unchanged, and the update may change them"
    else:
        root = pulumi.ComponentResource(request.token, request.name, None, request.opts)
        effect = "its objects are not shown"
        if not placed and any(tree.key.kind == key.kind for tree in request.trees):
            effect += ". If it had another name or parent, the update finds them, though they are shown as deleted"
    pulumi.log.warn(f"not known before the update: {', '.join(missing)}; so {effect}", root)
    root.register_outputs(stored.outputs)
    return ConstructResult(root.urn, dict.fromkeys(output_names(key.kind), pulumi.UNKNOWN))
