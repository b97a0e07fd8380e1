"""One `up` or `refresh`, on a state that is known to hold exactly the children that exist."""

import hashlib
from collections.abc import Callable, Mapping

import orjson

from components import urns
from components.plan.child import Child, ChildId, Verdict
from components.tree import Tree
from crds.annotations import MANIFEST_HASH, REPAIR_NONCE
from kube.kinds import SECRET
from kube.objects import annotation, text_at
from stacks.engine.protocol import LastWrite, RunResult, Up
from stacks.engine.workspace import Workspace
from stacks.internals.folders import PROJECT
from stacks.internals.state import Seed, as_written, outputs_by_urn


def up(workspace: Workspace, request: Up, result: RunResult) -> None:
    """Fills in `result`: with the ledger if all went well, else with the children that were refused."""
    written = dict(request.ledger.written) if request.ledger else {}
    if not _state_fits(workspace, request):
        written = {child.id: _write(child) for child in _rebuild_state(workspace, request)}

    declared, excluded = _divided(request.children)
    exclude = [_urn(workspace, request, child) for child in excluded]
    try:
        up_with(workspace, [request], lambda: Tree(request.owner, request.connection).add_all(declared), exclude)
    finally:
        result.refused = refused(workspace, request)
    kept = [child for child in request.children if child.verdict is not Verdict.DROP]
    written = {child.id: _write(child) if child.pending else written[child.id] for child in kept}
    if stamp := workspace.files.stamp():
        result.ledger = LastWrite(written, _digest(request.connection), stamp)


def up_with(
    workspace: Workspace, requests: list[Up], program: Callable[[], None], exclude: list[str] | None = None
) -> None:
    replace = [
        _urn(workspace, request, child)
        for request in requests
        for child in request.children
        if child.verdict is Verdict.REPLACE
    ]
    workspace.unlocked(
        lambda: workspace.stack.up(
            program=program,
            replace=replace,
            exclude=exclude,
            color="never",
            suppress_progress=True,
            suppress_outputs=True,
            show_secrets=False,
        )
    )


def _divided(children: list[Child]) -> tuple[list[Child], list[Child]]:
    """Those to declare and those to exclude. Pulumi checks each that is declared, and leaves the others in the state.

    It would not delete what an excluded child depends on, so a run that deletes or replaces excludes nothing.
    """
    pending = [child for child in children if child.pending]
    if any(child.verdict is not Verdict.DECLARE for child in pending):
        return children, []
    return pending, [child for child in children if not child.pending]


def refused(workspace: Workspace, request: Up) -> dict[ChildId, str]:
    errors = {child.id: workspace.command.errors.get(_urn(workspace, request, child)) for child in request.children}
    return {child: error for child, error in errors.items() if error}


def _urn(workspace: Workspace, request: Up, child: Child) -> str:
    return urns.child_address(request.owner, child.id).urn(PROJECT, workspace.name)


def refresh(workspace: Workspace, request: Up, result: RunResult) -> None:
    """Leaves no ledger, so the next `up` starts from the live children and not from what the refresh stored."""
    existing = _rebuild_state(workspace, request)
    workspace.unlocked(lambda: workspace.stack.refresh(color="never", suppress_progress=True, show_secrets=False))
    found = outputs_by_urn(workspace.stack.export_stack().deployment or {})
    for child in existing:
        if live := found.get(_urn(workspace, request, child)):
            result.versions[child.id] = text_at(live, "metadata", "resourceVersion")


def _rebuild_state(workspace: Workspace, request: Up) -> list[Child]:
    existing = [child for child in request.children if child.live]
    seed = Seed(PROJECT, request.stack)
    seed.add_tree(request.owner, request.connection, ((child.id, as_written(child)) for child in existing))
    workspace.reset(seed if existing else None)
    return existing


def _state_fits(workspace: Workspace, request: Up) -> bool:
    """Whether the state names just the children that exist, and will see each pending one as a change."""
    ledger = request.ledger
    if not ledger or (ledger.checkpoint, ledger.connection) != (workspace.files.stamp(), _digest(request.connection)):
        return False
    existing = [child for child in request.children if child.live]
    unseen = (child for child in existing if child.pending and child.verdict is Verdict.DECLARE)
    return ledger.written.keys() == {child.id for child in existing} and all(
        ledger.written[child.id] != _write(child) for child in unseen
    )


def _write(child: Child) -> str:
    """Tells one write of a child from another."""
    document = child.manifest or child.live or {}
    marks = [annotation(document, MANIFEST_HASH), annotation(document, REPAIR_NONCE)]
    return _digest({"marks": marks, "data": document.get("data") if child.id.kind == SECRET else None})


def _digest(values: Mapping[str, object]) -> str:
    return hashlib.sha256(orjson.dumps(values, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
