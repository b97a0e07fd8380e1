"""Two ways to run Pulumi with default settings, on the same children as the operator's, each writing one change."""

import itertools
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from pulumi import automation

from benchmarks import clouds
from benchmarks.report import Samples
from benchmarks.rig import Rig
from components.plan import layout
from components.plan.objects import merged
from components.plan.settings import Settings
from components.plan.view import OwnerKey
from components.tree import Tree
from crds.kinds import DEPLOYMENT
from stacks import toolchain
from stacks.engine.command import LeanStack

_ROUNDS = 9


class References(NamedTuple):
    floor: float
    stock: float


def measure(rig: Rig) -> References:
    namespace = rig.sandbox.create_namespace("reference")
    inputs, neutron = clouds.cloud(namespace, "neutron")
    rig.sandbox.apply(inputs)
    children = clouds.children_of(neutron, inputs, Settings(stack="reference"))
    surges = itertools.count(2)

    def program() -> None:
        tree = Tree(OwnerKey("Neutron", namespace, "neutron"), {"kubeconfig": str(rig.sandbox.kubeconfig)})
        change = {"spec": {"strategy": {"rollingUpdate": {"maxSurge": next(surges)}}}}
        for child in children:
            tree.add(child.id, merged(layout.inputs_of(child), change if child.id == (DEPLOYMENT, "neutron") else {}))

    folder, tools = rig.sandbox.processes.folder / "reference", toolchain.ensure()
    folder.mkdir()
    variables = {"PULUMI_BACKEND_URL": folder.as_uri(), "PULUMI_CONFIG_PASSPHRASE": secrets.token_hex()}
    options = automation.LocalWorkspaceOptions(
        work_dir=str(folder),
        env_vars=tools.environment(folder / "home") | variables,
        pulumi_command=automation.PulumiCommand(str(tools.root)),
    )
    stock = automation.create_stack("reference", "reference", program, opts=options)
    stock.up()
    bare = LeanStack("reference", stock.workspace)

    rounds = [(_timed(bare.up), _timed(lambda: (stock.refresh(), stock.up()))) for _ in range(_ROUNDS)]
    floor, loop = (Samples(column) for column in zip(*rounds, strict=True))
    rig.report.add("**floor**: one bare `pulumi up`", floor)
    rig.report.add("**stock**: `refresh()`, then `up()`", loop)
    return References(floor.median, loop.median)


def _timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started
