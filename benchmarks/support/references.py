"""Two ways to run Pulumi with default settings, on the same children as the operator's, each writing one change."""

import itertools
import secrets
import time
from collections.abc import Callable

from pulumi import automation

from benchmarks.support import clouds
from benchmarks.support.rig import Rig
from components import urns
from components.plan.settings import Settings
from components.plan.view import OwnerKey
from components.tree import Tree
from kube.kinds import DEPLOYMENT
from kube.objects import merged
from stacks import toolchain
from stacks.internals.sdk import LeanStack


class References:
    """Timed in turns with what they are compared to, since a machine's speed drifts."""

    def __init__(self, rig: Rig) -> None:
        self._stock = _stack(rig)
        self._stock.up()
        self._bare = LeanStack("reference", self._stock.workspace)

    def floor(self) -> float:
        return _timed(self._bare.up)

    def stock(self) -> float:
        return _timed(lambda: (self._stock.refresh(), self._stock.up()))


def _stack(rig: Rig) -> automation.Stack:
    namespace = rig.sandbox.create_namespace("reference")
    inputs, neutron = clouds.cloud(namespace, "neutron")
    rig.sandbox.apply(inputs)
    children = clouds.children_of(neutron, inputs, Settings(stack="reference"))
    surges = itertools.count(2)

    def program() -> None:
        tree = Tree(OwnerKey("Neutron", namespace, "neutron"), {"kubeconfig": str(rig.sandbox.kubeconfig)})
        change = {"spec": {"strategy": {"rollingUpdate": {"maxSurge": next(surges)}}}}
        for child in children:
            tree.add(child.id, merged(urns.inputs_of(child), change if child.id == (DEPLOYMENT, "neutron") else {}))

    folder, tools = rig.sandbox.processes.folder / "reference", toolchain.ensure()
    folder.mkdir()
    variables = {"PULUMI_BACKEND_URL": folder.as_uri(), "PULUMI_CONFIG_PASSPHRASE": secrets.token_hex()}
    options = automation.LocalWorkspaceOptions(
        work_dir=str(folder),
        env_vars=tools.environment(folder / "home") | variables,
        pulumi_command=automation.PulumiCommand(str(tools.root)),
    )
    return automation.create_stack("reference", "reference", program, opts=options)


def _timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started
