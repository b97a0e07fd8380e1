"""Keeps the import paths of earlier releases working. Each top-level package imports this module."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import NamedTuple


class Moved(NamedTuple):
    to: Sequence[str]
    """The modules that now hold its names, besides itself if it still exists."""
    renamed: Mapping[str, str] = {}


MOVED = {
    "components.agent.context": Moved([], {"AgentPass": "AgentContext"}),
    "components.neutron.context": Moved([], {"NeutronPass": "NeutronContext"}),
    "components.neutron.schema": Moved(["components.neutron.inference"]),
    "components.plan.context": Moved([], {"Pass": "PlanContext", "AnyPass": "AnyContext"}),
    "components.plan.credentials": Moved([], {"Gate": "SecretRequirement"}),
    "components.plan.layout": Moved(["components.urns"]),
    "components.plan.objects": Moved(["kube.objects"]),
    "components.plan.pipeline": Moved(["components.plan.steps"], {"Walk": "PipelineRun", "PassT": "ContextT"}),
    "components.plan.workloads": Moved(["components.plan.workload_status"]),
    "crds.errors": Moved(["neutron_base.errors"]),
    "crds.kinds": Moved(["kube.kinds"]),
    "neutronctl.demo.stage": Moved(["neutronctl.demo.environment"], {"Stage": "Environment"}),
    "neutronctl.demo.story": Moved(["neutronctl.demo.output"], {"Story": "Printer"}),
    "neutronctl.doctor.checkup": Moved(["neutronctl.doctor.checks"]),
    "neutronctl.status.masking": Moved(["neutron_base.redact"]),
    "neutronctl.status.trouble": Moved(["neutronctl.status.pods"]),
    "reconcile_loop.controllers.passes": Moved(
        ["reconcile_loop.controllers.reconcile"], {"Pass": "Reconciliation", "Memory": "ResourceState"}
    ),
    "reconcile_loop.controllers.rollouts.holding": Moved(
        ["reconcile_loop.controllers.rollouts.claims"], {"Rivals": "Claims"}
    ),
    "reconcile_loop.controllers.rollouts.obstacles": Moved(["reconcile_loop.controllers.rollouts.preconditions"]),
    "reconcile_loop.controllers.rollouts.turn": Moved(
        ["reconcile_loop.controllers.rollouts.context"], {"Turn": "RolloutContext", "Standing": "PhaseStatus"}
    ),
    "reconcile_loop.controllers.subject": Moved(
        ["reconcile_loop.controllers.resource_writer"], {"Subject": "ResourceWriter"}
    ),
    "reconcile_loop.controllers.world": Moved(["reconcile_loop.controllers.manager"], {"World": "Manager"}),
    "reconcile_loop.runtime.fleet": Moved(["reconcile_loop.runtime.registry"], {"Fleet": "ClusterRegistry"}),
    "reconcile_loop.runtime.footprint": Moved(["reconcile_loop.runtime.tuning"]),
    "stacks.diagnostics": Moved(["stacks.internals.output"]),
    "stacks.engine.command": Moved(["stacks.internals.sdk"]),
    "stacks.engine.folders": Moved(["stacks.internals.folders"]),
    "stacks.engine.locks": Moved(["stacks.internals.locks"]),
    "stacks.engine.protocol": Moved(
        ["stacks.internals.folders"], {"Ledger": "LastWrite", "Permit": "Deadline", "Result": "RunResult"}
    ),
    "stacks.preview.consequences": Moved(["stacks.preview.risks"]),
    "stacks.preview.story": Moved(["stacks.preview.builder"], {"tell": "build_report"}),
    "stacks.preview.trial": Moved(["stacks.preview.dry_run"], {"Trial": "DryRun", "try_out": "run_dry"}),
    "stacks.seed": Moved(["stacks.internals.state"]),
    "stacks.standalone.member": Moved(["stacks.standalone.resource"], {"Member": "StackResource"}),
    "stacks.standalone.rehearsal": Moved(["stacks.standalone.preview"], {"rehearse": "preview"}),
}


def _add_old_names(module: ModuleType) -> None:
    moved, own = MOVED[module.__name__], vars(module)

    def look_up(name: str) -> object:
        if name == "__all__" or not name.startswith("__"):
            homes = [own, *(vars(importlib.import_module(home)) for home in moved.to)]
            if name == "__all__":
                return [*moved.renamed, *(each for home in homes for each in home if not each.startswith("_"))]
            for home in homes:
                if (new := moved.renamed.get(name, name)) in home:
                    return home[new]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    own["__getattr__"] = look_up


class _Remaining(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module)


class _Finder(Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        if spec := PathFinder.find_spec(name, path):
            spec.loader = _Remaining(name, spec.origin or "")
        return spec or ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        _add_old_names(module)


sys.meta_path.insert(0, _Finder())
