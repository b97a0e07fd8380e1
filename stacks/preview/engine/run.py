"""Pulumi's preview of the writes of any number of resources, in one run on a state made of the live children."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from components import urns
from components.plan.child import Verdict
from components.plan.view import OwnerKey
from stacks.internals.state import Seed, as_written
from stacks.preview.engine.scratch import PROJECT, STACK, Scratch
from stacks.preview.engine.steps import NamespaceWrites, PulumiStep


def pulumi_preview(scratch: Scratch, sites: Sequence[NamespaceWrites]) -> list[list[PulumiStep]]:
    """A step for each child of each site. After an error, Pulumi leaves the remaining steps empty."""
    owners = [OwnerKey(f"Site{number}", site.namespace, site.cluster) for number, site in enumerate(sites)]
    seed, steps, replaced = Seed(PROJECT, STACK), {}, []
    for owner, site in zip(owners, sites, strict=True):
        seed.add_tree(owner, site.connection, ((child.id, as_written(child)) for child in site.children if child.live))
        for child in site.children:
            urn = urns.child_address(owner, child.id).urn(PROJECT, STACK)
            steps[urn] = PulumiStep()
            replaced += [urn] if child.verdict is Verdict.REPLACE else []

    with ThreadPoolExecutor(1) as background:
        # Importing Pulumi's SDK takes about as long as making the stack.
        loading = background.submit(scratch.load, seed)
        from stacks.preview.engine.program import run_preview

        loading.result()
    run_preview(scratch, dict(zip(owners, sites, strict=True)), replaced, steps)
    in_order = iter(steps.values())
    return [[next(in_order) for _ in site.children] for site in sites]
