"""The Automation API's side of a preview: the program, and the engine's events."""

from collections.abc import Mapping

from pulumi import automation

from components.plan.view import OwnerKey
from components.tree import Tree
from kube.objects import dig
from stacks.internals import output
from stacks.internals.sdk import Command, LeanStack
from stacks.preview.engine.scratch import STACK, PulumiError, Scratch
from stacks.preview.engine.steps import NamespaceWrites, PulumiStep


def run_preview(
    scratch: Scratch, sites: Mapping[OwnerKey, NamespaceWrites], replaced: list[str], steps: Mapping[str, PulumiStep]
) -> None:
    """Fills in the steps, which go by URN. A failure that belongs to none of them is raised."""

    def program() -> None:
        for owner, site in sites.items():
            Tree(owner, site.connection).add_all(site.children)

    def hear(event: automation.EngineEvent) -> None:
        if (planned := event.resource_pre_event) and planned.metadata.urn in steps:
            steps[planned.metadata.urn].operations.add(planned.metadata.op.value)
        if (done := event.res_outputs_event) and done.metadata.urn in steps and done.metadata.new:
            outputs = dict(done.metadata.new.outputs or {})
            if dig(outputs, "metadata", "creationTimestamp"):
                steps[done.metadata.urn].answer = outputs
        if (said := event.diagnostic_event) and said.severity == "error" and (step := steps.get(said.urn or "")):
            step.error = step.error or output.of_resource(said.message)

    workspace = automation.LocalWorkspace(
        work_dir=str(scratch.folder), pulumi_command=Command(scratch.toolchain, scratch.run)
    )
    try:
        LeanStack(STACK, workspace).preview(
            program=program, replace=replaced, on_event=hear, color="never", suppress_progress=True
        )
    except PulumiError:
        if not any(step.error for step in steps.values()):
            raise
