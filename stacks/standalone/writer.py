"""One resource's children as Pulumi resources, each declared when its turn comes.

An update can declare a URN once, and deletes only when the program has ended. So our own client does what falls
outside that: a deletion that later steps wait for, and the rare second write of a child.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable

import pulumi

from components.actions import MOST_WRITES, Action, actions
from components.plan.child import Child, ChildId
from components.tree import Tree, TreeName
from crds.annotations import MANIFEST_HASH, REPAIR_NONCE
from kube.blocking import BlockingClient
from kube.kinds import SECRET, Json
from kube.managed_fields import FIELD_MANAGER
from kube.objects import annotation, is_terminating, merged, text_at
from neutron_base.errors import UserError
from stacks.connection import provider_inputs
from stacks.standalone.state import Stored


class Writer:
    """With `retain`, Pulumi forgets where it would delete."""

    def __init__(
        self,
        stored: Stored,
        client: BlockingClient,
        cluster: str,
        *,
        retain: bool,
        name: str = "",
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        self._stored, self._client, self._retain = stored, client, retain
        self._namespace = stored.key.namespace
        self.tree = Tree(
            stored.key, provider_inputs(client.credentials, cluster), opts, TreeName(name, stored.locations)
        )
        self._previous: list[pulumi.CustomResource] = []
        self._writes: Counter[tuple[ChildId, str]] = Counter()

    async def write(self, stage: Iterable[Child]) -> None:
        """Carry out the verdicts on pending children, after all that went before."""
        due = actions(stage)
        if not pulumi.runtime.is_dry_run():
            for action in due:
                self._prepare(action)
        writes = [action for action in due if action.op != "delete"]
        fresh = [action for action in writes if action.child.id not in self.tree.children]
        for action in writes:
            if action.child.id in self.tree.children:
                self._client.apply(action.inputs, FIELD_MANAGER)
        self._previous = [self._declare(action) for action in fresh] or self._previous
        await _registered(self._previous)
        if not pulumi.runtime.is_dry_run():
            for action in fresh:
                self._confirm(action.child)

    async def hold(self, children: Iterable[Child]) -> None:
        """Keep those that are not in the tree yet as they stand. One that the state lacks is adopted."""
        held = []
        for child, _, inputs, *_ in actions(child for child in children if child.live):
            if child.id not in self.tree.children and not is_terminating(child.live):
                options = self._options().merge(pulumi.ResourceOptions(ignore_changes=["*"]))
                held.append(self.tree.add(child.id, inputs, options))
        await _registered(held)

    def _prepare(self, action: Action) -> None:
        child = action.child
        self._writes[child.id, child.fingerprint] += 1
        if self._writes[child.id, child.fingerprint] > MOST_WRITES:
            raise UserError(f"{child.id} still differs after {MOST_WRITES} writes; something else keeps changing it")
        place, uid = (child.id.kind, self._namespace, child.id.name), text_at(child.live, "metadata", "uid")
        if action.op in ("delete", "replace"):
            self._client.delete(*place, uid=uid)
        elif action.patch_first:
            self._client.patch(*place, action.patch_first)

    def _vanished(self, child: Child) -> bool:
        return child.live is None and child.id in self._stored.children

    def _declare(self, action: Action) -> pulumi.CustomResource:
        child, inputs, seen = action.child, action.inputs, self._stored.children.get(action.child.id)
        if seen and _marks(seen) == _marks(inputs):
            # The state takes this write for done, and Pulumi would send nothing.
            inputs = _with_nonce(inputs, text_at(seen, "metadata", "resourceVersion"))
        options, preview = self._options(), pulumi.runtime.is_dry_run()
        options.depends_on = list(self._previous)
        if preview and (action.patch_first or action.op == "replace"):
            # An unknown value keeps the provider from a dry run, which the object as it stands would fail.
            inputs = _with_nonce(inputs, pulumi.UNKNOWN)
        if action.op == "replace" or self._vanished(child):
            options.replace_on_changes = ["*"]
        else:
            options.ignore_changes = action.ignore
        return self.tree.add(child.id, inputs, options)

    def _options(self) -> pulumi.ResourceOptions:
        """A child must be able to go, also below a root that is protected."""
        return pulumi.ResourceOptions(protect=False, retain_on_delete=self._retain)

    def _confirm(self, child: Child) -> None:
        """What the user kept Pulumi from writing, we must not write either."""
        live = self._client.get(child.id.kind, self._namespace, child.id.name)
        secret_differs = child.id.kind == SECRET and (live or {}).get("data") != (child.manifest or {}).get("data")
        if live is None or secret_differs or _marks(live)[0] != _marks(child.manifest)[0]:
            raise UserError(
                f"Pulumi did not write {child.id}; the steps of a resource cannot be left out with --target"
            )


def _marks(obj: Json | None) -> tuple[str, str]:
    return annotation(obj, MANIFEST_HASH), annotation(obj, REPAIR_NONCE)


def _with_nonce(inputs: Json, nonce: object) -> Json:
    return merged(inputs, {"metadata": {"annotations": {REPAIR_NONCE: nonce}}})


async def _registered(resources: Iterable[pulumi.CustomResource]) -> None:
    await asyncio.gather(*(resource.urn.future() for resource in resources))
